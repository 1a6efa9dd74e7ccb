"""The typed records that every harness becomes. A field here is a column of the same name in the store."""

from hashlib import blake2b
from typing import Literal

from msgspec import Struct

# What the harness itself says about a message. Only `human` was typed by a person.
TurnKind = Literal[
    "human",
    "assistant",
    "control",
    "interruption",
    "skill_context",
    "system_context",
    "subagent_task",
    "subagent_notification",
    "wrapper_instruction",
]
CallKind = Literal["shell", "poll", "read", "search", "edit", "skill", "spawn", "plan", "mcp", "other"]
# `blocked` is by a hook, `denied` by a permission rule, `rejected` by the user; `unknown` has no result.
CallStatus = Literal["unknown", "ok", "error", "blocked", "denied", "rejected", "cancelled"]
MistakeKind = Literal["command", "prerequisite", "path", "missing", "environment"]


def content_id(*parts: object) -> str:
    """An id that is the same on every run and machine."""
    return text_id("\x1f".join(map(str, parts)))


def text_id(text: str) -> str:
    return blake2b(text.encode("utf-8", "replace"), digest_size=8).hexdigest()


class Session(Struct):
    id: str
    source: str
    path: str | None = None
    parent_id: str | None = None
    relation: Literal["subagent", "fork"] | None = None
    cwd: str | None = None
    branch: str | None = None
    remote_url: str | None = None
    title: str | None = None
    version: str | None = None
    interactive: bool | None = None
    background: bool | None = None
    agent_type: str | None = None
    description: str | None = None
    spawn_call_id: str | None = None
    context_window: int | None = None
    # When a fork was made, if the harness says. Copies keep their old times, so this is what tells them apart.
    forked_at: str | None = None
    started_at: str | None = None
    ended_at: str | None = None
    # A JSON list of `RecordedCost`.
    recorded_costs: str | None = None


class RecordedCost(Struct):
    """What a harness says that a model cost, for tokens in the five buckets of `Usage`."""

    model: str
    tokens: tuple[int, int, int, int, int]
    cost_usd: float


class Row(Struct, array_like=True, gc=False):
    """Something that happened in a session. A fork's copy has the same id as the original."""

    id: str
    ts: str | None


class Turn(Row):
    """One message. A model response is one turn, even when it holds only tool calls."""

    seq: int
    role: Literal["user", "assistant", "system"]
    kind: TurnKind
    text: str
    model: str | None = None
    branch: str | None = None
    # Derived.
    intent: str = ""
    cue: str | None = None
    # What the harness calls the latest record of the turn, where its other records refer to it so.
    native_id: str | None = None
    # The call that a person's words answer: one that they rejected, or a question.
    replies_to: str | None = None


class ToolCall(Row):
    turn_seq: int
    seq: int
    native_id: str
    name: str
    kind: CallKind
    command: str | None = None
    # The file, directory or skill that the call is about, as the agent wrote it.
    target: str | None = None
    cwd: str | None = None
    input: str = ""
    status: CallStatus = "unknown"
    exit_code: int | None = None
    output: str = ""
    # In characters, before the output was cut.
    output_length: int | None = None
    ended_at: str | None = None
    duration_ms: int | None = None
    # Results arrive in any order; fix pairs are folded in this one.
    finish_seq: int | None = None
    # Derived.
    command_norm: str | None = None
    check_kind: str | None = None
    outcome: str | None = None
    signature: str | None = None
    check_result: Literal["red", "green", "unknown"] | None = None
    is_failure: bool = False


class FileUse(Row):
    call_id: str
    relation: Literal["edited", "read_file", "searched_file"]
    path: str
    evidence: Literal["tool_input", "patch", "command"]
    additions: int | None = None
    deletions: int | None = None
    # Whether an edit made the file; None when the harness does not say.
    created: bool | None = None


