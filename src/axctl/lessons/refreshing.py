"""From a failed command to what a later session is told. `refresh` takes the steps in order.

Before it, while a transcript is read, `fixes.pairs` pairs each failure with what then worked, and stores a mistake.
After it, `delivery.refresh_briefing` writes the lessons that are told into the files that hooks serve.
"""

from msgspec.structs import replace

from axctl.lessons import kinds, table, upkeep
from axctl.lessons.model import UNSUPPORTED, Candidate, History, Lesson
from axctl.lessons.policy import Policy
from axctl.store.database import Store

VERSION = 6


def refresh(store: Store, *, has_new_evidence: bool) -> int:
    """Mining never undoes a decision."""
    if has_new_evidence:
        candidates = _mine(store)
        lessons = _judge(store, candidates)
        with store.transaction():
            _store(store, lessons, [candidate for _, candidate in candidates])
    upkeep.check_files(store)
    return int(store.value("SELECT count(*) FROM lesson WHERE retired_reason IS NULL"))


def _mine(store: Store) -> list[tuple[str, Candidate]]:
    """Each kind picks its mistakes, groups those that recur, and words a group. A team's evidence adds its own."""
    from axctl.lessons import pooled

    history = History(store)
    found = list(kinds.mined(kinds.observed(history)))
    return found + pooled.candidates(history, [candidate for _, candidate in found])


def _judge(store: Store, candidates: list[tuple[str, Candidate]]) -> list[Lesson]:
    """The gate says whether each may be told unasked, and its kind whether it has ended."""
    from axctl.lessons.gate import Gate

    gate = Gate(store)
    lessons = [(name, table.lesson_from(gate.judged(candidate), "", name)) for name, candidate in candidates]
    return [replace(one, retired_reason=kinds.kind(name).why_ended(store, one)) for name, one in lessons]


def _store(store: Store, lessons: list[Lesson], candidates: list[Candidate]) -> None:
    """Each takes the id, and with it the decisions, of the stored lesson that it continues."""
    from axctl.lessons import identity

    stored = table.where(store, "mined_by NOT NULL")
    lineage = identity.Lineage(store, stored, candidates)
    forebears, policy = lineage.forebears(), Policy(store)
    store.run("DELETE FROM lesson_hit WHERE lesson_id IN (SELECT id FROM lesson WHERE mined_by NOT NULL)")
    for old in stored:
        if lineage.heir(old) is None:
            drop(store, old)
    for index, lesson in enumerate(lessons):
        if index in forebears:
            eldest, *others = forebears[index]
            lesson.id, lesson.created_at = eldest.id, eldest.created_at
            keys = {key for old in forebears[index] for key in (old.key, *old.former_keys)}
            lesson.former_keys = sorted({*keys, *lesson.former_keys} - {lesson.key})
            for other in others:
                identity.merge(store, other.id, eldest.id)
        else:
            lesson.id = table.new_id(store, lesson)
        table.save(store, lesson, candidates[index].evidence)
    # A rejected lesson must not come back as what it merged into, or as a part that split off from it.
    for old in stored:
        muted = {place: one.reason or "" for place, one in policy.standings(old).items() if one.status == "muted"}
        if muted and (heir := lineage.heir(old)) is not None:
            for index in {heir, *(set(lineage.relatives(old)) - forebears.keys())}:
                identity.keep_muted(store, lessons[index], muted)


def drop(store: Store, lesson: Lesson) -> None:
    """One that the user has decided on is kept, so that the decision holds if it is found again."""
    if store.value("SELECT 1 FROM decision WHERE lesson_id = ?", (lesson.id,)):
        table.save(store, replace(lesson, retired_reason=UNSUPPORTED))
    else:
        table.remove(store, lesson.id)
