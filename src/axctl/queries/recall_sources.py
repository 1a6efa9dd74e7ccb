"""What recall searches. Every source counts and ranks its matches for one FTS5 expression."""

from functools import cached_property
from typing import Any

import apsw

from axctl.rules import search
from axctl.store import journal
from axctl.store.database import Store

SOURCES = ("turn", "commit", "skill", "command", "error", "retro")

Filters = dict[str, Any]

_IN_REPOSITORIES = "(:repositories IS NULL OR {0} IN (SELECT value FROM json_each(:repositories)))"
_WITH_SKILL = "(:skill IS NULL OR {0} IN (SELECT session_id FROM skill_invocation WHERE name = :skill))"
_OF_SESSION = f"{_IN_REPOSITORIES.format('repository_id')} AND {_WITH_SKILL.format('session.id')}"
_RECENT = "(:after IS NULL OR ts >= :after)"
_PROJECT = "(SELECT name FROM repository WHERE repository.id = {0}.repository_id) AS project"
_SESSION = f"session.id AS session_id, source, parent_id, {_PROJECT.format('session')}, ts"

_TURNS = f"""
    turn_search JOIN turn ON turn.row = turn_search.rowid JOIN session ON session.id = session_id
    WHERE turn_search MATCH :match AND {_OF_SESSION} AND {_RECENT}"""
_CALLS = f"""
    call_search JOIN tool_call ON tool_call.row = call_search.rowid JOIN session ON session.id = session_id
    WHERE call_search MATCH :source || ': (' || :match || ')' AND {_OF_SESSION} AND {_RECENT}"""
_COMMITS = f"""
    commit_search JOIN git_commit USING (repository_id, sha)
    WHERE commit_search MATCH :match AND {_IN_REPOSITORIES.format("git_commit.repository_id")} AND {_RECENT}
    AND (:skill IS NULL OR sha IN (SELECT sha FROM produced WHERE {_WITH_SKILL.format("session_id")}))"""
_CALL = f"{_SESSION}, 'assistant' AS role, NULL AS turn_id, turn_seq"
# For each indexed source: its matches, the columns of a hit, and the table and expression that give its text.
_INDEXED = {
    "turn": (_TURNS, f"{_SESSION}, role, turn.id AS turn_id, seq AS turn_seq", "turn", "row", "text"),
    "command": (_CALLS, _CALL, "tool_call", "row", "command"),
    "error": (_CALLS, _CALL, "tool_call", "row", "output"),
    "commit": (_COMMITS, f"sha, {_PROJECT.format('git_commit')}, ts", "git_commit", "rowid", "subject || ' ' || body"),
}
_SKILLS = f"""
    SELECT name, description, name || ' ' || description AS text FROM skill
    WHERE (repository_id IS NULL OR {_IN_REPOSITORIES.format("repository_id")}) AND (:skill IS NULL OR name = :skill)
    GROUP BY name ORDER BY name"""
_RETRO_FIELDS = ("tried", "worked", "failed", "next")
_RETROS = f"""
    SELECT session.id AS session_id, session.source, session.parent_id, {_PROJECT.format("session")},
        created_at AS ts, 'assistant' AS role, NULL AS turn_id, NULL AS turn_seq,
        concat_ws(' | ', {", ".join(_RETRO_FIELDS)}) AS text
    FROM session LEFT JOIN retro ON session_id = session.id WHERE {_OF_SESSION} ORDER BY ts DESC"""


class _SmallIndex:
    """Skills and retros are few and change outside ingests, so they are indexed for each search."""

    def __init__(self, rows: list[dict[str, Any]]) -> None:
        self._rows, self._store = rows, Store(apsw.Connection(":memory:"))
        self._store.run(f"CREATE VIRTUAL TABLE found USING fts5 (text, content = '', tokenize = '{search.TOKENIZER}')")
        with self._store.transaction():
            texts = [(index, search.indexed_text(row["text"])) for index, row in enumerate(rows)]
            self._store.run_many("INSERT INTO found (rowid, text) VALUES (?, ?)", texts)

    def matches(self, expression: str) -> list[dict[str, Any]]:
        sql = "SELECT rowid FROM found WHERE found MATCH ? ORDER BY rank, rowid"
        return [self._rows[index] for index in self._store.column(sql, (expression,))]


class Sources:
    """The sources, narrowed by `repositories` (a JSON list), `skill` and `after`."""

    def __init__(self, store: Store, filters: Filters, terms: list[str]) -> None:
        self._store, self._filters, self._may_match = store, filters, search.sieve(terms)

    @cached_property
    def _skills(self) -> _SmallIndex:
        return _SmallIndex(self._store.dicts(_SKILLS, self._filters))

    @cached_property
    def _retros(self) -> _SmallIndex:
        rows = {row["session_id"]: row for row in self._store.dicts(_RETROS, self._filters)}
        for posted in journal.inbox().values():
            row = rows.get(posted.get("session_id"))
            if row and (posted.get("source") != "heuristic" or not row["text"]):
                row["text"] = " | ".join(str(posted[name]) for name in _RETRO_FIELDS if posted.get(name))
                row["ts"] = posted.get("created_at")
        after = self._filters["after"] or ""
        return _SmallIndex(
            [row for row in rows.values() if (row["ts"] or "") >= after and self._may_match(row["text"])]
        )

    def _small(self, source: str, match: str) -> list[dict[str, Any]]:
        return (self._skills if source == "skill" else self._retros).matches(match)

    def count(self, source: str, match: str) -> int:
        if source not in _INDEXED:
            return len(self._small(source, match))
        parameters = self._filters | {"match": match, "source": source}
        return int(self._store.value(f"SELECT count(*) FROM {_INDEXED[source][0]}", parameters))

    def best(self, source: str, match: str, limit: int, offset: int) -> list[dict[str, Any]]:
        """The best matches, each with its whole `text`. Ties go to the newer."""
        if source not in _INDEXED:
            return [dict(row) for row in self._small(source, match)[offset : offset + limit]]
        matches, columns, table, key, text = _INDEXED[source]
        # Text is fetched afterwards, so that it is not dragged through the sort.
        rows = self._store.dicts(
            f"""SELECT {columns}, {table}.{key} AS text FROM {matches}
            ORDER BY rank, ts DESC LIMIT :limit OFFSET :offset""",
            self._filters | {"match": match, "source": source, "limit": limit, "offset": offset},
        )
        fetch = f"SELECT {text} FROM {table} WHERE {key} = ?"
        return [row | {"text": self._store.value(fetch, (row["text"],)) or ""} for row in rows]
