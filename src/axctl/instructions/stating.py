"""Where a file states a lesson, however it has been wrapped or reworded since."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache

from axctl.checks.actions import listed
from axctl.checks.language import CheckData
from axctl.instructions.prose import Document, Passage, masked, spans

_SHORTEST_WORD, _STEM = 3, 5
_FILLERS = frozenset(("the", "and", "for", "you", "your", "with", "that", "this", "each", "every", "any", "all"))


def quoted(document: Document, quote: str) -> Passage | None:
    """The sentence of a line, or of words that were a line: one with code in it, or else the first."""
    found = Document(quote).passages
    for one in sorted(found, key=lambda one: "`" not in one.text):
        if one.text in document.by_text:
            return document.by_text[one.text]
    # A part of a wrapped sentence, or a line of code.
    words = " ".join(found[0].text.split()) if found else ""
    is_part = words and document.words >= set(re.findall(r"[\w-]+", words))
    return (
        next((one for one in document.passages if f" {words} " in f" {' '.join(one.text.split())} "), None)
        if is_part
        else None
    )


def key_token(passage: Passage, check: CheckData | None) -> str:
    """What stays when a rule is reworded: the step that its check asks for, or else its first piece of code."""
    steps = [command for one in (check or {}).get("after", ()) for command in listed(one.get("run", []))]
    return next((one for one in (*steps, *spans(passage.text)) if one in passage.text), "")


@lru_cache(maxsize=4096)
def _stems(passage: Passage) -> frozenset[str]:
    """A line of code, or an item that is only code, is worded by what it stands under."""
    own = masked(passage.text) if passage.language is None else ""
    above = passage.headings[-1:] + passage.leads if own[:1] in ("", "§") else ()
    words = re.findall(r"[^\W\d]+", " ".join([own, *map(masked, above)]).casefold())
    return frozenset(word[:_STEM] for word in words if len(word) >= _SHORTEST_WORD and word not in _FILLERS)


def likeness(passage: Passage, token: str) -> Callable[[Document], Iterator[Passage]]:
    """Finds the passages that name the token as whole words, and have half of this one's other words."""
    whole, stems = re.compile(rf"(?<![\w./:-]){re.escape(token)}(?![\w/-]|[.:]\w)"), _stems(passage)
    share = 0.5 if token else 0.75

    def alike(document: Document) -> Iterator[Passage]:
        naming = (one for one in document.passages if token in one.text and (not token or whole.search(one.text)))
        return (one for one in naming if len(stems & _stems(one)) >= share * len(stems))

    return alike
