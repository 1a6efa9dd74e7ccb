"""Whether a path that an agent used stands for one that it did not find."""

import posixpath
import re
from difflib import SequenceMatcher

_FOLDER_ENTRIES = ("index", "__init__", "mod")


def is_similar_path(missing: str, found: str) -> bool:
    """Whether an agent that wanted the first was plausibly after the second."""
    (folder, name), (other_folder, other_name) = posixpath.split(missing), posixpath.split(found)
    if missing == found or missing.startswith(found + "/"):
        return False
    if folder != other_folder:
        if _module(missing) == _module(found):
            return True
        return name == other_name and SequenceMatcher(None, folder.split("/"), other_folder.split("/")).ratio() >= 0.6
    if other_name.rpartition(".")[0] == name and "." not in name:  # A search for files that start so, or for a folder.
        return False
    first, second = (
        posixpath.splitext(text)[0].lower().replace("-", "").replace("_", "") for text in (name, other_name)
    )
    return first.strip(".") == second.strip(".") or SequenceMatcher(None, first, second).ratio() >= 0.88


def _module(path: str) -> str:
    """`db.rs` and `db/mod.rs` are one module."""
    stem = posixpath.splitext(path)[0]
    return posixpath.dirname(stem) if posixpath.basename(stem) in _FOLDER_ENTRIES else stem


def is_nearby_path(missing: str, found: str) -> bool:
    """Its folder, or a file of like type or name beside it. This is a fix only when sessions agree on it."""
    folder, extension = posixpath.dirname(missing), posixpath.splitext(missing)[1]
    if found == missing or posixpath.dirname(found) != folder:
        return found == folder and not extension
    return bool(extension and found.endswith(extension)) or _shares_name(missing, found) or _shares_name(found, missing)


def _shares_name(path: str, other: str) -> bool:
    """As `eslint.config.js` does with `.eslintrc`."""
    opening = re.match(r"\.?([^\W_]{5,})", posixpath.basename(path))
    return bool(opening and opening[1].lower() in posixpath.basename(other).lower())
