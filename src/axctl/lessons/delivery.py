"""Working out, at ingest, what the hooks will serve."""

import os
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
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
_TRIED_PROPOSALS = """
    SELECT proposal.id, repository_id, text, iif(locked_verdict IS NULL, experiment.id, NULL)
    FROM proposal JOIN experiment ON proposal_id = proposal.id
    WHERE mode = 'trial' AND state = 'applied' AND coalesce(locked_verdict, 'adopted') IN ('adopted', 'partial')
        AND status = 'accepted' AND coalesce(trigger, '') NOT GLOB 'lesson:*'"""
_LATEST_HITS = "SELECT repository_id, max(ts) FROM lesson_hit WHERE lesson_id = ? GROUP BY root_id"


class Ranking:
    """How likely a mistake is to recur: each session that made it counts, and counts less as others follow."""

    def __init__(self, store: Store) -> None:
        sql = """SELECT started_at FROM session
            WHERE repository_id IS ? AND is_top_level AND started_at NOT NULL ORDER BY 1"""
        self._starts = cache(lambda repository_id: store.column(sql, (repository_id,)))

    def weight(self, hits: Iterable[tuple[Any, ...]], now: str = "9999") -> float:
        """`hits` holds a repository id and a time for each session."""
        later = (
            bisect_right(self._starts(owner), now) - bisect_right(self._starts(owner), ts or "") for owner, ts in hits
        )
        return round(sum(0.5 ** (count / _HALF_LIFE_SESSIONS) for count in later), 4)


def lesson_line(text: str, sessions: int, origin: str = "local") -> str:
    return f"{text} [{counted(sessions, 'team session' if origin == 'team' else 'session')}]" if sessions else text


def refresh_briefing(store: Store) -> int:
    """Call it after anything that changes what sessions should be told."""
    posted = retros.store_posted(store)
    places = known_places(store)
    scopes: dict[str, dict[str, list[Item]]] = defaultdict(lambda: defaultdict(list))
    for place, item in [*_lesson_items(store), *_proposal_items(store)]:
        scopes[_scope(place)]["untold" if "status" in item else "lessons"].append(item)
    for scope, item in _note_items(store, places):
        scopes[scope]["notes"].append(item)
    sql = "SELECT repository_id, count(*) FROM verdict_due JOIN proposal ON proposal.id = proposal_id GROUP BY 1"
    for scope, count in store.rows(sql):
        line = f"ax has {counted(count, 'verdict')} for the user to review with `ax improve verdict`."
        scopes[_scope(scope)]["verdicts"].append({"id": "verdict-due", "line": line, "count": count})
    briefing.write(places, dict(scopes))
    for path in posted:
        with suppress(FileNotFoundError):
            os.remove(path)
    return len(scopes)


def crowded_out(store: Store, repository_id: str | None) -> list[str]:
    """The ids of the user's own lessons that the start block of a repository, or of any, has no room for."""
    own = [(place, item) for place, item in _lesson_items(store) if item.get("is_own")]
    found: set[str] = set()
    for here in {repository_id} if repository_id else {place for place, _ in own}:
        wanted = [item for place, item in own if place in (None, here) and here not in item.get("except", ())]
        wanted = [item for item in wanted if not item["markers"]]
        found |= {item["id"] for item in wanted} - {item["id"] for item in notes.start_items(wanted, [], "")}
    return sorted(found)


def _scope(place: str | None) -> str:
    return briefing.scope_name(place) if place else briefing.EVERYWHERE


def _lesson_items(store: Store) -> Iterator[tuple[str | None, Item]]:
    """A lesson that is for all has one item for all, and one for each repository where it stands otherwise."""
    policy, ranking = Policy(store), Ranking(store)
    for lesson in table.where(store):
        exceptions = policy.exceptions(lesson)
        for place in (home_of(lesson), *exceptions):
            standing = policy.standing(lesson, place)
            reach = {} if place else {"except": exceptions}
            if standing.status == "told":
                weight = round(_likelihood(store, ranking, lesson) * lesson.saving, 4)
                yield place, _told(lesson, standing) | {"weight": weight} | reach
            elif standing.status != "retired":
                yield place, _untold(lesson, standing) | reach


def _told(lesson: Lesson, standing: Standing) -> Item:
    text = f"{standing.text} Take care: this {lesson.warning}." if lesson.warning else standing.text
    return {
        "id": lesson.id,
        "line": lesson_line(text, lesson.sessions, lesson.origin),
        "text": standing.text,
        "harness": lesson.harness,
        "trigger": lesson.trigger,
        "phrases": _phrases(standing.text),
        "is_own": standing.is_accepted or lesson.author == "user",
        "is_news": lesson.author == "user" or not standing.is_accepted,
        "markers": standing.written_as,
        "trial": standing.trial,
        "guard": standing.guard or standing.is_enforced,
        "check": standing.check if standing.is_enforced else None,
    }


def _untold(lesson: Lesson, standing: Standing) -> Item:
    """Enough to keep a retro's note from giving the same advice. Naming the mistake does not give it."""
    phrases = [phrase for phrase in _phrases(standing.text) if phrase not in lesson.mistake.lower()]
    return {"id": lesson.id, "status": standing.status, "phrases": phrases + _phrases(lesson.fix or "")}


def _phrases(text: str) -> list[str]:
    return [phrase.lower() for phrase in text.split("`")[1::2] or [text.rstrip(".")] if phrase]


def note_likelihoods(store: Store) -> None:
    """A mined lesson's takes a pass over its repository's sessions, so it is worked out along with the mining."""
    with store.transaction():
        store.run("DELETE FROM lesson_likelihood")
        ranking = Ranking(store)
        rows = [(one.id, _likelihood(store, ranking, one)) for one in table.where(store, "mined_by NOT NULL")]
        store.run_many("INSERT INTO lesson_likelihood VALUES (?, ?)", rows)


def _likelihood(store: Store, ranking: Ranking, lesson: Lesson) -> float:
    for (noted,) in store.rows("SELECT likelihood FROM lesson_likelihood WHERE lesson_id = ?", (lesson.id,)):
        return float(noted)
    if lesson.origin != "team":
        return ranking.weight(store.rows(_LATEST_HITS, (lesson.id,)))
    # Only its last hit has a time, and a large team's counts must not crowd out what happened here.
    return ranking.weight([(lesson.repository_id, lesson.last_seen)]) * log2(lesson.sessions)


def _proposal_items(store: Store) -> Iterator[tuple[str | None, Item]]:
    """Proposals that are not lessons, such as a retro's advice: while on trial, and for all once they have won it."""
    for proposal_id, place, text, trial in store.rows(_TRIED_PROPOSALS):
        line = one_line(text, notes.MOST_CHARACTERS // 2)
        item = {"id": proposal_id, "line": line, "text": line, "phrases": [line.lower()], "markers": [proposal_id]}
        yield place, item | {"is_own": True, "weight": 0, "harness": None, "trigger": {}, "trial": trial, "guard": None}


def _note_items(store: Store, places: dict[str, dict[str, str]]) -> list[tuple[str, Item]]:
    found = []
    for retro in retros.deliverable_since(store, clock.days_ago(notes.NOTE_DAYS)):
        scope = store.value("SELECT repository_id FROM session WHERE id = ?", (retro.session_id,))
        place = scope or (retro.cwd and briefing.place_of(retro.cwd, places))
        if place:
            found += [(briefing.scope_name(place), item) for item in notes.note_items(msgspec.structs.asdict(retro))]
    return found
