"""A thread is the sessions of one piece of work: those on one topic branch, or a session and its continuations."""

from collections.abc import Iterator
from typing import Any

from axctl.base.patterns import lazy_pattern
from axctl.base.voice import VOICE
from axctl.memory.handoff.stretches import RENAMES_BRANCH, Position, split
from axctl.sessions.trunks import trunks_of
from axctl.store.database import Store
from axctl.store.stages import CHANGED

_LONGEST_CHAIN = 50
# A plan that is carried into a new session names the old one's transcript, and ax's own prompt names its session.
_EARLIER_SESSION = lazy_pattern(r"transcript at: \S*?([\w-]+)\.jsonl|`ax handoff ([\w.:-]+)`")

_CHANGED_SESSIONS = f"SELECT id, cwd, branch FROM session WHERE id IN {CHANGED} AND is_top_level"
_TURNS = """
    SELECT seq, ts, branch, kind IN ('human', 'wrapper_instruction') AND replies_to IS NULL FROM turn_row
    WHERE session_id = ? ORDER BY seq"""
_COMMITS = "SELECT ts, branch FROM reported_commit WHERE session_id = ? AND subject NOT NULL AND ts NOT NULL"
_BRANCH_CALLS = """
    SELECT turn_seq, coalesce(command, input) FROM tool_call_row
    WHERE session_id = ? AND status = 'ok' AND (kind = 'spawn' OR command LIKE '%git %')"""
_OPENINGS = f"""
    SELECT substr(text, -1000) FROM turn_row WHERE session_id = ? AND seq < 10
    AND (kind = 'wrapper_instruction' OR text GLOB '{VOICE.replace("[", "[[]")}*') ORDER BY seq"""


def refresh(store: Store, changed: dict[str, str]) -> int:
    """Work out the stretches of some sessions."""
    sessions = store.rows(_CHANGED_SESSIONS, changed)
    for session_id, directory, branch in sessions:
        rows = list(_stretch_rows(store, session_id, directory, branch))
        store.run("DELETE FROM stretch WHERE session_id = ?", (session_id,))
        store.run_many("INSERT INTO stretch VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)
    return len(sessions)


def _stretch_rows(
    store: Store, session_id: str, directory: str | None, branch: str | None
) -> Iterator[tuple[Any, ...]]:
    key = (session_id,)
    turns = [Position(*row) for row in store.rows(_TURNS, key)]
    if not any(turn.branch for turn in turns):
        # The reflog goes with a deleted worktree, and what it said still holds.
        known = store.value("SELECT branch FROM stretch WHERE session_id = ? ORDER BY first_seq", key)
        turns = [turn._replace(branch=branch or known) for turn in turns]
    recorded = list(dict.fromkeys(turn.branch for turn in turns if turn.branch))
    calls = store.rows(_BRANCH_CALLS, key) if len(recorded) > 1 else []
    renames = [seq for seq, text in calls if RENAMES_BRANCH.search(text)]
    continues = _continued(store, session_id)
    for one in split(turns, directory, store.rows(_COMMITS, key), renames):
        has_drifted = one.branch in recorded[1:] and not any(one.branch in text for _, text in calls)
        yield session_id, one.first_seq, one.last_seq, one.branch, one.started_at, one.ended_at, continues, has_drifted


def _continued(store: Store, session_id: str) -> str | None:
    key = (session_id,)
    named = (found[1] or found[2] for text in store.column(_OPENINGS, key) for found in _EARLIER_SESSION.finditer(text))
    parent: str | None = store.value("SELECT parent_id FROM session WHERE id = ?", key)
    return parent or next((other for other in named if other != session_id), None)


def branch_of(store: Store, session_id: str, excluded: set[str | None] | None = None) -> str | None:
    """The last topic branch that a top-level session worked on. `excluded` saves asking for the trunks."""
    key = (session_id,)
    excluded = excluded or trunks_of(store, store.value("SELECT repository_id FROM session WHERE id = ?", key))
    worked_on = store.column("SELECT branch FROM own_stretch WHERE session_id = ? ORDER BY first_seq DESC", key)
    return next((branch for branch in worked_on if branch not in excluded), None)


def lineage(store: Store, session_id: str) -> list[str]:
    """A session and those that it continues, oldest first."""
    sql = "SELECT continues FROM stretch JOIN session ON id = continues WHERE session_id = ?"
    found = [session_id]
    while len(found) < _LONGEST_CHAIN and (earlier := store.value(sql, (found[0],))) and earlier not in found:
        found.insert(0, earlier)
    return found


def thread_of(store: Store, session_id: str, excluded: set[str | None] | None = None) -> str:
    """A name that the sessions of one thread share, within a repository. A subagent is in its root's thread.

    On a topic branch it is `branch:NAME`, which a hook can tell from `base.branches`.
    """
    root = store.value("SELECT root_id FROM session WHERE id = ?", (session_id,)) or session_id
    branch = branch_of(store, root, excluded)
    return f"branch:{branch}" if branch else f"session:{lineage(store, root)[0]}"
