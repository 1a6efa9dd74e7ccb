"""Reading and replacing a user's text file. Callers see no BOM and only `\\n`; the file keeps its own."""

import codecs
import os
import stat
from collections import defaultdict, deque
from contextlib import suppress

from axctl.base import paths
from axctl.base.errors import AxError, RefusedError

LARGEST_FILE = 64 * 2**20
COPIES = "copies"
_COPIES_KEPT = 5


def read_text(path: str) -> str:
    """The file's text; empty when there is no file."""
    return _decoded(path, _content(path) or b"").replace("\r\n", "\n")


def readable_text(path: str) -> str:
    """Empty for a file that cannot be read; whoever writes to it reports why."""
    with suppress(OSError, RefusedError):
        return read_text(path)
    return ""


def write_text(path: str, text: str, *, backup: bool = True) -> bool:
    """Replace the text, keeping the old in the data directory. False when there was nothing to change.

    A new file takes the old one's place in one step, unless that would cut a hard link or change its owner.
    """
    before = _content(path)
    content = text.encode() if before is None else _styled_like(path, before, text)
    if content == before:
        return False
    check_writable(path)
    target = os.path.realpath(path)
    is_in_place = before is not None and not _can_replace(target)
    if before is not None and (backup or is_in_place):
        _keep_copy(target, before)
    try:
        os.makedirs(os.path.dirname(target), exist_ok=True)
        if is_in_place:
            _overwrite(target, content, before or b"")
        else:
            _replace(target, content, like=None if before is None else target)
    except OSError as error:
        raise AxError(f"{path} could not be written: {error.strerror or error}") from error
    return True


def check_writable(path: str) -> None:
    """Refuse a file that is read-only, or that cannot be made. A plan asks this before it changes anything."""
    target = os.path.realpath(path)
    nearest = next(filter(os.path.exists, paths.ancestors(target)))
    if nearest != target and not os.path.isdir(nearest):
        raise RefusedError(f"{path} cannot be made, because {nearest} is not a folder")
    if not _is_writable(nearest):
        cause = "it" if nearest == os.path.abspath(path) else nearest
        raise RefusedError(f"{path} was left alone, because {cause} is read-only. Make it writable, and try again")


def check_removable(path: str) -> None:
    if not _is_writable(folder := os.path.realpath(os.path.dirname(path))):
        raise RefusedError(f"{path} was left alone, because {folder} is read-only. Make it writable, and try again")


def _is_writable(path: str) -> bool:
    """The superuser may write anything, but a mode with no leave to write still says what its owner wants."""
    return os.access(path, os.W_OK) and bool(os.stat(path).st_mode & 0o222)


def _can_replace(target: str) -> bool:
    status = os.stat(target)
    return status.st_nlink == 1 and os.geteuid() in (0, status.st_uid) and _is_writable(os.path.dirname(target))


def link_folder(link: str, folder: str) -> None:
    """Make `link` lead to a folder. Through a linked parent, it may do so already."""
    parent = os.path.realpath(os.path.dirname(link))
    if os.path.realpath(link) != os.path.realpath(folder):
        check_writable(link)
        os.makedirs(parent, exist_ok=True)
        os.symlink(os.path.relpath(os.path.realpath(folder), parent), link)


def _copies_folder(path: str) -> str:
    return os.path.join(COPIES, os.path.realpath(path).lstrip(os.sep))


def copies_of(path: str) -> list[str]:
    """What a file held before ax's latest changes to it, oldest first. They are numbered, in a folder of its path."""
    folder = paths.data(_copies_folder(path))
    numbers = filter(str.isdigit, os.listdir(folder) if os.path.isdir(folder) else ())
    return [os.path.join(folder, number) for number in sorted(numbers, key=int)]


def _keep_copy(path: str, content: bytes) -> None:
    """The first copy is the file as ax found it, and is never dropped."""
    earlier = copies_of(path)
    number = int(os.path.basename(earlier[-1])) + 1 if earlier else 1
    _replace(os.path.join(paths.data_directory(_copies_folder(path)), str(number)), content, like=path)
    for old in earlier[1 : 2 - _COPIES_KEPT]:
        os.remove(old)


def _content(path: str) -> bytes | None:
    try:
        status = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    if not stat.S_ISREG(status.st_mode):
        raise RefusedError(f"{path} is not a regular file")
    if status.st_size > LARGEST_FILE:
        raise RefusedError(f"{path} is larger than {LARGEST_FILE // 2**20} MB")
    with open(path, "rb") as file:
        return file.read()


def _decoded(path: str, content: bytes) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise RefusedError(f"{path} is not UTF-8 (byte {error.start}), so it was left alone") from error


def _styled_like(path: str, before: bytes, text: str) -> bytes:
    """A line that was there keeps its line end; a new one gets the most common."""
    old = _decoded(path, before)
    if "\r\n" in old:
        usual = "\r\n" if 2 * old.count("\r\n") >= old.count("\n") else "\n"
        ends: defaultdict[str, deque[str]] = defaultdict(deque)
        for line in old.split("\n")[:-1]:
            ends[line.removesuffix("\r")].append("\r\n" if line.endswith("\r") else "\n")
        *whole, last = text.replace("\r\n", "\n").split("\n")
        text = "".join(line + (ends[line].popleft() if ends[line] else usual) for line in whole) + last
    return text.encode("utf-8-sig" if before.startswith(codecs.BOM_UTF8) else "utf-8")


def _overwrite(path: str, content: bytes, before: bytes) -> None:
    """On a full disk the old text goes back into the room that it had."""
    with open(path, "r+b", buffering=0) as file:
        try:
            if file.write(content) != len(content):
                raise OSError("the disk is full")
        except OSError:
            file.seek(0)
            file.truncate(file.write(before))
            raise
        file.truncate()
        os.fsync(file.fileno())


def _replace(path: str, content: bytes, like: str | None) -> None:
    import shutil

    draft = f"{path}.{os.urandom(4).hex()}.tmp"
    try:
        with open(draft, "xb") as file:
            # The mode comes first: settings may hold keys.
            if like:
                shutil.copymode(like, draft)
                with suppress(PermissionError):
                    os.chown(draft, os.stat(like).st_uid, os.stat(like).st_gid)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, path)
    finally:
        with suppress(FileNotFoundError):
            os.remove(draft)
