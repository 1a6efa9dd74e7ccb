"""How skills are named, scored and given roles."""

import math
import re
from collections.abc import Iterator, Mapping

from axctl.errors import RefusedError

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

_ROLE = re.compile(r"[a-z][a-z0-9_-]{0,63}")
_WORD = re.compile(r"\w[\w:-]*")
_SKILL_BEFORE = re.compile(r"\bskill:? [*\"']{0,2}\Z", re.IGNORECASE)
_SKILL_AFTER = re.compile(r"[*\"']{0,2} skill\b", re.IGNORECASE)
_SLASH_BEFORE = re.compile(r"(?:\A|[\s(`*\"'])[/$]\Z")
_PATH_AFTER = re.compile(r"/|\.\w")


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


def mentions(text: str, names: Mapping[str, str]) -> Iterator[str]:
    """The skills that a text names. `names` maps each spelling to its skill."""
    for word in _WORD.finditer(text):
        if (spelling := word[0].rstrip(":-")) not in names or len(spelling) < SHORTEST_MENTION:
            continue
        start, end = word.start(), word.start() + len(spelling)
        before, after = text[max(0, start - 12) : start], text[end : end + 10]
        if (
            ":" in spelling
            or (before.endswith("`") and after.startswith("`"))
            or (_SLASH_BEFORE.search(before) and not _PATH_AFTER.match(after))
            or _SKILL_BEFORE.search(before)
            or _SKILL_AFTER.match(after)
        ):
            yield names[spelling]


def slug(name: str) -> str:
    """A skill's name as part of a file name."""
    return re.sub(r"[^\w.-]", "-", name.replace(":", "__"))
