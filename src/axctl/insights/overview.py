"""What does the graph hold?"""

from dataclasses import dataclass

from axctl.insights.commits_made import commits_made
from axctl.store.database import Store
from axctl.store.scope import EVERYTHING, SESSION_IN_SCOPE, Scope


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
        count(DISTINCT repository_id), total(turns), total(tool_calls), total(tool_errors)
    FROM session WHERE {SESSION_IN_SCOPE}"""


def totals(store: Store, scope: Scope = EVERYTHING) -> Totals:
    made = commits_made(store, store.column(f"SELECT id FROM session WHERE {SESSION_IN_SCOPE}", scope.parameters))
    counts = (*store.rows(_TOTALS, scope.parameters)[0], sum(scope.period.holds(commit.ts) for _, commit in made))
    return Totals(*map(int, counts))


def harnesses(store: Store) -> list[str]:
    return store.column("SELECT DISTINCT source FROM session ORDER BY 1")
