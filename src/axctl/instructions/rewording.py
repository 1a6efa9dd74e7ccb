"""Carrying a lesson's fix over to a line of prose that recommends the mistake."""

import re
from difflib import SequenceMatcher

_MOST_WORDS = 60


def _replaced(line: str, old: str, new: str) -> str | None:
    """Only whole words match. Where the line has code spans that match, its prose is left alone."""
    pattern = re.compile(rf"(?<![\w./-]){re.escape(old)}(?![\w/-]|\.\w)")
    parts = line.split("`")
    in_code = [index for index in range(1, len(parts), 2) if pattern.search(parts[index])]
    for index in in_code or range(len(parts)):
        parts[index] = pattern.sub(lambda _: new, parts[index])
    return changed if (changed := "`".join(parts)) != line else None


def corrected_line(line: str, mistake: str, fix: str) -> str | None:
    """None when it takes judgment to correct the line."""
    if whole := _replaced(line, mistake, fix):
        return whole
    failed, worked = mistake.split()[:_MOST_WORDS], fix.split()[:_MOST_WORDS]
    changes = [change for change in SequenceMatcher(None, failed, worked).get_opcodes() if change[0] != "equal"]
    if not changes:
        return None
    # Later differences are the two commands' own arguments, which the line will not share.
    kind, start, end, new_start, new_end = changes[0]
    old, new = failed[start:end], worked[new_start:new_end]
    before, after = failed[max(start - 1, 0) : start], failed[end : end + 1]
    if before:
        return _replaced(line, " ".join(before + old), " ".join(before + new))
    if kind == "delete":
        return _replaced(line, f"{' '.join(old)} {after[0]}", after[0]) or _without_prefix(line, " ".join(old))
    anchor = [] if old else after
    return _replaced(line, " ".join(old + anchor), " ".join(new + anchor))


def _without_prefix(line: str, wrapper: str) -> str | None:
    changed = re.sub(rf"(?<![\w./-]){re.escape(wrapper)} +(?=\S)", "", line)
    return changed if changed != line else None
