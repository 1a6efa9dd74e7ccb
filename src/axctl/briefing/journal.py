"""What hooks write in place of SQLite: a log of events per session, and an inbox of retros.

Start and tool hooks import this module, so it imports little.
"""

import json
import os
import time

from axctl.base import paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_LONGEST_NAME = 200


def file_name(session_id: str) -> str:
    """A session id as one safe path part."""
    plain = (c if c.isascii() and (c.isalnum() or c == "-") else f"_{ord(c):x}_" for c in session_id)
    return "".join(plain)[-_LONGEST_NAME:]


def _log(session_id: str) -> str:
    return paths.data("journal", file_name(session_id) + ".jsonl")


def stamp(days_ago: int = 0) -> str:
    """As `clock.days_ago`, but without loading `datetime`, which is a tenth of an interpreter's start."""
    if os.environ.get("AX_NOW"):
        from axctl.base import clock

        return clock.days_ago(days_ago)
    seconds, milliseconds = divmod(time.time_ns() // 1_000_000, 1000)
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds - days_ago * 86400)) + f".{milliseconds:03}Z"


def append(session_id: str, kind: str, **fields: object) -> None:
    """Add an event. It is one write to a file opened for appending, so hooks that run at once need no lock."""
    paths.data_directory("journal")
    event = {"kind": kind, "session_id": session_id, "ts": stamp(), "nonce": os.urandom(4).hex(), **fields}
    with open(_log(session_id), "ab", buffering=0) as file:
        # The leading newline keeps this event whole after one that a full disk cut off.
        line = f"\n{json.dumps(event)}\n".encode()
        if file.write(line) != len(line):
            raise OSError("the journal could not be written")


def parse(content: bytes) -> "list[dict[str, Any]]":
    found = []
    for line in filter(None, content.split(b"\n")):
        try:
            event = json.loads(line)
        except (ValueError, RecursionError):
            continue
        if isinstance(event, dict) and all(isinstance(event.get(key), str) for key in ("kind", "session_id", "ts")):
            found.append(event)
    return found


def events(session_id: str) -> "list[dict[str, Any]]":
    try:
        with open(_log(session_id), "rb") as file:
            return parse(file.read())
    except OSError:
        return []


def is_forgotten(session_id: str) -> bool:
    """A session may go on after the user forgot it, and must then leave nothing more behind."""
    return os.path.exists(paths.data("forgotten", file_name(session_id)))


def post_retro(session_id: str, retro: bytes) -> None:
    if is_forgotten(session_id):
        return
    name = f"{stamp().replace(':', '')}-{os.urandom(4).hex()}-{file_name(session_id)[-60:]}.json"
    paths.replace_file(os.path.join(paths.data_directory("inbox"), name), retro)


def inbox() -> "dict[str, dict[str, Any]]":
    """The retros that no ingest has stored yet, oldest first, by the path of their file."""
    posted = {path: paths.read_json(path) for path in paths.files_in("inbox") if path.endswith(".json")}
    return {path: retro for path, retro in posted.items() if retro}
