"""A file, or a folder's files of one type, are too large to read whole."""

import posixpath
from collections.abc import Iterable, Sequence

from axctl.base.patterns import lazy_pattern
from axctl.lessons.dry_run import Matcher, PastCall, exactly
from axctl.lessons.fixes.fix_classes import is_plain_path
from axctl.lessons.fixes.sentences import code
from axctl.lessons.gate import Advice
from axctl.lessons.kinds.mistakes import (
    SESSIONS_FOR_A_HABIT,
    Mistakes,
    advice,
)
from axctl.lessons.mining import Recurrence, Sighting, grouped, in_order

_RANGE = lazy_pattern(r'"(?:offset|limit|view_range|(?:start|end)_?[lL]ine)"')


def _pattern(hit: Sighting) -> str:
    return posixpath.join(posixpath.dirname(hit.about.name), f"*{posixpath.splitext(hit.about.name)[1]}")


class LargeFiles(Mistakes):
    def group(self, seen: Sequence[Sighting]) -> Iterable[Recurrence]:
        inside = [hit for hit in seen if not hit.about.name.startswith(("/", "~"))]
        files = list(self.recurring(inside))
        told = {hit.id for found in files for hit in found.hits}
        rest = in_order(hit for hit in inside if hit.id not in told)
        folders = grouped(rest, lambda hit: (hit.repository_id, _pattern(hit)), SESSIONS_FOR_A_HABIT)
        return [*files, *(Recurrence(f"large:{_pattern(hits[0])}", "repository", hits, None) for hits in folders)]

    def word(self, group: Recurrence) -> Advice:
        is_one_file = len({hit.subject for hit in group.hits}) == 1
        place = group.hits[0].about.name if is_one_file else _pattern(group.hits[0])
        opening, them = (f"{code(place)} is", "it") if is_one_file else (f"Files like {code(place)} are often", "them")
        text = f"{opening} too large to read whole; search {them}, or read a range of lines."
        matcher = Matcher(file=exactly(place) if is_one_file else exactly(place).replace("[*]", "*"), accepts=_is_whole)
        return advice(group, "habit", text, matcher, mistake=place, is_harmless=is_plain_path(place))


def _is_whole(call: PastCall, given: str) -> bool:
    return call.kind == "read" and not _RANGE.search(given)


KIND = LargeFiles("large_files", "large")
