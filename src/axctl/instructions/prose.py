"""An instruction file as lines that know where they stand: in code or not, and under which words."""

import re
from typing import NamedTuple

from axctl.userfiles.markers import frontmatter_lines

LONGEST_LINE = 2_000
_FENCE = re.compile(r"\s*(`{3,}|~{3,})\s*([\w-]*)[^`]*")
_HEADING = re.compile(r" {0,3}#{1,6}\s+(.*)")
_COMMENT = re.compile(r"<!--.*?-->")
_SPAN = re.compile(r"`([^`]+)`")
_ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)])\s+(?:\[[ xX]\] +)?")
_SENTENCE = re.compile(r"(?:`[^`]*`|[^.!?]|[.!?](?![*_]*(?:\s|$))|(?<=\be\.g)\.|(?<=\bi\.e)\.)+[.!?]*[*_]*")


class Line(NamedTuple):
    number: int
    text: str
    # The language of the fence that it is in, which may be empty. None outside one.
    language: str | None
    heading: str
    # The prose line that its list or code block follows.
    lead: str
    # Whether its list or code block is the first under the heading.
    is_in_first_block: bool

    @property
    def is_item(self) -> bool:
        return self.language is None and bool(_ITEM.match(self.text))

    @property
    def words(self) -> str:
        """Without its bullet."""
        return (self.text[match.end() :] if (match := _ITEM.match(self.text)) else self.text).strip()


def spans(text: str) -> list[str]:
    return [span.strip() for span in _SPAN.findall(text)]


def masked(text: str) -> str:
    """The prose alone, with `§` for each code span and no emphasis."""
    return re.sub(r"[*_]{1,3}", "", _SPAN.sub("§", text)).replace("\xa0", " ")


def sentences(text: str) -> list[str]:
    return [found.strip() for found in _SENTENCE.findall(text) if found.strip()]


def lines_of(text: str) -> list[Line]:
    """Those that say something: no blank lines, fences, headings, comments or front matter."""
    found: list[Line] = []
    written = [line.rstrip("\r")[:LONGEST_LINE] for line in text.split("\n")]
    fence, language, heading, lead, blocks, in_comment = "", "", "", "", 0, False
    for number, line in list(enumerate(written, 1))[len(frontmatter_lines(written)) :]:
        mark = _FENCE.fullmatch(line)
        if fence and mark and mark[1].startswith(fence) and not mark[2]:
            fence, blocks = "", blocks + 1
        elif fence:
            found.append(Line(number, line, language, heading, lead, not blocks))
        elif in_comment or (line.lstrip().startswith("<!--") and "-->" not in line):
            in_comment = "-->" not in line
        elif mark:
            fence, language = mark[1], mark[2].lower()
            lead = found[-1].text if found and found[-1].is_item and found[-1].heading == heading else lead
        elif title := _HEADING.fullmatch(line):
            heading, lead, blocks = title[1], "", 0
        elif line := _COMMENT.sub("", line).rstrip():
            if not _ITEM.match(line) and not line.startswith((" ", "\t")):
                blocks += bool(found and found[-1].is_item and found[-1].heading == heading)
                lead = line
            found.append(Line(number, line, None, heading, lead, not blocks))
    return [line for line in found if line.text.strip()]
