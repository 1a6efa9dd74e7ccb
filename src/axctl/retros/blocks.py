"""Making a retro out of what an agent or a user wrote."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

from axctl.base.errors import RefusedError
from axctl.base.patterns import lazy_pattern
from axctl.base.proposal_forms import entry
from axctl.base.records import Retro, RetroSource, Session
from axctl.base.redaction import storable
from axctl.briefing.notes import RETRO_FIELDS

LONGEST_FIELD = 2_000
MOST_PROPOSALS = 20
TAG = "ax-retro"
_OPENING = lazy_pattern(rf"^[ \t]*(?:```+|~~~+)[ \t]*(?:json[ \t]+)?{TAG}[ \t\r]*\n\s*", re.MULTILINE)
_HEADING = lazy_pattern(r"(?im)^[ \t#*_>`~]*ax[ -]retro[ \t:*_`]*\r?$")
_LABELLED = lazy_pattern(rf"(?i)[ \t>*_\u2022-]*({'|'.join(RETRO_FIELDS)})[*_ ]*:(?:[*_]+(?=\s|$))?(.*)")
_NOTHING = ("", "-", "\u2013", "\u2014", "none", "null", "nothing", "n/a")
_MOST_TRIED = 3
_MOST_LINES = 40
# How to ask for what `from_reply` reads.
FORM = (
    'the line "ax retro" and the bullets "Tried:", "Worked:", "Failed:" and "Next:" (what the next session should do '
    'differently). Each is one short sentence of your own, or "none". Use no tools.'
)


def _field(content: dict[str, Any], name: str) -> str | None:
    value = content.get(name)
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = "; ".join(value)
    if value is not None and not isinstance(value, str):
        raise RefusedError(f"A retro's `{name}` must be text or null, not {type(value).__name__}")
    text = (value or "").encode(errors="replace").decode()
    return storable(text.strip())[:LONGEST_FIELD] or None


def authored(
    content: object, session: Session, source: RetroSource, created_at: str, *, is_strict: bool = True
) -> Retro:
    """Check and redact a retro. Its notes are not deliverable until they are vetted."""
    if not isinstance(content, dict):
        raise RefusedError("A retro must be a JSON object with `tried`, `worked`, `failed` and `next`")
    tried, worked, failed, advice = (_field(content, name) for name in RETRO_FIELDS)
    if not tried:
        raise RefusedError("A retro needs `tried`: what the agent set out to do")
    proposals = _proposals(content.get("proposals") or [], is_strict)
    parent_id = session.parent_id if session.relation == "subagent" else None
    return Retro(session.id, source, created_at, tried, worked, failed, advice, session.cwd, parent_id, proposals)


def _proposals(written: object, is_strict: bool) -> list[dict[str, object]]:
    """A hook cannot ask again, so there a bad entry costs only itself."""
    if is_strict and (not isinstance(written, list) or len(written) > MOST_PROPOSALS):
        raise RefusedError(f"A retro's `proposals` must be a list of at most {MOST_PROPOSALS} objects")
    kept = []
    for number, content in enumerate(written[:MOST_PROPOSALS] if isinstance(written, list) else (), 1):
        try:
            if not isinstance(content, dict):
                raise RefusedError("it must be an object")
            entry(content)
            kept.append(_clean(content))
        except RefusedError as error:
            if is_strict:
                raise RefusedError(f"Entry {number} of the retro's `proposals` is not valid: {error}") from error
    return kept


def _clean(value: Any) -> Any:
    if isinstance(value, dict):
        return {_clean(key): _clean(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_clean(inner) for inner in value]
    return storable(value.encode(errors="replace").decode(), 4 * LONGEST_FIELD) if isinstance(value, str) else value


def _json_blocks(text: str) -> Iterator[object]:
    for opening in reversed(list(_OPENING.finditer(text))[-_MOST_TRIED:]):
        with suppress(ValueError, RecursionError):
            yield json.JSONDecoder(strict=False).raw_decode(text, opening.end())[0]


def _labelled_lines(text: str) -> Iterator[dict[str, str | None]]:
    """A heading, then a line for each field. An indented line continues the one above."""
    for heading in reversed(list(_HEADING.finditer(text))[-_MOST_TRIED:]):
        fields: dict[str, str] = {}
        for line in filter(str.strip, text[heading.end() :].split("\n", _MOST_LINES)[:_MOST_LINES]):
            if (labelled := _LABELLED.match(line)) and labelled[1].lower() not in fields:
                fields[labelled[1].lower()] = labelled[2].strip()
            elif fields and line[0] in " \t":
                fields[next(reversed(fields))] += f" {line.strip()}"
            else:
                break
        yield {name: None if said.strip(" .").lower() in _NOTHING else said for name, said in fields.items()}


def from_reply(text: str, session: Session, created_at: str) -> Retro | None:
    """The last valid retro in an assistant's message: a fenced block of JSON, or lines that a person can read."""
    is_possible = any(word in text for word in ("retro", "Retro", "RETRO"))
    for content in chain(_json_blocks(text), _labelled_lines(text)) if is_possible else ():
        with suppress(RefusedError):
            return authored(content, session, "stop_hook", created_at, is_strict=False)
    return None


def without_retro(reply: str) -> str:
    """A reply up to the retro that ends it."""
    if "retro" not in reply.lower():
        return reply
    return reply[: min((found.start() for form in (_OPENING, _HEADING) if (found := form.search(reply))), default=None)]
