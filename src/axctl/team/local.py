"""Which of this machine's lessons and experiments a team's trial stands for."""

from typing import NamedTuple

from axctl.improve import experiments
from axctl.lessons import table
from axctl.lessons.decisions import EVERYWHERE
from axctl.lessons.model import Lesson
from axctl.lessons.team_trials import trial_ids
from axctl.store.database import Store

# Any other lesson may quote the user, so its trial stays here.
_SHARED = "author = 'mined' AND mistake != '' AND (scope != 'repository' OR repository_id = ?)"


class OwnTrial(NamedTuple):
    id: str
    experiment_id: str
    is_applied: bool
    locked_verdict: str | None


def lessons(store: Store, repository_id: str) -> list[Lesson]:
    """Those that a team can have too. Retired ones come first, so that they lose a name that another has."""
    return sorted(table.where(store, _SHARED, (repository_id,)), key=lambda lesson: not lesson.retired_reason)


def lessons_by_trial(store: Store, repository_id: str) -> dict[str, Lesson]:
    return {trial: lesson for lesson in lessons(store, repository_id) for trial in trial_ids(lesson)}


def own_trials(store: Store, repository_id: str) -> list[OwnTrial]:
    """Oldest first. A trial that the server knows keeps its id, though its lesson's key has changed."""
    known = store.column("SELECT id FROM team_trial WHERE repository_id = ?", (repository_id,))
    names = {
        lesson.id: min(trial_ids(lesson), key=lambda trial: trial not in known)
        for lesson in lessons(store, repository_id)
    }
    return [
        OwnTrial(names[run.lesson.id], run.id, run.state == "applied", run.locked_verdict)
        for run in reversed(experiments.every(store))
        if run.mode == "trial" and run.lesson.id in names and run.decision.place in (repository_id, EVERYWHERE)
    ]
