"""One session's turns in order, a page at a time, with all that happened in each."""

import json
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeVar

from axctl.sessions.listing import SessionRow, session_rows
from axctl.store import lookup as common
from axctl.store.database import Store, holds

T = TypeVar("T")
Show = Literal["all", "messages", "prompts", "failures", "edits"]

PAGE_SIZE = 100
_MOST_PROMPTS = 300


@dataclass(frozen=True)
class ShownCall:
    id: str
    native_id: str
    name: str
    kind: str
    status: str
    outcome: str | None
    is_failure: int
    exit_code: int | None
    duration_ms: int | None
    target: str | None
    command: str | None
    # JSON.
    input: str
    output: str
    # Set when the call is evidence for a lesson.
    lesson_id: str | None

    @property
    def has_failed(self) -> bool:
        return bool(self.is_failure)


@dataclass(frozen=True)
class HookFire:
    event: str
    name: str
    status: str
    effect: str
    detail: str | None


@dataclass(frozen=True)
class Compacted:
    trigger: str
    tokens_before: int | None
    summary: str | None


@dataclass(frozen=True)
class Subagent:
    id: str
    agent_type: str | None
    summary: str | None
    started_at: str | None
    ended_at: str | None
    turns: int
    failed_tool_calls: int
    # The parent's turn that started it.
    turn_seq: int


@dataclass(frozen=True)
class TranscriptTurn:
    id: str
    seq: int
    ts: str | None
    role: str
    kind: str
    intent: str
    model: str | None
    text: str
    cost_usd: float | None
    calls: list[ShownCall]
    hooks: list[HookFire]
    compactions: list[Compacted]
    subagents: list[Subagent]


@dataclass(frozen=True)
class Transcript:
    session_id: str
    cwd: str | None
    turns: list[TranscriptTurn]
    total_count: int
    # The last page that it holds, and the first.
    page: int
    pages: int
    first_page: int


@dataclass(frozen=True)
class PromptLine:
    seq: int
    intent: str
    text: str


@dataclass(frozen=True)
class Outline:
    """What a reader steers by in a long session."""

    prompts: list[PromptLine]
    prompt_turns: list[int]
    failed_turns: list[int]
    subagents: list[Subagent]
    first_seq: int
    last_seq: int


_CALLS_OF_SESSION = "SELECT turn_seq FROM tool_call WHERE session_id = :session"
_FAILED_TURNS = f"{_CALLS_OF_SESSION} AND is_failure"
_SHOWN: dict[Show, str] = {
    "all": "1",
    "messages": "kind IN ('human', 'assistant', 'subagent_task') AND text != ''",
    "prompts": "kind IN ('human', 'subagent_task')",
    "failures": f"seq IN ({_FAILED_TURNS})",
    "edits": f"seq IN ({_CALLS_OF_SESSION} AND kind = 'edit')",
}
_HOLDS_TEXT = f"""
    {holds("text", ":text")} OR seq IN (
        {_CALLS_OF_SESSION} AND ({holds("concat_ws(' ', command, output)", ":text")} OR EXISTS (
            SELECT 1 FROM json_tree(nullif(input, '')) WHERE {holds("atom", ":text")})))"""
_ON_PAGE = "session_id = :session AND turn_seq IN (SELECT value FROM json_each(:seqs))"
_TURNS = """
    SELECT id, seq, ts, role, kind, intent, model, text FROM turn
    WHERE session_id = :session AND seq IN (SELECT value FROM json_each(:seqs)) ORDER BY seq"""
_COSTS = f"SELECT turn_seq, sum(cost_usd) FROM usage_cost WHERE {_ON_PAGE} GROUP BY 1"
_CALLS = f"""
    WITH taught AS MATERIALIZED (
        SELECT call_id, min(lesson_id) AS lesson_id FROM lesson_hit AS hit
        JOIN mistake ON mistake.id = mistake_id AND mistake.session_id = hit.session_id
        WHERE hit.session_id = :session GROUP BY 1)
    SELECT turn_seq, id, native_id, name, kind, status, outcome, is_failure, exit_code, duration_ms, target,
        command, input, output, lesson_id
    FROM tool_call LEFT JOIN taught ON call_id = id WHERE {_ON_PAGE} ORDER BY seq"""
