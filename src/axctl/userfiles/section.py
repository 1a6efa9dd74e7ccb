"""The one section of an instruction file that ax keeps: a heading, and a list with a marked line for each lesson."""

from axctl.userfiles import markers, text

_NOTE = "<!-- Kept by ax. `ax improve undo ID` takes a line out again. -->"
_FRAME = f"## Lessons from past sessions\n\n{_NOTE}\n"


def with_item(content: str, marker_id: str, sentence: str) -> tuple[str, str]:
    """The new content; and, when the section had to be started, all that was added to start it."""
    item = f"- {markers.defused(sentence)} {markers.inline(marker_id, '', '')}"
    lines = content.split("\n")
    if _NOTE not in lines:
        frame = text.gap_after(content) + _FRAME
        return f"{content}{frame}{item}\n", frame
    end = lines.index(_NOTE) + 1
    # A formatter may have put a blank line before the list, or wrapped its lines.
    end += lines[end : end + 1] == [""] and "".join(lines[end + 1 : end + 2]).startswith("- ")
    while end < len(lines) and lines[end].startswith(("- ", "  ")):
        end += 1
    return "\n".join([*lines[:end], item, *lines[end:]]), ""


def without_if_empty(content: str, frame: str | None) -> str:
    """`frame` is what `with_item` gave, when that is known."""
    for added in filter(None, (frame, f"\n{_FRAME}", _FRAME)):
        before, found, after = content.partition(added)
        if found and (not after.strip() or after.lstrip().startswith("#")):
            return before + (text.gap_after(before) + after.lstrip("\n") if after.strip() else after)
    return content
