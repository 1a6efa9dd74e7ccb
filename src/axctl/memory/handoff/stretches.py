"""Which turns of a session are about which branch.

A session often starts on the default branch, makes a branch once the work is agreed, and goes back after the merge.
"""

import os
from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from msgspec import Struct

from axctl.base import branches, clock, paths
from axctl.base.patterns import lazy_pattern

RENAMES_BRANCH = lazy_pattern(r"\bgit branch (?:-[mM]|--move)\b")


class Position(NamedTuple):
    """A turn, and the branch that its transcript gives for it."""

    seq: int
    ts: str | None
    branch: str | None
    is_request: bool


class Stretch(Struct):
    first_seq: int
    last_seq: int
    branch: str | None
    started_at: str | None
    ended_at: str | None


def split(
    turns: Sequence[Position],
    directory: str | None,
    commits: Sequence[tuple[str, str | None]] = (),
    renames: Sequence[int] = (),
) -> list[Stretch]:
    """`commits` are the time and branch of each, and `renames` the turns that renamed the branch."""
    if not turns:
        return []
    root = paths.checkout_root(directory) if directory and os.path.isdir(directory) else None
    default = branches.remote_default(root) if root else None
    if len({turn.branch for turn in turns} - {None}) < 2:
        turns = _with_moves(turns, root, commits)
    exchanges = _exchanges(turns, default)
    for seq in renames:
        _rename(exchanges, turns, seq)
    for exchange, following in reversed(list(pairwise(exchanges))):
        # Talk that led to a branch belongs to it. Work that was committed where it stood does not.
        until = following.started_at or ""
        has_committed = any((exchange.started_at or "") <= ts < until for ts, _ in commits)
        if not branches.topic(exchange.branch, default) and branches.topic(following.branch, default):
            exchange.branch = exchange.branch if has_committed else following.branch
    return _joined(exchanges)


def _with_moves(
    turns: Sequence[Position], root: str | None, commits: Sequence[tuple[str, str | None]]
) -> Sequence[Position]:
    """Most harnesses record the branch once or never. The checkout's reflog knows, and so does a commit's output."""
    recorded = next((turn.branch for turn in turns if turn.branch), None)
    start = next((turn.ts for turn in turns if turn.ts), "")
    moves = [(clock.normalize(when) or "", old, new) for when, old, new in branches.moves(root)] if root else []
    # Git rounds its times down to the second, so a move in the session's first second came before it.
    later = [move for move in moves if move[0] > start]
    logged = later[0][1] if later else branches.current(root) if root else None
    is_log_true = bool(root) and recorded in (None, logged)
    changes = [(ts, after) for ts, _, after in later if after] if is_log_true else []
    changes = sorted([*changes, *((ts, branch) for ts, branch in commits if branch and not is_log_true)])
    times, names = [ts for ts, _ in changes], [recorded or logged, *(name for _, name in changes)]
    return [turn._replace(branch=names[bisect_right(times, turn.ts or "")]) for turn in turns]


def _exchanges(turns: Sequence[Position], default: str | None) -> list[Stretch]:
    """One for each request. It is about the last topic branch that it reached, or else where it ended."""
    found: list[Stretch] = []
    for turn in turns:
        if turn.is_request or not found:
            found.append(Stretch(turn.seq, turn.seq, turn.branch, turn.ts, turn.ts))
        last = found[-1]
        last.last_seq, last.started_at, last.ended_at = turn.seq, last.started_at or turn.ts, turn.ts or last.ended_at
        if branches.topic(turn.branch, default) or not branches.topic(last.branch, default):
            last.branch = turn.branch or last.branch
    return found


def _rename(exchanges: list[Stretch], turns: Sequence[Position], seq: int) -> None:
    old = next((turn.branch for turn in reversed(turns) if turn.seq <= seq), None)
    new = next((turn.branch for turn in turns if turn.seq > seq and turn.branch != old), None)
    for exchange in exchanges if new else ():
        if exchange.branch == old and exchange.first_seq <= seq:
            exchange.branch = new


def _joined(exchanges: list[Stretch]) -> list[Stretch]:
    found = exchanges[:1]
    for exchange in exchanges[1:]:
        if exchange.branch == found[-1].branch:
            found[-1].last_seq, found[-1].ended_at = exchange.last_seq, exchange.ended_at or found[-1].ended_at
        else:
            found.append(exchange)
    return found
