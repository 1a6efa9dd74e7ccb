"""Adding a marked block to a user's Markdown, correcting a line, and undoing either. All other text stays as it is."""

import re

from axctl.userfiles import markers


def with_block(text: str, block: str, section: str | None = None) -> str:
    """The text with a block at the end of a section, or else at its own end, under a new heading if one is named."""
    lines = text.split("\n")
    title = " ".join((section or "").strip("# ").split())
    if (end := _section_end(lines, title) if title else None) is None:
        return _appended(text, f"## {title}\n\n{block}" if title else block)
    if end == len(lines):
        return _appended(text, block)
    while not lines[end - 1].strip():
        end -= 1
    return "\n".join([*lines[:end], "", block, *([""] if lines[end].strip() else []), *lines[end:]])


def gap_after(text: str) -> str:
    """What leaves one blank line before whatever follows."""
    return "" if not text or text.endswith("\n\n") else "\n" if text.endswith("\n") else "\n\n"


def _appended(text: str, block: str) -> str:
    return f"{text}{gap_after(text)}{block}\n"


def _section_end(lines: list[str], title: str) -> int | None:
    """Where the section's own text ends: a block after a subheading would read as part of that subsection."""
    starts = [span.start for span in markers.blocks(lines, "heading_open")]
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=False):
        if lines[start].strip("# \t").casefold() == title.casefold():
            return end
    return None


def with_corrected_line(text: str, marker_id: str, old: str, new: str, near: int) -> str | None:
    """The text with the line that reads `old` corrected and marked; None when no line reads so any more."""
    lines = text.split("\n")
    matching = [index for index, line in enumerate(lines) if line.strip() == old.strip()]
    if not matching:
        return None
    index = min(matching, key=lambda candidate: abs(candidate + 1 - near))
    line = lines[index].replace(old.strip(), new.strip(), 1)
    code = [markers.frontmatter_lines(lines), *markers.blocks(lines, "fence", "code_block")]
    if span := next((span for span in code if index in span), None):
        # A marker inside code would be run or read as code, so it goes just after.
        lines[index] = line
        lines.insert(span.stop, markers.inline(marker_id, "", ""))
    else:
        lines[index] = markers.within_line(marker_id, line)
    return "\n".join(lines)


def _marked(text: str, marker_id: str) -> tuple[list[str], int, int] | None:
    """The lines, and the range of them that a marker is on."""
    found = next((marker for marker in markers.scan(text)[0] if marker.id == marker_id), None)
    return found and (text.split("\n"), found.line - 1, found.line + found.content.count("\n"))


def _item_start(lines: list[str], index: int) -> int:
    """A formatter may have wrapped a list item."""
    while index and lines[index].startswith("  ") and not lines[index].lstrip().startswith("- "):
        index -= 1
    return index


def is_continued(text: str, marker_id: str) -> bool:
    """Whether the list item that an empty pair of markers stands for goes on below them."""
    if not (place := _marked(text, marker_id)):
        return False
    lines, start, end = place
    is_item = not markers.split("\n".join(lines[start:end]), marker_id)[1]
    return is_item and "".join(lines[end : end + 1]).startswith("  ")


def says_only(text: str, marker_id: str, words: str) -> bool:
    """Whether what a marker stands for is these words, however they are wrapped."""
    if not (place := _marked(text, marker_id)) or is_continued(text, marker_id):
        return False
    lines, start, end = place
    before, inside, after = markers.split("\n".join(lines[_item_start(lines, start) : end]), marker_id)
    return (inside or f"{before} {after}".strip()[1:]).split() == markers.defused(words).split()


def reworded(text: str, marker_id: str, old: str, new: str) -> str | None:
    """The text with other words at a marker; None when it does not hold the old ones."""
    if not (place := _marked(text, marker_id)):
        return None
    lines, start, end = place
    start = _item_start(lines, start)
    wrapped_any_way = r"\s+".join(map(re.escape, markers.defused(old).split()))
    item, count = re.subn(wrapped_any_way, lambda _: markers.defused(new), "\n".join(lines[start:end]), count=1)
    return "\n".join([*lines[:start], item, *lines[end:]]) if count else None


def without_marked(text: str, marker_id: str) -> str:
    """An empty pair of markers stands for its list item. Any other takes only what is between them."""
    if not (place := _marked(text, marker_id)):
        return text
    lines, start, end = place
    before, inside, after = markers.split("\n".join(lines[start:end]), marker_id)
    if inside and any(character.isalnum() for character in before + after):
        return "\n".join([*lines[:start], before + after, *lines[end:]])
    start = start if inside else _item_start(lines, start)
    is_own_paragraph = inside and start and not lines[start - 1] and not "".join(lines[end : end + 1])
    return "\n".join([*lines[: start - bool(is_own_paragraph)], *lines[end:]])


def with_line_restored(text: str, marker_id: str, old: str, new: str | None) -> str:
    """Undoes `with_corrected_line`. A line that has been reworded since keeps its words, and loses only the marker."""
    if not (place := _marked(text, marker_id)):
        return text
    lines, start, end = place
    before, inside, after = markers.split("\n".join(lines[start:end]), marker_id)
    line = before + inside + after if inside else before.removesuffix(" ") + after
    lines[start:end] = [line] if line else []
    # After a code block the marker has a line of its own, and the corrected one is above it.
    for index in range(min(start, len(lines) - 1), -1 if not line else start - 1, -1):
        if new and lines[index].strip() == new.strip():
            lines[index] = lines[index].replace(new.strip(), old.strip(), 1)
            break
    return "\n".join(lines)
