"""Which session produced which commit, and on what evidence."""

import json
import os

from axctl.sessions.commits import history as git_history
from axctl.shell.commit_output import COMMITTING, reported_commits
from axctl.store import marks
from axctl.store.database import Store

_CHANGED = "session_id IN (SELECT value FROM json_each(:sessions))"


def _shifted(column: str, amount: str) -> str:
    return f"strftime('%Y-%m-%dT%H:%M:%fZ', {column}, '{amount}')"


# Git rounds its times down to the second.
_COMMAND_START = _shifted("said.ts", "-1 second")
_IN_RANGE = "made.repository_id = :repository AND made.ts >= :since"
# Strongest first. Each query gives session ids and shas.
_TIERS = {
    ("command", "high"): f"""
        SELECT session_id, made.sha FROM reported_commit AS said
        CROSS JOIN git_commit AS made INDEXED BY git_commit_by_sha
            ON made.sha >= said.sha AND made.sha < said.sha || 'g'
        JOIN session ON session.id = session_id
        WHERE {_IN_RANGE} AND iif(said.subject IS NULL, made.ts BETWEEN {_COMMAND_START} AND said.ended_at,
            session.repository_id IS :repository OR said.subject = made.subject)
        UNION SELECT session_id, made.sha FROM session CROSS JOIN reported_commit AS said ON session_id = session.id
        CROSS JOIN git_commit AS made
            ON made.ts BETWEEN ifnull(authored_at, {_COMMAND_START}) AND ifnull(authored_at, said.ended_at)
        WHERE {_IN_RANGE} AND session.repository_id = :repository AND said.subject = made.subject""",
    ("files", "medium"): f"""
        WITH edit AS MATERIALIZED (
            SELECT session_id, file, coalesce(min(ts), started_at) AS first,
                {_shifted("ended_at", "+30 minutes")} AS last
            FROM session CROSS JOIN file_use ON session_id = session.id
            WHERE file_use.repository_id = :repository AND file_use.relation = 'edited' AND last >= :since
            GROUP BY session_id, file)
        SELECT DISTINCT session_id, made.sha FROM edit
        CROSS JOIN git_commit AS made ON made.ts BETWEEN {_shifted("first", "-1 second")} AND last
        CROSS JOIN commit_file USING (repository_id, sha)
        WHERE {_IN_RANGE} AND commit_file.file = edit.file""",
    ("time", "low"): f"""
        SELECT session.id, made.sha FROM session
        CROSS JOIN git_commit AS made ON made.ts BETWEEN {_shifted("started_at", "-1 second")} AND ended_at
        LEFT JOIN commit_origin AS origin ON origin.repository_id = :repository AND origin.sha = made.sha
        WHERE {_IN_RANGE} AND session.repository_id = :repository AND is_top_level
            AND lower(author_email) IN (SELECT lower(user_email) FROM clone WHERE repository_id = :repository)
            AND session.checkout_id = coalesce(origin.checkout_id,
                (SELECT id FROM checkout WHERE repository_id = :repository
                    GROUP BY repository_id HAVING count(*) = 1))""",
}
# For each repository, the time of the oldest commit whose links may have changed.
_AFFECTED = f"""
    SELECT repository_id, min(ts) FROM (
        SELECT repository_id, ts FROM commit_to_link
        UNION ALL SELECT repository_id, {_shifted("started_at", "-1 second")} FROM session
            WHERE id IN (SELECT value FROM json_each(:sessions))
        UNION ALL SELECT repository_id, {_shifted("ts", "-1 second")} FROM file_use
            WHERE {_CHANGED} AND relation = 'edited'
        UNION ALL SELECT repository_id, ts FROM produced JOIN git_commit USING (repository_id, sha) WHERE {_CHANGED}
        UNION ALL SELECT repository_id, made.ts FROM reported_commit AS said
            JOIN git_commit AS made ON made.sha >= said.sha AND made.sha < said.sha || 'g' WHERE {_CHANGED}
        UNION ALL SELECT repository_id, authored_at FROM reported_commit JOIN session ON id = session_id
            WHERE {_CHANGED})
    WHERE repository_id IN (SELECT repository_id FROM clone) AND ts NOT NULL GROUP BY repository_id"""


