"""What recall searches. Every source counts and ranks its matches for one FTS5 expression."""

import json
from functools import cached_property
from typing import Any

import apsw

from axctl.base import search
from axctl.briefing import journal
from axctl.briefing.notes import RETRO_FIELDS
from axctl.store.database import Store
from axctl.store.scope import SESSION_CHOSEN, during, in_repositories

SOURCES = ("turn", "commit", "skill", "command", "error", "retro")

Filters = dict[str, Any]

_WITH_SKILL = "(:skill IS NULL OR {0} IN (SELECT session_id FROM skill_invocation WHERE name = :skill))"
_OF_SESSION = f"{SESSION_CHOSEN} AND {_WITH_SKILL.format('session.id')}"
_RECENT = during()
_PROJECT = "(SELECT name FROM repository WHERE repository.id = {0}.repository_id) AS project"
_SESSION = f"session.id AS session_id, session.source, session.parent_id, {_PROJECT.format('session')}, ts"

_TURNS = f"""
    turn_search JOIN turn ON turn.row = turn_search.rowid JOIN session ON session.id = session_id
    WHERE turn_search MATCH :match AND {_OF_SESSION} AND {_RECENT}"""
_CALLS = f"""
    call_search JOIN tool_call ON tool_call.row = call_search.rowid JOIN session ON session.id = session_id
    WHERE call_search MATCH :column || ': (' || :match || ')' AND {_OF_SESSION} AND {_RECENT}"""
_COMMITS = f"""
    commit_search JOIN git_commit USING (repository_id, sha)
    WHERE commit_search MATCH :match AND {in_repositories("git_commit.repository_id")} AND {_RECENT}
    AND (:skill IS NULL OR sha IN (SELECT sha FROM produced WHERE {_WITH_SKILL.format("session_id")}))"""
_RETROS = f"""
    retro_search JOIN (SELECT *, created_at AS ts FROM retro) AS retro ON retro.row = retro_search.rowid
    JOIN session ON session.id = session_id
    WHERE retro_search MATCH :match AND {_OF_SESSION} AND {_RECENT}
    AND session.id NOT IN (SELECT value FROM json_each(:replaced))"""
_RETRO = f"{_SESSION}, 'assistant' AS role, NULL AS turn_id, NULL AS turn_seq"
_WITH_SESSION = "JOIN session ON session.id = session_id"
_TURN_HIT = f"""{_SESSION}, role, turn.id AS turn_id, seq AS turn_seq, turn_words.text
    FROM turn JOIN turn_words USING (row) {_WITH_SESSION}"""
_CALL_HIT = f"{_SESSION}, 'assistant' AS role, NULL AS turn_id, turn_seq, {{}} AS text FROM tool_call {_WITH_SESSION}"
_COMMIT_HIT = f"sha, repository_id, {_PROJECT.format('git_commit')}, ts, subject || ' ' || body AS text FROM git_commit"
_RETRO_HIT = f"""{_RETRO}, concat_ws(' | ', {", ".join(RETRO_FIELDS)}) AS text
    FROM (SELECT *, created_at AS ts FROM retro) AS retro {_WITH_SESSION}"""
# For each indexed source: its matches, their table and key, and how to read one as a hit.
_INDEXED = {
    "turn": (_TURNS, "turn", "row", _TURN_HIT),
    "command": (_CALLS, "tool_call", "row", _CALL_HIT.format("coalesce(command, '')")),
    "error": (_CALLS, "tool_call", "row", _CALL_HIT.format("output")),
    "commit": (_COMMITS, "git_commit", "rowid", _COMMIT_HIT),
    "retro": (_RETROS, "retro", "row", _RETRO_HIT),
}
_SKILLS = f"""
    SELECT name, description, name || ' ' || description AS text FROM skill
    WHERE (repository_id IS NULL OR {in_repositories("repository_id")}) AND (:skill IS NULL OR name = :skill)
    GROUP BY name ORDER BY name"""
_POSTED_RETRO = f"""
    SELECT {_RETRO}, :text AS text FROM session, (SELECT :ts AS ts)
    WHERE session.id = :id AND {_OF_SESSION} AND {_RECENT}"""


