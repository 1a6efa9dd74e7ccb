"""Making every string of a document fit to publish."""

import re
from collections.abc import Iterable
from typing import Any

from axctl.base.home_paths import home_pattern
from axctl.base.redaction import PLACEHOLDER, redact
from axctl.base.text import printable

_CUT = "\n[…]\n"
_PART_OF_WORD = re.compile(r"\S{0,200}")


def _without_halved_words(text: str) -> str:
    """Long text was cut before it was stored, and half of a home path would match no rule."""
    head, cut, tail = text.partition(_CUT)
    if not cut:
        return text
    return _PART_OF_WORD.sub("", head[::-1], count=1)[::-1] + cut + _PART_OF_WORD.sub("", tail, count=1)


class Scrubber:
    def __init__(self, homes: Iterable[str]) -> None:
        self._homes = home_pattern(homes)
        # The names of the rules that have fired.
        self.rules: set[str] = set()

    def text(self, text: str) -> str:
        if PLACEHOLDER in text:
            self.rules.add("secret_redacted_at_ingest")
        # Control characters go first, since one could hide a secret from the rules.
        text, homes = self._homes.subn("~", redact(printable(_without_halved_words(text)), self.rules.add))
        if homes:
            self.rules.add("home_directory")
        return text

    def value(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self.text(key): self.value(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [self.value(inner) for inner in value]
        return self.text(value) if isinstance(value, str) else value
