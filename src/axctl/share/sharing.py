"""Sharing a session, which may not have been ingested yet."""

from dataclasses import dataclass

from axctl.base.errors import NotFoundError
from axctl.costs.repricing import priced_graph
from axctl.share import bundle, gist
from axctl.share.bundle import Bundle


@dataclass(frozen=True)
class Shared:
    session_id: str
    visibility: str
    turns: int
    tool_calls: int
    subagents: int
    size_bytes: int
    rules: list[str]
    files: list[str]
    # None in a preview.
    url: str | None


def bundle_of(prefix: str) -> Bundle:
    try:
        with priced_graph() as store:
            return bundle.build(store, prefix)
    except NotFoundError:
        from axctl.ingest.pipeline import ingest
        from axctl.store.stages import Request

        if ingest(Request(label="share")).status == "queued":
            raise NotFoundError(f"No session {prefix} yet. An ingest is running; try again when it ends") from None
    with priced_graph() as store:
        return bundle.build(store, prefix)


def share(found: Bundle, *, is_public: bool, is_confirmed: bool) -> Shared:
    """Publish the bundle; unless confirmed, only describe it."""
    description = f"Agent session {found.session_id}, shared with ax"
    url = gist.publish(found.files, description, is_public=is_public) if is_confirmed else None
    counts = (found.turns, found.tool_calls, found.subagents, found.size_bytes)
    return Shared(found.session_id, "public" if is_public else "secret", *counts, found.rules, list(found.files), url)
