"""Telling when a path failed only because the shell had stayed in a subdirectory."""

import posixpath

from msgspec import Struct

from axctl.base.records import ToolCall
from axctl.lessons.fixes.attempts import Attempt, attempts
from axctl.lessons.fixes.failure import Failure
from axctl.lessons.fixes.subjects import Subject

_MOST_PLACES = 12


class Trail(Struct):
    # The directories that calls started in, the latest last.
    places: list[str] = []
    has_used_cd: bool = False

    def add(self, call: ToolCall) -> None:
        if call.cwd and call.cwd not in self.places:
            self.places = [*self.places[:1], *self.places[1:][2 - _MOST_PLACES :], call.cwd]
        self.has_used_cd = self.has_used_cd or "cd " in (call.command or "")

    def recognise(self, failure: Failure, call: ToolCall) -> None:
        """Give a failure its cause when the path that it names starts again from above where the shell stands."""
        word, here = failure.word or "", call.cwd or ""
        above = [place for place in self.places if here.startswith(f"{place}/")]
        if not (self.has_used_cd and above and word) or word[0] in "/~-$" or failure.about.noun == "shell":
            return
        tried = attempts(call.command or "", here)
        if any(one.directory != here for one in tried if word in one.words):
            return
        root = min(above, key=len)
        way = posixpath.relpath(here, root)
        failure.root, failure.way_down = root, way
        if posixpath.normpath(word).partition("/")[0] == way.partition("/")[0]:
            blame_the_directory(failure)


def blame_the_directory(failure: Failure) -> None:
    failure.mistake.subject, failure.mistake.mistake = str(Subject("stayed", failure.way_down)), failure.word or ""


def works_from_root(failure: Failure, tried: list[Attempt], call: ToolCall) -> bool:
    """Whether a later call used the same path from the directory that the shell had left."""
    wanted = posixpath.normpath(posixpath.join(failure.root or "", failure.word or ""))
    used = [posixpath.join(one.directory or "", word) for one in tried for word in one.words[1:]]
    return wanted in map(posixpath.normpath, [*used, posixpath.join(call.cwd or "", call.target or "")])
