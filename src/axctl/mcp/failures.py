"""The tool that looks a failure up."""

from axctl.mcp.scopes import Project
from axctl.memory.failures import listing
from axctl.store.database import Store
from axctl.store.scope import Scope, chosen_repositories


def failures(store: Store, text: str | None = None, project: Project = None) -> object:
    """Call before investigating a failure: did earlier sessions meet it, and what mended it?

    `text` is a test's name or an error line. With none, lists what still fails."""
    scope = Scope(repository_ids=chosen_repositories(store, project))
    return listing.failures(store, scope, text, limit=5, for_agent=True)
