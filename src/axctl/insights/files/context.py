"""What history knows about the files that a task touches."""

import json
import os
import re
from collections import defaultdict
from dataclasses import dataclass

from axctl.base import git, paths, search
from axctl.base.errors import AxError, RefusedError
from axctl.base.file_kinds import is_common_name
from axctl.base.questions import LARGEST_NUMBER
from axctl.insights.files.history import FILES, OWNED, FileHistory, Row, locate
from axctl.insights.files.task_clues import LONGEST_TASK, MOST_PATHS, task_clues
from axctl.memory.passages import stem
from axctl.memory.why.text import spans
from axctl.memory.why.tracing import why
from axctl.store.database import Store
from axctl.store.lookup import repository_here

_MOST_ROWS, _MOST_COMMITS, _MOST_TOGETHER = 6, 5, 8
_MOST_NAMESAKES, _MOST_TRACED = 3, 4


@dataclass(frozen=True)
class FileContext:
    task: str
    files: list[str]
    symbols: list[str]
    errors: list[str]
    tool_calls: list[Row]
    mentions: list[Row]
    # The requests that led to the lines.
    commit_requests: list[Row]
    sessions: list[Row]
    commits: list[Row]
    changed_together: list[Row]


_SESSIONS = "(SELECT id FROM session WHERE repository_id = :repository)"
_KNOWN_FILES = f"""SELECT file FROM (
        SELECT file FROM file_use WHERE {OWNED} AND relation != 'searched_file' AND file NOT NULL
            AND (repository_id NOT NULL OR session_id IN {_SESSIONS})
        UNION ALL SELECT file FROM commit_file WHERE repository_id = :repository)
    GROUP BY file ORDER BY count(*) DESC, file"""
# A failed call has no file link, so it is found by the text of its target or command. Failures say most.
_CALLS = f"""
    SELECT session_id AS session, ts, name AS tool, what, subject, error FROM (
        SELECT *, max(ts) FROM (
            SELECT session_id, ts, name, 'failed' AS what, coalesce(command, target) AS subject, signature AS error
            FROM tool_call WHERE is_failure
                AND session_id IN {_SESSIONS}
                AND (EXISTS (SELECT 1 FROM json_each(:files) WHERE instr(coalesce(command, target), value))
                    OR EXISTS (SELECT 1 FROM json_each(:errors) WHERE instr(output, value)))
            UNION ALL
            SELECT use.session_id, use.ts, name, iif(relation = 'read_file', 'read', 'searched'), file, NULL
            FROM file_use AS use CROSS JOIN tool_call_row AS call
                ON call.id = call_id AND call.session_id = use.session_id
            WHERE {OWNED} AND file IN {FILES} AND relation != 'edited')
        GROUP BY name, what, error, iif(error IS NULL, subject, NULL))
    ORDER BY what != 'failed', ts DESC, session LIMIT :limit"""
_MENTIONS = f"""
    SELECT session_id AS session, max(ts) AS ts, substr(text, 1, 500) AS text FROM turn
    WHERE row IN (SELECT rowid FROM turn_search WHERE turn_search MATCH :match) AND kind = 'human'
        AND session_id IN {_SESSIONS}
        AND EXISTS (SELECT 1 FROM json_each(:clues) WHERE instr(lower(text), lower(value)))
    GROUP BY 3 ORDER BY 2 DESC, 1 LIMIT :limit"""


def _requests(store: Store, directory: str, files: list[str], words: list[str]) -> list[Row]:
    """The requests behind the files as they are now: first those whose lines hold the task's words."""
    root = paths.current_root(directory)
    found: list[tuple[int, int, Row]] = []
    for file in files[:_MOST_TRACED]:
        try:
            traced = why(store, os.path.join(root, file), limit=LARGEST_NUMBER, directory=root)
        except (AxError, OSError):
            # It is gone, or has no lines.
            continue
        texts: defaultdict[int | None, list[str]] = defaultdict(list)
        for line in traced.lines:
            texts[line.origin].append(line.text)
        for place, origin in enumerate(traced.origins):
            if (edit := origin.edit) and edit.request:
                code, request = search.folded("\n".join(texts[place])), search.folded(edit.request)
                weight = sum(2 * (word in code) + (word in request) for word in words)
                row: Row = {"session": edit.session_id, "turn_seq": edit.turn_seq, "ts": edit.ts, "text": edit.request}
                found.append((weight, origin.line_count, row | {"lines": spans(origin.spans, None)}))
    best: dict[str, Row] = {}
    for *_, row in sorted(found, key=lambda one: one[:2], reverse=True):
        best.setdefault(row["session"] + row["text"][:80], row)
    return list(best.values())[:_MOST_ROWS]


def _resolve(store: Store, repository_id: str, directory: str, named: list[str], given: tuple[str, ...]) -> list[str]:
    known = store.column(_KNOWN_FILES, {"repository": repository_id})
    found: list[str] = []
    for path in (*given, *named):
        if path not in given and is_common_name(path):
            continue
        exact = [file for file in (locate(store, path, directory)[1], path) if file in known]
        found += exact[:1] or [file for file in known if file.endswith(f"/{path}")][:_MOST_NAMESAKES]
    return list(dict.fromkeys(found))[:MOST_PATHS]


def _files_with(store: Store, repository_id: str, directory: str, symbols: list[str]) -> list[str]:
    """For a task that names no file: those that sessions edited, and that hold a name from the task."""
    patterns = [part for symbol in symbols for part in ("-e", symbol)]
    listed = git.git(paths.current_root(directory), "grep", "--no-color", "-lzIwF", *patterns) if patterns else None
    holding = set((listed or "").split("\0"))
    known = store.column(_KNOWN_FILES, {"repository": repository_id}) if listed else []
    return [file for file in known if file in holding][:_MOST_NAMESAKES]


def file_context(store: Store, task: str, directory: str, given: tuple[str, ...] = ()) -> FileContext:
    if len(task) > LONGEST_TASK:
        raise RefusedError(f"The task has {len(task):,} characters, and the most is {LONGEST_TASK:,}")
    repository_id, clues = repository_here(store, directory), task_clues(task)
    files = _resolve(store, repository_id, directory, clues.paths, given)
    files = files or _files_with(store, repository_id, directory, clues.symbols)
    history = FileHistory(store, repository_id, files)
    names = [file if is_common_name(name := file.rpartition("/")[2]) else name for file in files]
    wanted = [text for text in (*names, *clues.symbols, *clues.errors) if any(map(str.isalnum, text))]
    match = search.match_expression([text.replace('"', " ") for text in wanted], need_all=False)
    words = [stem(word) for word in search.telling_terms(re.findall(r"\w{2,}", task))]
    return FileContext(
        task,
        files,
        clues.symbols,
        clues.errors,
        history.rows(_CALLS, _MOST_ROWS, errors=json.dumps(clues.errors)),
        history.rows(_MENTIONS, _MOST_ROWS, match=match, clues=json.dumps(wanted)) if wanted else [],
        _requests(store, directory, files, words),
        history.editors(_MOST_ROWS),
        history.commits(_MOST_COMMITS),
        history.changed_together(_MOST_TOGETHER),
    )