def note_reported(store: Store, session_ids: list[str]) -> None:
    """Store the commits that these sessions' commands printed, and the branch of a session that names none."""
    changed = {"sessions": json.dumps(session_ids)}
    words = " OR ".join(f"instr(command, '{word}')" for word in COMMITTING)
    calls = store.rows(
        f"""SELECT session_id, command, output, ts, coalesce(ended_at, ts) FROM tool_call
        WHERE {_CHANGED} AND instr(command, 'git') AND ({words}) ORDER BY session_id, seq""",
        changed,
    )
    found = [(id, *one, *span) for id, command, output, *span in calls for one in reported_commits(command, output)]
    with store.transaction():
        times = store.rows(f"SELECT authored_at, session_id, sha FROM reported_commit WHERE {_CHANGED}", changed)
        store.run(f"DELETE FROM reported_commit WHERE {_CHANGED}", changed)
        store.run_many("INSERT OR IGNORE INTO reported_commit VALUES (?, ?, ?, ?, ?, ?, NULL)", found)
        store.run_many("UPDATE reported_commit SET authored_at = ? WHERE session_id = ? AND sha = ?", times)
        branches = [(branch, id) for id, _, branch, *_ in found if branch]
        store.run_many("UPDATE session SET branch = ? WHERE id = ? AND branch IS NULL", branches)
    _date_reported(store, changed)


def _date_reported(store: Store, changed: dict[str, str]) -> None:
    undated = store.rows(
        f"""SELECT checkout.path, json_group_array(sha) FROM reported_commit JOIN session ON session.id = session_id
        JOIN checkout USING (repository_id) WHERE {_CHANGED} AND authored_at IS NULL AND subject NOT NULL
            AND head_sha NOT NULL GROUP BY checkout.path""",
        changed,
    )
    for root, listed in undated:
        shas = json.loads(listed)
        times = git_history.author_times(root, shas) if os.path.isdir(root) else {}
        dated = [(ts, full[:length]) for length in set(map(len, shas)) for full, ts in times.items()]
        with store.transaction():
            store.run_many("UPDATE reported_commit SET authored_at = ? WHERE sha = ? AND subject NOT NULL", dated)


def relink(store: Store, session_ids: list[str]) -> int:
    """Link again what new commits or these sessions may affect. Gives the number of new links."""
    added = 0
    for repository_id, since in store.rows(_AFFECTED, {"sessions": json.dumps(session_ids)}):
        scope = {"repository": repository_id, "since": since}
        links: set[tuple[str, ...]] = set()
        for tier, sql in _TIERS.items():
            taken = {link[1] for link in links}
            links |= {(session_id, sha, *tier) for session_id, sha in store.rows(sql, scope) if sha not in taken}
        stored = set(
            store.rows(
                f"""SELECT session_id, sha, evidence, confidence FROM produced
                JOIN git_commit AS made USING (repository_id, sha) WHERE {_IN_RANGE}""",
                scope,
            )
        )
        with store.transaction():
            _replace(store, repository_id, stored - links, links - stored)
        added += len(links - stored)
    return added


def _replace(store: Store, repository_id: str, old: set[tuple[str, ...]], new: set[tuple[str, ...]]) -> None:
    delete = "DELETE FROM produced WHERE repository_id = ? AND session_id = ? AND sha = ?"
    store.run_many(delete, [(repository_id, *link[:2]) for link in old])
    insert = "INSERT INTO produced (repository_id, session_id, sha, evidence, confidence) VALUES (?, ?, ?, ?, ?)"
    store.run_many(insert, [(repository_id, *link) for link in new])
    store.run("DELETE FROM commit_to_link WHERE repository_id = ?", (repository_id,))
    # A retro counts its session's commits, so one that is already written is due again.
    due = store.column(
        """SELECT id FROM session WHERE id IN (SELECT value FROM json_each(?))
        AND revision <= (SELECT revision FROM stage_mark WHERE stage = 'retros')""",
        (json.dumps([link[0] for link in old | new]),),
    )
    if due:
        revision = marks.next_revision(store)
        store.run_many("UPDATE session SET revision = ? WHERE id = ?", [(revision, id) for id in due])