class SmallIndex:
    """Rows with a `text`, so few that they are indexed for each search."""

    def __init__(self, rows: list[dict[str, Any]]) -> None:
        self._rows, self._store = rows, Store(apsw.Connection(":memory:"))
        self._store.run(f"CREATE VIRTUAL TABLE found USING fts5 (text, content = '', tokenize = '{search.TOKENIZER}')")
        with self._store.transaction():
            texts = [(index, search.indexed_text(row["text"])) for index, row in enumerate(rows)]
            self._store.run_many("INSERT INTO found (rowid, text) VALUES (?, ?)", texts)

    def scored(self, expression: str) -> list[tuple[dict[str, Any], float]]:
        sql = "SELECT rowid, -rank FROM found WHERE found MATCH ? ORDER BY rank, rowid"
        return [(self._rows[index], score) for index, score in self._store.rows(sql, (expression,))]

    def matches(self, expression: str) -> list[dict[str, Any]]:
        return [row for row, _ in self.scored(expression)]


def _awaiting_ingest(store: Store) -> list[dict[str, str]]:
    if not journal.inbox():
        return []
    # It is slow to import, and the inbox is mostly empty.
    from axctl.retros import table as retros

    return [
        {"id": one.session_id, "ts": one.created_at, "text": retros.text(one)} for one in retros.awaiting_ingest(store)
    ]


class Sources:
    """The sources, narrowed by a scope's parameters and `skill`."""

    def __init__(self, store: Store, filters: Filters) -> None:
        self._store, self._posted = store, _awaiting_ingest(store)
        self._filters = filters | {"replaced": json.dumps([one["id"] for one in self._posted])}
        self._ordered: dict[tuple[str, str], list[tuple[Any, ...]]] = {}

    @cached_property
    def _skills(self) -> SmallIndex | None:
        return SmallIndex(rows) if (rows := self._store.dicts(_SKILLS, self._filters)) else None

    @cached_property
    def _posted_retros(self) -> SmallIndex:
        rows = (row for one in self._posted for row in self._store.dicts(_POSTED_RETRO, self._filters | one))
        return SmallIndex(list(rows))

    def _small(self, source: str, match: str) -> list[dict[str, Any]]:
        if source == "retro" and self._posted:
            return self._posted_retros.matches(match)
        return self._skills.matches(match) if source == "skill" and self._skills else []

    def _in_order(self, source: str, match: str) -> list[tuple[Any, ...]]:
        """The key of every match, and for a turn its session. Ties go to the newer."""
        if (source, match) not in self._ordered:
            matches, table, key, _ = _INDEXED[source]
            sql = f"SELECT {table}.{key}{', session_id' * (source == 'turn')} FROM {matches} ORDER BY rank, ts DESC"
            self._ordered[source, match] = self._store.rows(sql, self._filters | {"match": match, "column": source})
        return self._ordered[source, match]

    def count(self, source: str, match: str, *, is_shown: bool = False) -> int:
        """Matches that will be shown are ranked as they are counted, which saves finding them twice."""
        found = len(self._small(source, match))
        if source not in _INDEXED:
            return found
        if is_shown:
            return found + len(self._in_order(source, match))
        parameters = self._filters | {"match": match, "column": source}
        return found + int(self._store.value(f"SELECT count(*) FROM {_INDEXED[source][0]}", parameters))

    def sessions(self, match: str) -> list[str]:
        """Those with a matching turn, in the order of their best."""
        return list(dict.fromkeys(session_id for _, session_id in self._in_order("turn", match)))

    def best(self, source: str, match: str, limit: int, offset: int) -> list[dict[str, Any]]:
        """The best matches, each with its whole `text`. Retros just posted come first."""
        small = self._small(source, match)
        found = [dict(row) for row in small[offset : offset + limit]]
        if source in _INDEXED:
            _, table, key, hit = _INDEXED[source]
            start = max(0, offset - len(small))
            for row, *_ in self._in_order(source, match)[start : start + limit - len(found)]:
                found += self._store.dicts(f"SELECT {hit} WHERE {table}.{key} = ?", (row,))
        return found
