"""Where a file states a lesson, however it has been wrapped or reworded since."""

import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache

from axctl.base.redaction import redact
from axctl.checks.actions import listed
from axctl.checks.language import CheckData
from axctl.instructions.drafts import drafts, folder_test
from axctl.instructions.prose import Document, Passage, masked, spans, words_in
from axctl.lessons.model import Lesson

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
    is_part = words and document.words >= words_in(words)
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


class Statements:
    """What files say today. Each is parsed once."""

    def __init__(self, read: Callable[[str], str]) -> None:
        self._document = cache(lambda path: Document(read(path)))
        self._drafted = cache(lambda root, path: {one.text for one in drafts(self._document(path), folder_test(root))})

    def has(self, root: str, path: str, lesson: Lesson, quotes: list[str]) -> bool:
        if not lesson.key.startswith("rule:"):
            # ax drafted it with no model, so it would again. The command alone may well stay in the file.
            return lesson.text in self._drafted(root, path)
        document = self._document(path)
        old = [
            (one, token)
            for quote in quotes
            for one in Document(quote).passages
            if (token := key_token(one, lesson.check))
        ]
        return (
            any(quoted(document, quote) for quote in quotes)
            or any(any(likeness(*one)(document)) for one in old)
            or any(quote in redact(document.text) for quote in quotes)
        )
