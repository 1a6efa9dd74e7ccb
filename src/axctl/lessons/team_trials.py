"""The trials that a team runs, as the last sync left them."""

from collections import defaultdict

from axctl.base.records import content_id
from axctl.lessons.model import Lesson
from axctl.store.database import Store

PREFIX = "team-"


def trial_id(lesson_key: str) -> str:
    """A team has one trial per lesson and repository, whoever starts it."""
    return PREFIX + content_id(lesson_key)[:12]


def trial_ids(lesson: Lesson) -> list[str]:
    return [trial_id(key) for key in (lesson.key, *lesson.former_keys)]


def running(store: Store) -> dict[str, set[str]]:
    """The repositories in which each runs."""
    found = defaultdict(set)
    for trial, place in store.rows("SELECT id, repository_id FROM team_trial WHERE is_running"):
        found[trial].add(place)
    return found


def replace(store: Store, repository_id: str, is_running: list[tuple[str, bool]]) -> None:
    store.run("DELETE FROM team_trial WHERE repository_id = ?", (repository_id,))
    store.run_many("INSERT INTO team_trial VALUES (?, ?, ?)", [(repository_id, *row) for row in is_running])
