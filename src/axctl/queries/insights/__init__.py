"""The registry of insights. One added to a group's `VIEWS` shows in the CLI, the API and the dashboard."""

from axctl.errors import RefusedError
from axctl.queries.insights import classified, commits, failures, inventory, language, workflow
from axctl.queries.insights.view import DEFAULT_LIMIT, Insight, Row

__all__ = ["DEFAULT_LIMIT", "DEFAULT_VIEW", "GROUPS", "INSIGHTS", "Insight", "Row", "insight"]

GROUPS = {
    "Inventory": inventory.VIEWS,
    "Failures": failures.VIEWS,
    "What the user said": language.VIEWS,
    "Classifier results": classified.VIEWS,
    "Tokens and workflow": workflow.VIEWS,
    "Commits": commits.VIEWS,
}
INSIGHTS = {view.name: view for views in GROUPS.values() for view in views}
DEFAULT_VIEW = "repositories"


def insight(name: str) -> Insight:
    if name not in INSIGHTS:
        raise RefusedError(f"Unknown view {name}. The views are: {', '.join(INSIGHTS)}")
    return INSIGHTS[name]
