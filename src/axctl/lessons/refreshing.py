"""Bringing the stored lessons up to date with what the kinds find. Mining never undoes a decision."""

from msgspec.structs import replace

from axctl.lessons import identity, kinds, table, upkeep
from axctl.lessons.model import UNSUPPORTED, Candidate, History, Lesson
from axctl.lessons.policy import Policy
from axctl.store.database import Store

VERSION = 4


def refresh(store: Store, *, has_new_evidence: bool) -> int:
    if has_new_evidence:
        from axctl.lessons import pooled

        history = History(store)
        found = list(kinds.mined(kinds.observed(history)))
        found += pooled.candidates(history, [candidate for _, candidate in found])
        lessons = [_judged(store, name, candidate) for name, candidate in found]
        with store.transaction():
            _store(store, lessons, [candidate for _, candidate in found])
    upkeep.check_files(store)
    return int(store.value("SELECT count(*) FROM lesson WHERE retired_reason IS NULL"))


def _judged(store: Store, name: str, candidate: Candidate) -> Lesson:
    lesson = table.lesson_from(candidate, "", name)
    return replace(lesson, retired_reason=kinds.kind(name).why_ended(store, lesson))


def _store(store: Store, lessons: list[Lesson], candidates: list[Candidate]) -> None:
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
