"""A wish's measure when it has no check: how often it had to be said before it was accepted, and since."""

from dataclasses import dataclass

from axctl.base.text import counted
from axctl.lessons import adding
from axctl.lessons.model import Candidate, Evidence, Lesson, home_of
from axctl.lessons.policy import Policy
from axctl.store.database import Store

_SAID = """
    SELECT root_id, ref FROM lesson_hit WHERE lesson_id = ?1 AND cites = 'turn'
    UNION SELECT root_id, turn_id FROM wish_restatement JOIN session ON session.id = session_id WHERE lesson_id = ?1"""
# Only a session that a model has read could have shown a restatement.
_READ = """
    SELECT DISTINCT root_id, started_at FROM session JOIN turn ON session_id = session.id
    JOIN learn_done ON step = 'read' AND key = turn.id WHERE repository_id = ifnull(?, repository_id)"""


@dataclass(frozen=True)
class Restated:
    accepted_at: str
    times_before: int
    sessions_before: int
    times_since: int
    sessions_since: int
    text: str


def record(store: Store, lesson: Lesson, evidence: list[Evidence]) -> None:
    """More turns that say a known wish."""
    if lesson.mined_by:
        rows = [(lesson.id, one.session_id, one.id) for one in evidence]
        store.run_many("INSERT OR IGNORE INTO wish_restatement VALUES (?, ?, ?)", rows)
    else:
        # Its key is no lesson's, so it rewords none.
        adding.add(store, Candidate(text=lesson.text, kind="wish", key="restated", evidence=evidence), joins=lesson.id)


def restated(store: Store, lesson: Lesson) -> Restated | None:
    """None unless it is a wish that is told, and `ax learn` has read a session that began since."""
    accepted_at = lesson.first_seen if lesson.is_harmless else Policy(store).accepted_at(lesson)
    if lesson.kind != "wish" or not accepted_at:
        return None
    read = dict(store.rows(_READ, (home_of(lesson),)))
    # A session that was already running was never told.
    since = {root_id for root_id, started_at in read.items() if (started_at or "") > accepted_at}
    if not since:
        return None
    said = [root_id in since for root_id, _ in store.rows(_SAID, (lesson.id,)) if root_id in read]
    before, after, earlier = said.count(False), said.count(True), len(read) - len(since)
    text = f"Said {_times(before)} in {counted(earlier, 'session')} before, and {_times(after)} in {len(since):,} since"
    return Restated(accepted_at, before, earlier, after, len(since), text)


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count:,} times")
