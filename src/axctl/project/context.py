"""What an agent should know about a checkout, and how well it is set up for agents."""

import json
from dataclasses import dataclass, replace

from axctl.base import clock, config, safety
from axctl.base.text import counted, one_line
from axctl.briefing import notes
from axctl.briefing.served import Served
from axctl.improve import experiments, proposals
from axctl.improve.listing import is_for_agents, list_proposals
from axctl.instructions import guidance
from axctl.lessons.decisions import EVERYWHERE
from axctl.lessons.policy import Policy, tellable
from axctl.project import layers
from axctl.project.changes import GitState, default_branch, git_state
from axctl.project.checks import DueCheck, checks_for
from axctl.project.diagnostics import Diagnostics, diagnostics
from axctl.project.stack import Stack, stack
from axctl.project.verify import root_of
from axctl.store.database import Store
from axctl.store.lookup import repository_at

_FRICTION_DAYS = 14
_MOST_FAILURES = 5
_USAGE_DAYS = 30
_MOST_CHANGES = 100

_FAILURES = """
    SELECT min(command_norm), hit.name, count(*), count(DISTINCT root_id), json_group_array(call_id),
        json_group_array(call_id) FILTER (WHERE names = 1)
    FROM failure_hit AS hit JOIN session ON session.id = hit.session_id
    JOIN tool_call AS call ON call.id = call_id AND call.session_id = hit.session_id
    WHERE repository_id = ? AND hit.ts >= ? AND NOT is_own_work
    GROUP BY 2 HAVING count(DISTINCT root_id) > 1 ORDER BY 4 DESC, 3 DESC, 2"""
# A fix that belongs to a lesson is told only if the lesson may be, or it would spoil a trial.
_FIXES = """
    SELECT fix FROM mistake
    WHERE call_id IN (SELECT value FROM json_each(?1)) AND fix IS NOT NULL AND id NOT IN (
        SELECT mistake_id FROM lesson_hit WHERE lesson_id NOT IN (SELECT value FROM json_each(?2)))
    GROUP BY fix ORDER BY count(*) DESC, max(ts) DESC"""
_COMMANDS = """
    SELECT command_norm, count(*) FROM tool_call JOIN session ON session.id = session_id
    WHERE repository_id = ? AND ts >= ? AND command_norm IS NOT NULL GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 25"""
_EDITS_ON_BRANCH = """
    SELECT count(*) FROM file_use JOIN session ON session.id = file_use.session_id
    JOIN tool_call AS call ON call.id = call_id AND call.session_id = file_use.session_id
    LEFT JOIN turn ON turn.session_id = call.session_id AND turn.seq = turn_seq
    WHERE file_use.repository_id = ? AND file_use.relation = 'edited' AND coalesce(turn.branch, session.branch) = ?"""
_COMMITS_ON_BRANCH = """
    SELECT count(DISTINCT sha) FROM produced JOIN git_commit AS made USING (repository_id, sha)
    JOIN session ON session.id = session_id
    WHERE made.repository_id = ? AND confidence != 'low' AND coalesce((
        SELECT branch FROM turn WHERE turn.session_id = session.id AND turn.ts <= made.ts AND branch IS NOT NULL
        ORDER BY seq DESC LIMIT 1), session.branch) = ?"""


@dataclass(frozen=True)
class Friction:
    command: str
    error: str | None
    count: int
    sessions: int
    worked_next: str | None


@dataclass(frozen=True)
class LessonLine:
    id: str
    text: str


@dataclass(frozen=True)
class OpenExperiment:
    id: str
    proposal_id: str
    mode: str
    state: str
    # None for what is muted or on trial.
    title: str | None


@dataclass(frozen=True)
class Learned:
    items: list[LessonLine]
    experiments: list[OpenExperiment]


