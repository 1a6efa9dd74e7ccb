"""Forgetting sessions, and all that was derived from them."""

import json
from dataclasses import dataclass

from axctl.base.errors import NotFoundError
from axctl.ingest import pipeline
from axctl.ingest.stage_list import STAGES
from axctl.lessons import refreshing as lessons
from axctl.store import database, forgetting
from axctl.store import lookup as common
from axctl.store.stages import Request


@dataclass(frozen=True)
class Forgotten:
    sessions: list[str]
    # Forks and originals that hold their own copy of some of the same turns.
    sharing_history: list[str]


def chosen_sessions(prefixes: tuple[str, ...], project: str | None) -> list[str]:
    """The sessions named, with their subagents."""
    with database.reading() as store:
        found = [common.session_id(store, prefix) for prefix in prefixes]
        if project:
            sql = "SELECT id FROM session WHERE repository_id IN (SELECT value FROM json_each(?))"
            found += store.column(sql, (json.dumps(common.project_repositories(store, project)),))
        if not found:
            raise NotFoundError(f"The project {project} has no sessions")
        return forgetting.with_subagents(store, found)


def forget(session_ids: list[str]) -> Forgotten:
    with database.writing() as store:
        sharers = forgetting.remove(store, session_ids)
        # The stages see only sessions that changed, and there may be none left.
        lessons.refresh(store, has_new_evidence=True)
    redone = tuple(stage.name for stage in STAGES if stage.name not in pipeline.FROM_THE_FOLD)
    pipeline.ingest(Request(derive_only=True, reparse=redone, label="forget"))
    with database.writing() as store:
        forgetting.erase_traces(store)
    return Forgotten(session_ids, sharers)
