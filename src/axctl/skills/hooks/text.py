"""The user's hooks as text."""

from axctl.base.output import cell, day, lines, table, when, width, wrapped
from axctl.base.text import one_line
from axctl.harnesses import harness
from axctl.skills.hooks.backtest import Backtest
from axctl.skills.hooks.config import Changed, Hooks
from axctl.skills.hooks.runs import HookGroup, HookInvocation

_NONE = (
    "No hook run was observed. A hook that passes silently may leave no trace. Widen the filters, or run `ax ingest`."
)
# In a narrower terminal the long text goes on a line of its own.
_WIDE = 150


def _with_notes(headers: tuple[str, ...], rows: list[tuple[object, ...]], notes: int, shrink: tuple[str, ...]) -> str:
    """A table whose last `notes` columns are long text."""
    if width() >= _WIDE:
        return table(headers, rows, shrink=(*shrink, *headers[-notes:]))
    head, *body = table(headers[:-notes], [row[:-notes] for row in rows], shrink=shrink).split("\n")
    parts = [head]
    for line, row in zip(body, rows, strict=True):
        labelled = zip(headers[-notes:], row[-notes:], strict=True)
        parts += [line, *(f"    {one_line(f'{label}: {cell(text)}', width() - 4)}" for label, text in labelled if text)]
    return lines(*parts)


def summary(found: list[HookGroup]) -> str:
    headers = ("count", "status", "effect", "avg_ms", "max_ms", "last_seen", "hook", "command")
    rows = [(r.count, r.status, r.effect, r.avg_ms, r.max_ms, day(r.last_seen), r.hook, r.command) for r in found]
    return _with_notes(headers, [*rows], 1, ("hook", "effect")) if rows else wrapped(_NONE)


def invocations(found: list[HookInvocation]) -> str:
    headers = ("ts", "session", "status", "effect", "ms", "hook", "command", "detail")
    rows = [(when(r.ts), r.session, r.status, r.effect, r.duration_ms, r.hook, r.command, r.detail) for r in found]
    return _with_notes(headers, [*rows], 2, ("hook", "effect", "status")) if rows else wrapped(_NONE)


def backtest(found: Backtest, sessions: dict[str, str]) -> str:
    if not found.rows:
        return wrapped(f"No block was observed for case {found.case}. Widen the filters, or run `ax ingest`.")
    rows = [(when(r.ts), sessions[r.session_id], r.status, r.reason, r.triggering_command) for r in found.rows]
    total = found.summary
    rate = "unknown" if total.pass_rate is None else f"{total.pass_rate:.0%}"
    counts = (
        f"{total.analyzed} analyzed: {total.passed} passed, {total.failed} failed, {total.inconclusive} inconclusive"
    )
    listing = _with_notes(("ts", "session", "status", "reason", "trigger"), [*rows], 1, ("reason",))
    return lines(listing, "", f"{counts}. Pass rate: {rate}.")


def configured(found: Hooks) -> str:
    if not found.rows:
        return "No hook is configured. `ax hooks add` adds one, and `ax install` adds ax's own."
    headers = ("id", "provider", "scope", "event", "matcher", "owner", "enabled", "fired", "command")
    rows = [(h.id, h.provider, h.scope, h.event, h.matcher, h.owner, h.enabled, h.fired, h.command) for h in found.rows]
    is_silent = any(hook.fired == 0 for hook in found.rows)
    note = "Fired 0 means none observed: a hook that passes silently may leave no trace." if is_silent else None
    return lines(_with_notes(headers, [*rows], 1, ("event", "matcher")), note)


def changed(found: Changed) -> str:
    hook = found.hook
    approval = harness(hook.provider).wiring.approval if found.outcome != "unchanged" else None
    return lines(f"{found.outcome} {hook.id}: {hook.event} in {hook.file}", approval)