@dataclass(frozen=True)
class ProjectContext:
    kind: str
    generated_at: str
    git: GitState
    stack: Stack
    instructions: list[guidance.Instruction]
    verification: list[DueCheck]
    friction: list[Friction]
    lessons: Learned
    diagnostics: Diagnostics | None


@dataclass(frozen=True)
class OpenProposal:
    id: str
    form: str
    title: str


@dataclass(frozen=True)
class DefaultBranch:
    name: str | None
    agent_edits: int
    agent_commits: int


@dataclass(frozen=True)
class HarnessReport:
    kind: str
    generated_at: str
    root: str
    guidance: list[guidance.GuidanceFile]
    tooling: list[layers.Capability]
    layers: list[layers.Layer]
    default_branch: DefaultBranch
    proposals: list[OpenProposal]


def project_context(store: Store, directory: str) -> ProjectContext:
    root = root_of(directory)
    state, settings, repository_id = git_state(root), config.load(root), repository_at(store, root)
    items = Served(root).start_items(clock.days_ago(notes.NOTE_DAYS))
    return ProjectContext(
        "ax.project.context",
        clock.now(),
        replace(state, changes=state.changes[:_MOST_CHANGES]),
        stack(root),
        guidance.instructions(root, directory),
        checks_for(root, [change.path for change in state.changes]),
        _friction(store, repository_id),
        Learned([LessonLine(item.id, item.line) for item in items], _open_experiments(store, repository_id)),
        diagnostics(settings.diagnostics_health_url, settings.diagnostics_timeout_ms),
    )


def _open_experiments(store: Store, repository_id: str) -> list[OpenExperiment]:
    policy, found = Policy(store), []
    for run in experiments.every(store, policy=policy):
        if not run.verdict and run.state != "removed" and run.decision.place in (repository_id, EVERYWHERE):
            title = proposals.of_experiment(store, run).title if is_for_agents(policy, run.lesson) else None
            found.append(OpenExperiment(run.id, run.lesson.id, run.mode, run.state, title))
    return found[:10]


def _friction(store: Store, repository_id: str) -> list[Friction]:
    allowed_ids, found = json.dumps(list(tellable(store, repository_id))), list[Friction]()
    since, covered = clock.days_ago(_FRICTION_DAYS), set[str]()
    for command, error, count, sessions, calls, alone in store.rows(_FAILURES, (repository_id, since)):
        # Of failures that mostly come in the same runs, one stands for all.
        if len(found) < _MOST_FAILURES and 2 * len(covered.intersection(json.loads(calls))) <= count:
            covered.update(json.loads(calls))
            # What mended a run with several failures may have been for another.
            fixes = (fix for fix in store.column(_FIXES, (alone, allowed_ids)) if not safety.risk(fix))
            found.append(Friction(command, error, count, sessions, one_line(next(fixes, ""), 200) or None))
    return found


def project_harness(store: Store, directory: str) -> HarnessReport:
    root = root_of(directory)
    repository_id, branch = repository_at(store, root), default_branch(root)
    used = store.rows(_COMMANDS, (repository_id, clock.days_ago(_USAGE_DAYS)))
    tools = [
        *(layers.Capability(script.name, "script", script.command) for script in stack(root).scripts),
        *layers.tools_on_path(),
        *(layers.Capability(command, "history", counted(count, "run")) for command, count in used),
    ]
    counts = (store.value(sql, (repository_id, branch)) for sql in (_EDITS_ON_BRANCH, _COMMITS_ON_BRANCH))
    waiting = list_proposals(store, repository_id=repository_id, limit=20, for_agent=True).proposals
    return HarnessReport(
        "ax.project.harness",
        clock.now(),
        root,
        [*guidance.local_sources(root), *guidance.global_sources()],
        tools,
        layers.layers(root, tools, guards=sum(bool(lesson.guard) for lesson in Served(root).lessons)),
        DefaultBranch(branch, *counts),
        [OpenProposal(one.id, one.form, one.title) for one in waiting if one.repository_id],
    )
