"""One session as Markdown."""

from axctl.base.output import lines, next_steps, when, width, wrapped
from axctl.base.text import counted, one_line
from axctl.briefing.notes import RETRO_FIELDS
from axctl.costs import text as costs
from axctl.insights.sessions.detail import SessionCommit, SessionDetail, SkillCount
from axctl.sessions.turns import CallRow, TurnRow, in_plain_words

_TOP_SKILLS = 10
_INJECTED = ("skill_context", "system_context", "wrapper_instruction")


def _item(text: str) -> str:
    return wrapped(text, "  ", "- ")


def _short_item(text: str, indent: str = "") -> str:
    return f"{indent}- {one_line(text, width() - len(indent) - 2)}"


def _facts(detail: SessionDetail) -> list[str]:
    row, cost = detail.session, detail.cost
    family = detail.cost_with_subagents if detail.subagents else None
    facts = {
        "Harness": row.source,
        "Model": row.model,
        "Repository": row.project,
        "Branch": row.branch,
        "Directory": row.cwd,
        "Transcript": row.transcript_path,
        "Time": f"{when(row.started_at)} to {when(row.ended_at)}",
        "Forked from" if row.relation == "fork" else "Parent": row.parent_id,
        "Cost": cost and f"{costs.cost(cost)} at API list prices; {costs.token_split(cost)}",
        "With subagents": family and f"{costs.cost(family)}; {costs.token_split(family)}",
    }
    return [_item(f"{name}: {value}") for name, value in facts.items() if value]


def _health(detail: SessionDetail) -> list[str]:
    row, health = detail.session, detail.health
    peak = f", peak {health.peak_context:,} tokens" if health.peak_context else ""
    cached = f"; {health.cache_read_ratio:.0%} of the prompt read from cache" if health.cache_read_ratio else ""
    noise = {"tool error": health.tool_errors, "correction": health.corrections, "interruption": health.interruptions}
    return [
        f"- {counted(row.turns, 'turn')} ({health.user_turns:,} human), {counted(row.tool_calls, 'tool call')}",
        "- " + ", ".join(counted(count, noun) for noun, count in noise.items()),
        _item(f"Context pressure {health.context_pressure}{peak}{cached}"),
    ]


def _skills(detail: SessionDetail) -> list[str]:
    def named(skill: SkillCount) -> str:
        return f"{skill.name} ({skill.invocations})"

    if detail.skills_by_role is None:
        return [_item(named(skill)) for skill in detail.skills[:_TOP_SKILLS]]
    return [_item(f"{group.role}: {', '.join(map(named, group.skills))}") for group in detail.skills_by_role]


def _commit(commit: SessionCommit) -> str:
    return lines(
        _short_item(f"{commit.sha[:10]} ({commit.evidence}) {commit.subject}"),
        *(_short_item(f"later fixed by {fix.sha[:10]} {fix.subject}", "  ") for fix in commit.later_fixes),
    )


def _mark(call: CallRow) -> str:
    if call.status != "ok":
        return f" [{call.status}]"
    return " [check failed]" if call.is_failure else ""


def _words(turn: TurnRow) -> str:
    return (turn.text if turn.kind in ("human", "assistant", "subagent_task") else in_plain_words(turn.text)).strip()


def _turn(turn: TurnRow, heading: str) -> str:
    kind = "" if turn.kind in ("human", "assistant") else f" ({turn.kind.replace('_', ' ')})"
    text = one_line(_words(turn), width() - 2) if turn.kind in _INJECTED else _words(turn)
    return lines(
        f"{heading} {turn.seq}. {turn.role}{kind}, {when(turn.ts)}\n",
        # Quoted, so that a turn's own headings and open code fences stay inside it.
        lines(*(f"> {line}".rstrip() for line in text.splitlines()), "") if text else None,
        *(_short_item(f"{call.name}{_mark(call)} {call.subject or ''}") for call in turn.calls),
        "" if turn.calls else None,
    )


def _body(detail: SessionDetail, title: str, level: int) -> str:
    retro = detail.retro
    sections = {
        "Where it ended": list(map(_item, detail.ending)),
        "About": _facts(detail),
        "Health": _health(detail),
        "Skills": _skills(detail),
        "Tool calls": [f"- {t.name}: {t.calls}" + f", {t.failures} failed" * bool(t.failures) for t in detail.tools],
        "Files edited": [f"- {path}" for path in detail.files_edited],
        "Commits": [_commit(commit) for commit in detail.commits],
        "Compactions": [
            f"- {when(one.ts)}, {one.trigger}" + (f", from {one.tokens_before:,} tokens" if one.tokens_before else "")
            for one in detail.compactions
        ],
        f"Retro ({retro and retro.source})": [
            _item(f"{name}: {text}") for name in RETRO_FIELDS if (text := getattr(retro, name, None))
        ],
        "Subagents": [
            _short_item(f"{one.short_id}, {counted(one.turns, 'turn')}: {one.summary or ''}")
            for one in detail.subagents
        ],
        "Turns": [_turn(turn, "#" * (level + 2)) for turn in detail.turns or () if _words(turn) or turn.calls],
    }
    return lines(
        f"{'#' * level} {title} {detail.session.id}",
        "\n" + wrapped(one_line(detail.session.summary, 200), "> ") if detail.session.summary else None,
        *(lines(f"\n{'#' * (level + 1)} {name}\n", *items) for name, items in sections.items() if items),
    )


def session(detail: SessionDetail) -> str:
    subagents = ("\n" + _body(one, "Subagent", 2) for one in detail.expanded)
    return lines(_body(detail, "Session", 1), *subagents, next_steps(detail.next))


def excerpt(detail: SessionDetail) -> str:
    """Only the turns that were asked for."""
    turns = (_turn(turn, "##") for turn in detail.turns or () if _words(turn) or turn.calls)
    title = f"# {one_line(detail.session.summary or detail.session.id, 200)}\n"
    return lines(title, *turns, None if detail.turns else "It has no such turn.", next_steps(detail.next))
