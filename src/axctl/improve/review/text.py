"""Pending sessions, what a retro fed, and registered plans as text."""

from typing import TYPE_CHECKING

from axctl.base.output import lines, next_steps, table, when
from axctl.improve.listing import Proposals
from axctl.improve.review.pending import Pending
from axctl.retros import text as retros

if TYPE_CHECKING:
    from axctl.improve.plans import Registered
    from axctl.improve.review.emit import Emitted


def pending(result: Pending) -> str:
    if not result.sessions:
        return "No finished session lacks a retro. Run `ax ingest`, or widen --since."
    headers = ("session", "source", "project", "model", "turns", "friction", "reason", "last activity")
    rows = [
        (
            one.session_id,
            one.source,
            one.project,
            one.model,
            one.turns,
            one.friction,
            one.reason,
            when(one.last_activity),
        )
        for one in result.sessions
    ]
    more = f"({len(rows)} of {result.total_count} shown)" if result.total_count > len(rows) else None
    return lines(table(headers, rows, shrink=("project", "model")), more, next_steps(result.next))


def emitted(result: "Emitted") -> str:
    return lines(retros.retro(result), *(f"  fed {one.id} ({one.status}): {one.title}" for one in result.fed))


def reflection(result: Proposals) -> str:
    if not result.proposals:
        return "No proposal comes from recent retros. `ax retro pending` lists sessions to write one for."
    rows = [
        (rank, one.frequency, one.confidence, len({item.session_id for item in one.evidence}), one.id, one.title)
        for rank, one in enumerate(result.proposals, 1)
    ]
    return table(("rank", "freq", "conf", "sessions", "id", "title"), rows, shrink=("title",))


def registered(done: "Registered") -> str:
    if done.missing_safety:
        state = f"It stays open, since its safety contract lacks: {', '.join(done.missing_safety)}."
    elif done.task_path:
        state = f"Accepted as experiment {done.experiment_id}, with the task {done.task_path}"
    elif done.experiment_id:
        state = f"Accepted as experiment {done.experiment_id}, and applied at {done.artifact_path}"
    else:
        state = "It stays open."
    return lines(f"Registered {done.proposal_id}. {state}", next_steps(done.next))