class Usage(Row):
    """One model request. The five token buckets are disjoint; reasoning is part of output."""

    turn_seq: int
    model: str | None
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_5m_tokens: int = 0
    cache_write_1h_tokens: int = 0
    reasoning_tokens: int = 0
    priority: bool = False
    branch: str | None = None
    # A service tier other than the standard and the priority one.
    tier: str | None = None
    # It had to be served from one country.
    is_regional: bool = False
    web_searches: int = 0
    # What the harness says that it cost.
    recorded_cost_usd: float | None = None


class Plan(Row):
    turn_seq: int
    # A JSON list of {content, status}; a prose plan has `text` instead.
    items: str = "[]"
    text: str | None = None


class Compaction(Row):
    turn_seq: int
    trigger: Literal["auto", "manual", "unknown"] = "unknown"
    tokens_before: int | None = None
    summary: str | None = None


class SkillUse(Row):
    turn_seq: int
    name: str
    invoked_by: Literal["model", "user"]
    evidence: Literal["tool", "slash_command", "injected", "read"]
    call_id: str | None = None
    path: str | None = None
    failed: bool = False


class HookRun(Row):
    turn_seq: int
    event: str
    name: str
    command: str | None = None
    status: Literal["success", "blocking_error", "error", "progress"] = "progress"
    effect: Literal["allowed", "blocked", "injected_context", "modified_input", "notified", "no_op", "unknown"] = (
        "unknown"
    )
    call_id: str | None = None
    exit_code: int | None = None
    duration_ms: int | None = None
    detail: str | None = None


class PullRequest(Row):
    number: int
    url: str | None = None


class Mistake(Row):
    """A failure that could teach something. One that has a fix is a fix pair."""

    call_id: str
    turn_seq: int
    kind: MistakeKind
    # What failed, whatever fixed it: `program:python`, `path:/app/.env`, `word:git show --no-stat`.
    subject: str
    # The failing command, path or name, and the error signature.
    mistake: str
    error: str
    # The exit code was 0, and only the output shows the failure.
    hidden: bool = False
    # What was changed, as JSON that is equal for equal changes; see `derive.edits`.
    edit: str | None = None
    fix: str | None = None
    fix_call_id: str | None = None
    fix_turn_seq: int | None = None
    fixed_at: str | None = None
    calls: int = 1


class Insight(Struct):
    """A harness's own report on a session: a model's opinion."""

    goal: str | None
    outcome: str | None
    summary: str | None
    # The kind of each friction, by the name that the report gives it.
    friction: dict[str, str]
    friction_detail: str | None


class Facts(Struct):
    """What one reading of a transcript gave for one session. A later record replaces one with the same id."""

    session: Session
    turns: dict[str, Turn] = {}
    calls: dict[str, ToolCall] = {}
    files: dict[str, FileUse] = {}
    usage: dict[str, Usage] = {}
    plans: dict[str, Plan] = {}
    compactions: dict[str, Compaction] = {}
    skills: dict[str, SkillUse] = {}
    hooks: dict[str, HookRun] = {}
    pull_requests: dict[str, PullRequest] = {}
    mistakes: dict[str, Mistake] = {}
    insight: Insight | None = None

    def finished_calls(self) -> list[ToolCall]:
        finished = [call for call in self.calls.values() if call.finish_seq is not None]
        return sorted(finished, key=lambda call: call.finish_seq or 0)


RetroSource = Literal["heuristic", "stop_hook", "manual", "model"]


class Retro(Struct):
    session_id: str
    source: RetroSource
    created_at: str
    tried: str
    worked: str | None = None
    failed: str | None = None
    next: str | None = None
    # Where the session ran and who spawned it, for a retro that arrives before its session is ingested.
    cwd: str | None = None
    parent_id: str | None = None
    proposals: list[dict[str, object]] = []
    # The evidence behind a heuristic retro.
    facts: dict[str, object] = {}
    # The fields that are safe to tell a later session.
    deliverable: list[str] = []
