"""What does the graph hold?"""

from dataclasses import dataclass

from axctl.insights.views import insight
from axctl.insights.views.view import Insight, Row
from axctl.store.database import Store

_SECTIONS = {
    "Schema coverage": "schema",
    "Repositories": "repositories",
    "Git correlation": "git",
    "Checkouts": "checkouts",
    "Failure hotspots": "tools",
    "Recent friction": "friction",
    "Recent sessions": "sessions",
}
_EVERY_TABLE = 1000


@dataclass(frozen=True)
class Totals:
    sessions: int
    subagents: int
    repositories: int
    turns: int
    tool_calls: int
    tool_errors: int
    commits: int


@dataclass(frozen=True)
class Section:
    title: str
    view: Insight
    rows: list[Row]


_TOTALS = """
    SELECT count(*) FILTER (WHERE is_top_level), count(*) FILTER (WHERE relation = 'subagent'),
        count(DISTINCT repository_id), total(turns), total(tool_calls), total(tool_errors),
        (SELECT count(*) FROM git_commit)
    FROM session"""


def totals(store: Store) -> Totals:
    return Totals(*map(int, store.rows(_TOTALS)[0]))


def harnesses(store: Store) -> list[str]:
    return store.column("SELECT DISTINCT source FROM session ORDER BY 1")


def report_sections(store: Store, limit: int) -> list[Section]:
    return [
        Section(title, insight(name), insight(name).rows(store, limit=_EVERY_TABLE if name == "schema" else limit))
        for title, name in _SECTIONS.items()
    ]
