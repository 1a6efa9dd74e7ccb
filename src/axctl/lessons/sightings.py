"""Loading stored mistakes in the form that mining takes."""

import os
from collections.abc import Callable
from functools import cache

from axctl.base.patterns import lazy_pattern
from axctl.lessons.mining import Sighting
from axctl.store.database import Store
from axctl.store.repositories import checkout_paths

# A mistake costs the requests from the one that made it up to the one that fixed it.
_SIGHTINGS = """
    SELECT mistake.id, session_id, root_id, session.repository_id, source AS harness,
        coalesce(ts, started_at, '') AS ts, subject, mistake, error, edit, fix, calls,
        call_id AS ref, turn_seq, fix_turn_seq, mistake AS quote,
        (julianday(fixed_at) - julianday(ts)) * 86400 AS seconds,
        (SELECT sum(cost_usd) FROM usage_cost WHERE usage_cost.session_id = mistake.session_id
            AND turn_seq BETWEEN mistake.turn_seq AND max(mistake.turn_seq, coalesce(fix_turn_seq - 1, 0))) AS cost_usd
    FROM mistake JOIN session ON session.id = session_id
    WHERE session.repository_id NOT NULL"""
_WORKTREE = lazy_pattern(r"\.(?:claude/)?worktrees/[^/]+/")


def _relative(path: str, roots: list[str], real: Callable[[str], str]) -> str:
    path = real(path) if os.path.isabs(path) else path
    for root in roots:
        if path.startswith(f"{root}/"):
            inside = path[len(root) + 1 :]
            return inside[match.end() :] if (match := _WORKTREE.match(inside)) else inside
    return path


def load(store: Store) -> list[Sighting]:
    roots, sightings = checkout_paths(store), store.all(Sighting, _SIGHTINGS)
    real = cache(os.path.realpath)
    for hit in sightings:
        if hit.subject.startswith("path:"):
            hit.mistake = _relative(hit.mistake, roots[hit.repository_id], real)
            hit.subject = f"path:{hit.mistake}"
            hit.fix = hit.fix and _relative(hit.fix, roots[hit.repository_id], real)
            if hit.fix == hit.mistake:  # It was found in another checkout.
                hit.edit = hit.fix = None
    return sightings
