"""Proposals, and the experiments that they became."""

from collections.abc import Sequence
from dataclasses import dataclass

from axctl.base import clock
from axctl.base import proposal_forms as rules
from axctl.base.errors import NotFoundError, RefusedError
from axctl.base.steps import NextStep, step
from axctl.improve import artifacts, checkpoints, exposure, model, opportunities, targets, transitions
from axctl.improve.model import Checkpoint, Evidence, Experiment, Proposal
from axctl.improve.verdicts import CHECKPOINTS, VERDICTS, VERDICTS_AGAINST, VERDICTS_FOR
from axctl.lessons import table as lesson_table
from axctl.lessons.kinds.long_results import tokens_per_session
from axctl.store.database import Store
from axctl.store.lookup import by_prefix
from axctl.store.scope import (
    EVERYTHING,
    Scope,
)

_NAMES = """(SELECT id AS name, id FROM proposal UNION SELECT id, proposal_id FROM experiment
    UNION SELECT substr(id, length(form) + 2), id FROM proposal
    UNION SELECT name, proposal.id FROM proposal
    JOIN (SELECT id AS name, id AS lesson_id FROM lesson UNION SELECT * FROM lesson_alias)
        ON trigger = 'lesson:' || lesson_id WHERE pattern != 'escalation' AND status != 'superseded')"""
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
    evidence: list[Evidence]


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
    next: list[NextStep]


def proposal_id(store: Store, prefix: str) -> str:
    """The proposal that the start of its id or hash, or of its experiment's or lesson's id, stands for."""
    name = by_prefix(store, _NAMES, prefix, "proposal", column="name")
    sql = f"SELECT id FROM {_NAMES} JOIN proposal USING (id) WHERE name = ? ORDER BY status != 'accepted', id"
    return str(store.value(sql, (name,)))


def experiment(store: Store, prefix: str) -> Experiment:
    """The experiment named, or the latest of the proposal named."""
    found = model.experiments_where(store, "proposal_id = ?", (owner := proposal_id(store, prefix),))
    if not found:
        raise NotFoundError(f"{owner} has no experiment. `ax improve accept {owner}` starts one.")
    return next((one for one in found if one.id.startswith(prefix)), found[0])


def _score(proposal: Proposal) -> float:
    days = clock.seconds_between(proposal.last_seen, clock.now()) // 86400 if proposal.last_seen else 365
    return rules.score(proposal.confidence, days, proposal.frequency)


def view(store: Store, proposal: Proposal, directory: str | None = None) -> ProposalView:
    is_guard = proposal.pattern == "escalation"
    accept = f"ax improve accept {proposal.id}{' --guard' if is_guard else ''}"
    return ProposalView(
        **vars(proposal),
        dedupe_sig=proposal.id,
        scope="repository" if proposal.repository_id else "global",
        project=store.value("SELECT name FROM repository WHERE id = ?", (proposal.repository_id,)),
        origin="agent" if proposal.pattern in model.AGENT_PATTERNS else "derived",
        score=_score(proposal),
        warning=proposal.payload.get("warning"),
        target=None if is_guard else targets.target(proposal, targets.root_of(store, proposal, directory)),
        marked_text=proposal.text if is_guard else artifacts.marked_content(proposal),
        accept_command=accept if proposal.status == "open" else None,
        standing=transitions.standing_in_words(store, proposal),
    )


def _matching(store: Store, status: str, forms: Sequence[str], repository_id: str | None) -> list[Proposal]:
    if status not in (*rules.STATUSES, "all"):
        raise RefusedError(f"Unknown status {status}. The statuses are: {', '.join(rules.STATUSES)}, all")
    if unknown := [form for form in forms if form not in rules.FORMS]:
        raise RefusedError(f"Unknown form {unknown[0]}. The forms are: {', '.join(rules.FORMS)}")
    condition = "?1 IN (status, 'all') AND coalesce(repository_id = ?2, true)"
    return [
        one
        for one in model.proposals_where(store, condition, (status, repository_id))
        if one.form in forms or not forms
    ]


def is_for_agents(store: Store, proposal: Proposal) -> bool:
    """An agent may help to decide on a suggestion, but must not read what is muted or on trial."""
    standing = transitions.standing_of(store, proposal)
    is_kept_back = bool(standing and (standing.status == "muted" or standing.trial))
    return not is_kept_back and "trial" not in transitions.in_force(store, proposal.id)


def _steps(proposal: ProposalView) -> list[NextStep]:
    if not proposal.accept_command:
        return []
    steps = [step("Accept it", "improve accept", proposal.id)]
    if proposal.form == "guidance" and proposal.trigger:
        steps.append(step("Test whether it helps", "improve accept", proposal.id, trial=True))
    return [*steps, step("Turn it down", "improve reject", proposal.id)]


