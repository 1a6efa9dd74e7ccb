"""Whether a hook's blocks led anywhere. It reads the calls that followed, and runs nothing."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from axctl.base import clock, config
from axctl.base.errors import NotFoundError, RefusedError
from axctl.base.period import ALL_TIME, Period
from axctl.store.database import Store
from axctl.store.scope import during

DEFAULT_CASE = "default"
_ENTERS_WORKTREE = r"\bworktree add\b|^EnterWorktree\b|(?:\bcd|\bpushd| -C) [^\s;&|]{0,300}worktrees?\b"


class Case(NamedTuple):
    # Picks the blocks: part of the hook's command or message.
    command: str = ""
    # What a following call must match; with none, any change of course that succeeds will do.
    pattern: re.Pattern[str] | None = None


class _Call(NamedTuple):
    name: str
    # The shell command, else the tool's input.
    text: str
    status: str


@dataclass(frozen=True)
class Block:
    id: str
    ts: str | None
    session_id: str
    # passed, failed or inconclusive.
    status: str
    reason: str
    hook_command: str | None
    triggering_command: str | None


@dataclass(frozen=True)
class Summary:
    analyzed: int
    passed: int
    failed: int
    inconclusive: int
    pass_rate: float | None


@dataclass(frozen=True)
class Backtest:
    case: str
    window: int
    rows: list[Block]
    summary: Summary


def _configured(name: str, table: object) -> Case:
    setting = f"The setting hooks.backtest_cases.{name}"
    is_whole = isinstance(table, dict) and table.keys() == {"command", "pass_pattern"}
    if not (is_whole and isinstance(table, dict) and all(isinstance(value, str) for value in table.values())):
        raise RefusedError(f"{setting} must be a table of two texts, `command` and `pass_pattern`")
    try:
        return Case(table["command"], re.compile(table["pass_pattern"]))
    except re.error as error:
        raise RefusedError(f"{setting}.pass_pattern is not a regular expression: {error}") from error


def cases(directory: str | None) -> dict[str, Case]:
    found = {DEFAULT_CASE: Case(), "enforce-worktree": Case("worktree", re.compile(_ENTERS_WORKTREE))}
    return found | {
        name: _configured(name, table) for name, table in config.load(directory).hooks_backtest_cases.items()
    }


def _judge(case: Case, blocked: _Call | None, following: list[_Call]) -> tuple[str, str]:
    if not following:
        return "inconclusive", "no call followed"
    if pattern := case.pattern:
        tried = [call for call in following if pattern.search(call.text) or pattern.search(call.name)]
        if any(call.status in ("ok", "unknown") for call in tried):
            return "passed", "a following call matched"
        return "failed", "the matching call failed" if tried else "no following call matched"
    if blocked and any((call.name, call.text.split()) == (blocked.name, blocked.text.split()) for call in following):
        return "failed", "repeated the blocked call"
    if any(call.status == "ok" for call in following):
        return "passed", "changed course"
    if all(call.status == "unknown" for call in following):
        return "inconclusive", "no result is recorded"
    return "failed", "no call succeeded"


def backtest(
    store: Store,
    name: str = DEFAULT_CASE,
    *,
    period: Period = ALL_TIME,
    command: str | None = None,
    tail: int = 100,
    window: int = 3,
    directory: str | None = None,
) -> Backtest:
    known = cases(directory)
    if name not in known:
        raise NotFoundError(f"There is no case {name}. The cases are: {', '.join(known)}")
    # The calls made in the blocked call's own turn were chosen before the agent saw the block.
    blocks = store.rows(
        f"""SELECT h.id, h.ts, h.session_id, h.command, coalesce(c.turn_seq, h.turn_seq), c.name,
            coalesce(c.command, c.input), coalesce(c.command, c.name || coalesce(' ' || c.target, ''))
        FROM hook_run h LEFT JOIN tool_call c ON c.id = h.call_id AND c.session_id = h.session_id
        WHERE h.effect = 'blocked' AND {during("h.ts")} AND iif(:command IS NULL,
            instr(lower(coalesce(h.command, '') || ' ' || coalesce(h.detail, '')), lower(:case)),
            instr(h.command, :command))
        ORDER BY h.ts DESC, h.row DESC LIMIT :tail""",
        {
            **period.parameters,
            "command": command,
            "case": known[name].command,
            "tail": tail,
        },
    )
    sql = """SELECT name, coalesce(command, input) AS text, status FROM tool_call
        WHERE session_id = ? AND turn_seq > ? ORDER BY seq LIMIT ?"""
    rows = []
    for run_id, ts, session_id, hook, turn_seq, tool, text, trigger in blocks:
        following = store.all(_Call, sql, (session_id, turn_seq, window))
        status, reason = _judge(known[name], _Call(tool, text, "blocked") if tool else None, following)
        rows.append(Block(run_id, ts, session_id, status, reason, hook, trigger))
    counts = Counter(row.status for row in rows)
    passed, failed = counts["passed"], counts["failed"]
    rate = passed / (passed + failed) if passed + failed else None
    return Backtest(name, window, rows, Summary(len(rows), passed, failed, counts["inconclusive"], rate))


def save(store: Store, result: Backtest) -> None:
    rows = [(r.id, result.case, r.session_id, r.status, r.reason, result.window, clock.now()) for r in result.rows]
    with store.transaction():
        store.run_many("INSERT OR REPLACE INTO hook_backtest VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
