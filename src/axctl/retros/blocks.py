"""Making a retro out of what an agent or a user wrote."""

import json
import re
from typing import Any

from axctl.base.errors import RefusedError
from axctl.base.patterns import lazy_pattern
from axctl.base.proposal_forms import entry
from axctl.base.records import Retro, RetroSource, Session
from axctl.base.redaction import storable
from axctl.base.safety import is_safe_note
from axctl.briefing.notes import RETRO_FIELDS

LONGEST_FIELD = 2_000
MOST_PROPOSALS = 20
TAG = "ax-retro"
_OPENING = lazy_pattern(rf"^[ \t]*(?:```+|~~~+)[ \t]*(?:json[ \t]+)?{TAG}[ \t\r]*\n\s*", re.MULTILINE)
# A note that shares this many words in a row with a tool's output may be that tool's words, not the agent's.
_ECHO_WORDS = 6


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
    """Check and redact a retro. Its notes are not deliverable until `vouch` has seen them."""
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


def from_reply(text: str, session: Session, created_at: str) -> Retro | None:
    """The last valid block in an assistant's message."""
    for opening in reversed(list(_OPENING.finditer(text))[-3:] if TAG in text else []):
        try:
            content, _ = json.JSONDecoder(strict=False).raw_decode(text, opening.end())
            return authored(content, session, "stop_hook", created_at, is_strict=False)
        except (ValueError, RecursionError, RefusedError):
            continue
    return None


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.lower()))


def vouch(retro: Retro, outputs: list[str]) -> Retro:
    """Mark the notes that may be told to a later session: safe, and not an echo of tool output."""
    seen = [f" {_words(output)} " for output in outputs]
    retro.deliverable = []
    for name in ("next", "worked"):
        if (note := getattr(retro, name)) and is_safe_note(note):
            words = _words(note).split()
            starts = range(max(1, len(words) - _ECHO_WORDS + 1))
            runs = [f" {' '.join(words[start : start + _ECHO_WORDS])} " for start in starts]
            if len(words) < _ECHO_WORDS - 2 or not any(run in output for run in runs for output in seen):
                retro.deliverable.append(name)
    return retro