# What came before the first turn is shown with it.
_NEAR_PAGE = "session_id = :session AND max(turn_seq, 1) IN (SELECT value FROM json_each(:seqs)) ORDER BY ts"
_HOOKS = f"SELECT max(turn_seq, 1) AS turn_seq, event, name, status, effect, detail FROM hook_run WHERE {_NEAR_PAGE}"
_COMPACTIONS = (
    f"SELECT max(turn_seq, 1) AS turn_seq, trigger, tokens_before, summary FROM compaction WHERE {_NEAR_PAGE}"
)
# Not every harness says which call started a subagent; then it goes with the last turn before its start.
_SUBAGENTS = """
    WITH spawn AS MATERIALIZED (
        SELECT id, native_id, turn_seq FROM tool_call WHERE session_id = :session AND kind = 'spawn')
    SELECT id, agent_type, coalesce(description, label, title) AS summary, started_at, ended_at, turns,
        failed_tool_calls, coalesce(
            (SELECT turn_seq FROM spawn WHERE child.spawn_call_id IN (spawn.id, native_id)),
            (SELECT max(seq) FROM turn WHERE session_id = :session AND ts <= child.started_at),
            (SELECT min(seq) FROM turn WHERE session_id = :session), 1) AS turn_seq
    FROM session AS child WHERE parent_id = :session AND relation = 'subagent' ORDER BY started_at, id"""


def _by_turn(store: Store, shape: Callable[..., T], sql: str, parameters: dict[str, str]) -> dict[int, list[T]]:
    found = defaultdict(list)
    for row in store.dicts(sql, parameters):
        seq = row.pop("turn_seq")
        found[seq].append(shape(**row))
    return found


def transcript(
    store: Store,
    prefix: str,
    *,
    page: int = 1,
    through: int = 1,
    turn: int | None = None,
    show: Show = "all",
    text: str | None = None,
    page_size: int = PAGE_SIZE,
) -> Transcript:
    """A page of the turns that `show` and `text` select. With `turn`, the page that holds that turn.

    `through` names a later page, and adds those up to it.
    """
    session_id = common.session_id(store, prefix)
    selected = f"({_SHOWN[show]}) AND ({_HOLDS_TEXT if text else 1})"
    sql = f"SELECT seq FROM turn WHERE session_id = :session AND {selected} ORDER BY seq"
    seqs = store.column(sql, {"session": session_id, "text": text})
    pages = max(1, -(-len(seqs) // page_size))
    page = min(pages, page if turn is None else sum(seq < turn for seq in seqs) // page_size + 1)
    last = min(pages, max(page, through))
    on_page = {"session": session_id, "seqs": json.dumps(seqs[(page - 1) * page_size : last * page_size])}
    costs = dict(store.rows(_COSTS, on_page))
    calls = _by_turn(store, ShownCall, _CALLS, on_page)
    hooks = _by_turn(store, HookFire, _HOOKS, on_page)
    compactions = _by_turn(store, Compacted, _COMPACTIONS, on_page)
    subagents = store.all(Subagent, _SUBAGENTS, on_page)
    turns = [
        TranscriptTurn(
            **row,
            cost_usd=costs.get(row["seq"]),
            calls=calls[row["seq"]],
            hooks=hooks[row["seq"]],
            compactions=compactions[row["seq"]],
            subagents=[child for child in subagents if child.turn_seq == row["seq"]],
        )
        for row in store.dicts(_TURNS, on_page)
    ]
    cwd = store.value("SELECT cwd FROM session WHERE id = ?", (session_id,))
    return Transcript(session_id, cwd, turns, len(seqs), last, pages, page)


def outline(store: Store, session_id: str) -> Outline:
    key = {"session": session_id}
    turns = "FROM turn WHERE session_id = :session"
    sql = f"SELECT seq, intent, substr(text, 1, 200) AS text {turns} AND {_SHOWN['prompts']} ORDER BY seq"
    prompts = store.all(PromptLine, sql, key)
    [(first, last)] = store.rows(f"SELECT min(seq), max(seq) {turns}", key)
    failed = sorted(set(store.column(_FAILED_TURNS, key)))
    subagents = store.all(Subagent, _SUBAGENTS, key)
    return Outline(prompts[:_MOST_PROMPTS], [one.seq for one in prompts], failed, subagents, first or 1, last or 1)


def subagents_of(store: Store, session_ids: list[str]) -> dict[str, list[SessionRow]]:
    """The subagents that each of these sessions started, oldest first."""
    condition = (
        "relation = 'subagent' AND parent_id IN (SELECT value FROM json_each(?)) ORDER BY started_at, session.id"
    )
    rows = session_rows(store, condition, (json.dumps(session_ids),))
    return {parent: [row for row in rows if row.parent_id == parent] for parent in session_ids}
