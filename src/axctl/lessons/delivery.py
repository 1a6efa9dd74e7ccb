"""Working out, at ingest, what the hooks will serve."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec

from axctl.base import clock
from axctl.base.text import counted, one_line
from axctl.briefing import files as briefing
from axctl.briefing import notes
from axctl.harnesses.instruction_files import has_words, main_checkout
from axctl.lessons import table
from axctl.lessons.model import Lesson, home_of
from axctl.lessons.policy import Policy, Standing
from axctl.lessons.ranking import Ranking
from axctl.retros import table as retros
from axctl.store.database import Store
from axctl.store.repositories import known_places

Item = dict[str, Any]

_VERDICTS_DUE = """
    SELECT experiment_id FROM (SELECT experiment_id, suggestion, max(size) AS size FROM checkpoint GROUP BY 1)
    JOIN experiment ON id = experiment_id WHERE state = 'applied' AND (suggestion != 'inconclusive' OR size = 30)"""


def lesson_line(text: str, sessions: int, origin: str = "local") -> str:
    return f"{text} [{counted(sessions, 'team session' if origin == 'team' else 'session')}]" if sessions else text


def refresh_briefing(store: Store) -> int:
    """Call it after anything that changes what sessions should be told."""
    posted = retros.store_posted(store)
    places = known_places(store)
    scopes: dict[str, dict[str, list[Item]]] = defaultdict(lambda: defaultdict(list))
    for place, item in lesson_items(store, policy := Policy(store)):
        scopes[_scope(place)]["untold" if "status" in item else "lessons"].append(item)
    for scope, item in _note_items(store, places):
        scopes[scope]["notes"].append(item)
    for scope, count in _verdicts_due(store, policy).items():
        line = f"ax has {counted(count, 'verdict')} for the user to review with `ax improve verdict`."
        scopes[_scope(scope)]["verdicts"].append({"id": "verdict-due", "line": line, "count": count})
    briefing.write(places, dict(scopes))
    for path in posted:
        with suppress(FileNotFoundError):
            os.remove(path)
    return len(scopes)


def _scope(place: str | None) -> str:
    return briefing.scope_name(place) if place else briefing.EVERYWHERE


def lesson_items(store: Store, policy: Policy) -> Iterator[tuple[str | None, Item]]:
    """A lesson that is for all has one item for all, and one for each repository where it stands otherwise."""
    ranking = Ranking(store)
    first_decided = {one.lesson_id: at for at, one in reversed(list(enumerate(policy.log))) if not one.undone_at}
    for lesson in table.where(store):
        exceptions = policy.exceptions(lesson)
        for place in (home_of(lesson), *exceptions):
            standing = policy.standing(lesson, place)
            reach = {} if place else {"except": exceptions}
            if standing.status == "told" and standing.is_spoken:
                order = {"weight": ranking.weight(lesson), "position": first_decided.get(lesson.id, 0)}
                yield place, _told(lesson, standing) | _written_words(store, lesson, standing) | order | reach
            # Advice that a retro drafted does not hold that retro's own note back until it is rejected.
            elif standing.status == "muted" or (standing.status == "suggested" and not lesson.artifact):
                yield place, _untold(lesson, standing) | reach


def _told(lesson: Lesson, standing: Standing) -> Item:
    text = one_line(standing.text, notes.MOST_CHARACTERS // 2)
    text += f" Take care: this {lesson.warning}." if lesson.warning else ""
    return {
        "id": lesson.id,
        "line": lesson_line(text, lesson.sessions, lesson.origin),
        "text": standing.text,
        "harness": lesson.harness,
        "trigger": lesson.trigger,
        "phrases": _phrases(standing.text),
        "is_own": standing.is_accepted or lesson.author == "user" or bool(standing.trying),
        "is_news": lesson.author == "user" or not standing.is_accepted,
        "markers": standing.written_as,
        "trial": standing.trial,
        "reminder_trial": standing.reminder_trial,
        "guard": standing.is_enforced,
        "moment": standing.moment,
        "check": standing.check if standing.is_enforced else None,
    }


def _written_words(store: Store, lesson: Lesson, standing: Standing) -> Item:
    """What shows a hook that an instruction file still has the rule. The next ingest looks more closely."""
    if lesson.author != "instructions" or not standing.is_enforced:
        return {}
    root = store.value("SELECT root_path FROM repository WHERE id = ?", (lesson.repository_id,))
    words = "".join(standing.text.split("`")[1:2])
    return {"written_words": words} if root and words and has_words(main_checkout(root), words) else {}


def _untold(lesson: Lesson, standing: Standing) -> Item:
    """Enough to keep a retro's note from giving the same advice. Naming the mistake does not give it."""
    phrases = [phrase for phrase in _phrases(standing.text) if phrase not in lesson.mistake.lower()]
    return {"id": lesson.id, "status": standing.status, "phrases": phrases + _phrases(lesson.fix or "")}


def _phrases(text: str) -> list[str]:
    return [phrase.lower() for phrase in text.split("`")[1::2] or [text.rstrip(".")] if phrase]


def _verdicts_due(store: Store, policy: Policy) -> Counter[str]:
    """By place."""
    due = set(store.column(_VERDICTS_DUE))
    made = ((one, table.get(store, one.lesson_id)) for one in policy.log if one.id in due)
    return Counter(
        one.place for one, lesson in made if lesson and one.id in policy.standing(lesson, one.place).measured
    )


def _note_items(store: Store, places: dict[str, dict[str, str]]) -> list[tuple[str, Item]]:
    found = []
    for retro in retros.deliverable_since(store, clock.days_ago(notes.NOTE_DAYS)):
        scope = store.value("SELECT repository_id FROM session WHERE id = ?", (retro.session_id,))
        place = scope or (retro.cwd and briefing.place_of(retro.cwd, places))
        if place:
            found += [
                (briefing.scope_name(place), vars(one)) for one in notes.note_items(msgspec.structs.asdict(retro))
            ]
    return found
