"""Which session produced which commit, and on what evidence."""

import json
import os
from collections import defaultdict

from axctl.base.patterns import lazy_pattern
from axctl.sessions.commits import authorship
from axctl.sessions.commits import history as git_history
from axctl.sessions.places import Places
from axctl.shell.commands import head, own_directories
from axctl.shell.commit_output import COMMITTING, reported_commits
from axctl.shell.directories import located, resolved
from axctl.store import marks
from axctl.store.database import Store

_CHANGED = "session_id IN (SELECT value FROM json_each(:sessions))"


def _shifted(column: str, amount: str) -> str:
    return f"strftime('%Y-%m-%dT%H:%M:%fZ', {column}, '{amount}')"


# Git rounds its times down to the second.
_COMMAND_START = _shifted("said.ts", "-1 second")
_IN_RANGE = "made.repository_id = :repository AND made.ts >= :since"
_BY_COMMAND = f"""
    SELECT session_id, made.sha FROM git_commit AS made
    CROSS JOIN reported_commit AS said INDEXED BY reported_commit_by_sha
        ON said.sha BETWEEN substr(made.sha, 1, 7) AND made.sha AND instr(made.sha, said.sha) = 1
    CROSS JOIN session ON session.id = session_id
    WHERE {_IN_RANGE} AND iif(said.subject IS NULL, made.ts BETWEEN {_COMMAND_START} AND said.ended_at,
        session.repository_id IS :repository OR said.subject = made.subject)
    UNION SELECT session_id, made.sha FROM git_commit AS made CROSS JOIN reported_commit AS said USING (subject)
    CROSS JOIN session ON session.id = session_id
    WHERE {_IN_RANGE} AND session.repository_id = :repository
        AND made.ts BETWEEN ifnull(authored_at, {_COMMAND_START}) AND ifnull(authored_at, said.ended_at)
    UNION SELECT session_id, made.sha FROM quiet_commit AS said
    CROSS JOIN git_commit AS made ON made.ts BETWEEN {_COMMAND_START} AND said.ended_at
    WHERE said.ended_at >= :since AND {_IN_RANGE} AND made.subject != '' AND instr(said.command, made.subject)"""
_EDITS = f"""
    SELECT session_id, checkout_id, branch, {_shifted("ended_at", "+30 minutes")}, file, coalesce(ts, started_at),
        (SELECT id FROM checkout WHERE path = substr(file_use.path, 1, length(file_use.path) - length(file) - 1))
    FROM session INDEXED BY session_by_end CROSS JOIN file_use ON session_id = session.id
    WHERE ended_at >= {_shifted(":since", "-30 minutes")} AND +file_use.repository_id = :repository
        AND file_use.relation = 'edited'"""
_USERS = "(SELECT lower(user_email) FROM clone WHERE repository_id = :repository AND user_email NOT NULL)"
# Those before `:since` show which edits were committed already.
_COMMITS = f"""
    SELECT sha, ts, {_shifted("ts", "+1 second")}, subject, checkout_id,
        EXISTS {_USERS} AND lower(author_email) NOT IN {_USERS},
        (SELECT json_group_array(file) FROM commit_file WHERE repository_id = :repository AND sha = made.sha),
        (SELECT json_group_array(session_id) FROM produced
            WHERE repository_id = :repository AND sha = made.sha AND confidence != 'low')
    FROM git_commit AS made LEFT JOIN commit_origin USING (repository_id, sha)
    WHERE repository_id = :repository AND ts >= :first_edit"""
_PULL_REQUESTS = """
    SELECT DISTINCT number, branch FROM pull_request CROSS JOIN session ON session.id = session_id
    WHERE repository_id = :repository AND branch NOT NULL"""
