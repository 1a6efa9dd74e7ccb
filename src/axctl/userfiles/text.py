"""Adding a marked block to a user's Markdown, and correcting one line of it. All other text stays as it is."""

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


def _appended(text: str, block: str) -> str:
    gap = "" if not text or text.endswith("\n\n") else "\n" if text.endswith("\n") else "\n\n"
    return f"{text}{gap}{block}\n"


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
