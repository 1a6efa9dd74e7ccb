"""What does the graph hold?"""

from dataclasses import dataclass

from axctl.store.database import Store
from axctl.store.scope import EVERYTHING, SESSION_IN_SCOPE, Scope, during, in_repositories


@dataclass(frozen=True)
class Totals:
    sessions: int
    subagents: int
    repositories: int
    turns: int
    tool_calls: int
    tool_errors: int
    commits: int


_TOTALS = f"""
    SELECT count(*) FILTER (WHERE is_top_level), count(*) FILTER (WHERE relation = 'subagent'),
        count(DISTINCT repository_id), total(turns), total(tool_calls), total(tool_errors),
        (SELECT count(*) FROM known_commit WHERE {in_repositories()} AND {during()})
    FROM session WHERE {SESSION_IN_SCOPE}"""


def totals(store: Store, scope: Scope = EVERYTHING) -> Totals:
    return Totals(*map(int, store.rows(_TOTALS, scope.parameters)[0]))


def harnesses(store: Store) -> list[str]:
    return store.column("SELECT DISTINCT source FROM session ORDER BY 1")
