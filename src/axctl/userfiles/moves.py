"""Parking, restoring and deleting a skill, command or agent."""

import os
import shutil
from contextlib import suppress

from axctl.base.errors import RefusedError
from axctl.userfiles import files
from axctl.userfiles.definitions import PARKED, DefinitionPath


def check_movable(entry: DefinitionPath) -> None:
    """Refuse what is read-only, or is reached through a link that leads out of its root."""
    root = entry.root
    if not root.is_writable:
        raise RefusedError(f"{entry.name} is read-only: {entry.path} is managed by the harness")
    parent, name = os.path.split(root.path)
    base = os.path.join(os.path.realpath(parent), PARKED, name) if entry.is_parked else os.path.realpath(root.path)
    folder = os.path.realpath(os.path.dirname(entry.path))
    if folder != os.path.dirname(os.path.join(base, entry.relative)):
        raise RefusedError(f"{entry.path} is reached through a link to {folder}, so it was left alone")
    if os.path.lexists(entry.path):
        files.check_removable(entry.path)
    else:
        files.check_writable(entry.path)


def _tidy(entry: DefinitionPath) -> None:
    """Remove the parking folders that are now empty."""
    folder = os.path.dirname(entry.path)
    with suppress(OSError):
        while entry.is_parked and folder != os.path.dirname(entry.root.path):
            os.rmdir(folder)
            folder = os.path.dirname(folder)


def toggle(entry: DefinitionPath) -> DefinitionPath:
    """Park a live entry or restore a parked one. It is one rename, so it happens whole or not at all."""
    moved = entry._replace(is_parked=not entry.is_parked)
    check_movable(entry)
    check_movable(moved)
    if os.path.lexists(moved.path):
        raise RefusedError(f"{moved.path} is taken, so {entry.path} was left where it is")
    os.makedirs(os.path.dirname(moved.path), exist_ok=True)
    os.rename(entry.path, moved.path)
    _tidy(entry)
    return moved


def delete(entry: DefinitionPath) -> None:
    """A link is removed, and what it points to is kept."""
    check_movable(entry)
    if os.path.isdir(entry.path) and not os.path.islink(entry.path):
        shutil.rmtree(entry.path)
    else:
        os.remove(entry.path)
    _tidy(entry)
