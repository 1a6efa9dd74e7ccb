"""A tool call as the transcript shows it: one line when folded, and its arguments or its diff when open."""

import json
from dataclasses import dataclass
from typing import Any

from axctl.base import edits
from axctl.base.text import counted, one_line
from axctl.sessions.transcript import ShownCall

_SUBJECTS = ("pattern", "query", "url", "description", "subject", "prompt", "message")
_MOST_DIFF_LINES = 400
_LINE_KINDS = {"+": "added", "-": "removed", "@": "hunk", "*": "hunk"}


@dataclass(frozen=True)
class CallView:
    headline: str
    arguments: dict[str, str]
    # The kind and the text of each line.
    diff: list[tuple[str, str]]
    added: int
    removed: int


def _diff_lines(arguments: dict[str, Any]) -> list[str]:
    """The change that an edit asks for. The arguments that it is made from are taken out."""
    changes, lines = edits.changes_in(arguments), list[str]()
    for change in changes:
        lines += ["@@", *change.diff()] if lines and not change.patch_lines else change.diff()
    for name in edits.TEXT_FIELDS if lines else ():
        arguments.pop(name, None)
    return lines


def call_view(call: ShownCall, cwd: str | None) -> CallView:
    given = json.loads(call.input) if call.input else {}
    arguments = given if isinstance(given, dict) else {"input": given}
    lines = _diff_lines(arguments) if call.kind == "edit" else []
    diff = [(_LINE_KINDS.get(line[:1], "kept"), line) for line in lines[:_MOST_DIFF_LINES]]
    if len(lines) > len(diff):
        diff.append(("hunk", f"… and {counted(len(lines) - len(diff), 'more line')}"))
    subject = next((arguments[name] for name in _SUBJECTS if isinstance(arguments.get(name), str)), None)
    headline = call.command or (subject if call.kind == "search" else None) or call.target or subject or ""
    if cwd and cwd != "/":
        headline = headline.replace(f"{cwd}/", "")
        if call.target:
            relative = call.target.removeprefix(f"{cwd}/")
            arguments = {name: relative if value == call.target else value for name, value in arguments.items()}
    shown = {
        name: value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)
        for name, value in arguments.items()
    }
    return CallView(one_line(headline, 200), shown, diff, *edits.line_counts(lines))
