"""Where each session belongs. Only what changed is looked at, unless the checkouts themselves have."""

import json
from collections import Counter, defaultdict
from functools import cache

from axctl.sessions.places import Places
from axctl.sessions.projects import clues, folders
from axctl.store import repositories
from axctl.store.database import Store
from axctl.store.stages import CHANGED

Place = tuple[str | None, str | None]

# One look into another repository does not make it a project.
_LEAST_CALLS_ELSEWHERE = 2
_WITH_SUBAGENTS = """
    WITH RECURSIVE family (id) AS (
        SELECT id FROM session WHERE NOT is_settled
        UNION SELECT session.id FROM family CROSS JOIN session ON parent_id = family.id WHERE relation = 'subagent')
    SELECT id FROM family"""
_WITH_PARENTS = f"""
    WITH RECURSIVE family (id) AS (
        SELECT * FROM {CHANGED}
        UNION SELECT parent_id FROM family CROSS JOIN session USING (id) WHERE relation = 'subagent')
    SELECT id, iif(relation = 'subagent', parent_id, NULL), cwd, root_id, checkout_id, repository_id
    FROM family CROSS JOIN session USING (id)"""
_STARTS = f"SELECT DISTINCT cwd FROM session WHERE id IN {CHANGED} AND cwd NOT NULL"
_VISITS = f"SELECT session_id, path, count(*) FROM call_directory WHERE session_id IN {CHANGED} GROUP BY 1, 2"
_UNSETTLE_VISITORS = """
    UPDATE session SET is_settled = 0
    WHERE id IN (SELECT session_id FROM call_directory WHERE path IN (SELECT value FROM json_each(?)))"""


def _have_checkouts_changed(store: Store) -> bool:
    return bool(store.value("SELECT value FROM counter WHERE name = 'checkouts_changed'"))


def _are_rules_new(store: Store) -> bool:
    return bool(store.value("SELECT version FROM stage_mark WHERE stage = 'places'") != clues.VERSION)


def catch_up(store: Store) -> None:
    """Follow a change that came with no session, such as a merge or a worktree that git lists."""
    if _have_checkouts_changed(store) or _are_rules_new(store):
        with store.transaction():
            link(store)


def link(store: Store) -> None:
    """Give sessions their root, checkout and repository, and name their files. Those that move are unsettled."""
    everyone = "SELECT id FROM session"
    are_rules_new = _are_rules_new(store)
    changed = store.column(everyone if are_rules_new else _WITH_SUBAGENTS)
    places = Places(store)
    if _note(store, places, changed) or are_rules_new or _have_checkouts_changed(store):
        from axctl.sessions.projects import inference

        inference.infer(store, places)
    is_everything = are_rules_new or _have_checkouts_changed(store)
    chosen = {"sessions": json.dumps(store.column(everyone) if is_everything else changed)}
    _link_directories(store, places, chosen, is_everything)
    moves = _link_sessions(store, places, chosen)
    _link_files(store, places, chosen)
    if is_everything:
        repositories.retire_empty(store, moves, lambda path: places.find(path)[1])
        store.run("UPDATE counter SET value = 0 WHERE name = 'checkouts_changed'")
        store.run("INSERT OR REPLACE INTO stage_mark VALUES ('places', ?, 0)", (clues.VERSION,))


def _note(store: Store, places: Places, session_ids: list[str]) -> bool:
    """Register where these sessions worked. Tells whether there is anything new that the disk cannot place."""
    chosen = {"sessions": json.dumps(session_ids)}
    clues.note_directories(store, session_ids)
    starts = store.column(_STARTS, chosen)
    visited = {path for _, path, calls in store.rows(_VISITS, chosen) if calls >= _LEAST_CALLS_ELSEWHERE}
    places.register(*starts, *visited)
    has_new_clue = clues.note_clues(store, session_ids, cache(places.is_in_checkout))
    is_placed = "SELECT 1 FROM session WHERE cwd = ? AND is_settled LIMIT 1"
    return has_new_clue or any(
        not places.is_in_checkout(path) and not store.value(is_placed, (path,)) for path in starts
    )


def _link_directories(store: Store, places: Places, chosen: dict[str, str], is_everything: bool) -> None:
    used = store.column(f"SELECT DISTINCT path FROM call_directory WHERE session_id IN {CHANGED}", chosen)
    rows = [(path, *places.find(path)) for path in used]
    if is_everything:
        stored = dict(store.rows("DELETE FROM directory RETURNING path, repository_id"))
        moved = [path for path, _, owner in rows if stored.get(path) != owner]
        store.run(_UNSETTLE_VISITORS, (json.dumps(moved),))
    store.run_many("INSERT OR IGNORE INTO directory VALUES (?, ?, ?)", rows)


def _link_sessions(store: Store, places: Places, chosen: dict[str, str]) -> Counter[tuple[str, str]]:
    """Gives how many sessions went from one repository to another."""
    rows = {row[0]: row[1:] for row in store.rows(_WITH_PARENTS, chosen)}
    visits: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for session_id, path, calls in store.rows(_VISITS, {"sessions": json.dumps(list(rows))}):
        visits[session_id][path] = calls
    moves: Counter[tuple[str, str]] = Counter()
    for session_id, (_, _, *stored) in rows.items():
        lineage = [session_id]
        while lineage[-1] in rows and (parent := rows[lineage[-1]][0]) and parent not in lineage:
            lineage.append(parent)
        starts = [(one, rows[one][1]) for one in lineage if one in rows and rows[one][1]]
        # A subagent that starts where its parent did goes where its parent goes.
        leader = next((one for one in reversed(starts) if one[1] == starts[0][1]), None)
        place = _place(store, places, leader[0], leader[1], visits[leader[0]]) if leader else (None, None)
        if (links := [lineage[-1], *place]) != stored:
            sql = "UPDATE session SET root_id = ?, checkout_id = ?, repository_id = ?, is_settled = 0 WHERE id = ?"
            store.run(sql, (*links, session_id))
            if stored[2] and place[1]:
                moves[stored[2], place[1]] += 1
    return moves


def _place(store: Store, places: Places, session_id: str, start: str, visits: Counter[str]) -> Place:
    """Where a session started, unless its work was in another repository."""
    own = places.find(start)
    elsewhere: Counter[Place] = Counter()
    for path, calls in sorted(visits.items()):
        if (place := places.find(path))[1] not in (None, own[1]) and not places.is_workspace(place[1]):
            elsewhere[place] += calls
    if not elsewhere:
        return own
    [(busiest, calls)] = elsewhere.most_common(1)
    is_below = any(path.startswith(f"{start}/") for path in visits if places.find(path) == busiest)
    is_above = places.is_workspace(own[1]) and (is_below or folders.is_general(places.real(start)))
    total = store.value("SELECT count(*) FROM tool_call WHERE session_id = ?", (session_id,))
    return busiest if is_above or calls * 2 > total else own


def _link_files(store: Store, places: Places, chosen: dict[str, str]) -> None:
    rows = store.rows(f"SELECT row, path, file, repository_id FROM file_use_row WHERE session_id IN {CHANGED}", chosen)
    files = {path: places.file(path) for path in {row[1] for row in rows}}
    store.run_many(
        "UPDATE file_use_row SET file = ?, repository_id = ? WHERE row = ?",
        [(*files[path], row) for row, path, *stored in rows if tuple(stored) != files[path]],
    )
