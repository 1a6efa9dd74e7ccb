"""Lessons as `ax improve` shows them: as proposals, with their experiments."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from axctl.base import proposal_forms as rules
from axctl.base.errors import NotFoundError, RefusedError
from axctl.base.steps import NextStep, step
from axctl.improve import artifacts, checkpoints, experiments, exposure, opportunities, proposals, targets
from axctl.improve.experiments import Checkpoint, Experiment
from axctl.improve.proposals import Cited, Proposal
from axctl.improve.verdicts import CHECKPOINTS
from axctl.lessons import table
from axctl.lessons.decisions import EVERYWHERE, VERDICTS, VERDICTS_AGAINST, VERDICTS_FOR
from axctl.lessons.kinds.long_results import tokens_per_session
from axctl.lessons.listing import DecisionView, breaches
from axctl.lessons.listing import view as lesson_view
from axctl.lessons.model import Lesson
from axctl.lessons.policy import Policy
from axctl.lessons.ranking import Ranking
from axctl.lessons.replay import Replay
from axctl.store.database import Store
from axctl.store.scope import (
    EVERYTHING,
    Scope,
)

_DESIGNS = {
    "before_after": "Before-and-after comparison: it shows whether the problem became rarer, but only a trial shows "
    "why.",
    "trial": "Randomised trial: hooks give the text to half of the new sessions and withhold it from the rest.",
}


@dataclass(frozen=True)
class ProposalView:
    id: str
    dedupe_sig: str
    form: str
    status: str
    title: str
    text: str
    hypothesis: str
    # repository or global.
    scope: str
    repository_id: str | None
    project: str | None
    trigger: str | None
    # derived or agent.
    origin: str
    pattern: str
    frequency: int
    confidence: str
    score: float
    first_seen: str | None
    last_seen: str | None
    reject_reason: str | None
    # Why the user should look twice, such as "skips a check".
    warning: str | None
    target: str | None
    # The change inside its marker, ready to paste.
    marked_text: str
    accept_command: str | None
    # What became of it once accepted, such as "written down" or "on trial".
    standing: list[str]
    payload: dict[str, str]
    harnesses: list[str]
    evidence: list[Cited]
    last_decision: DecisionView | None


@dataclass(frozen=True)
class Proposals:
    proposals: list[ProposalView]
    total_count: int
    next: list[NextStep]


@dataclass(frozen=True)
class Verdict:
    """An experiment and where it stands. In a trial the baseline is the withheld arm."""

    experiment_id: str
    proposal_id: str
    title: str
    form: str
    trigger: str | None
    mode: str
    state: str
    # before_after or trial, and a sentence on what that design can show.
    design: str
    design_note: str
    accepted_at: str
    applied_at: str | None
    artifact_path: str | None
    task_path: str | None
    # False when nothing recognises the problem, and then no count of hits means anything.
    is_measured: bool
    sessions: int
    hits: int
    rate: float | None
    baseline_size: int
    baseline_hits: int
    baseline_rate: float | None
    checkpoints: list[Checkpoint]
    suggestion: str | None
    reason: str
    is_due: bool
    warnings: list[str]
    locked_verdict: str | None
    locked_at: str | None
    locked_early: bool
    note: str | None
    # The decision that undo would take back: the verdict, or else the one that is measured.
    undo_id: str | None
    # What to take out again, after a verdict against the change.
    cleanup: str | None
    next: list[NextStep]


@dataclass(frozen=True)
class Verdicts:
    experiments: list[Verdict]


@dataclass(frozen=True)
class ProposalDetail:
    proposal: ProposalView
    experiment: Verdict | None
    # The trial that came first, when its lesson was then made permanent.
    earlier_experiments: list[Verdict]
    # How often its check was broken.
    replay: Replay | None
    next: list[NextStep]


def experiment(store: Store, prefix: str) -> Experiment:
    """The experiment named, or the latest of the lesson named."""
    lesson = table.find(store, prefix)
    if not (found := experiments.every(store, lesson.id)):
        raise NotFoundError(f"{lesson.id} has no experiment. `ax improve accept {lesson.id}` starts one.")
    return next((one for one in found if one.id.startswith(prefix)), found[0])


class _Listed(NamedTuple):
    lesson: Lesson
    proposal: Proposal
    score: float


def _listed(store: Store, policy: Policy, ranking: Ranking, lesson: Lesson) -> _Listed:
    proposal = proposals.shown(store, policy, lesson)
    if proposal.status == "open" and proposal.pattern != "escalation" and targets.is_in_place(store, proposal):
        proposal = replace(proposal, status="superseded")
    return _Listed(lesson, proposal, ranking.weight(lesson))


def _view(store: Store, policy: Policy, listed: _Listed, directory: str | None) -> ProposalView:
    lesson, proposal, score = listed
    is_guard = proposal.pattern == "escalation"
    accept = f"ax improve accept {proposal.id}{' --guard' if is_guard else ''}"
    shown, runs = (
        lesson_view(store, policy, lesson, proposal.repository_id),
        experiments.every(store, lesson.id, policy),
    )
    return ProposalView(
        **vars(proposal),
        dedupe_sig=proposal.id,
        scope="repository" if proposal.repository_id else "global",
        project=store.value("SELECT name FROM repository WHERE id = ?", (proposal.repository_id,)),
        origin="agent" if proposal.pattern in ("retro_entry", "plan") else "derived",
        score=score,
        warning=proposal.payload.get("warning"),
        target=None if is_guard else targets.target(proposal, targets.root_of(store, proposal, directory)),
        marked_text=proposal.text if is_guard else artifacts.marked_content(proposal),
        accept_command=accept if proposal.status == "open" else None,
        standing=shown.standing[1:] + [f"judged {run.locked_verdict}" for run in runs[:1] if run.verdict],
        last_decision=shown.last_decision,
    )


def view(store: Store, lesson: Lesson, directory: str | None = None) -> ProposalView:
    policy = Policy(store)
    return _view(store, policy, _listed(store, policy, Ranking(store), lesson), directory)


def _matching(
    store: Store, status: str, forms: Sequence[str], repository_id: str | None, for_agent: bool
) -> list[_Listed]:
    """In the one order of lessons."""
    if status not in (*rules.STATUSES, "all"):
        raise RefusedError(f"Unknown status {status}. The statuses are: {', '.join(rules.STATUSES)}, all")
    if unknown := [form for form in forms if form not in rules.FORMS]:
        raise RefusedError(f"Unknown form {unknown[0]}. The forms are: {', '.join(rules.FORMS)}")
    policy, ranking = Policy(store), Ranking(store)
    stored = table.where(store, "?1 IS NULL OR scope != 'repository' OR repository_id = ?1", (repository_id,))
    readable = (lesson for lesson in ranking.ranked(stored) if not for_agent or is_for_agents(policy, lesson))
    found = (_listed(store, policy, ranking, lesson) for lesson in readable)
    return [
        one for one in found if status in (one.proposal.status, "all") and (not forms or one.proposal.form in forms)
    ]


def is_for_agents(policy: Policy, lesson: Lesson) -> bool:
    """An agent may help to decide on a suggestion, but must not read what is muted or on trial."""
    return not any(one.status == "muted" or one.trial for one in policy.standings(lesson).values())


def _steps(proposal: ProposalView) -> list[NextStep]:
    if not proposal.accept_command:
        return []
    steps = [step("Accept it", "improve accept", proposal.id)]
    if proposal.form == "guidance" and proposal.trigger:
        steps.append(step("Test whether it helps", "improve accept", proposal.id, trial=True))
    return [*steps, step("Turn it down", "improve reject", proposal.id)]


def _page(store: Store, found: list[_Listed], limit: int, directory: str | None) -> Proposals:
    policy = Policy(store)
    shown = [_view(store, policy, one, directory) for one in found[:limit]]
    if not shown:
        steps = [step("Derive proposals from new sessions", "ingest")]
        return Proposals([], 0, [*steps, step("See every proposal", "improve list", status="all")])
    return Proposals(shown, len(found), [step("See the evidence", "improve show", shown[0].id), *_steps(shown[0])])


def list_proposals(
    store: Store,
    *,
    status: str = "open",
    forms: Sequence[str] = (),
    repository_id: str | None = None,
    limit: int = 30,
    directory: str | None = None,
    for_agent: bool = False,
    only_escalations: bool = False,
) -> Proposals:
    """A repository's include the global ones. `directory` picks the checkout of a target."""
    found = _matching(store, status, forms, repository_id, for_agent)
    found = [one for one in found if not only_escalations or one.proposal.pattern == "escalation"]
    return _page(store, found, limit, directory)


