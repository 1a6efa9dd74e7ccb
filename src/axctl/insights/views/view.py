"""What an insight is, and the pieces of SQL that several share."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

from axctl.insights.views.wording import ABOUT, CONFIDENCE_NOTE
from axctl.store.database import Store
from axctl.store.scope import EVERYTHING, Scope

Row = dict[str, Any]
# `:limit`, and a scope's parameters.
Filters = dict[str, Any]

DEFAULT_LIMIT = 20
TEXT_LENGTH = 500


class Insight(NamedTuple):
    name: str
    question: str
    # Names, split by spaces. One ending in `*` is long text and goes under its row; one ending in `[]` is a list.
    layout: str
    # SQL that gives lists as JSON, or a function that does the same.
    query: str | Callable[[Store, Filters], list[Row]]
    # Why there may be no rows in a graph that has sessions.
    when_empty: str
    # False when it is about the whole graph, so that a scope changes nothing.
    is_filtered: bool = True
    note: str | None = None
    # A line for all that the limit left out of these rows, if it left out anything.
    rest: Callable[[Store, Scope, list[Row]], str | None] | None = None

    @property
    def about(self) -> str:
        return ABOUT.get(self.name, "")

    @property
    def notes(self) -> list[str]:
        is_weighed = not {"confidence", "avg_confidence"}.isdisjoint(self.columns)
        return list(filter(None, (self.note, CONFIDENCE_NOTE if is_weighed else None)))

    @property
    def columns(self) -> list[str]:
        return [name.rstrip("*[]") for name in self.layout.split()]

    @property
    def long_columns(self) -> list[str]:
        return [name.removesuffix("*") for name in self.layout.split() if name.endswith("*")]

    @property
    def list_columns(self) -> list[str]:
        return [name.removesuffix("[]") for name in self.layout.split() if name.endswith("[]")]

    def rows(self, store: Store, scope: Scope = EVERYTHING, *, limit: int = DEFAULT_LIMIT) -> list[Row]:
        """Each row has exactly `columns`. A list holds text, or objects of plain values."""
        filters = scope.parameters | {"limit": limit}
        return self.shaped(
            store.dicts(self.query, filters) if isinstance(self.query, str) else self.query(store, filters)
        )

    def shaped(self, found: list[Row]) -> list[Row]:
        columns, lists = self.columns, self.list_columns
        return [{name: json.loads(row[name]) if name in lists else row[name] for name in columns} for row in found]


def project(session_id: str) -> str:
    return f"(SELECT name FROM repository WHERE id = (SELECT repository_id FROM session WHERE id = {session_id}))"


def turn_text(session_id: str, seq: str) -> str:
    return f"(SELECT substr(text, 1, {TEXT_LENGTH}) FROM turn_row WHERE session_id = {session_id} AND seq = {seq})"


def examples(same_group: str, count: int) -> str:
    """The newest turns of a group, from a table named `fact` that has `session_id`, `turn_seq` and `ts`."""
    return f"""(SELECT json_group_array(json_object(
            'session', session_id, 'turn_seq', turn_seq, 'ts', ts,
            'text', {turn_text("example.session_id", "example.turn_seq")}))
        FROM (SELECT session_id, turn_seq, ts FROM fact WHERE {same_group}
            ORDER BY ts DESC, session_id, turn_seq DESC LIMIT {count}) AS example)"""


def failures_before(window: str, count: int) -> str:
    """A query for the latest tool failures between a row of `turn_window` and the human turn before it."""
    return f"""SELECT summary FROM tool_failure WHERE session_id = {window}.session_id
        AND turn_seq BETWEEN {window}.since_seq AND {window}.seq - 1
        ORDER BY turn_seq DESC, seq DESC LIMIT {count}"""
