"""The markers that tie a piece of a user's file to a proposal."""

from typing import NamedTuple

from axctl.base.inert import inert_markdown
from axctl.base.patterns import lazy_pattern

_ID = r"[a-z0-9_-]+"
_INLINE = lazy_pattern(rf"<!-- ?(/?)ax:({_ID}) ?-->")
_FRONTMATTER_ID = lazy_pattern(rf"ax_id:[ \t]*[\"']?({_ID})[\"']?[ \t]*")
_COMMENT = lazy_pattern(rf"\bax:({_ID}) experiment:{_ID}")
_COMMAND = lazy_pattern(rf" # ax:({_ID})\s*\Z")
# Indentation, and what makes a line a list item, quotation or heading.
_LINE_START = lazy_pattern(r"[ \t>]*(?:(?:[-*+]|\d+[.)]|#{1,6})[ \t]+)?")
_CODE_SPAN = lazy_pattern(r"`[^`\n]*`")


class Marker(NamedTuple):
    id: str
    line: int
    # What it marks: the block, the command, or the whole file.
    content: str


class Fault(NamedTuple):
    line: int
    message: str


def inline(marker_id: str, text: str, separator: str = "\n") -> str:
    return f"<!--ax:{marker_id}-->{separator}{defused(text)}{separator}<!--/ax:{marker_id}-->"


def within_line(marker_id: str, line: str) -> str:
    """One of the user's lines, marked so that it stays the list item, heading or table row that it was."""
    if line.lstrip().startswith("|") or "<!--" in line or "ax:" in line:
        return f"{line} {inline(marker_id, '', '')}"
    start, end = match.end() if (match := _LINE_START.match(line)) else 0, len(line.rstrip())
    return line[:start] + inline(marker_id, line[start:end], "") + line[end:]


def split(text: str, marker_id: str) -> tuple[str, str, str]:
    """What comes before, between and after a pair of inline markers."""
    pair = [match for match in _INLINE.finditer(text) if match[2] == marker_id]
    if not pair:
        return "", text, ""
    return text[: pair[0].start()], text[pair[0].end() : pair[-1].start()], text[pair[-1].end() :]


def comment(marker_id: str, experiment_id: str) -> str:
    return f"<!-- ax:{marker_id} experiment:{experiment_id} -->"


def command(marker_id: str, text: str) -> str:
    return f"{text.rstrip()} # ax:{marker_id}"


def command_id(text: str) -> str | None:
    return match[1] if (match := _COMMAND.search(text)) else None


def defused(text: str) -> str:
    """Quoted text must not open a comment, forge a marker or import a file."""
    return inert_markdown(_COMMENT.sub(lambda match: match[0].replace(":", ": "), text.replace("<!--", "&lt;!--")))


def frontmatter_lines(lines: list[str]) -> range:
    closings = (index for index, line in enumerate(lines) if index and line.rstrip() == "---")
    return range(next(closings, -1) + 1 if lines[0].rstrip() == "---" else 0)


def blocks(lines: list[str], *kinds: str) -> list[range]:
    """The lines of each Markdown block of some kinds, such as `fence` or `heading_open`."""
    from markdown_it import MarkdownIt

    header = len(frontmatter_lines(lines))
    # A lone carriage return would count as a line for the parser.
    body = "\n".join([""] * header + lines[header:]).replace("\r", " ")
    # With HTML on, a marker would swallow a fence that follows it.
    tokens = MarkdownIt("commonmark", {"html": False}).disable("inline").parse(body)
    return [range(*token.map) for token in tokens if token.type in kinds and token.map]


def scan(text: str) -> tuple[list[Marker], list[Fault]]:
    """The markers of a text file, and what is wrong with them. Those shown as code do not count."""
    if "ax:" not in text and "ax_id" not in text:
        return [], []
    lines = text.split("\n")
    found = [
        Marker(match[1], index + 1, text)
        for index in frontmatter_lines(lines)
        if (match := _FRONTMATTER_ID.fullmatch(lines[index]))
    ]
    has_fence = "```" in text or "~~~" in text
    fenced = {index for span in blocks(lines, "fence") for index in span} if has_fence else set()
    faults: list[Fault] = []
    opened: dict[str, int] = {}
    for index, line in enumerate(lines):
        if "ax:" not in line or index in fenced:
            continue
        prose = _CODE_SPAN.sub("", line)
        found += [Marker(marker_id, index + 1, text) for marker_id in _COMMENT.findall(prose)]
        for is_closing, marker_id in _INLINE.findall(prose):
            if not is_closing:
                if opened:
                    faults.append(Fault(index + 1, f"the marker {marker_id} opens inside {next(iter(opened))}"))
                opened[marker_id] = index
            elif (start := opened.pop(marker_id, None)) is None:
                faults.append(Fault(index + 1, f"the marker {marker_id} is closed but was never opened"))
            elif not faults:
                found.append(Marker(marker_id, start + 1, "\n".join(lines[start : index + 1])))
    faults += [Fault(start + 1, f"the marker {marker_id} is never closed") for marker_id, start in opened.items()]
    return found, faults + repeats(found)


def repeats(found: list[Marker]) -> list[Fault]:
    firsts: dict[str, Marker] = {}
    return [
        Fault(marker.line, f"the marker {marker.id} is already on line {first.line}")
        for marker in found
        if (first := firsts.setdefault(marker.id, marker)) is not marker
    ]