def recommend(
    store: Store,
    scope: Scope = EVERYTHING,
    *,
    limit: int = 5,
    forms: Sequence[str] = (),
    agent: str | None = None,
    from_retros: bool = False,
    status: str = "open",
    directory: str | None = None,
    for_agent: bool = False,
) -> Proposals:
    """`agent` keeps those with evidence from that harness."""

    def is_wanted(one: Proposal) -> bool:
        return (
            (not one.repository_id or scope.has_repository(one.repository_id))
            and scope.period.holds(one.last_seen)
            and (not agent or agent in one.harnesses)
            and (not from_retros or any(item.kind == "retro" for item in one.evidence))
        )

    found = _matching(store, status, forms, None, for_agent)
    return _page(store, [one for one in found if is_wanted(one.proposal)], limit, directory)


def show(store: Store, prefix: str, directory: str | None = None, *, for_agent: bool = False) -> ProposalDetail:
    lesson = table.find(store, prefix)
    if for_agent and not is_for_agents(Policy(store), lesson):
        raise RefusedError(f"{lesson.id} is muted or on trial, so only the user can see it, with `ax improve show`")
    found = view(store, lesson, directory)
    runs = [verdict_of(store, one) for one in experiments.every(store, lesson.id)]
    sessions = [item.session_id for item in found.evidence if item.session_id]
    steps = [step("Open the latest session", "sessions show", session) for session in sessions[:1]]
    steps = (_steps(found) or (runs[0].next if runs else [])) + steps
    broken = breaches(store, lesson, Policy(store).standing(lesson, found.repository_id).check)
    return ProposalDetail(found, runs[0] if runs else None, runs[1:], broken, steps)


