"""Working out, at ingest, what the hooks will serve."""

import os
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from math import log2
from typing import Any

import msgspec

from axctl.base import clock
from axctl.base.text import counted, one_line
from axctl.briefing import files as briefing
from axctl.briefing import notes
from axctl.lessons import table
from axctl.lessons.model import Lesson, home_of
from axctl.lessons.policy import Policy, Standing
from axctl.retros import table as retros
from axctl.store.database import Store
from axctl.store.repositories import known_places

Item = dict[str, Any]

# A hit counts half as much after this many later sessions.
_HALF_LIFE_SESSIONS = 50
_OTHER_TRIALS = """
    SELECT proposal.id, repository_id, text, experiment.id FROM proposal JOIN experiment ON proposal_id = proposal.id
    WHERE mode = 'trial' AND state = 'applied' AND locked_verdict IS NULL
        AND coalesce(trigger, '') NOT GLOB 'lesson:*'"""
_LATEST_HITS = "SELECT repository_id, max(ts) FROM lesson_hit WHERE lesson_id = ? GROUP BY root_id"


class Ranking:
    """How likely a mistake is to recur: each session that made it counts, and counts less as others follow."""

    def __init__(self, store: Store) -> None:
        self._starts: dict[str, list[str]] = defaultdict(list)
        sql = "SELECT repository_id, started_at FROM session WHERE is_top_level AND started_at NOT NULL ORDER BY 2"
        for repository_id, started_at in store.rows(sql):
            self._starts[repository_id].append(started_at)

    def weight(self, hits: Iterable[tuple[Any, ...]], now: str = "9999") -> float:
        """`hits` holds a repository id and a time for each session."""
        later = (
            bisect_right(self._starts[owner], now) - bisect_right(self._starts[owner], ts or "") for owner, ts in hits
        )
        return round(sum(0.5 ** (count / _HALF_LIFE_SESSIONS) for count in later), 4)


def lesson_line(text: str, sessions: int, origin: str = "local") -> str:
    return f"{text} [{counted(sessions, 'team session' if origin == 'team' else 'session')}]" if sessions else text


def refresh_briefing(store: Store) -> int:
    """Call it after anything that changes what sessions should be told."""
    posted = retros.store_posted(store)
    places = known_places(store)
    scopes: dict[str, dict[str, list[Item]]] = defaultdict(lambda: defaultdict(list))
    for scope, item in [*_lesson_items(store), *_other_trial_items(store)]:
        scopes[scope]["lessons"].append(item)
    for scope, item in _note_items(store, places):
        scopes[scope]["notes"].append(item)
    sql = "SELECT repository_id, count(*) FROM verdict_due JOIN proposal ON proposal.id = proposal_id GROUP BY 1"
    for scope, count in store.rows(sql):
        line = f"ax has {counted(count, 'verdict')} for the user to review with `ax improve verdict`."
        scopes[scope or briefing.EVERYWHERE]["verdicts"].append({"id": "verdict-due", "line": line})
    briefing.write(places, dict(scopes))
    for path in posted:
        with suppress(FileNotFoundError):
            os.remove(path)
    return len(scopes)


def _lesson_items(store: Store) -> Iterator[tuple[str, Item]]:
    """A lesson that is for all has one item for all, and one for each repository where it stands otherwise."""
    policy, ranking = Policy(store), Ranking(store)
    for lesson in table.where(store):
        exceptions = policy.exceptions(lesson)
        for place in (home_of(lesson), *exceptions):
            if (standing := policy.standing(lesson, place)).status == "told":
                item = _item(lesson, standing) | {"weight": _weight_of(store, ranking, lesson)}
                yield (
                    (briefing.scope_name(place), item)
                    if place
                    else (briefing.EVERYWHERE, item | {"except": exceptions})
                )


def _item(lesson: Lesson, standing: Standing) -> Item:
    return {
        "id": lesson.id,
        "line": lesson_line(standing.text, lesson.sessions, lesson.origin),
        "text": standing.text,
        "harness": lesson.harness,
        "trigger": lesson.trigger,
        "phrases": [phrase.lower() for phrase in standing.text.split("`")[1::2] or [standing.text]],
        "is_stated": bool(standing.written_as),
        "trial": standing.trial,
        "guard": standing.guard or standing.is_enforced,
        "check": standing.check if standing.is_enforced else None,
    }


def _weight_of(store: Store, ranking: Ranking, lesson: Lesson) -> float:
    if lesson.origin != "team":
        return ranking.weight(store.rows(_LATEST_HITS, (lesson.id,)))
    # Only its last hit has a time, and a large team's counts must not crowd out what happened here.
    return round(ranking.weight([(lesson.repository_id, lesson.last_seen)]) * log2(lesson.sessions), 4)


def _other_trial_items(store: Store) -> list[tuple[str, Item]]:
    """Proposals on trial that are not lessons, such as a rule from the user's corrections."""
    unset: Item = {"weight": 0, "harness": None, "trigger": {}, "is_stated": False, "guard": None}
    return [
        (
            repository_id or briefing.EVERYWHERE,
            unset | {"id": id, "line": line, "text": line, "phrases": [line.lower()], "trial": experiment_id},
        )
        for id, repository_id, text, experiment_id in store.rows(_OTHER_TRIALS)
        if (line := one_line(text, notes.MOST_CHARACTERS // 2))
    ]


def _note_items(store: Store, places: dict[str, dict[str, str]]) -> list[tuple[str, Item]]:
    found = []
    for retro in retros.deliverable_since(store, clock.days_ago(notes.NOTE_DAYS)):
        scope = store.value("SELECT repository_id FROM session WHERE id = ?", (retro.session_id,))
        place = scope or (retro.cwd and briefing.place_of(retro.cwd, places))
        if place:
            found += [(briefing.scope_name(place), item) for item in notes.note_items(msgspec.structs.asdict(retro))]
    return found
