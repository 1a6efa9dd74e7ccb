"""What `ax why` is asked about: some lines of a file, a whole file, or a commit."""

import os
import re
from typing import NamedTuple

from axctl.base import paths
from axctl.base.errors import NotFoundError, RefusedError
from axctl.base.redaction import PLACEHOLDER, redact
from axctl.base.text import counted
from axctl.memory.why import checkout
from axctl.memory.why.checkout import Revision
from axctl.memory.why.matching import split_lines

LARGEST_FILE = 5_000_000
# As editors, compilers and code hosts write them: `:40`, `:40-52`, `:40,52`, `:40:7` and `#L40-L52`.
_LINES = re.compile(r"(.+?)(?::|#L)(\d{1,9})(?:[-,]L?(\d{1,9})|:\d{1,9})?:?", re.DOTALL)
_LIKE_LINES = re.compile(r"(.+):([^:/]*)", re.DOTALL)


class AskedLines(NamedTuple):
    root: str
    file: str
    # All the file's lines, and those that are asked about, from 1.
    lines: list[str]
    first: int
    last: int


class OfCommit(NamedTuple):
    root: str
    revision: Revision


def redacted(lines: list[str]) -> list[str]:
    """Stored edits are redacted, so the file must be to match them. Each line stays where it is."""
    text = "\n".join(lines)
    if (clean := redact(text)) == text:
        return lines
    if len(clean_lines := clean.split("\n")) == len(lines):
        return clean_lines
    kept = set(clean_lines)
    return [line if line in kept else one if (one := redact(line)) in kept else PLACEHOLDER for line in lines]


def _read(path: str, name: str) -> list[str]:
    if not os.path.isfile(path):
        raise RefusedError(f"{name} is {'a directory' if os.path.isdir(path) else 'not a plain file'}. Name a file")
    with open(path, "rb") as file:
        data = file.read(LARGEST_FILE + 1)
    if b"\0" in data[:8000]:
        raise RefusedError(f"{name} is a binary file to git, so it has no lines to trace")
    if len(data) > LARGEST_FILE:
        raise RefusedError(f"{name} is larger than {LARGEST_FILE // 1_000_000} MB, which is too large to trace")
    return redacted(split_lines(data.decode("utf-8-sig", errors="replace")))


def _stretch(here: str | None, path: str, name: str, numbers: tuple[str | None, ...]) -> AskedLines:
    root = paths.checkout_root(path)
    if here and not (path == here or path.startswith(os.path.join(here, ""))):
        raise RefusedError(f"{name} is outside this repository, {here}")
    if not root:
        raise RefusedError(f"{name} is not inside a git repository")
    file = os.path.relpath(path, root)
    if ".git" in file.split(os.sep):
        raise RefusedError(f"{name} is one of git's own files")
    lines = _read(path, name)
    first = int(numbers[0] or 1)
    last = int(numbers[1] or numbers[0] or len(lines))
    if numbers[0] and not 1 <= first <= last:
        raise RefusedError(f"Lines count from 1, and a range goes upward, as in {name}:40-52")
    if numbers[0] and first > len(lines):
        raise RefusedError(f"{name} has {counted(len(lines), 'line')}, so line {first} is past its end")
    return AskedLines(root, file, lines, first, last)


def resolve(target: str, directory: str) -> AskedLines | OfCommit:
    """A file comes before a commit of the same name. Its path is from the directory, or else from the root."""
    if not target.strip() or "\0" in target:
        raise RefusedError("Name a file, some lines such as src/cart.py:40-52, or a commit")
    here = paths.checkout_root(directory)

    def existing(name: str) -> str | None:
        places = (os.path.join(base, os.path.expanduser(name)) for base in (directory, here) if base)
        return next((os.path.realpath(place) for place in places if os.path.exists(place)), None)

    if (path := existing(target)) and not (os.path.isdir(path) and here and checkout.revision(here, target)):
        return _stretch(here, path, target, (None, None))
    numbered = _LINES.fullmatch(target)
    if numbered and (path := existing(numbered[1])):
        return _stretch(here, path, numbered[1], numbered.groups()[1:])
    if (odd := _LIKE_LINES.fullmatch(target)) and existing(odd[1]):
        raise RefusedError(f"{odd[2]!r} is no line or range of lines, such as {odd[1]}:40-52")
    name = numbered[1] if numbered else target
    if not here:
        raise RefusedError(f"There is no file {name}, and {directory} is not inside a git repository")
    if not numbered and (revision := checkout.revision(here, target)):
        return OfCommit(here, revision)
    path = os.path.realpath(os.path.join(directory, os.path.expanduser(name)))
    if not path.startswith(os.path.join(here, "")):
        raise RefusedError(f"{name} is outside this repository, {here}")
    shallow = " This is a shallow clone, which lacks older commits." if checkout.shallow_ends(here) else ""
    raise NotFoundError(f"There is no {'file' if numbered else 'file or commit'} {name} in {here}.{shallow}")
