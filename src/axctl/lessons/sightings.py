"""Loading stored mistakes in the form that mining takes."""

import os
import re
from collections import defaultdict
from functools import cache

from axctl.lessons.fixes.subjects import Subject
from axctl.lessons.mining import Sighting
from axctl.lessons.model import History
from axctl.sessions.projects.folders import worktree_around
from axctl.store.database import Store
from axctl.store.repositories import checkout_paths

# A mistake costs the requests from the one that made it up to the one that fixed it.
# Most are red checks that no change of command ever fixed, and those teach nothing.
_SIGHTINGS = """
    SELECT mistake.id, mistake.session_id, root_id, source AS harness, checkout_id,
        coalesce((SELECT repository_id FROM call_repository AS elsewhere
            WHERE elsewhere.session_id = mistake.session_id AND elsewhere.call_id = mistake.call_id),
            session.repository_id) AS repository_id,
        coalesce(ts, started_at, '') AS ts, subject, mistake, error, edit, fix, calls,
        call_id AS ref, turn_seq, fix_turn_seq, mistake AS quote,
        iif(subject GLOB 'rules:*', (SELECT ifnull(command_norm, '') FROM tool_call_row
            WHERE id = mistake.call_id AND session_id = mistake.session_id), '') AS ran,
        (julianday(fixed_at) - julianday(ts)) * 86400 AS seconds,
        (SELECT sum(cost_usd) FROM usage_cost WHERE usage_cost.session_id = mistake.session_id
            AND turn_seq BETWEEN mistake.turn_seq AND max(mistake.turn_seq, coalesce(fix_turn_seq - 1, 0))) AS cost_usd
    FROM mistake JOIN session ON session.id = session_id
    WHERE session.repository_id NOT NULL
        AND (subject NOT GLOB 'error:*' OR subject IN (SELECT subject FROM mistake_row WHERE edit NOT NULL))
    ORDER BY ts, mistake.id"""
_OUTPUT = "SELECT output FROM tool_call_row WHERE id = ? AND session_id = ?"
_NAMING_A_PATH = ("path", "large", "denied_file")


def load(store: Store) -> list[Sighting]:
    """Oldest first."""
    roots = {owner: set(paths) for owner, paths in checkout_paths(store).items()}
    relative = cache(lambda path, owner: _relative(path, roots.get(owner, set())))
    sightings = store.all(Sighting, _SIGHTINGS)
    for hit in sightings:
        about = hit.about
        if about.noun in _NAMING_A_PATH:
            hit.subject = str(Subject(about.noun, relative(about.name, hit.repository_id)))
        if about.noun == "path":
            hit.mistake, hit.fix = hit.about.name, hit.fix and relative(hit.fix, hit.repository_id)
            if hit.fix == hit.mistake:  # It was found in another checkout.
                hit.edit = hit.fix = None
        elif about.noun == "word" and hit.change and hit.change.type == "word" and hit.change.add:
            output = store.value(_OUTPUT, (hit.ref, hit.session_id)) or ""
            hit.is_offered = all(re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", output) for word in hit.change.add)
    return sightings


def about(history: History, *nouns: str) -> list[Sighting]:
    """Oldest first, for each noun."""
    return [hit for noun in nouns for hit in history.shared(_by_noun).get(noun, ())]


def _by_noun(store: Store) -> dict[str, list[Sighting]]:
    found = defaultdict(list)
    for hit in load(store):
        found[hit.about.noun].append(hit)
    return found


def _relative(path: str, roots: set[str]) -> str:
    root = path = os.path.realpath(path) if os.path.isabs(path) else path
    while (root := root.rpartition("/")[0]) and root not in roots:
        pass
    worktree = worktree_around(path) if root else None
    if worktree and len(root) < len(worktree.root) < len(path):
        root = worktree.root
    return path[len(root) + 1 :] if root else path
