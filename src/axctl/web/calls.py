"""A tool call as the transcript shows it: one line when folded, and its arguments or its diff when open."""

import json
from dataclasses import dataclass
from difflib import unified_diff
from typing import Any

from axctl.base.text import one_line
from axctl.sessions.transcript import Call

# How each harness names the two sides of a replacement.
_REPLACEMENTS = (
    ("old_string", "new_string"),
    ("oldString", "newString"),
    ("oldText", "newText"),
    ("old_str", "new_str"),
)
_WHOLE_FILES = ("content", "file_text", "contents", "new_source")
_SUBJECTS = ("pattern", "query", "url", "description", "subject", "prompt", "message")
_PATCH_FRAME = ("*** Begin Patch", "*** End Patch")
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
    texts = {name: value for name, value in arguments.items() if isinstance(value, str)}
    for old, new in _REPLACEMENTS:
        if old in texts and new in texts:
            before, after = arguments.pop(old).splitlines(), arguments.pop(new).splitlines()
            return list(unified_diff(before, after, lineterm="", n=len(before) + len(after)))[3:]
    for name, text in texts.items():
        if name in _WHOLE_FILES:
            return [f"+{line}" for line in arguments.pop(name).splitlines()]
        if text.lstrip().startswith("*** "):
            return [line for line in arguments.pop(name).splitlines() if line not in _PATCH_FRAME]
    if isinstance(arguments.get("edits"), list):
        edits = [edit for edit in arguments.pop("edits") if isinstance(edit, dict)]
        return [line for edit in edits for line in ("@@", *_diff_lines(edit))][1:]
    return []


def call_view(call: Call, cwd: str | None) -> CallView:
    given = json.loads(call.input) if call.input else {}
    arguments = given if isinstance(given, dict) else {"input": given}
    lines = _diff_lines(arguments) if call.kind == "edit" else []
    diff = [(_LINE_KINDS.get(line[:1], "kept"), line) for line in lines]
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
    kinds = [kind for kind, _ in diff]
    return CallView(one_line(headline, 200), shown, diff, kinds.count("added"), kinds.count("removed"))
