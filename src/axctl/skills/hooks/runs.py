"""What the user's hooks did, as transcripts recorded it."""

import re
from dataclasses import dataclass

from axctl.base.period import ALL_TIME, Period
from axctl.harnesses.reading.recorder import label
from axctl.store.database import Store
from axctl.store.lookup import session_id
from axctl.store.scope import during
from axctl.store.short_ids import short_ids

_MOST_PER_SESSION = 500
_WANTED = f"{during()} AND instr(coalesce(command, ''), :command)"


@dataclass(frozen=True)
class HookGroup:
    count: int
    status: str
    effect: str
    avg_ms: int | None
    max_ms: int | None
    last_seen: str | None
    hook: str
    command: str | None


@dataclass(frozen=True)
class HookInvocation:
    ts: str | None
    session_id: str
    # The shortest prefix of the id that can be pasted back.
    session: str
    status: str
    effect: str
    duration_ms: int | None
    hook: str
    command: str | None
    detail: str | None


def _filters(period: Period, command: str | None, tail: int) -> dict[str, object]:
    return {**period.parameters, "command": command or "", "tail": tail}


def summary(store: Store, *, period: Period = ALL_TIME, command: str | None = None, tail: int = 20) -> list[HookGroup]:
    sql = f"""SELECT count(*) AS count, status, effect, CAST(round(avg(duration_ms)) AS INTEGER) AS avg_ms,
            max(duration_ms) AS max_ms, max(ts) AS last_seen, name AS hook, command
        FROM hook_run WHERE {_WANTED} GROUP BY command, name, status, effect
        ORDER BY count DESC, last_seen DESC, name, command LIMIT :tail"""
    return store.all(HookGroup, sql, _filters(period, command, tail))


def _invocations(store: Store, rest: str, parameters: dict[str, object]) -> list[HookInvocation]:
    sql = f"SELECT ts, session_id, status, effect, duration_ms, name AS hook, command, detail FROM hook_run {rest}"
    rows = store.dicts(sql, parameters)
    short = short_ids(store, (row["session_id"] for row in rows))
    return [HookInvocation(**row, session=short[row["session_id"]]) for row in rows]


def invocations(
    store: Store, *, period: Period = ALL_TIME, command: str | None = None, tail: int = 50
) -> list[HookInvocation]:
    return _invocations(
        store, f"WHERE {_WANTED} ORDER BY ts DESC, row DESC LIMIT :tail", _filters(period, command, tail)
    )


def in_session(store: Store, prefix: str) -> list[HookInvocation]:
    parameters = {"id": session_id(store, prefix), "tail": _MOST_PER_SESSION}
    return _invocations(store, "WHERE session_id = :id ORDER BY ts, row LIMIT :tail", parameters)


def _matches(matcher: str | None, subject: str) -> bool:
    try:
        return not matcher or not subject or matcher == "*" or bool(re.fullmatch(matcher, subject))
    except re.error:
        return True


def times_fired(store: Store, provider: str, event: str, matcher: str | None, command: str) -> int:
    """The runs of one configured hook. A run's name, such as `PreToolUse:Bash`, says what was matched."""
    sql = """SELECT h.name, count(*) FROM hook_run h JOIN session s ON s.id = h.session_id
        WHERE s.source = ? AND h.event = ? AND h.command = ? GROUP BY h.name"""
    counts = store.rows(sql, (provider, event, label(command)))
    return sum(count for name, count in counts if _matches(matcher, name.partition(":")[2]))
