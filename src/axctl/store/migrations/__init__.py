"""The store's format. Version N is the folder `000N`, whose SQL files run in order. A released folder never changes."""

import os

import apsw

from axctl.base.errors import AxError

VERSION = 2


def _script(version: int) -> str:
    folder = os.path.join(os.path.dirname(__file__), f"{version:04}")
    parts = []
    for name in sorted(os.listdir(folder)):
        with open(os.path.join(folder, name), encoding="utf-8") as file:
            parts.append(file.read())
    return "\n".join(parts)


def bring_up_to_date(connection: apsw.Connection, path: str) -> None:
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
    if found and not os.path.exists(backup := f"{path}.format-{found}.bak"):
        connection.execute("VACUUM INTO ?", (backup,))
    connection.pragma("journal_mode", "wal")
    connection.execute("BEGIN IMMEDIATE")
    # Another process may have got here first.
    for version in range(connection.pragma("user_version") + 1, VERSION + 1):
        connection.execute(_script(version))
    connection.execute(f"PRAGMA user_version = {VERSION}; COMMIT")
