"""The one definition of a secret."""

from collections.abc import Callable

from axctl.base.needles import Needles
from axctl.base.redaction import forms, names, sentences
from axctl.base.text import head_and_tail

# Raise it when the rules find more, and what is stored is cleaned again.
VERSION = 4
PLACEHOLDER = "[REDACTED_SECRET]"
# Longer than any one secret, so that text can be cut before it is searched and no secret is halved.
_LONGEST_SECRET = 4096

FORMS = [*forms.FORMS, *sentences.FORMS]
_NEEDLES = Needles([*(needle for form in FORMS for needle in form.needles), *names.NEEDLES])
_FORMS_BY_NEEDLE: dict[str, list[int]] = {}
for _index, _form in enumerate(FORMS):
    for _needle in _form.needles:
        _FORMS_BY_NEEDLE.setdefault(_needle, []).append(_index)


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
    for index in sorted({index for needle in found for index in _FORMS_BY_NEEDLE.get(needle, ())}):
        form = FORMS[index]
        if spans := list(form.spans(text, [needle for needle in form.needles if needle in found])):
            text = _replace(text, spans)
            if on_rule:
                on_rule(form.name)
    if (words := names.NEEDLES.keys() & found) and (spans := sorted(names.spans(text, words))):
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
