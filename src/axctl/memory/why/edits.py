"""The recorded edits of some files. They are read from the store, so no transcript is needed."""

import json
import os
import posixpath
import re
from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from axctl.base import search
from axctl.base.edits import Change, changes_in
from axctl.store.database import Store

_COLUMNS = "call.session_id, call.turn_seq, call.seq, coalesce(call.ts, '')"
# A file that no known checkout holds has its whole path for a name.
_EDITS = f"""
    WITH use AS (
        SELECT * FROM file_use WHERE repository_id = :repository AND file = :file AND relation = 'edited'
        UNION ALL
        SELECT * FROM file_use WHERE repository_id IS NULL AND relation = 'edited'
            AND substr(file, -length(:file) - 1) = '/' || :file
            AND (SELECT repository_id FROM session WHERE id = session_id) = :repository)
    SELECT {_COLUMNS}, path, created, input
    FROM use CROSS JOIN tool_call_row AS call ON call.id = call_id AND call.session_id = use.session_id"""
_COMMANDS = f"""
    SELECT {_COLUMNS}, call.cwd, call.command
    FROM call_search CROSS JOIN tool_call AS call ON call.row = call_search.rowid
    WHERE call_search MATCH :match AND status IN ('ok', 'error')
        AND (SELECT repository_id FROM session WHERE id = session_id) = :repository"""
_HERE_DOCUMENT = re.compile(r"""(?m)^(.{0,400}?)<<-? ?['"]?(\w+)['"]?(.{0,400})\n""")
_WRITTEN = re.compile(r"""\b(?:cat *(>>?)|tee( -a)?) *['"]?([^\s'";&|<]+)""")
_SCRIPT_WRITES = re.compile(
    r"""open\([^\n]{1,300}, *['"]w['"]|\.write_text\(|writeFileSync\(|\bsed (?:-\w+ )*-i|\bperl -\w*i"""
)
_PATH = re.compile(r"""[^\s'"`;&|<>=,]+""")
_BREAK = re.compile(r"""\\n|'''|"{3}""")
_EDITED_BY = """
    SELECT DISTINCT file FROM file_use WHERE session_id IN (SELECT value FROM json_each(?)) AND relation = 'edited'
        AND repository_id NOT NULL"""


class RecordedEdit(NamedTuple):
    session_id: str
    turn_seq: int
    call_seq: int
    ts: str
    change: Change
    # What it replaced is not known, so it may only have kept a line.
    is_blind: bool
    replaces_all: bool = False


def _is_about(change: Change, path: str) -> bool:
    given = posixpath.normpath(change.path.replace("\\", "/")).rpartition("../")[2].lstrip("/")
    return f"/{path}".replace("\\", "/").endswith(f"/{given}")


def _by_tools(store: Store, parameters: dict[str, str]) -> Iterator[RecordedEdit]:
    for session_id, turn_seq, seq, ts, path, created, text in store.rows(_EDITS, parameters):
        if isinstance(arguments := json.loads(text or "{}"), dict):
            replaces_all = bool(arguments.get("replace_all") or arguments.get("replaceAll"))
            for change in changes_in(arguments):
                if change.new and (change.patch_lines is None or _is_about(change, path)):
                    is_blind = change.is_whole_file and not change.old and not created
                    yield RecordedEdit(session_id, turn_seq, seq, ts, change, is_blind, replaces_all)


def _names(text: str, cwd: str | None, file: str) -> bool:
    name = posixpath.basename(file)
    paths = (word for word in _PATH.findall(text) if word.endswith(name))
    return any(posixpath.normpath(posixpath.join(cwd or "/", path)).endswith(f"/{file}") for path in paths)


def _by_shell(store: Store, parameters: dict[str, str]) -> Iterator[RecordedEdit]:
    """As in `cat > file <<EOF`, or a script that holds the new text."""
    file = parameters["file"]
    if not any(map(str.isalnum, name := posixpath.basename(file))):
        return
    match = f"command: ((cat OR tee OR write OR sed OR perl) AND {search.match_expression([name])})"
    for session_id, turn_seq, seq, ts, cwd, command in store.rows(_COMMANDS, parameters | {"match": match}):
        if _SCRIPT_WRITES.search(command) and _names(command, cwd, file):
            text = _BREAK.sub("\n", command).replace("\\t", "\t")
            yield RecordedEdit(session_id, turn_seq, seq, ts, Change(file, "", text), is_blind=True)
        for opening in _HERE_DOCUMENT.finditer(command):
            written = _WRITTEN.search(f"{opening[1]} {opening[3]}")
            if written and _names(written[3], cwd, file):
                text = re.split(rf"(?m)^\t*{opening[2]}$", command[opening.end() :], maxsplit=1)[0]
                appends = written[1] == ">>" or bool(written[2])
                yield RecordedEdit(session_id, turn_seq, seq, ts, Change(file, "", text), not appends)


class Archive:
    """The edits of one repository."""

    def __init__(self, store: Store, repository_id: str) -> None:
        self._store, self._repository_id = store, repository_id
        self._edits: dict[str, list[RecordedEdit]] = {}

    def edits(self, file: str) -> list[RecordedEdit]:
        if file not in self._edits:
            parameters = {"repository": self._repository_id, "file": file}
            self._edits[file] = [*_by_tools(self._store, parameters), *_by_shell(self._store, parameters)]
        return self._edits[file]

    def commit_times(self, file: str) -> list[str]:
        sql = """SELECT ts FROM commit_file JOIN git_commit USING (repository_id, sha)
            WHERE repository_id = ? AND file = ? ORDER BY ts"""
        return self._store.column(sql, (self._repository_id, file))

    @cached_property
    def started_at(self) -> str:
        sql = "SELECT min(started_at) FROM session WHERE repository_id = ?"
        return self._store.value(sql, (self._repository_id,)) or ""

    def files_edited_by(self, session_ids: Collection[str]) -> list[str]:
        return self._store.column(_EDITED_BY, (json.dumps(list(session_ids)),))

    def sessions_of(self, sha: str) -> list[str]:
        """Those that made a commit, with their subagents."""
        sql = """SELECT id FROM session WHERE root_id IN (SELECT root_id FROM produced JOIN session ON id = session_id
            WHERE produced.repository_id = ? AND sha = ? AND confidence != 'low')"""
        return self._store.column(sql, (self._repository_id, sha))

    def latest_sessions(self, most: int) -> list[str]:
        sql = "SELECT id FROM session WHERE repository_id = ? ORDER BY started_at DESC LIMIT ?"
        return self._store.column(sql, (self._repository_id, most))


def most_edited(store: Store, repository_id: str, root: str, most: int) -> list[tuple[str, int]]:
    """The files of a checkout that the most sessions edited, with how many did."""
    sql = """SELECT file, count(DISTINCT session_id) FROM file_use WHERE repository_id = ? AND relation = 'edited'
        GROUP BY file ORDER BY 2 DESC, 1"""
    there = (row for row in store.rows(sql, (repository_id,)) if os.path.isfile(os.path.join(root, row[0])))
    return list(islice(there, most))
