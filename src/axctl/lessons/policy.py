"""The one answer to whether a lesson may be told.

`Policy.standing` weighs a lesson, the user's decisions and its experiments. Hooks cannot open the store, so they get
the result as items, and `briefing.notes.may_tell` settles what only a session knows: its harness and its arm.
"""

import json
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from axctl.base.records import content_id
from axctl.briefing import notes
from axctl.lessons import table
from axctl.lessons.decisions import EVERYWHERE
from axctl.lessons.model import UNSUPPORTED, Json, Lesson, Status, home_of
from axctl.store.database import Store

TEAM_TRIAL_PREFIX = "team-"
_VERDICTS_FOR = ("adopted", "partial")
_DECISIONS = "SELECT lesson_id, repository_id, name, value FROM lesson_decision"
_ACCEPTED = """
    SELECT substr(trigger, 8) AS lesson_id, coalesce(repository_id, '') AS place, proposal.id AS proposal_id,
        iif(pattern = 'lesson' AND form = 'guidance', text, NULL) AS text, experiment.id, mode, state,
        locked_verdict AS verdict
    FROM proposal LEFT JOIN experiment ON proposal_id = proposal.id
    WHERE status = 'accepted' AND trigger GLOB 'lesson:*' ORDER BY accepted_at, experiment.rowid"""


class _Run(NamedTuple):
    """An accepted proposal of a lesson, with one of its experiments."""

    lesson_id: str
    place: str
    proposal_id: str
    text: str | None
    id: str | None
    mode: str | None
    state: str | None
    verdict: str | None


@dataclass(frozen=True)
class Standing:
    """A lesson in one repository."""

    status: Status
    # Why it is muted or retired.
    reason: str | None
    # As edited.
    text: str
    check: Json | None
    # The user wrote or accepted it.
    is_accepted: bool
    is_edited: bool
    is_enforced: bool
    # The ids of its running trial and guard.
    trial: str | None
    guard: str | None
    # The proposals whose markers would show that a file states it.
    written_as: list[str]


def team_trial_id(lesson_key: str) -> str:
    """A team has one trial per lesson and repository, whoever starts it."""
    return TEAM_TRIAL_PREFIX + content_id(lesson_key)[:12]


def team_trial_ids(lesson: Lesson) -> list[str]:
    return [team_trial_id(key) for key in (lesson.key, *lesson.former_keys)]


class Policy:
    def __init__(self, store: Store) -> None:
        self._decisions: dict[str, dict[str, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
        for lesson_id, place, name, value in store.rows(_DECISIONS):
            self._decisions[lesson_id][place][name] = value
        self._runs: dict[str, list[_Run]] = defaultdict(list)
        for run in store.all(_Run, _ACCEPTED):
            self._runs[run.lesson_id].append(run)
        self._team_trials: dict[str, set[str]] = defaultdict(set)
        for trial, place in store.rows("SELECT id, repository_id FROM team_trial WHERE is_running"):
            self._team_trials[trial].add(place)

    def exceptions(self, lesson: Lesson) -> list[str]:
        """The repositories where a lesson that is for all has a standing of its own."""
        decided = [place for place, made in self._decisions[lesson.id].items() if made]
        places = {
            *decided,
            *(run.place for run in self._runs[lesson.id]),
            *(place for trial in team_trial_ids(lesson) for place in self._team_trials[trial]),
        }
        return [] if home_of(lesson) else sorted(places - {EVERYWHERE})

    def standing(self, lesson: Lesson, repository_id: str | None = None) -> Standing:
        place = home_of(lesson) or repository_id or EVERYWHERE
        decided = self._decisions[lesson.id][EVERYWHERE] | self._decisions[lesson.id][place]
        runs = [run for run in self._runs[lesson.id] if run.place in (EVERYWHERE, place)]
        applied = [run for run in runs if run.state == "applied"]
        # Accepting covers the words that were accepted, and not what mining later makes of them.
        accepted = decided.get("accepted") or next((run.text or lesson.text for run in runs), None)
        status, reason = _status(lesson, decided, is_accepted=bool(accepted))
        trial = next((run.id for run in applied if run.mode == "trial" and not run.verdict), None)
        guard = next((run.id for run in applied if run.mode == "guard" and run.verdict in (None, *_VERDICTS_FOR)), None)
        served = [run.verdict for run in runs if run.mode in ("trial", "guard")]
        is_enforced = "enforced" in decided and all(verdict in (None, *_VERDICTS_FOR) for verdict in served[-1:])
        check = decided.get("enforced") or decided.get("check")
        return Standing(
            status,
            reason,
            decided.get("text") or (lesson.text if lesson.is_harmless else accepted or lesson.text),
            json.loads(check) if check else lesson.check,
            is_accepted=bool(accepted),
            is_edited="text" in decided,
            is_enforced=is_enforced and status == "told",
            trial=trial or (None if applied else self._team_trial(lesson, place)),
            guard=guard if status == "told" else None,
            written_as=sorted({run.proposal_id for run in runs if run.mode in ("task", "scaffold")}),
        )

    def _team_trial(self, lesson: Lesson, place: str) -> str | None:
        return next((trial for trial in team_trial_ids(lesson) if place in self._team_trials[trial]), None)

    def may_tell(self, lesson: Lesson, repository_id: str | None, harness: str | None = None) -> bool:
        """For a route that knows no session, and so no arm. With no repository it must be fit for all of its own."""
        places = [repository_id] if repository_id else [None, *self.exceptions(lesson)]
        return home_of(lesson) in (None, repository_id or home_of(lesson)) and all(
            (standing := self.standing(lesson, place)).status == "told"
            and notes.may_tell({"harness": lesson.harness, "trial": standing.trial}, harness)
            for place in places
        )


def _status(lesson: Lesson, decided: dict[str, str], *, is_accepted: bool) -> tuple[Status, str | None]:
    if "muted" in decided:
        return "muted", decided["muted"]
    # Evidence also dries up because a lesson is followed, so that alone does not end one that the user wants.
    if lesson.retired_reason not in (None, decided.get("kept"), is_accepted and UNSUPPORTED):
        return "retired", lesson.retired_reason
    return "told" if lesson.is_harmless or is_accepted else "suggested", None


def tellable(store: Store, repository_id: str | None) -> dict[str, str]:
    """The text of each lesson that an agent of unknown arm may read, by id."""
    policy = Policy(store)
    return {
        lesson.id: policy.standing(lesson, repository_id).text
        for lesson in table.where(store)
        if policy.may_tell(lesson, repository_id)
    }
