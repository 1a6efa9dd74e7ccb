"""Redacted sessions as a page to read."""

import html
import re
from collections.abc import Iterator
from typing import Any

from axctl.base.text import one_line

_FACTS = ("source", "model", "project", "branch", "started_at", "ended_at")


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"


def _plain(text: str) -> str:
    """One line in which nothing is markup."""
    return re.sub(r"[\[\]`*_]", lambda match: f"&#{ord(match[0])};", html.escape(one_line(text, 120), quote=False))


def _call(call: dict[str, Any]) -> Iterator[str]:
    status = "" if call["status"] == "ok" else f" ({call['status']})"
    label = f"{call['name']}{status} {call['command'] or call['target'] or ''}"
    yield f"<details><summary>{_plain(label)}</summary>"
    yield from (_fenced(text) for text in (call["command"] or call["input"], call["output"]) if text)
    yield "</details>"


def _session(document: dict[str, Any], noun: str) -> Iterator[str]:
    session = document["session"]
    yield f"# {noun} {_plain(session['id'])}"
    yield "\n".join(f"- {name.replace('_', ' ')}: {_plain(session[name])}" for name in _FACTS if session[name])
    # A turn sorts before its calls.
    entries = [(turn["seq"], 0, turn) for turn in document["turns"] if turn["text"]]
    entries += [(call["turn_seq"], 1, call) for call in document["tool_calls"]]
    for _, is_call, entry in sorted(entries, key=lambda entry: entry[:2]):
        if is_call:
            yield from _call(entry)
        else:
            yield f"## {entry['role'].capitalize()}"
            # In a quote, a turn's own headings and open fences end with it.
            yield "\n".join(f"> {line}".rstrip() for line in entry["text"].split("\n"))


def readable(documents: list[dict[str, Any]]) -> str:
    """The first document is the session's, and the rest are its subagents'."""
    blocks = (block for at, one in enumerate(documents) for block in _session(one, "Subagent" if at else "Session"))
    return "\n\n".join(blocks) + "\n"
