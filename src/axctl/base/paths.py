"""Where ax keeps its files. Paths are strings, because hooks cannot afford to import pathlib."""

import json
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def home(*parts: str) -> str:
    return os.path.join(os.path.expanduser("~"), *parts)


def from_env(variable: str, *default: str) -> str:
    """The directory that a variable names, else a default under the home directory."""
    return os.path.abspath(os.path.expanduser(os.environ.get(variable) or home(*default)))


def data(*parts: str) -> str:
    return os.path.join(from_env("AX_DATA_DIR", ".local", "share", "ax"), *parts)


def data_directory(*parts: str) -> str:
    """Create a directory inside the data directory, which only its owner may enter."""
    os.makedirs(data(), mode=0o700, exist_ok=True)
    status = os.stat(data())
    # One that the user made is open to all. A home, or a directory that is shared as /tmp is, is not ax's to close.
    if status.st_mode & 0o077 and not status.st_mode & 0o1000 and status.st_uid == os.getuid() and data() != home():
        _close_to_others(data())
    if parts and os.path.lexists(data(*parts)) and not os.path.isdir(data(*parts)):
        remove(data(*parts))
    os.makedirs(data(*parts), exist_ok=True)
    return data(*parts)


def _close_to_others(directory: str) -> None:
    try:
        os.chmod(directory, 0o700)
    except OSError:  # Not every file system has modes.
        return


def files_in(folder: str) -> list[str]:
    """The regular files in a folder of the data directory, in name order. A missing folder has none."""
    try:
        return sorted(entry.path for entry in os.scandir(data(folder)) if entry.is_file())
    except OSError:
        return []


def remove(path: str) -> None:
    """Remove one of ax's own files, which another process may have done already."""
    try:
        os.remove(path)
    except FileNotFoundError:
        return


def store_file() -> str:
    return data("ax.db")


def config_home(*parts: str) -> str:
    return os.path.join(from_env("XDG_CONFIG_HOME", ".config"), *parts)


def config_file() -> str:
    return config_home("ax", "config.toml")


def ancestors(path: str) -> list[str]:
    """A directory and those above it, deepest first."""
    found = [path]
    while (parent := os.path.dirname(found[-1])) not in (found[-1], ""):
        found.append(parent)
    return found


def checkout_root(directory: str) -> str | None:
    """The nearest directory at or above this one that has a `.git`."""
    for candidate in ancestors(os.path.realpath(directory)):
        if os.path.exists(os.path.join(candidate, ".git")):
            return candidate
    return None


def current_root(directory: str) -> str:
    return checkout_root(directory) or os.path.realpath(directory)


def task_directory(root: str) -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get("AX_TASK_DIR") or os.path.join(root, ".ax", "tasks")))


def replace_file(path: str, content: bytes) -> None:
    """Write one of ax's own files so that a reader sees the old content or the new, never a part."""
    draft = f"{path}.{os.urandom(4).hex()}.tmp"
    try:
        with open(draft, "wb") as file:
            file.write(content)
        os.replace(draft, path)
    except OSError:
        remove(draft)
        raise


def read_json(path: str) -> "dict[str, Any]":
    """The object in one of ax's own files; empty when the file is missing or damaged."""
    try:
        with open(path, "rb") as file:
            content = json.load(file)
    except (OSError, ValueError, RecursionError):
        return {}
    return content if isinstance(content, dict) else {}
