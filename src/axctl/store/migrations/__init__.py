"""The store's format. Version N is the folder `000N`, whose SQL files run in order. A released folder never changes."""

import os

import apsw

from axctl.base.errors import AxError

VERSION = 3


def _script(version: int) -> str:
    folder = os.path.join(os.path.dirname(__file__), f"{version:04}")
    parts = []
    for name in sorted(os.listdir(folder)):
        with open(os.path.join(folder, name), encoding="utf-8") as file:
            parts.append(file.read())
    return "\n".join(parts)


def _keep_copy(connection: apsw.Connection, path: str) -> None:
    """It gets its name only when it is whole."""
    draft = f"{path}.{os.getpid()}.tmp"
    try:
        connection.execute("VACUUM INTO ?", (draft,))
        os.replace(draft, path)
    finally:
        if os.path.exists(draft):
            os.remove(draft)


def bring_up_to_date(connection: apsw.Connection, path: str, *, keeps_copy: bool = True) -> None:
    found = connection.pragma("user_version")
    if found == VERSION:
        return
    if found > VERSION:
        raise AxError(f"{path} has format {found}, and this ax reads up to {VERSION}. Run `ax update`.")
    if (
        not found
        and connection.execute("SELECT count(*) FROM sqlite_schema").get
        and not connection.pragma("user_version")
    ):
        raise AxError(f"{path} is some other program's database. It was left as it is; move it away.")
    if found and keeps_copy and not os.path.exists(copy := f"{path}.format-{found}.bak"):
        _keep_copy(connection, copy)
    connection.pragma("journal_mode", "wal")
    connection.execute("BEGIN IMMEDIATE")
    # Another process may have got here first.
    for version in range(connection.pragma("user_version") + 1, VERSION + 1):
        connection.execute(_script(version))
    connection.execute(f"PRAGMA user_version = {VERSION}; COMMIT")
