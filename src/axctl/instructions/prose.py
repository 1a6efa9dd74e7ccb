"""An instruction file as sentences and lines of code, each of which knows the words that it stands under."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from axctl.harnesses.instruction_files import without_comments
from axctl.userfiles.markers import frontmatter_lines

_LONGEST = 2_000
# With HTML on, a tag would swallow the Markdown that follows it.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable("table").disable("inline")
_CONTAINERS = ("bullet_list", "ordered_list", "list_item", "blockquote", "table")
_SPAN = re.compile(r"`([^`]+)`")
_BULLET = re.compile(r"(?m)^([ \t]*)•")
_BOX = re.compile(r"^\[[ xX]\] +")
_LABEL = re.compile(r"(\*\*|__)[^*_]*[^*_.!]\1:?|(?:<details> ?)?<summary>.*</summary>")
_SENTENCE = re.compile(
    r"(?=\S)(?:`[^`]*`|[^.!?\u3002]|[.!?](?![*_]*(?:\s|$))|(?<=\b\w\.\w)\.|(?<=\betc)\.(?=\W*[a-z]))*+[.!?\u3002]*[*_]*"
)


class Passage(NamedTuple):
    """A sentence, however it is wrapped; a row of a table; or a line of code."""

    number: int
    last_number: int
    text: str
    # Of the code block that it is in, which may name none. None outside one.
    language: str | None
    # Both the outermost first. A lead is a sentence, item or comment that its list, block or paragraph follows.
    headings: tuple[str, ...]
    leads: tuple[str, ...]
    # Whether its list or code block is the first under the heading.
    is_in_first_block: bool
    opens_item: bool = False
    # The sentences beside it in its paragraph, or the next line of its code.
    before: str = ""
    after: str = ""


class Heading(NamedTuple):
    number: int
    level: int
    text: str


def spans(text: str) -> list[str]:
    return [span.strip() for span in _SPAN.findall(text)]


def masked(text: str) -> str:
    """The prose alone, with `§` for each code span and no emphasis."""
    return re.sub(r"[*_]{1,3}", "", _SPAN.sub("§", text.replace("§", " ")))


def words_in(text: str) -> set[str]:
    return set(re.findall(r"[\w-]+", text))


class Document:
    """Nothing is parsed until it is asked for, since most of a file's old versions never are."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def words(self) -> set[str]:
        return words_in(self.text)

    @cached_property
    def _tokens(self) -> list[Token]:
        lines = [line.rstrip("\r").replace("\r", " ") for line in self.text.lstrip("\ufeff").split("\n")]
        header = len(frontmatter_lines(lines))
        body = without_comments("\n".join([""] * header + lines[header:]))
        return _PARSER.parse(_BULLET.sub(r"\1-", body.replace("\xa0", " ")))

    @cached_property
    def headings(self) -> list[Heading]:
        pairs = zip(self._tokens, self._tokens[1:], strict=False)
        return [Heading(_line(one), int(one.tag[1]), text.content) for one, text in pairs if one.type == "heading_open"]

    @cached_property
    def has_title(self) -> bool:
        return [one.number for one in self.headings if one.level == 1] == [
            self.headings[0].number if self.headings else 0
        ]

    @cached_property
    def passages(self) -> list[Passage]:
        return list(_walk(self._tokens, self.headings))

    @cached_property
    def by_text(self) -> dict[str, Passage]:
        return {one.text: one for one in reversed(self.passages)}

    def passages_in(self, start: int, end: int) -> list[Passage]:
        """Those that begin in a range of lines."""
        first, last = (bisect_right(self.passages, at - 1, key=lambda one: one.number) for at in (start, end))
        return self.passages[first:last]


def _line(token: Token) -> int:
    return token.map[0] + 1 if token.map else 0


def _walk(tokens: list[Token], headings: list[Heading]) -> Iterator[Passage]:
    by_line, above = {one.number: one for one in headings}, list[Heading]()
    # The leads of each open container, and those that the latest paragraph gives to what follows it.
    outer: list[tuple[str, ...]] = [()]
    latest: tuple[str, ...] = ()
    # A line in bold, or "If so:" above paragraphs, is a heading in all but name.
    labels: tuple[str, ...] = ()
    blocks = 0
    for at, token in enumerate(tokens):
        kind, _, edge = token.type.rpartition("_")
        titles = tuple(one.text for one in above)
        place = Passage(_line(token), _line(token), "", None, titles + labels, outer[-1], not blocks)
        if token.type == "heading_open":
            heading = by_line[place.number]
            above = [*(one for one in above if one.level < heading.level), heading]
            labels, latest, blocks = (), (), 0
        elif kind in _CONTAINERS:
            outer, latest = [*outer, outer[-1] + latest] if edge == "open" else outer[:-1], ()
            blocks += len(outer) == 1 and kind != "blockquote"
        elif token.type in ("fence", "code_block"):
            yield from _code(token, place._replace(leads=place.leads + latest))
            latest, blocks = (), blocks + (len(outer) == 1)
        elif token.type == "tr_open":
            end = next(index for index in range(at, len(tokens)) if tokens[index].type == "tr_close")
            row = " | ".join(one.content for one in tokens[at:end] if one.type == "inline")[:_LONGEST]
            yield place._replace(text=f"| {row} |", leads=place.leads + latest)
            latest = latest or (row,)
        elif token.type == "paragraph_open":
            text, opens_item = tokens[at + 1].content, tokens[at - 1].type == "list_item_open"
            introduction = tuple(one for one in latest[-1:] if one.rstrip("*_").endswith(":"))
            own = _sentences(text, place._replace(leads=place.leads + introduction, opens_item=opens_item))
            is_label = len(outer) == len(own) == 1 and _LABEL.fullmatch(own[0].text)
            yield from (one._replace(headings=titles) if is_label else one for one in own)
            if is_label:
                labels = (own[0].text,)
            elif text.startswith("</details>"):
                labels = ()
            elif len(outer) == 1 and introduction:
                labels = (*labels[:1], *introduction)
            latest = tuple(dict.fromkeys(one.text for one in own[:opens_item] + own[-1:]))


def _sentences(text: str, place: Passage) -> list[Passage]:
    lines = [" ".join(line.split()) for line in _BOX.sub("", text).split("\n")]
    starts = list(accumulate(len(line) + 1 for line in lines))
    found = [one for one in _SENTENCE.finditer(" ".join(lines)) if one[0]]
    texts = ["", *(one[0].strip()[:_LONGEST] for one in found), ""]
    return [
        place._replace(
            number=place.number + bisect_right(starts, one.start()),
            last_number=place.number + bisect_right(starts, one.end() - 1),
            text=texts[at + 1],
            opens_item=place.opens_item and not at,
            before=texts[at],
            after=texts[at + 2],
        )
        for at, one in enumerate(found)
    ]


def _code(token: Token, place: Passage) -> Iterator[Passage]:
    """A comment leads the lines that follow it, as far as a blank one."""
    language, comment, begun = "".join(token.info.lower().split()[:1]), tuple[str, ...](), list[str]()
    lines = [*map(str.strip, token.content.split("\n")), ""]
    for number, (line, after) in enumerate(pairwise(lines), place.number + (token.type == "fence")):
        if line.endswith("\\"):
            begun.append(line[:-1].strip())
            continue
        text, first, begun = " ".join([*begun, line])[:_LONGEST], number - len(begun), []
        if text:
            leads = place.leads + comment
            yield place._replace(
                number=first, last_number=number, text=text, language=language, leads=leads, after=after
            )
        comment = (*comment[-2:], text) if text.startswith("#") else comment if text else ()