def _page(store: Store, found: list[Proposal], limit: int, directory: str | None) -> Proposals:
    shown = [view(store, one, directory) for one in found[:limit]]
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
    of_lessons: bool = True,
) -> Proposals:
    """Most frequent first. A repository's include the global ones. `directory` picks the checkout of a target."""
    matching = (one for one in _matching(store, status, forms, repository_id) if of_lessons or one.pattern != "lesson")
    found = sorted(matching, key=lambda one: (-one.frequency, one.id))
    return _page(store, [one for one in found if not for_agent or is_for_agents(store, one)], limit, directory)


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
    """Best score first. `agent` keeps those with evidence from that harness."""
    found = [
        one
        for one in _matching(store, status, forms, None)
        if not one.repository_id or scope.has_repository(one.repository_id)
        if scope.period.holds(one.last_seen) and (not agent or agent in one.harnesses)
        if not from_retros or any(item.kind == "retro" for item in one.evidence)
        if not for_agent or is_for_agents(store, one)
    ]
    return _page(store, sorted(found, key=lambda one: (-_score(one), one.id)), limit, directory)


def show(store: Store, prefix: str, directory: str | None = None, *, for_agent: bool = False) -> ProposalDetail:
    proposal = model.proposal(store, proposal_id(store, prefix))
    if for_agent and not is_for_agents(store, proposal):
        raise RefusedError(f"{proposal.id} is muted or on trial, so only the user can see it, with `ax improve show`")
    found = view(store, proposal, directory)
    runs = [verdict_of(store, one) for one in model.experiments_where(store, "proposal_id = ?", (found.id,))]
    sessions = [item.session_id for item in found.evidence if item.session_id]
    steps = [step("Open the latest session", "sessions show", session) for session in sessions[:1]]
    return ProposalDetail(found, runs[0] if runs else None, runs[1:], (runs[0].next if runs else _steps(found)) + steps)


def _cleanup(proposal: Proposal, run: Experiment) -> str | None:
    if run.locked_verdict not in VERDICTS_AGAINST or run.state != "applied":
        return None
    if run.is_served_by_hooks:
        return f"The {run.mode} has ended. It wrote no file, so there is nothing to remove."
    if "blame_text" in proposal.payload:
        old = proposal.payload["blame_text"]
        return f"Remove the marker ax:{proposal.id} from {run.artifact_path}. The line used to read: {old}"
    part = {"guidance": "block", "hook": "hook"}.get(proposal.form)
    return f"Remove {f'the {part} marked ax:{proposal.id} from ' if part else ''}{run.artifact_path}"


def _verdict_steps(run: Experiment, suggestion: str | None, is_latest: bool) -> list[NextStep]:
    if run.mode == "trial" and run.locked_verdict in VERDICTS_FOR and is_latest:
        return [step("Write it down", "improve accept", run.proposal_id, auto_scaffold=True)]
    if run.locked_verdict in VERDICTS_AGAINST and transitions.phase(run) == "written":
        return [step("Take it out of the file", "improve undo", run.id, files_only=True)]
    if run.locked_verdict:
        return []
    if run.state == "task_emitted":
        return [step("After the edit", "improve lint")]
    lock = step("Lock the verdict", "improve verdict", run.id, set=suggestion)
    return [lock] if suggestion in VERDICTS else []


def _tokens_compared(store: Store, proposal: Proposal, run: Experiment) -> str:
    lesson = lesson_table.get(store, proposal.lesson_id)
    sides = ([one.session_id for one in opportunities.stored(store, run.id, side)] for side in ("baseline", "after"))
    before, now = (tokens_per_session(store, lesson, root_ids) for root_ids in sides)
    if before is None or now is None:
        return ""
    return f" Its long results took {now:,} tokens per session with the lesson, and {before:,} without."


def verdict_of(store: Store, run: Experiment) -> Verdict:
    proposal, done = model.proposal(store, run.proposal_id), model.checkpoints(store, run.id)
    before, now = (checkpoints.rate(opportunities.stored(store, run.id, side)) for side in ("baseline", "after"))
    suggestion, reason = checkpoints.suggestion(store, proposal, run)
    reason += _tokens_compared(store, proposal, run)
    is_complete = any(one.size == CHECKPOINTS[-1] for one in done)
    is_measured = exposure.is_measurable(store, proposal.trigger)
    edited = ["The change was edited after it was applied."] if run.is_edited else []
    return Verdict(
        experiment_id=run.id,
        proposal_id=proposal.id,
        title=proposal.title,
        form=proposal.form,
        trigger=proposal.trigger,
        mode=run.mode,
        state=run.state,
        design=run.design,
        design_note=_DESIGNS[run.design],
        accepted_at=run.accepted_at,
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
        locked_at=run.locked_at,
        locked_early=bool(run.locked_verdict) and not is_complete,
        note=run.note,
        cleanup=_cleanup(proposal, run),
        next=_verdict_steps(run, suggestion, run == model.latest_experiment(store, proposal.id)),
    )


def verdict(store: Store, prefix: str) -> Verdict:
    return verdict_of(store, experiment(store, prefix))


def verdicts(store: Store, *, repository_id: str | None = None, limit: int = 30) -> Verdicts:
    """Newest first."""
    in_scope = "proposal_id IN (SELECT id FROM proposal WHERE coalesce(repository_id = ?, true))"
    found = model.experiments_where(store, in_scope, (repository_id,))
    return Verdicts([verdict_of(store, one) for one in found[:limit]])
