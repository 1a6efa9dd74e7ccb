"""What a user can decide about a lesson. Each verb refuses, or gives the entries for the log.

The first entry is the decision, and the rest are caused by it. With none, there is nothing to change.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from msgspec import UNSET, UnsetType

from axctl.base.errors import RefusedError
from axctl.base.proposal_forms import missing_safety
from axctl.base.redaction import storable
from axctl.base.text import counted
from axctl.checks.language import parse
from axctl.improve import checkpoints, experiments, exposure, proposals, targets
from axctl.lessons import adding, moments
from axctl.lessons import decisions as log
from axctl.lessons.decisions import VERDICTS, Entry
from axctl.lessons.listing import LessonView
from axctl.lessons.model import Json, Lesson, home_of, sentence
from axctl.lessons.policy import Policy
from axctl.store.database import Store
from axctl.userfiles import files

# The forms that ax can write by itself. An agent writes the others, from a task.
_WRITABLE_FORMS = ("guidance", "skill")


@dataclass(frozen=True)
class Choice:
    """A verb, with whatever it takes."""

    verb: str
    # For edit. What is unset stays, and None takes a check or a moment away.
    text: str | UnsetType = UNSET
    check: Json | UnsetType | None = UNSET
    moment: Json | UnsetType | None = UNSET
    is_drafted: bool = False
    # For enforce: in half of the new sessions.
    is_trial: bool = False
    # For trial: of the reminder alone.
    is_reminder: bool = False
    # Why it is muted, or the note on a verdict.
    reason: str | None = None
    verdict: str | None = None
    experiment_id: str | None = None
    # Replace a file or a verdict, enforce in spite of false alarms, or leave a line on another branch.
    force: bool = False


def edit_as_typed(text: str | None = None, check: str | None = None, moment: str | None = None) -> Choice:
    """What is None stays as it is. An empty check or moment, or `null`, takes it away."""

    def read(typed: str | None, parser: Callable[[str], Json]) -> Json | UnsetType | None:
        return UNSET if typed is None else None if typed.strip() in ("", "null") else parser(typed)

    return Choice("edit", UNSET if text is None else text, read(check, parse), read(moment, moments.parse))


class Case:
    """The lesson as it stands before the decision."""

    def __init__(self, store: Store, policy: Policy, lesson: Lesson) -> None:
        self.store, self.policy, self.lesson = store, policy, lesson
        self.place = proposals.place_in_view(policy, lesson)
        self.standing = standing = policy.standing(lesson, self.place)
        self.proposal = proposals.of_lesson(store, lesson, standing, self.place)
        run = standing.written and experiments.of_decision(store, policy, lesson, standing.written)
        self.is_task_waiting = bool(run and run.state == "task_emitted")
        # The user may have taken it out by hand.
        self.is_written = bool(run and run.state == "applied") and bool(
            run and (not run.artifact_hash or run.marker in files.readable_text(run.artifact_path or ""))
        )

    def refuse_if(self, is_so: object, why: str) -> None:
        if is_so:
            raise RefusedError(f"{self.lesson.id} {why}")

    def must_be_live(self) -> None:
        restore = f"`ax lessons restore {self.lesson.id}` brings it back"
        self.refuse_if(self.standing.status == "muted", f"is rejected, and so muted. {restore}")
        self.refuse_if(self.standing.status == "retired", f"is superseded: {self.standing.reason}. {restore}")

    def must_not_be(self, held: log.Decision | None, words: str) -> None:
        if held:
            advice = (
                f"`ax improve verdict {held.id}` shows how that is going, and `ax improve undo {held.id}` takes it back"
            )
            self.refuse_if(True, f"is accepted, and {words}. {advice}")

    @property
    def task_withdrawn(self) -> list[Entry]:
        return [log.Erase()] if self.is_task_waiting else []


def _restore(case: Case, _: Choice) -> list[Entry]:
    has_ended = any(one.status in ("muted", "retired") for one in case.policy.standings(case.lesson).values())
    if case.standing.status == "retired" and not case.lesson.retired_reason:
        return [log.Accept(case.lesson.text)]
    return [log.Restore(case.lesson.retired_reason)] if has_ended else []


def _accept(case: Case, choice: Choice) -> list[Entry]:
    standing, lesson = case.standing, case.lesson
    is_a_file = lesson.artifact and lesson.artifact.form != "guidance"
    case.refuse_if(is_a_file, f"is a {case.proposal.form}, not a sentence. `ax improve accept {lesson.id}` sets it up")
    restored = [entry for entry in _restore(case, choice) if isinstance(entry, log.Restore)]
    if case.policy.standing(lesson).is_accepted:
        return [*restored]
    is_free = not (standing.written or standing.enforcing or standing.trying)
    return [log.Accept(lesson.text, is_free and exposure.is_measurable(case.store, case.proposal.trigger)), *restored]


def _mute(case: Case, choice: Choice) -> list[Entry]:
    if case.policy.standing(case.lesson).status == "muted":
        return []
    return [log.Mute(storable(choice.reason or log.REJECTED)), *case.task_withdrawn]


def _edit(case: Case, choice: Choice) -> list[Entry]:
    standing = case.standing
    text = UNSET if choice.text is UNSET or sentence(choice.text) == standing.text else sentence(choice.text)
    check = UNSET if choice.check == standing.check else choice.check
    moment = UNSET if choice.moment == standing.moment else choice.moment
    if log.Edit(text, check, moment) == log.Edit():
        return []
    is_drafted = choice.is_drafted
    if text is not UNSET and check is UNSET and (drafted := _redrafted(case, text)) != standing.check:
        check, is_drafted = drafted, True
    edit = log.Edit(text, check, moment, is_drafted)
    # A trial must not mix two versions, so another begins. The first keeps its results.
    is_told_otherwise = text is not UNSET or moment is not UNSET
    words = standing.text if text is UNSET else text
    match standing.trying and standing.trying.entry:
        case log.Trial(is_reminder=True):
            return [edit, log.Trial(None, is_reminder=True)] if is_told_otherwise and moment is not None else [edit]
        case log.Trial() if is_told_otherwise and (check is not None or case.lesson.kind != "wish"):
            return [edit, log.Trial(words)]
        case log.Enforce() if check is not None:
            return [edit, log.Enforce(standing.check if check is UNSET else check, is_trial=True, text=words)]
    return [edit]


def _redrafted(case: Case, text: str) -> Json | None:
    """The check that goes with new words. One that was not made from the old words stays."""
    from axctl.instructions.drafts import check_for

    standing, home = case.standing, home_of(case.lesson)
    root = home and targets.repository_root(case.store, home)
    was, now = (check_for(adding.unquoted(one), None) for one in (standing.text, text))
    follows = was if standing.check else case.lesson.kind in ("wish", "rule")
    return (
        check_for(adding.unquoted(text), root)
        if follows and was != now and not standing.is_check_chosen
        else standing.check
    )


def _writing(case: Case, choice: Choice) -> list[Entry]:
    standing, proposal, is_task = case.standing, case.proposal, choice.verb == "task"
    case.must_be_live()
    case.must_not_be(standing.written if case.is_written else None, "written down")
    case.must_not_be(standing.written if is_task and case.is_task_waiting else None, "waiting as a task")
    case.must_not_be(standing.trying, "on trial")
    is_writable = is_task or proposal.form in _WRITABLE_FORMS
    remedy = f"`ax improve accept {proposal.id}` writes a task for an agent"
    case.refuse_if(not is_writable, f"has the form {proposal.form}, and ax writes only guidance and skills. {remedy}")
    if missing := missing_safety(proposal.form, proposal.payload):
        raise RefusedError(f"The safety contract of {proposal.id} lacks: {', '.join(missing)}")
    return [write_entry(proposal, is_task=is_task)]


def write_entry(proposal: proposals.Proposal, *, is_task: bool) -> log.Write:
    text = proposal.text if proposal.form == "guidance" else None
    return log.Write("task" if is_task else "scaffold", proposal.id, text, proposal.artifact)


def _erase(case: Case, _: Choice) -> list[Entry]:
    case.refuse_if(not case.standing.written, "has nothing in any file that ax can take out")
    return [log.Erase()]


def _trial(case: Case, choice: Choice) -> list[Entry]:
    standing, proposal = case.standing, case.proposal
    case.must_be_live()
    case.must_not_be(standing.trying, "on trial")
    if choice.is_reminder:
        return _reminder_trial(case)
    if standing.enforcing and standing.check:
        return _enforce(case, Choice("enforce", is_trial=True))
    case.must_not_be(standing.written if case.is_written else None, "written down")
    case.must_not_be(standing.enforcing, "enforced")
    case.refuse_if(
        proposal.form not in ("guidance", "skill"),
        f"has the form {proposal.form}, and --trial is for guidance and skills",
    )
    if targets.is_in_place(case.store, proposal):
        raise RefusedError(f"Your instructions already say what {proposal.id} does, so both arms would read it")
    remedy = f"`ax lessons edit {proposal.id} --check JSON` gives it one"
    is_measurable = exposure.is_measurable(case.store, proposal.trigger)
    case.refuse_if(not is_measurable, f"has no trigger or check, so a trial would have nothing to count. {remedy}")
    erased: list[Entry] = [log.Erase()] if standing.written else []
    return [log.Trial(proposal.text if case.lesson.artifact else standing.text), *erased]


def _reminder_trial(case: Case) -> list[Entry]:
    standing, lesson = case.standing, case.lesson
    case.refuse_if(not standing.moment, f"has no moment. `ax lessons edit {lesson.id} --moment JSON` gives it one")
    case.refuse_if(not standing.is_accepted, f"is not accepted. `ax lessons accept {lesson.id}` accepts it")
    case.must_not_be(standing.enforcing, "enforced")
    is_measurable = lesson.kind == "wish" or exposure.is_measurable(case.store, case.proposal.trigger)
    case.refuse_if(not is_measurable, "has no trigger or check, so a trial would have nothing to count")
    return [log.Trial(None, is_reminder=True)]


def _enforce(case: Case, choice: Choice) -> list[Entry]:
    standing, lesson = case.standing, case.lesson
    case.must_be_live()
    case.refuse_if(
        not standing.check and (choice.is_trial or not lesson.can_guard),
        "has no check. A guard is for command and path lessons and those with a check: "
        f"`ax lessons edit {lesson.id} --check JSON` gives it one",
    )
    case.must_not_be(standing.trying, "on trial")
    if standing.enforcing and not choice.is_trial:
        return []
    if not standing.check and not choice.force and (alarms := false_alarm_count(case.store, lesson)):
        raise RefusedError(
            f"In past sessions this guard would have met {counted(lesson.occurrences, 'mistake')}, but also denied "
            f"{counted(alarms, 'call')} that worked. --force accepts it anyway"
        )
    return [log.Enforce(standing.check, choice.is_trial, standing.text)]


def false_alarm_count(store: Store, lesson: Lesson) -> int:
    from axctl.lessons.backtest import false_alarms

    return len(false_alarms(store, lesson.id))


def _stop_enforcing(case: Case, _: Choice) -> list[Entry]:
    standings = case.policy.standings(case.lesson).values()
    return [log.StopEnforcing()] if any(one.enforcing or one.ignored for one in standings) else []


def _judge(case: Case, choice: Choice) -> list[Entry]:
    if choice.verdict not in VERDICTS:
        raise RefusedError(f"A verdict is one of {', '.join(VERDICTS)}, not {choice.verdict!r}")
    runs = experiments.every(case.store, case.lesson.id, case.policy)
    if not (run := next((one for one in runs if choice.experiment_id in (None, one.id)), None)):
        raise RefusedError(f"{case.lesson.id} has no experiment. `ax improve accept {case.lesson.id}` starts one.")
    if run.locked_verdict not in (None, choice.verdict) and not choice.force:
        raise RefusedError(f"{run.id} is locked as {run.locked_verdict}. --force changes that")
    note = storable(choice.reason) if choice.reason else run.judgment.note if run.judgment else None
    entry = log.Judge(run.id, choice.verdict, note, checkpoints.suggestion(case.store, run)[0])
    return [] if entry == run.judgment else [entry]


def _is_live(lesson: LessonView) -> bool:
    return lesson.status in ("told", "suggested")


def _is_open(lesson: LessonView) -> bool:
    return _is_live(lesson) and not lesson.is_on_trial


def _is_unwritten(lesson: LessonView) -> bool:
    return _is_open(lesson) and not lesson.written_in


class Verb(NamedTuple):
    label: str
    entries: Callable[[Case, Choice], list[Entry]]
    # Whether a face should offer it. It may still be refused, for a reason that takes longer to find.
    is_offered: Callable[[LessonView], object]
    # What has happened once it is done.
    done: str
    # What the hooks then do. It is said only when nothing stands in their way.
    effect: str = ""


VERBS = {
    "accept": Verb(
        "Accept",
        _accept,
        lambda one: one.status == "suggested" and one.is_sentence,
        "Accepted.",
        "New sessions are told.",
    ),
    "edit": Verb("Edit", _edit, _is_live, "Saved."),
    "write": Verb(
        "Write down",
        _writing,
        lambda one: _is_unwritten(one) and one.form in _WRITABLE_FORMS and one.author != "instructions",
        "Written down.",
    ),
    "task": Verb(
        "Hand to an agent",
        _writing,
        lambda one: _is_unwritten(one) and not (one.is_sentence or one.is_task_waiting),
        "The task is written.",
    ),
    "erase": Verb("Take out of the file", _erase, lambda one: one.written_in, "It is out of the file."),
    "trial": Verb(
        "Put on trial",
        _trial,
        lambda one: _is_open(one) and (one.mistake or one.check) and not (one.written_in or one.is_enforced),
        "On trial.",
        "Half of the new sessions get it.",
    ),
    "enforce": Verb(
        "Enforce",
        _enforce,
        lambda one: _is_open(one) and one.can_enforce and not one.is_enforced,
        "Saved.",
        "It is enforced: a call that breaches it is denied once.",
    ),
    "stop-enforcing": Verb("Stop enforcing", _stop_enforcing, lambda one: one.is_enforced, "It is no longer enforced."),
    "mute": Verb("Mute", _mute, _is_live, "Muted. No session is told it, and it is not suggested again."),
    "restore": Verb("Restore", _restore, lambda one: not _is_live(one), "Restored."),
    "verdict": Verb("Lock the verdict", _judge, lambda _: False, "The verdict is locked."),
}


def offered(lesson: LessonView) -> list[str]:
    return [name for name, verb in VERBS.items() if verb.is_offered(lesson)]
