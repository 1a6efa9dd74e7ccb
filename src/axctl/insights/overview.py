"""What does the graph hold?"""

from dataclasses import dataclass

from axctl.insights import tool_failures
from axctl.insights.commits_made import commits_made
from axctl.store.database import Store
from axctl.store.scope import EVERYTHING, SESSION_IN_SCOPE, Scope, in_scope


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
        count(DISTINCT repository_id), (SELECT count(*) FROM turn WHERE {in_scope("turn")}),
        (SELECT count(*) FROM tool_call WHERE {in_scope("tool_call")})
    FROM session WHERE {SESSION_IN_SCOPE}"""


def totals(store: Store, scope: Scope = EVERYTHING) -> Totals:
    session_ids = store.column(f"SELECT id FROM session WHERE {SESSION_IN_SCOPE}", scope.parameters)
    [counts] = store.rows(_TOTALS, scope.parameters)
    counts += (tool_failures.count(store, scope), len(commits_made(store, session_ids, scope)))
    return Totals(*counts)


def harnesses(store: Store) -> list[str]:
    return store.column("SELECT DISTINCT source FROM session ORDER BY 1")
