"""Hiding home directories, which name their owners."""

import re
from collections.abc import Iterable

from axctl.base.patterns import lazy_pattern

# `Users` may lie deeper, as in /mnt/c/Users/name.
_HOME_OF = lazy_pattern(r"(?:^/home|[/\\]Users)[/\\][^/\\]+")
# A slash as it is, escaped, in a URL, or as the dash that harnesses put in their folder names.
_SEPARATOR = r"(?:\\{0,4}/|\\{1,4}|%2[Ff]|-)"


def homes_of(directory: str) -> list[str]:
    """The home that a directory lies in, going by its name: with what it is mounted under, and without."""
    return [directory[: match.end()], match[0]] if (match := _HOME_OF.search(directory)) else []


def home_pattern(homes: Iterable[str]) -> re.Pattern[str]:
    forms = []
    for home in sorted(set(homes), key=len, reverse=True):
        parts = re.findall(r"[^/\\]+", re.sub(r"^[A-Za-z]:", "", home))
        spelled = ("".join(c if c.isalnum() else f"(?:{re.escape(c)}|-|%20)" for c in part) for part in parts)
        # A home such as /root is also the end of other paths, and of options.
        start = r"(?:(?<![\w-])|(?<=\\n))" if len(parts) == 1 else ""
        if parts:
            forms.append(start + "".join(_SEPARATOR + part for part in spelled) + r"(?![^\W_])")
    return re.compile("|".join(forms) or "(?!)")
