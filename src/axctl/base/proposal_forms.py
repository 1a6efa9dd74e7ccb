"""A proposal's forms, key and confidence, and the check on one that an agent wrote."""

import re
from typing import NamedTuple

from axctl.base.errors import RefusedError
from axctl.base.patterns import lazy_pattern

# Each form, with the payload field that holds its text.
FORMS = {
    "guidance": "suggested_text",
    "skill": "proposed_behavior",
    "subagent": "role",
    "hook": "command",
    "automation": "action",
    "harness_check": "expectation",
}
STATUSES = ("open", "accepted", "rejected", "superseded")
CONFIDENCES = ("low", "medium", "high")
SAFETY_CONTRACT = ("recovery_path", "smoke_test_command", "disable_command", "failure_mode")
FAILURE_MODES = ("fail_open", "fail_closed")
FORMS_THAT_RUN = ("hook", "automation")
LONGEST_TITLE = 160
_LONGEST_SLUG = 60
_TRIGGER = lazy_pattern(r"(?:lesson|failure|correction|fix-chain):\S[^\n]*|verification-gap|default-branch-edit")
_ENTRY_FIELDS = ("form", "title", "hypothesis", "trigger", "confidence")
# These fields direct an edit of the user's files, so a retro cannot set them.
_SET_BY_AX = ("blame_path", "blame_line", "blame_text", "corrected_line", "artifact_path")
_TEXT_ALIASES = ("text", "behavior", "behaviour", "proposed_behaviour")


class WrittenProposal(NamedTuple):
    """A proposal as an agent wrote it in a retro."""

    form: str
    title: str
    hypothesis: str
    text: str
    trigger: str | None
    confidence: str
    payload: dict[str, str]


def drafted_key(form: str, repository_id: str | None, trigger: str | None, title: str) -> str:
    """The key of a lesson that a retro or a plan drafts. It is the same on every machine."""
    from hashlib import sha256

    scope = [] if trigger and trigger.startswith("lesson:") else [repository_id or "global"]
    identity = "\n".join([form, *scope, trigger or " ".join(title.lower().split())])
    return f"{form}-{sha256(identity.encode()).hexdigest()[:10]}"


def is_lesson_marker(text: str) -> bool:
    """A lesson's id, or one with its form in front, as files from earlier releases hold."""
    return text.rpartition("-")[0] in FORMS or bool(re.fullmatch("[0-9a-f]{12}", text))


def confidence(sessions: int, fix_pairs: int = 0) -> str:
    step = (sessions >= 3) + (sessions >= 5) + (fix_pairs >= 2)
    return CONFIDENCES[min(step, 2)]


def slug(title: str) -> str:
    """Empty when the title has no ASCII letter or digit."""
    return "-".join(re.findall(r"[a-z0-9]+", title.lower()))[:_LONGEST_SLUG].rstrip("-")


def missing_safety(form: str, payload: dict[str, str]) -> list[str]:
    return [part for part in SAFETY_CONTRACT if form in FORMS_THAT_RUN and not payload.get(part)]


def checked_trigger(trigger: str | None) -> str | None:
    if not trigger or trigger == "none":
        return None
    if not _TRIGGER.fullmatch(trigger):
        raise RefusedError(
            f"{trigger!r} is not a trigger. Use lesson:<id>, failure:<command>[:<signature>], "
            "correction:<target>[:<words>], fix-chain:<directory>, verification-gap or default-branch-edit"
        )
    return trigger


def _flat(written: dict[str, object], depth: int = 0) -> dict[str, str]:
    """The payload and its safety contract may be nested objects, or sit beside the other fields."""
    found: dict[str, str] = {}
    for name, value in written.items():
        if isinstance(value, dict) and depth < 2:
            found = _flat(value, depth + 1) | found
        elif isinstance(value, str):
            # A payload's own `trigger` says when it applies, not what to measure.
            found["trigger_pattern" if depth and name == "trigger" else name] = value.strip()
        elif isinstance(value, list) and all(isinstance(item, str) for item in value) and name not in _ENTRY_FIELDS:
            found[name] = "\n".join(value)
        elif isinstance(value, int | float) and name not in (
            *_ENTRY_FIELDS,
            *_TEXT_ALIASES,
            *FORMS.values(),
            "payload",
        ):
            found[name] = str(value)
        elif value is not None:
            raise RefusedError(f"`{name}` must be text")
    return {name: value for name, value in found.items() if value}


def entry(written: dict[str, object]) -> WrittenProposal:
    payload = _flat(written)
    form, title, hypothesis, trigger, level = (payload.pop(name, "") for name in _ENTRY_FIELDS)
    if form not in FORMS:
        raise RefusedError(f"`form` must be one of {', '.join(FORMS)}")
    if not title or not hypothesis:
        raise RefusedError(f"`{'hypothesis' if title else 'title'}` is missing")
    if level and level not in CONFIDENCES:
        raise RefusedError(f"`confidence` must be one of {', '.join(CONFIDENCES)}")
    if payload.get("failure_mode", FAILURE_MODES[0]) not in FAILURE_MODES:
        raise RefusedError(f"`failure_mode` must be {' or '.join(FAILURE_MODES)}")
    for name in _SET_BY_AX:
        payload.pop(name, None)
    text = next(filter(None, map(payload.get, (FORMS[form], *_TEXT_ALIASES))), hypothesis)
    title = " ".join(title.split())[:LONGEST_TITLE]
    return WrittenProposal(form, title, hypothesis, text, checked_trigger(trigger), level or "low", payload)
