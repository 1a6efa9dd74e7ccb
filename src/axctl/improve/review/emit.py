"""Storing a retro on request, and passing it on to the next session."""

from msgspec import Struct, field, structs

from axctl.base import clock
from axctl.base.errors import NotFoundError
from axctl.base.records import Retro, RetroSource, Session
from axctl.improve import listing, retro_lessons
from axctl.improve.review import briefs
from axctl.lessons import delivery, table
from axctl.retros import blocks
from axctl.retros import table as retros
from axctl.retros.saving import heuristic, save_authored, stored_session
from axctl.store import lookup as common
from axctl.store.database import Store

_CITING = """id IN (SELECT lesson_id FROM lesson_retro WHERE session_id = ?1
    UNION SELECT lesson_id FROM lesson_hit WHERE cites = 'retro' AND ref = ?1)"""


class FedProposal(Struct):
    id: str
    status: str
    title: str


class Emitted(Retro):
    """A retro, and the proposals that cite it."""

    fed: list[FedProposal] = field(default_factory=list)


def session_meant(store: Store, given: str | None, directory: str) -> Session:
    """The session meant. One that is not ingested yet is known only by the id given."""
    if not given:
        sql = "SELECT id FROM session WHERE repository_id = ? AND is_top_level ORDER BY ended_at DESC LIMIT 1"
        if not (given := store.value(sql, (common.repository_here(store, directory),))):
            raise NotFoundError("This repository has no session yet. Run `ax ingest`, or name one with --session.")
    try:
        given = common.session_id(store, given) if len(given) >= common.SHORTEST_PREFIX else given
    except NotFoundError:
        return Session(given, "", cwd=directory)
    return stored_session(store, given) or Session(given, "", cwd=directory)


def emit_retro(store: Store, content: object, session_id: str | None, source: RetroSource, directory: str) -> Retro:
    """Store the retro given, or with no content the heuristic one. Gives the session's current retro."""
    session = session_meant(store, session_id, directory)
    if content is not None:
        retro = blocks.authored(content, session, source, clock.now())
        save_authored(store, retro)
        retro_lessons.refresh(store)
        briefs.complete(store, session.id)
    elif session.source:
        retro = heuristic(store, session)
        retros.save(store, retro)
    else:
        raise NotFoundError(f"Session {session.id} is not in the graph. Run `ax ingest`, or give --tried.")
    delivery.refresh_briefing(store)
    return retros.current(store, session.id) or retro


def with_fed_proposals(store: Store, retro: Retro) -> Emitted:
    citing = table.where(store, _CITING, (retro.session_id,))
    shown = (listing.view(store, lesson) for lesson in citing)
    fed = [FedProposal(one.id, one.status, one.title) for one in shown if one.status != "superseded"]
    return Emitted(**structs.asdict(retro), fed=fed)
