"""Querying top-level sessions together with their subagents, which count toward them."""

import json
from collections import Counter
from typing import Any

from axctl.store.database import Store

_MEMBERS = "SELECT id, root_id FROM session WHERE root_id IN (SELECT value FROM json_each(:roots))"


class Sessions:
    """Some top-level sessions. In a query, `member` is each of them and each of their subagents."""

    def __init__(self, store: Store, roots: list[str]) -> None:
        self.store, self.roots = store, roots

    def rows(self, sql: str, **parameters: object) -> list[tuple[Any, ...]]:
        known = {"roots": json.dumps(self.roots), **parameters}
        return self.store.rows(f"WITH member AS MATERIALIZED ({_MEMBERS}) {sql}", known)

    def counted(self, source: str, **parameters: object) -> Counter[str]:
        """How many rows each top-level session has in a FROM clause."""
        return Counter(row[0] for row in self.rows(f"SELECT member.root_id {source}", **parameters))
