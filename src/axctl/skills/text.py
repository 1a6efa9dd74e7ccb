"""Skill usage and roles as text."""

from collections.abc import Sequence

from axctl.base.output import cell, day, lines, next_steps, table, when, width, wrapped
from axctl.base.text import counted, one_line
from axctl.skills.roles import ByRole, Roles, SkillRoles, Weighted
from axctl.skills.taste import Taste
from axctl.skills.usage import Invocation, Match, Pairs, Partner, Recovery, Stats, Unused

NO_SKILLS = "No skill is installed or has been invoked. Run `ax ingest`."
_SHORTEST = 14
_BARS = "▁▂▃▄▅▆▇█"


def tail(name: str, room: int) -> str:
    return name if len(name) <= room else "…" + name[1 - room :]


def sparkline(counts: Sequence[int]) -> str:
    return "".join(_BARS[-(-count * len(_BARS) // max(counts)) - 1] if count else "·" for count in counts)


def named_table(headers: Sequence[str], rows: Sequence[Sequence[object]], shrink: Sequence[str] = ()) -> str:
    """A table whose column of skills gives way at the front of a name, where a plugin's skills are all alike."""
    at = next(index for index, header in enumerate(headers) if header in ("skill", "name", "partner"))
    widths = [max(len(cell(row[index])) for row in (headers, *rows)) for index in range(len(headers))]
    needed = sum(
        min(size, _SHORTEST) if header in shrink else size for header, size in zip(headers, widths, strict=True)
    )
    room = max(_SHORTEST, width() - needed + widths[at] - 2 * (len(headers) - 1))
    return table(headers, [(*row[:at], tail(cell(row[at]), room), *row[at + 1 :]) for row in rows], shrink=shrink)


def taste(found: Taste) -> str:
    if not found.rows:
        return NO_SKILLS
    headers = ("skill", "scope", "score", "7d", "30d", "total", "clean", "corr", "prop", "cmts")
    rows = [
        (r.name, r.scope, r.score, r.uses_7d, r.uses_30d, r.total, r.clean, r.corrections, r.mentions, r.commits)
        for r in found.rows
    ]
    is_idle = found.days and any(r.total for r in found.rows) and not any(r.invocations for r in found.rows)
    return lines(
        named_table(headers, rows),
        f"({len(rows)} / {found.total_count} skills shown)",
        f"None was invoked in the last {found.days} days. Try `ax skills taste --days=all`." if is_idle else None,
    )


def matches(found: list[Match]) -> str:
    if not found:
        return wrapped("No skill matches. Try other words, or run `ax ingest` to find new skills.")
    rows = [(r.name, r.scope, r.score, r.uses_30d, r.total, one_line(r.description, 100) or None) for r in found]
    return named_table(("name", "scope", "score", "30d", "total", "description"), rows, shrink=("description",))


def unused(found: Unused) -> str:
    if not found.installed_count:
        return "No installed skill is known. Run `ax ingest`."
    rows = [
        (
            r.name,
            f"agent:{','.join(r.agents)}" if r.agents else r.scope,
            r.total,
            day(r.last_used) if r.total else "never",
        )
        for r in found.rows
    ]
    footer = (
        f"{len(rows)} of {counted(found.installed_count, 'installed skill')} unused in {counted(found.days, 'day')}"
    )
    hidden = f"; {found.hidden_count} more hidden because an agent loads them: --include-scoped" * bool(
        found.hidden_count
    )
    listing = named_table(("name", "scope", "total", "last"), rows, shrink=("scope",)) if rows else None
    return lines(listing, wrapped(f"({footer}{hidden})"))


def _partners(rows: list[Partner]) -> str:
    cells = [(r.partner, r.count, r.sessions, day(r.last_seen)) for r in rows]
    return named_table(("partner", "count", "sessions", "last_seen"), cells)


def pairs(found: Pairs) -> str:
    empty = f"No other skill was invoked within 3 turns of {found.skill}. `ax ingest` reads new sessions."
    return _partners(found.rows) if found.rows else wrapped(empty)


def recovery(found: list[Recovery]) -> str:
    if not found:
        return wrapped("No skill was invoked within 3 turns after a failed tool call. `ax ingest` reads new sessions.")
    return named_table(("skill", "hits", "resolved"), [(r.skill, r.hits, r.resolved) for r in found])


def recent(found: list[Invocation]) -> str:
    if not found:
        return "No invocation is recorded. `ax ingest` reads new sessions."
    rows = [(when(r.ts), r.skill, r.project, r.session) for r in found]
    return named_table(("time", "skill", "project", "session"), rows, shrink=("project",))


def stats(found: Stats) -> str:
    counts = f"{found.uses_7d} in 7d, {found.uses_30d} in 30d, {found.uses_90d} in 90d, {found.total} in all"
    facts = {
        "Scope": f"{found.scope} ({found.status or 'not installed'})",
        "Path": found.path,
        "Description": found.description,
        "Invocations": counts,
        "Last 30 days": sparkline(found.daily) if found.uses_30d else None,
        "Last use": when(found.last_used) if found.total else "never",
        "Corrections": str(found.corrections),
        "Roles": ", ".join(found.roles) or "none",
        "Decision": found.decision and found.decision.decision,
    }
    sessions = [(when(r.ts), r.project, r.session) for r in found.recent_sessions]
    body = lines(*(wrapped(line, "  ") for line in found.body.splitlines()))
    return lines(
        found.name,
        *(wrapped(value, " " * 16, f"  {label:14}") for label, value in facts.items() if value),
        f"\nBody starts:\n{body}" if found.body else None,
        f"\nUsed with:\n{_partners(found.pairs)}" if found.pairs else None,
        f"\nLatest sessions:\n{table(('time', 'project', 'session'), sessions, shrink=('project',))}"
        if sessions
        else None,
    )


def weighted(found: Weighted) -> str:
    if not found.rows:
        return "No skill was invoked in that time. Widen --window, or run `ax ingest`." if found.window else recent([])
    headers = ("rank", "skill", "invocations", "sessions", "roles", "weight", "score")
    rows = [
        (r.rank, r.skill, r.invocations, r.sessions, ",".join(r.roles) or None, r.weight, r.score) for r in found.rows
    ]
    advice = f"\n{wrapped(found.doctor.advice)}" if found.doctor.advice else None
    return lines(named_table(headers, rows, shrink=("roles",)), advice, next_steps(found.next))


def by_role(found: ByRole) -> str:
    rows = [(r.skill, r.invocations, r.source, r.confidence, r.rationale) for r in found.rows]
    listing = named_table(("skill", "invocations", "source", "confidence", "rationale"), rows, shrink=("rationale",))
    empty = wrapped(f"No skill has the role {found.role}. Give it with `ax skills tag <skill> {found.role}`.")
    return lines(listing if rows else empty, next_steps(found.next))


def skill_roles(found: SkillRoles) -> str:
    rows = [(r.role, r.weight, r.source, r.confidence, r.rationale, r.effective) for r in found.rows]
    listing = table(("role", "weight", "source", "confidence", "rationale", "effective"), rows, shrink=("rationale",))
    empty = wrapped(f"{found.skill} has no role. Give it one with `ax skills tag`.")
    return lines(listing if rows else empty, next_steps(found.next))


def roles(found: Roles) -> str:
    rows = [(r.role, r.weight, r.skill_count, r.meaning) for r in found.rows]
    return lines(table(("role", "weight", "skills", "meaning"), rows, shrink=("meaning",)), next_steps(found.next))
