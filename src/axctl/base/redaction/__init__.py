"""The one definition of a secret."""

from collections.abc import Callable
from functools import cache

from axctl.base.needles import Needles
from axctl.base.redaction import names
from axctl.base.redaction.forms import FORMS
from axctl.base.text import head_and_tail

# Raise it when the rules find more, and what is stored is cleaned again.
VERSION = 2
PLACEHOLDER = "[REDACTED_SECRET]"
# Longer than any one secret, so that text can be cut before it is searched and no secret is halved.
_LONGEST_SECRET = 4096

_EVERY_NEEDLE = [*(needle for form in FORMS for needle in form.needles), *names.NEEDLES]
_NEEDLES = Needles(_EVERY_NEEDLE)


@cache
def _called_for(found: str) -> tuple[list[int], list[str]]:
    """The forms and names to try. Of needles that overlap only one is found, so it stands for the others."""

    def may_hide(needle: str) -> bool:
        return needle in found or any(needle.startswith(found[start:]) for start in range(1, len(found) - 2))

    forms = [index for index, form in enumerate(FORMS) if any(map(may_hide, form.needles))]
    return forms, list(filter(may_hide, names.NEEDLES))


def _replace(text: str, spans: list[tuple[int, int]]) -> str:
    parts, position = [], 0
    for start, end in spans:
        if start >= position:
            parts += [text[position:start], PLACEHOLDER]
        position = max(position, end)
    return "".join([*parts, text[position:]])


def may_hold_secret(text: str) -> bool:
    """False for most text, at the cost of one pass."""
    return bool(_NEEDLES.found_in(text))


def redact(text: str, on_rule: Callable[[str], object] | None = None) -> str:
    """Replace every secret. `on_rule` hears the name of each rule that fired."""
    if not (found := _NEEDLES.found_in(text)):
        return text
    called = [_called_for(needle) for needle in set(found)]
    for index in sorted({index for forms, _ in called for index in forms}):
        if spans := list(FORMS[index].spans(text)):
            text = _replace(text, spans)
            if on_rule:
                on_rule(FORMS[index].name)
    if (words := {word for _, words in called for word in words}) and (spans := sorted(names.spans(text, words))):
        text = _replace(text, spans)
        if on_rule:
            on_rule("named_secret")
    return text


def storable(text: str, limit: int | None = None) -> str:
    """Text as the store keeps it: no secret, no NUL, and only the head and tail past `limit`."""
    if not text:
        return text
    if limit is None or len(text) <= limit // 2:
        return redact(text.replace("\0", "\ufffd"))
    return head_and_tail(storable(head_and_tail(text, limit + 2 * _LONGEST_SECRET)), limit)
