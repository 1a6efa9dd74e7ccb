"""Why some lines are so, as text."""

from axctl.base.output import day, lines, next_steps
from axctl.base.text import counted, one_line
from axctl.memory.why.tracing import Origin, Span, Why, WritingEdit

_MOST_SPANS = 6


def spans(found: list[Span], file: str | None) -> str:
    """With the name of each file other than `file`."""
    parts = []
    for span in found[:_MOST_SPANS]:
        name, file = "" if span.file == file else f"{span.file}:", span.file
        parts.append(f"{name}{span.first}" + (f"-{span.last}" if span.last > span.first else ""))
    return ", ".join(parts) + (f" and {len(found) - _MOST_SPANS} more" if len(found) > _MOST_SPANS else "")


def quotes(edit: WritingEdit) -> list[tuple[str, str]]:
    named = {"Request": edit.request, "Context": edit.context, "Then": edit.go_ahead, "Agent": edit.said}
    return [(name, text) for name, text in (named | {"Outcome": edit.concluded}).items() if text]


def commit(origin: Origin) -> str:
    if not origin.commit:
        return "Older than this shallow clone" if origin.is_before_clone else "Not committed"
    number = f" (#{origin.pull_request})" if origin.pull_request else ""
    subject = (origin.subject or "").removesuffix(number)
    return f"{origin.commit[:10]} {one_line(subject, 100)}{number}, by {origin.author} on {day(origin.authored_at)}"


def _origin(origin: Origin, file: str | None) -> str:
    rows = [("Commit", commit(origin))]
    if edit := origin.edit:
        agent = ", ".join(filter(None, (edit.source, edit.model)))
        rows[:0] = quotes(edit)
        rows.append(("Edit", f"{day(edit.ts)}, {agent}: ax sessions show {edit.session_id} --turn={edit.turn_seq}"))
    elif origin.line_count:
        rows.append(("Edit", "No recorded edit matches: a person, a command or an unrecorded session wrote this."))
    for one in origin.commit_sessions:
        made = f"The commit was made in “{one_line(one.summary or '', 80)}”: ax sessions show {one.session_id}"
        rows.append(("Weaker", made))
    heading = f"{'Line' if origin.line_count == 1 else 'Lines'} {spans(origin.spans, file)}" if origin.spans else None
    code = (f"  | {one_line(line, 116)}" for line in origin.code)
    return lines("", heading, *code, *(f"  {name:<8}{text}" for name, text in rows))


def why(found: Why) -> str:
    left_out = found.origin_count - len(found.origins)
    return lines(
        f"{found.target}: {found.traced_count:,} of {counted(found.line_count, 'line')} traced to a recorded edit.",
        *found.notes,
        *(_origin(origin, found.file) for origin in found.origins),
        f"\n{counted(left_out, 'smaller group')} of lines left out." if left_out > 0 else None,
        "\nEarlier versions, newest first:" if found.earlier else None,
        *(_origin(origin, found.file) for origin in found.earlier),
        next_steps(found.next[1:] if found.traced_count else found.next),
    )
