"""A lesson's standing, worked out from the log of decisions, and with it the one answer to whether it may be told.

Hooks cannot open the store, so they get the result as items, and `LessonItem.may_tell` settles what only a session
knows: its harness and its arm.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

from msgspec import UNSET

from axctl.lessons import decisions, table, team_trials
from axctl.lessons.decisions import (
    EVERYWHERE,
    VERDICTS_FOR,
    VERDICTS_THAT_MUTE,
    Accept,
    Decision,
    Edit,
    Enforce,
    Erase,
    Judge,
    Mute,
    Restore,
    StopEnforcing,
    Trial,
    Write,
)
from axctl.lessons.model import UNSUPPORTED, Json, Lesson, Status, home_of
from axctl.store.database import Store

_TAKEN_BACK = "you took it back"


@dataclass(frozen=True)
class Standing:
    """A lesson in one repository."""

    status: Status
    # Why it is muted or retired.
    reason: str | None
    # As edited.
    text: str
    check: Json | None
    moment: Json | None
    # The user wrote or accepted it.
    is_accepted: bool
    is_edited: bool
    # Someone set the check or took it away, so it does not follow the text.
    is_check_chosen: bool
    # Whether hooks give its sentence. An artifact, such as a skill, reaches agents by its own file.
    is_spoken: bool
    # The id of its running trial, which may be a team's.
    trial: str | None
    reminder_trial: str | None
    # The decisions that hold it. A mute pauses the last two.
    written: Decision | None
    enforcing: Decision | None
    trying: Decision | None
    # The ids of the decisions that are being measured.
    measured: frozenset[str]
    # A verdict of `ignored`, after which the user has not yet said whether to enforce it.
    ignored: Decision | None

    @property
    def is_enforced(self) -> bool:
        return bool(self.enforcing) and self.status == "told"

    @property
    def proposal_status(self) -> str:
        """As `ax improve` names it."""
        if self.status == "muted":
            return "rejected"
        if self.written or (self.status != "retired" and (self.is_accepted or self.trying)):
            return "accepted"
        return "superseded" if self.status == "retired" else "open"

    @property
    def written_as(self) -> list[str]:
        """The markers that would show that a file states it."""
        return [self.written.entry.marker] if self.written and isinstance(self.written.entry, Write) else []


def _tries_reminder(decision: Decision | None) -> bool:
    return bool(decision and isinstance(decision.entry, Trial) and decision.entry.is_reminder)


class _Fold:
    """The decisions on one lesson in one place, oldest first."""

    def __init__(self, lesson: Lesson, log: list[Decision]) -> None:
        self.lesson, self.check, self.moment = lesson, lesson.check, lesson.moment
        self.is_check_chosen = False
        self.muted: str | None = None
        self.overruled: str | None = None
        self.accepted: str | None = None
        self.edited: str | None = None
        self.telling: Decision | None = None
        self.written: Decision | None = None
        self.enforcing: Decision | None = None
        self.trying: Decision | None = None
        self.ignored: Decision | None = None
        self._by_id = {one.id: one for one in log}
        # A later verdict on an experiment replaces an earlier one.
        self.verdicts = {one.entry.experiment_id: one for one in log if isinstance(one.entry, Judge)}
        for decision in log:
            self._add(decision)

    def _add(self, decision: Decision) -> None:
        match entry := decision.entry:
            case Accept():
                self.accepted, self.telling = entry.text, decision if entry.is_measured else self.telling
            case Mute():
                self.muted = entry.reason
            case Restore():
                self.muted, self.overruled = None, entry.overruled or self.overruled
            case Edit():
                self._edit(entry)
            case Write():
                self.accepted, self.written, self.telling = entry.text or self.lesson.text, decision, None
            case Erase():
                self.written = None
            case Enforce():
                self._enforce(decision, entry)
            case StopEnforcing():
                self._end(self.enforcing)
                self.ignored = None
            case Trial():
                self.trying, self.telling = decision, None
            case Judge() if self.verdicts[entry.experiment_id] is decision and entry.experiment_id in self._by_id:
                self._judge(decision, entry, self._by_id[entry.experiment_id])

    def _edit(self, entry: Edit) -> None:
        self.edited = self.edited if entry.text is UNSET else entry.text
        self.moment = self.moment if entry.moment is UNSET else entry.moment
        self._end(self.trying if not self.moment and _tries_reminder(self.trying) else None)
        if entry.check is not UNSET:
            if self.check and not entry.check:
                self._end(self.enforcing)
                # The trial of a wish has nothing else to count.
                self._end(self.trying if self.lesson.kind == "wish" and not _tries_reminder(self.trying) else None)
            self.check, self.is_check_chosen = entry.check, not entry.is_drafted

    def _enforce(self, decision: Decision, entry: Enforce) -> None:
        self.check, self.enforcing, self.telling, self.ignored = entry.check or self.check, decision, None, None
        if entry.is_trial:
            self.trying = decision
        else:
            self.accepted = self.accepted or entry.text or self.lesson.text

    def _end(self, decision: Decision | None) -> None:
        self.enforcing = None if self.enforcing is decision else self.enforcing
        self.trying = None if self.trying is decision else self.trying

    def _judge(self, decision: Decision, entry: Judge, judged: Decision) -> None:
        if _tries_reminder(judged):
            self.moment = self.moment if entry.verdict in VERDICTS_FOR else None
            self._end(judged)
            return
        if entry.verdict not in VERDICTS_FOR:
            self._end(judged)
        elif self.trying is judged:
            self.accepted, self.trying = self.tried_text or self.lesson.text, None
        if entry.verdict in VERDICTS_THAT_MUTE:
            self.muted = self.muted or f"locked as {entry.verdict}"
        if entry.verdict == "ignored" and not self.enforcing and not isinstance(judged.entry, Enforce):
            self.ignored = decision

    @property
    def tried_text(self) -> str | None:
        return self.trying.entry.text if self.trying and isinstance(self.trying.entry, Trial | Enforce) else None

    @property
    def text(self) -> str:
        """A harmless lesson follows its evidence, unless a file or a trial holds its words."""
        is_loose = self.lesson.is_harmless and not self.written
        return self.edited or self.tried_text or (None if is_loose else self.accepted) or self.lesson.text

    def status(self, *, was_accepted: bool) -> tuple[Status, str | None]:
        lesson, is_wanted = self.lesson, bool(self.accepted or self.trying)
        if self.muted:
            return "muted", self.muted
        is_only_the_users = lesson.author == "user" and not lesson.sessions
        reason = _TAKEN_BACK if is_only_the_users and was_accepted and not is_wanted else lesson.retired_reason
        # Evidence also dries up because a lesson is followed, so that alone does not end one that the user wants.
        if reason not in (None, self.overruled, is_wanted and UNSUPPORTED):
            return "retired", reason
        return "told" if lesson.is_harmless or is_wanted else "suggested", None


class Policy:
    def __init__(self, store: Store, log: Iterable[Decision] | None = None) -> None:
        """With `log`, as things would stand after those decisions."""
        self._store, self._team_trials = store, team_trials.running(store)
        self.log = decisions.load(store) if log is None else list(log)
        self._by_lesson: dict[str, list[Decision]] = defaultdict(list)
        for decision in self.log:
            self._by_lesson[decision.lesson_id].append(decision)

    def decisions_on(self, lesson_id: str) -> list[Decision]:
        """Those that stand, oldest first."""
        return [one for one in self._by_lesson[lesson_id] if not one.undone_at]

    def made_by_user(self, lesson_id: str) -> list[Decision]:
        """Those that stand, less any that another decision on the lesson brought about."""
        standing = self.decisions_on(lesson_id)
        ids = {one.id for one in standing}
        return [one for one in standing if one.cause_id not in ids]

    def verdict_on(self, measured: Decision) -> Decision | None:
        latest_first = reversed(self.decisions_on(measured.lesson_id))
        found = (one for one in latest_first if isinstance(one.entry, Judge) and one.entry.experiment_id == measured.id)
        return next(found, None)

    def accepted_at(self, lesson: Lesson) -> str | None:
        made = (one.made_at for one in self.decisions_on(lesson.id) if isinstance(one.entry, Accept | Write | Enforce))
        return next(made, None)

    def as_of(self, ts: str, lesson_id: str) -> "Policy":
        made = (one for one in self._by_lesson[lesson_id] if one.made_at <= ts)
        return Policy(self._store, [replace(one, undone_at=None) for one in made if (one.undone_at or "~") > ts])

    def exceptions(self, lesson: Lesson) -> list[str]:
        """The repositories where a lesson that is for all has a standing of its own."""
        places = {
            *(one.place for one in self.decisions_on(lesson.id)),
            *(place for trial in team_trials.trial_ids(lesson) for place in self._team_trials.get(trial, ())),
        }
        return [] if home_of(lesson) else sorted(places - {EVERYWHERE})

    def standings(self, lesson: Lesson) -> dict[str, Standing]:
        """In each place that has one of its own."""
        places = (home_of(lesson) or EVERYWHERE, *self.exceptions(lesson))
        return {place: self.standing(lesson, place) for place in places}

    def standing(self, lesson: Lesson, repository_id: str | None = None) -> Standing:
        place = home_of(lesson) or repository_id or EVERYWHERE
        ever = [one for one in self._by_lesson[lesson.id] if one.place in (EVERYWHERE, place)]
        fold = _Fold(lesson, [one for one in ever if not one.undone_at])
        status, reason = fold.status(was_accepted=any(isinstance(one.entry, Accept) for one in ever))
        served = (fold.telling, fold.enforcing, fold.trying) if status == "told" else ()
        is_in_hand = fold.written or fold.enforcing or fold.verdicts
        trial = fold.trying.id if fold.trying else None if is_in_hand else self._team_trial(lesson, place)
        is_artifact = bool(lesson.artifact and lesson.artifact.form != "guidance")
        return Standing(
            status,
            reason,
            fold.text,
            fold.check,
            fold.moment,
            is_accepted=bool(fold.accepted),
            is_edited=bool(fold.edited),
            is_check_chosen=fold.is_check_chosen,
            is_spoken=not is_artifact or bool(fold.trying or (fold.accepted != lesson.text and not fold.written)),
            trial=trial if status == "told" and not _tries_reminder(fold.trying) else None,
            reminder_trial=trial if status == "told" and _tries_reminder(fold.trying) else None,
            written=fold.written,
            enforcing=fold.enforcing,
            trying=fold.trying,
            measured=frozenset(one.id for one in (fold.written, *served) if one and one.id not in fold.verdicts),
            ignored=fold.ignored,
        )

    def _team_trial(self, lesson: Lesson, place: str) -> str | None:
        return next((one for one in team_trials.trial_ids(lesson) if place in self._team_trials.get(one, ())), None)

    def may_tell(self, lesson: Lesson, repository_id: str | None) -> bool:
        """For a route that knows no session, and so no arm. With no repository it must be fit for all of its own."""
        found = [self.standing(lesson, repository_id)] if repository_id else self.standings(lesson).values()
        return home_of(lesson) in (None, repository_id or home_of(lesson)) and all(
            one.status == "told" and one.is_spoken and not one.trial for one in found
        )


def tellable(store: Store, repository_id: str | None) -> dict[str, str]:
    """The text of each lesson that an agent of unknown arm may read, by id."""
    policy = Policy(store)
    return {
        lesson.id: policy.standing(lesson, repository_id).text
        for lesson in table.where(store)
        if policy.may_tell(lesson, repository_id)
    }
