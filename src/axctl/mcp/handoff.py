"""The tool that hands work over."""

import os

from axctl.mcp import results
from axctl.mcp.tools import Directory
from axctl.memory.handoff.handoff import MOST_CHARACTERS, chosen_thread, written_plainly
from axctl.store.database import Store

_WIDEST_CHARACTER = 4


def handoff(
    store: Store, sessionId: str | None = None, branch: str | None = None, pr: int | None = None, cwd: Directory = None
) -> object:
    """Call when asked to continue earlier work: its goal, what the user ruled out, dead ends and what is open.

    By default, of the current branch."""
    thread = chosen_thread(store, directory := os.path.abspath(os.path.expanduser(cwd or ".")), sessionId, branch, pr)
    found = written_plainly(store, thread, directory, MOST_CHARACTERS)
    # A result that is too long loses its end, which is where the state is.
    is_too_long = len(found.text.encode()) > results.LONGEST_RESULT * 0.8
    return (
        written_plainly(store, thread, directory, results.LONGEST_RESULT // _WIDEST_CHARACTER) if is_too_long else found
    )