def _cleanup(proposal: Proposal, run: Experiment) -> str | None:
    if run.locked_verdict not in VERDICTS_AGAINST or run.state != "applied":
        return None
    if run.is_served_by_hooks:
        return "It wrote no file, so there is nothing to remove."
    if "blame_text" in proposal.payload:
        old = proposal.payload["blame_text"]
        return f"Remove the marker ax:{proposal.id} from {run.artifact_path}. The line used to read: {old}"
    part = {"guidance": "block", "hook": "hook"}.get(proposal.form)
    return f"Remove {f'the {part} marked ax:{proposal.id} from ' if part else ''}{run.artifact_path}"


def _verdict_steps(run: Experiment, suggestion: str | None) -> list[NextStep]:
    if run.mode == "trial" and run.locked_verdict in VERDICTS_FOR and not (run.standing.written or run.standing.trying):
        return [step("Write it down", "improve accept", run.lesson.id, auto_scaffold=True)]
    if run.locked_verdict in VERDICTS_AGAINST and run.is_written and run.state == "applied":
        return [step("Take it out of the file", "improve undo", run.id, files_only=True)]
    if run.locked_verdict or run.state in ("paused", "removed"):
        return []
    if run.state == "task_emitted":
        return [step("After the edit", "improve lint")]
    lock = step("Lock the verdict", "improve verdict", run.id, set=suggestion)
    return [lock] if suggestion in VERDICTS else []


def _tokens_compared(store: Store, run: Experiment) -> str:
    sides = ([one.session_id for one in opportunities.stored(store, run.id, side)] for side in ("baseline", "after"))
    before, now = (tokens_per_session(store, run.lesson, root_ids) for root_ids in sides)
    if before is None or now is None:
        return ""
    return f" Its long results took {now:,} tokens per session with the lesson, and {before:,} without."


def verdict_of(store: Store, run: Experiment) -> Verdict:
    proposal, done = proposals.of_experiment(store, run), experiments.checkpoints(store, run.id)
    before, now = (checkpoints.rate(opportunities.stored(store, run.id, side)) for side in ("baseline", "after"))
    suggestion, reason = checkpoints.suggestion(store, run)
    reason += _tokens_compared(store, run)
    is_complete = any(one.size == CHECKPOINTS[-1] for one in done)
    is_measured = exposure.is_measurable(store, proposal.trigger)
    edited = ["The change was edited after it was applied."] if run.is_edited else []
    return Verdict(
        experiment_id=run.id,
        proposal_id=run.lesson.id,
        title=proposal.title,
        form=proposal.form,
        trigger=proposal.trigger,
        mode=run.mode,
        state=run.state,
        design=run.design,
        design_note=_DESIGNS[run.design],
        accepted_at=run.decision.made_at,
        applied_at=run.applied_at,
        artifact_path=run.artifact_path,
        task_path=run.task_path,
        is_measured=is_measured,
        sessions=now.size,
        hits=now.hits,
        rate=now.value if is_measured else None,
        baseline_size=before.size,
        baseline_hits=before.hits,
        baseline_rate=before.value if is_measured else None,
        checkpoints=done,
        suggestion=suggestion,
        reason=reason,
        is_due=not run.locked_verdict and run.state == "applied" and (suggestion in VERDICTS or is_complete),
        warnings=[*(done[-1].warnings if done else []), *edited],
        locked_verdict=run.locked_verdict,
        locked_at=run.verdict.made_at if run.verdict else None,
        locked_early=bool(run.locked_verdict) and not is_complete,
        note=run.judgment.note if run.judgment else None,
        undo_id=None if run.decision.undone_at else (run.verdict or run.decision).id,
        cleanup=_cleanup(proposal, run),
        next=_verdict_steps(run, suggestion),
    )


def verdict(store: Store, prefix: str) -> Verdict:
    return verdict_of(store, experiment(store, prefix))


def verdicts(store: Store, *, repository_id: str | None = None, limit: int = 30) -> Verdicts:
    """Newest first."""
    found = [
        run
        for run in experiments.every(store)
        if not repository_id or run.decision.place in (repository_id, EVERYWHERE)
    ]
    return Verdicts([verdict_of(store, one) for one in found[:limit]])
