"""How skills are named, scored and given roles."""

import math
import re
from collections.abc import Mapping

from axctl.base.errors import RefusedError
from axctl.base.patterns import lazy_pattern

ROLES = {
    "framing": (3.0, "defines the problem or the plan"),
    "producer": (2.5, "makes the deliverable"),
    "verification": (2.0, "tests or reviews"),
    "repair": (2.0, "diagnoses and fixes"),
    "execution": (1.0, "carries out a step"),
    "execution-mode": (1.0, "sets how work is done (batching, delegation, style)"),
}
DEFAULT_WEIGHT = 1.0
DECISIONS = ("keep", "review", "archive")
SHORTEST_MENTION = 4

_ROLE = lazy_pattern(r"[a-z][a-z0-9_-]{0,63}")
_JOINED_BEFORE = lazy_pattern(r"(?:[\w-]|\w:)\Z")
_JOINED_AFTER = lazy_pattern(r"[\w/]|[-:.]\w")
_MARK_BEFORE = lazy_pattern(r"(?:\bskill:? [*\"']{0,2}|(?:\A|[\s(`*\"'])[/$])\Z", re.IGNORECASE)
_MARK_AFTER = lazy_pattern(r"[*\"']{0,2} skill\b", re.IGNORECASE)


def is_role(text: str) -> bool:
    return bool(_ROLE.fullmatch(text))


def role_name(text: object) -> str:
    if not isinstance(text, str) or not is_role(role := text.strip().lower()):
        shown = repr(text) if isinstance(text, str) else f"A {type(text).__name__}"
        raise RefusedError(f"{shown} is not a role: use a letter, then up to 63 letters, digits, `-` or `_`")
    return role


def confidence(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 1:
        raise RefusedError("confidence must be a number from 0 to 1")
    return float(value)


def role_weights(configured: Mapping[str, object]) -> dict[str, float]:
    weights = {role: weight for role, (weight, _) in ROLES.items()}
    for role, weight in configured.items():
        if isinstance(weight, bool) or not isinstance(weight, int | float) or not 0 <= weight < math.inf:
            raise RefusedError(f"The setting roles.weights.{role} must be a number of 0 or more, not {weight!r}")
        weights[role_name(role)] = float(weight)
    return weights


def taste_score(invocations: int, corrections: int, commits: int, mentions: int) -> float:
    return invocations - 2 * corrections + commits - 0.5 * mentions


def suggestion(*, uses_30d: int, uses: int, corrections: int, score: float) -> tuple[str, str]:
    """What to do with a skill, and why."""
    if not uses_30d:
        return "archive", "not used in 30 days"
    corrected = f"{corrections} of {uses} uses corrected"
    if uses >= 5 and corrections >= 2 and corrections * 5 >= uses:
        return "review", corrected
    if score >= 30:
        return "keep", f"taste score of {score:g}"
    if uses >= 10:
        return "keep" if corrections * 10 < uses else "review", corrected
    return "review", "too few uses to judge"


def is_mentioned(name: str, text: str) -> bool:
    """Whether the text uses the whole name as a skill's name, not as a word or a part of a path."""
    end = 0
    while (start := text.find(name, end)) >= 0:
        end = start + len(name)
        before, after = text[max(0, start - 12) : start], text[end : end + 10]
        if _JOINED_BEFORE.search(before) or _JOINED_AFTER.match(after):
            continue
        is_quoted = before.endswith("`") and after.startswith("`")
        if ":" in name or is_quoted or _MARK_BEFORE.search(before) or _MARK_AFTER.match(after):
            return True
    return False


def slug(name: str) -> str:
    """A skill's name as part of a file name."""
    return re.sub(r"[^\w.-]", "-", name.replace(":", "__"))
