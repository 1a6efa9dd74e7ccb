"""The paths that an instruction file names, and what git knows of those that are not there."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from axctl.base import git, paths
from axctl.instructions.prose import Line, masked, sentences, spans

_WORD = re.compile(r"(?<![\w./~$*:<>{}\]@-])(?:@(?=[\w./-]+\.md\b))?(/?[\w.][\w.-]*(?:/[\w.-]+)*/?)(?![\w*<{\[/.-])")
_LINK = re.compile(r"\]\(([^)#\s:]+)[#)]")
_TREE = re.compile(r"[├└]─")
_FILE_NAME = re.compile(r"[\w.-]*\.[A-Za-z]\w{0,9}")
_NOT_A_CLAIM = re.compile(
    r"(?i)\b(?:removed|deleted|no longer|formerly|renamed|replaced|moved|used to|was|old|legacy|deprecated|never"
    r"|not|instead of|e\.g|for example|such as"
    r"|if (?:\w+ |§ ){0,3}(?:exists|present)|creates?|generates?|writes?)\b|n't\b"
)
# A bare name of these kinds is as likely to be something that the program makes when it runs.
_DATA_ENDS = (".json", ".jsonl", ".txt", ".log", ".yaml", ".yml", ".toml", ".db", ".lock", ".md", ".html", ".js")
_CODE_WITH_PATHS = ("", "bash", "sh", "shell", "zsh", "console", "text")
_MOST_MOVES = 5


class Mention(NamedTuple):
    line: Line
    # As the line has it, and as a path or the end of one.
    written: str
    path: str


class Removal(NamedTuple):
    path: str
    commit: str
    ts: str


def mentions(line: Line, root: str) -> Iterator[Mention]:
    for written in dict.fromkeys(_path_words(line)):
        # A path into someone's own clone.
        path = written.rpartition(f"/{os.path.basename(root)}/")[2] if written.startswith("/") else written
        if not path.startswith("/") and (path := posixpath.normpath(path)).strip("./"):
            yield Mention(line, written, path)


def _path_words(line: Line) -> Iterator[str]:
    if line.language is not None:
        code = line.text.partition("#")[0] if line.language in _CODE_WITH_PATHS else ""
        yield from (word for word in _words(code) if "/" in word or (_TREE.search(code) and _FILE_NAME.fullmatch(word)))
        return
    for sentence in sentences(line.text):
        if not _NOT_A_CLAIM.search(masked(sentence)):
            yield from _LINK.findall(sentence)
            yield from (
                word for span in spans(sentence) for word in _words(span) if "/" in word or _FILE_NAME.fullmatch(word)
            )
            prose = re.sub(r"`[^`]*`", " ", sentence)
            yield from (
                word for word in _words(prose) if "/" in word and _FILE_NAME.fullmatch(posixpath.basename(word))
            )


def _words(text: str) -> list[str]:
    return [word.rstrip(".") for word in _WORD.findall(text)]


def holds(path: str, part: str) -> bool:
    """Whether a path has these folders and names in a row."""
    return f"/{part}/" in f"/{path}/"


class Tree:
    """A checkout's files, now and in its history."""

    def __init__(self, root: str) -> None:
        self.root = root

    @cached_property
    def files(self) -> list[str]:
        listed = git.git(self.root, "ls-files", "-z", "--cached", "--others", "--exclude-standard") or ""
        gone = set((git.git(self.root, "ls-files", "-z", "--deleted") or "").split("\0"))
        return [name for name in listed.split("\0") if name not in gone]

    @cached_property
    def _endings(self) -> set[str]:
        """Every file and folder, by each of its partial paths."""
        places = {place for name in self.files for place in paths.ancestors(name)}
        return {place.split("/", at)[-1] for place in places for at in range(place.count("/") + 1)}

    def has(self, path: str, folder: str = "") -> bool:
        """A partial path counts, wherever it starts."""
        places = (os.path.join(self.root, start, path) for start in ("", folder))
        return any(map(os.path.lexists, places)) or path in self._endings

    def is_ignored(self, path: str) -> bool:
        return bool(git.git(self.root, "check-ignore", "-z", "--stdin", "--no-index", stdin=f"{path}\0{path}/\0"))

    @cached_property
    def _removals(self) -> list[Removal]:
        """Newest first."""
        arguments = ("--diff-filter=D", "--no-renames", "--name-only", "-z", "--format=%x01%H %ct", "HEAD", "--")
        found = []
        for entry in (git.log(self.root, *arguments) or "").split("\x01")[1:]:
            heading, *names = entry.replace("\n", "\0").split("\0")
            commit, seconds = heading.split()
            found += [Removal(name, commit, git.time_of(seconds)) for name in names if name]
        return found

    @cached_property
    def _removals_by_name(self) -> dict[str, list[Removal]]:
        found = defaultdict(list)
        for one in self._removals:
            for name in set(one.path.split("/")):
                found[name].append(one)
        return found

    def removal(self, mention: Mention, folder: str) -> Removal | None:
        """Its `path` is the whole of what the mention names."""
        exact = {mention.path, posixpath.normpath(posixpath.join(folder, mention.path))}
        is_vague = "/" not in mention.path and mention.path.endswith(_DATA_ENDS)
        for one in self._removals_by_name.get(posixpath.basename(mention.path), ()):
            if whole := next((path for path in exact if f"{one.path}/".startswith(f"{path}/")), None):
                return one._replace(path=whole)
            if not is_vague and holds(one.path, mention.path):
                start = f"/{one.path}/".index(f"/{mention.path}/")
                return one._replace(path=one.path[: start + len(mention.path)])
        return None

    def moved_to(self, removal: Removal) -> str | None:
        """Where git saw it go, if that is there now."""
        for _ in range(_MOST_MOVES):
            listed = git.log(
                self.root, "-1", "-M", "--diff-filter=R", "--name-status", "-z", "--format=", f"{removal.commit}^!"
            )
            fields = (listed or "").strip("\n").split("\0")
            places = {
                new.removesuffix(old[len(removal.path) :])
                for old, new in zip(fields[1::3], fields[2::3], strict=False)
                if f"{old}/".startswith(f"{removal.path}/") and new.endswith(old[len(removal.path) :])
            }
            if len(places) != 1:
                return None
            if os.path.lexists(os.path.join(self.root, place := places.pop())):
                return place
            if not (later := next((one for one in self._removals if f"{one.path}/".startswith(f"{place}/")), None)):
                return None
            removal = later._replace(path=place)
        return None
