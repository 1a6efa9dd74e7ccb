"""What happened to some files of one repository. The file-memory hook imports this module, so it imports little."""

import json
import os
from typing import Any

from axctl.base import paths
from axctl.base.file_kinds import is_generated
from axctl.briefing import files as briefing
from axctl.store.database import Store
from axctl.store.repositories import known_places

Row = dict[str, Any]

FILES = "(SELECT value FROM json_each(:files))"
# A sweeping commit says nothing about which files belong together.
MOST_FILES_TOGETHER = 50
# A file of a workspace has an absolute name and no repository.
OWNED = "repository_id IS (SELECT iif(is_workspace, NULL, id) FROM repository WHERE id = :repository)"
_USES = f"FROM file_use WHERE {OWNED} AND file IN {FILES} AND session_id != :session"
_TOUCHING = f"(SELECT sha FROM commit_file WHERE repository_id = :repository AND file IN {FILES})"

_EDITORS = f"""
    SELECT session_id AS session, label AS task, edits, corrections, ended_at,
        (SELECT count(*) FROM produced WHERE session_id = session.id AND confidence != 'low') AS commits,
        (SELECT json_group_array(file) FROM (SELECT file FROM file_use WHERE session_id = session.id
            AND relation = 'edited' AND file NOT NULL GROUP BY file ORDER BY count(*) DESC, file LIMIT 3)) AS top_files
    FROM (SELECT session_id, count(*) AS edits {_USES} AND relation = 'edited' GROUP BY 1)
        JOIN session ON id = session_id
    WHERE root_id != :session ORDER BY edits DESC, ended_at DESC, id LIMIT :limit"""

_COMMITS = f"""SELECT sha, ts, subject FROM git_commit WHERE repository_id = :repository AND sha IN {_TOUCHING}
    ORDER BY ts DESC, sha LIMIT :limit"""

# Commits say which files change together; without any, the sessions that edited them do.
_TOGETHER = f"""
    WITH change AS MATERIALIZED (
        SELECT sha AS id, file FROM commit_file WHERE repository_id = :repository AND sha IN {_TOUCHING}
        UNION
        SELECT session_id, file FROM file_use WHERE {OWNED} AND relation = 'edited'
            AND session_id IN (SELECT session_id {_USES} AND relation = 'edited') AND NOT EXISTS {_TOUCHING})
    SELECT file, count(*) AS count FROM change
    WHERE file NOT IN {FILES} AND id IN (SELECT id FROM change GROUP BY id HAVING count(*) <= {MOST_FILES_TOGETHER})
    GROUP BY file ORDER BY count DESC, file"""

_CORRECTIONS = f"""
    WITH use AS MATERIALIZED (SELECT * {_USES})
    SELECT session_id AS session, ts, text FROM turn_window AS own
    WHERE session_id IN (SELECT session_id FROM use) AND intent = 'correction' AND (
        EXISTS (SELECT 1 FROM json_each(:names) WHERE instr(own.text, value))
        OR EXISTS (SELECT 1 FROM use CROSS JOIN tool_call_row AS call
                ON call.id = call_id AND call.session_id = use.session_id
            WHERE use.session_id = own.session_id AND relation = 'edited'
                AND turn_seq BETWEEN since_seq AND own.seq - 1))
    ORDER BY ts DESC, id LIMIT :limit"""


def locate(store: Store, path: str, directory: str) -> tuple[str, str]:
    """A path's repository and its name in the graph, as seen from a directory."""
    full = os.path.realpath(os.path.join(directory, os.path.expanduser(path)))
    root = paths.checkout_root(full)
    return briefing.place_of(root or directory, known_places(store)), os.path.relpath(full, root) if root else full


class FileHistory:
    def __init__(self, store: Store, repository_id: str, files: list[str], current_session: str = "") -> None:
        self._store = store
        self._parameters = {
            "repository": repository_id,
            "files": json.dumps(files),
            "names": json.dumps([os.path.basename(file) for file in files]),
            "session": current_session,
        }

    def rows(self, sql: str, limit: int, **more: object) -> list[Row]:
        return self._store.dicts(sql, {**self._parameters, "limit": limit, **more})

    def is_known(self) -> bool:
        return bool(self.rows(f"SELECT 1 {_USES} LIMIT :limit", 1))

    def editors(self, limit: int) -> list[Row]:
        return [row | {"top_files": json.loads(row["top_files"])} for row in self.rows(_EDITORS, limit)]

    def commits(self, limit: int) -> list[Row]:
        return self.rows(_COMMITS, limit)

    def changed_together(self, limit: int) -> list[Row]:
        return [row for row in self.rows(_TOGETHER, limit) if not is_generated(row["file"])][:limit]

    def corrections(self, limit: int) -> list[Row]:
        """Those that name one of the files, or that follow an edit to one."""
        return self.rows(_CORRECTIONS, limit)
