"""The digest in words: for a terminal, and as Markdown."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from axctl.base.output import day, lines, table, wrapped
from axctl.base.period import today
from axctl.base.text import counted, one_line
from axctl.costs import text as costs
from axctl.costs import why_text
from axctl.costs.summary import CostSummary
from axctl.insights.week.digest import Week
from axctl.insights.week.repeated import Prevented, Repeated

SORTS = {"mistake": "mistake", "wish": "said again", "rule": "rule broken"}
_CODE = re.compile(r"(`[^`|]+`)")
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~!@#$]")


class _Section(NamedTuple):
    title: str
    sentences: list[str]
    headers: tuple[str, ...] = ()
    rows: tuple[tuple[object, ...], ...] = ()


def change(week: Week) -> str | None:
    """None where it would mislead, as for a month that has only begun."""
    now, before = week.cost_usd, week.previous_cost_usd
    if not before or not now or week.last_day > str(today()):
        return None
    ratio = now / before
    if ratio >= 3:
        return f"{ratio:,.0f} times as much"
    return "about the same" if abs(ratio - 1) < 0.005 else f"{'up' if ratio > 1 else 'down'} {abs(ratio - 1):.0%}"


def headline(week: Week) -> str:
    if not week.sessions and not week.spend.requests:
        return "No sessions."
    made = [
        counted(count, noun)
        for count, noun in ((week.commits, "commit"), (week.pull_requests, "pull request"))
        if count
    ]
    return f"{', '.join([counted(week.sessions, 'session'), *made])}: {costs.cost(week.spend)}."


def comparison(week: Week) -> str | None:
    if not week.previous_spend or not week.previous_sessions:
        return week.previous_period and f"Before that ({week.previous_period}): no sessions."
    sessions = counted(week.previous_sessions, "session")
    before = f"Before that ({week.previous_period}): {sessions}, {costs.cost(week.previous_spend)}."
    moved = change(week)
    return f"{before} Spend is {moved}." if moved else before


def what_ax_did(prevented: Prevented) -> str | None:
    deeds = (
        (prevented.denials, f"stopped an agent from breaking a rule {counted(prevented.denials, 'time')}"),
        (prevented.hints, f"gave {counted(prevented.hints, 'hint')} after a failure"),
        (prevented.sessions_briefed, f"briefed {counted(prevented.sessions_briefed, 'session')} at the start"),
    )
    return f"ax {', '.join(done)}." if (done := [words for count, words in deeds if count]) else None


def _of(title: str, shown: int, total: int) -> str:
    return title + f" ({shown:,} of {total:,})" * (shown < total)


def _shares(summary: CostSummary) -> str:
    named = [f"{row.key or 'unknown'} {costs.cost(row)}" for row in summary.rows]
    rest = [f"{summary.total_rows - len(named):,} more {costs.cost(summary.rest)}"] if summary.rest else []
    return ", ".join(named + rest) + "."


def _spend(week: Week) -> _Section:
    sentences = [f"By project: {_shares(week.projects)}"] * (week.projects.total_rows > 1) + costs.caveats(week.spend)
    if found := week.finding:
        sentences += [f"{why_text.measured(found, week.unit)}. {found.text}", f"Do: {found.action}"]
    return _Section("Spend", sentences)


def _repeat(one: Repeated) -> tuple[object, ...]:
    return one.lesson_id, SORTS[one.kind], one.times, one.sessions, one.text


def _sections(week: Week) -> Iterator[_Section]:
    done = week.done
    sessions = tuple(
        (one.short_id, day(one.started_at), one.project, costs.cost(one.spend), one.commits or None, one.title)
        for one in done.sessions
    )
    headers = ("id", "started", "project", "cost", "commits", "title")
    yield _Section(_of("Sessions, dearest first", len(sessions), week.sessions), [], headers, sessions)
    opened = tuple((one.project, f"#{one.number}", one.title or one.url) for one in done.pull_requests)
    yield _Section(_of("Pull requests", len(opened), week.pull_requests), [], ("project", "number", "title"), opened)
    commits = tuple((one.project, one.sha[:8], one.subject) for one in done.commits)
    yield _Section(_of("Commits", len(commits), week.commits), [], ("project", "commit", "title"), commits)
    yield _spend(week)
    title = _of("Repeated", len(week.repeated), week.total_repeated)
    yield _Section(title, [], ("lesson", "what", "times", "sessions", "text"), tuple(map(_repeat, week.repeated)))
    failing = tuple((one.project, one.sessions, day(one.last_seen), one.name) for one in week.failures)
    yield _Section("Still failing", [], ("project", "sessions", "last", "text"), failing)
    yield _Section("Prevented", list(filter(None, [what_ax_did(week.prevented)])))
    yield _Section(
        "Verdicts due", [], ("id", "title"), tuple((one.experiment_id, one.title) for one in week.verdicts_due)
    )


def _filled(week: Week) -> list[_Section]:
    return [section for section in _sections(week) if section.sentences or section.rows]


def as_text(week: Week) -> str:
    blocks = [lines(f"{week.period}. {headline(week)}", comparison(week))]
    for section in _filled(week):
        listed = table(section.headers, section.rows, shrink=("title", "text", "project")) if section.rows else None
        blocks.append(lines(section.title, *(wrapped(one, "  ") for one in section.sentences), listed))
    blocks += [lines(wrapped(f"Next: {one.description}"), f"  {one.command}") for one in week.next]
    return "\n\n".join(blocks)


def _escaped(value: object) -> str:
    """Other people's text stays text. Only its code spans are kept, and they run nothing."""
    pieces = _CODE.split(one_line("-" if value is None else str(value), 500))
    return "".join(piece if at % 2 else _MARKUP.sub(r"\\\g<0>", piece) for at, piece in enumerate(pieces))


def as_markdown(week: Week) -> str:
    blocks = [f"# {week.period}", _escaped(" ".join(filter(None, (headline(week), comparison(week)))))]
    for section in _filled(week):
        blocks += [f"## {section.title}", *map(_escaped, section.sentences)]
        if section.rows:
            rows = (section.headers, ["---"] * len(section.headers), *(map(_escaped, row) for row in section.rows))
            blocks.append("\n".join(f"| {' | '.join(row)} |" for row in rows))
    blocks += [f"## Next\n\n{_escaped(one.description)}\n\n    {one.command}" for one in week.next]
    return "\n\n".join(blocks)
