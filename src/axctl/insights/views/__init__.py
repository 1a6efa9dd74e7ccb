"""The registry of insights. One added to a group's `VIEWS` shows in the CLI, the API and the dashboard."""

from axctl.base.errors import RefusedError
from axctl.insights.views import classified, commits, failures, inventory, language, workflow
from axctl.insights.views.view import DEFAULT_LIMIT, Insight, Row
from axctl.store.database import Store

__all__ = [
    "DEFAULT_LIMIT",
    "DEFAULT_VIEW",
    "GROUPS",
    "INSIGHTS",
    "LEADING",
    "Insight",
    "Row",
    "has_sessions",
    "insight",
    "why_empty",
]

GROUPS = {
    "Inventory": inventory.VIEWS,
    "Failures": failures.VIEWS,
    "What the user said": language.VIEWS,
    "Classifier results": classified.VIEWS,
    "Tokens and workflow": workflow.VIEWS,
    "Commits": commits.VIEWS,
}
INSIGHTS = {view.name: view for views in GROUPS.values() for view in views}
# Those that people act on. Lists of the views lead with them.
LEADING = [
    INSIGHTS[name]
    for name in ("tools", "correction-contexts", "verification-gaps", "post-feature-fixes", "cache-health")
]
DEFAULT_VIEW = "repositories"


def insight(name: str) -> Insight:
    if name not in INSIGHTS:
        raise RefusedError(f"Unknown view {name}. The views are: {', '.join(INSIGHTS)}")
    return INSIGHTS[name]


def has_sessions(store: Store) -> bool:
    return bool(store.value("SELECT 1 FROM session LIMIT 1"))


def why_empty(store: Store, view: Insight, *, is_filtered: bool = False) -> str:
    """What to tell someone who got no rows."""
    if not has_sessions(store):
        return "The graph has no sessions yet. Run `ax ingest`."
    advice = "Try a longer period, or every project." if is_filtered else "`ax ingest` reads what is new."
    return f"{view.when_empty} {advice}"
