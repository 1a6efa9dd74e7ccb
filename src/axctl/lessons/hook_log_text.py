"""ax's hook decisions as text."""

from axctl.base.output import table, when, wrapped
from axctl.lessons.hook_log import LoggedHook

_HEADERS = ("ts", "harness", "event", "file", "inject", "reason", "ms")


def hook_log(entries: list[LoggedHook]) -> str:
    if not entries:
        return wrapped("No hook decisions found. Loosen the filters, or run `ax install` to wire up the hooks.")
    rows = [
        (when(one.ts)[5:], one.harness, one.event, _name(one.file), one.inject, one.reason, _whole(one.latency_ms))
        for one in entries
    ]
    return table(_HEADERS, rows, shrink=("file", "event", "reason"))


def _name(path: str | None) -> str | None:
    return path and path.rpartition("/")[2]


def _whole(latency_ms: float | None) -> int | None:
    return None if latency_ms is None else round(latency_ms)