_MAY_COMMIT = lazy_pattern(rf"\bgit\b[^;&|]{{0,300}}?\s(?:{'|'.join(COMMITTING)})\b")
_SQUASHED = lazy_pattern(r"\(#(\d{1,9})\)$")
# With two sessions open in one checkout, the time alone says nothing.
_BY_TIME = f"""
    SELECT session.id, made.sha FROM session INDEXED BY session_by_end
    CROSS JOIN git_commit AS made ON made.ts BETWEEN {_shifted("started_at", "-1 second")} AND ended_at
    LEFT JOIN commit_origin AS origin ON origin.repository_id = :repository AND origin.sha = made.sha
    WHERE ended_at >= :since AND {_IN_RANGE} AND session.repository_id = :repository AND is_top_level
        AND lower(author_email) IN {_USERS}
        AND session.checkout_id = coalesce(origin.checkout_id,
            (SELECT id FROM checkout WHERE repository_id = :repository GROUP BY repository_id HAVING count(*) = 1))
    GROUP BY made.sha HAVING count(*) = 1"""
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
        f"""SELECT session_id, command, output, ts, coalesce(call.ended_at, ts), coalesce(call.cwd, session.cwd),
            repository_id
        FROM tool_call AS call CROSS JOIN session ON session.id = session_id
        WHERE {_CHANGED} AND instr(command, 'git') AND ({words}) ORDER BY session_id, seq""",
        changed,
    )
    calls = [call for call in calls if _MAY_COMMIT.search(call[1])]
    places, found = Places(store), []
    for id, command, output, ts, ended_at, cwd, repository_id in calls:
        reported = reported_commits(command, output)
        is_own = not reported or _commits_in(places, repository_id, command, cwd)
        # Of another repository's commit only the sha is kept, which links it if that repository is known.
        found += [(id, *(one if is_own else (one.sha, None, None)), ts, ended_at) for one in reported]
    printed = {(id, ts) for id, _, _, subject, ts, _ in found if subject}
    quiet = [
        (id, ts, ended_at, command) for id, command, _, ts, ended_at, *_ in calls if ts and (id, ts) not in printed
    ]
    with store.transaction():
        store.run(f"DELETE FROM quiet_commit WHERE {_CHANGED}", changed)
        store.run_many("INSERT INTO quiet_commit VALUES (?, ?, ?, ?)", quiet)
        times = store.rows(f"SELECT authored_at, session_id, sha FROM reported_commit WHERE {_CHANGED}", changed)
        store.run(f"DELETE FROM reported_commit WHERE {_CHANGED}", changed)
        store.run_many("INSERT OR IGNORE INTO reported_commit VALUES (?, ?, ?, ?, ?, ?, NULL)", found)
        store.run_many("UPDATE reported_commit SET authored_at = ? WHERE session_id = ? AND sha = ?", times)
        branches = [(branch, id) for id, _, branch, *_ in found if branch]
        store.run_many("UPDATE session SET branch = ? WHERE id = ? AND branch IS NULL", branches)
    _date_reported(store, changed)


def _commits_in(places: Places, repository_id: str | None, command: str, cwd: str | None) -> bool:
    """Whether a line commits in a checkout of this repository, living or deleted. Without one, any place will do."""
    if not cwd or not repository_id or places.is_workspace(repository_id):
        return True
    for segment, directory in located(command, cwd):
        if head(segment.words) in [["git", word] for word in COMMITTING]:
            for path in own_directories(segment.words):
                directory = resolved(path, directory)
            if places.find(os.path.expanduser(directory or cwd))[1] == repository_id:
                return True
    return False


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


def _links(store: Store, scope: dict[str, str]) -> set[tuple[str, ...]]:
    """A commit keeps only its strongest kind of evidence."""
    if not store.value(f"SELECT 1 FROM git_commit AS made WHERE {_IN_RANGE} LIMIT 1", scope):
        return set()
    by_command = store.rows(_BY_COMMAND, scope)
    links = {(*link, "command", "high") for link in by_command}
    links |= {(*link, "files", "medium") for link in _by_files(store, scope, by_command)}
    taken = {link[1] for link in links}
    return links | {(*link, "time", "low") for link in store.rows(_BY_TIME, scope) if link[1] not in taken}


def _by_files(store: Store, scope: dict[str, str], by_command: list[tuple[str, ...]]) -> set[tuple[str, str]]:
    editors: dict[str, authorship.Editor] = {}
    first_edit = scope["since"]
    for session_id, checkout_id, branch, last, file, ts, edited_in in store.rows(_EDITS, scope):
        editor = editors.setdefault(session_id, authorship.Editor(session_id, branch, last))
        editor.edits[file].append(ts)
        editor.checkout_ids.add(edited_in or checkout_id)
        first_edit = min(first_edit, ts)
    known: dict[str, list[str]] = {}
    for session_id, sha in by_command:
        known.setdefault(sha, []).append(session_id)
    branches = defaultdict(set)
    for number, branch in store.rows(_PULL_REQUESTS, scope):
        branches[number].add(branch)
    commits = []
    rows = store.rows(_COMMITS, scope | {"first_edit": first_edit})
    for sha, ts, latest, subject, checkout_id, is_by_colleague, files, makers in rows:
        if ts < scope["since"]:
            known[sha] = json.loads(makers)
        merged = branches[int(match[1])] if (match := _SQUASHED.search(subject)) else set()
        # A server that squashes a pull request may sign it with another address of the user's.
        is_by_colleague = is_by_colleague and not merged
        commits.append(
            authorship.Unclaimed(sha, ts, latest, set(json.loads(files)), checkout_id, merged, is_by_colleague)
        )
    return authorship.by_files(commits, editors, known)


def relink(store: Store, session_ids: list[str]) -> int:
    """Link again what new commits or these sessions may affect. Gives the number of new links."""
    added = 0
    for repository_id, since in store.rows(_AFFECTED, {"sessions": json.dumps(session_ids)}):
        scope = {"repository": repository_id, "since": since}
        links = _links(store, scope)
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
