"""Place each changed session in its threads, and write the cards of those that are in progress."""

from functools import partial

import msgspec

from axctl.base import branches, clock, paths
from axctl.memory.handoff import cards, merges, threads
from axctl.store import evidence
from axctl.store.database import Store
from axctl.store.stages import Context, Counts, Stage, refresh_changed

_VERSION = 1
# The short handoff has room for no more than the first session and these.
_LATEST_SESSIONS = 3
_RECENT = """
    SELECT DISTINCT repository_id, branch FROM own_stretch WHERE ended_at >= ? AND branch NOT NULL"""
_SESSIONS = """
    SELECT session_id, json_group_array(json_array(first_seq, last_seq)) FROM own_stretch
    WHERE repository_id IS ? AND branch = ? AND started_at > ? GROUP BY 1 ORDER BY max(ended_at)"""
_STAMP = "SELECT stamp FROM unit_session JOIN unit USING (source, key) WHERE session_id = ?"


def run(context: Context) -> Counts:
    changed: list[str] = []

    def refresh(store: Store, chosen: dict[str, str]) -> int:
        changed.extend(msgspec.json.decode(chosen["sessions"]))
        return threads.refresh(store, chosen)

    sessions = refresh_changed(context, "threads", _VERSION, refresh)
    return {"sessions": sessions, "cards": _refresh_cards(context.store, set(changed))}


def _refresh_cards(store: Store, changed: set[str]) -> int:
    closed, oldest = merges.refresh(store), clock.days_ago(cards.ACTIVE_DAYS)
    known = {(card.session_id, card.branch): card for card in cards.stored()}
    wanted, written = set(), 0
    for repository_id, branch in store.rows(_RECENT, (oldest,)):
        closed_at = closed.get(repository_id, {}).get(branch, "")
        sessions = store.rows(_SESSIONS, (repository_id, branch, closed_at)) if branches.topic(branch) else []
        for session_id, spans in dict([*sessions[:1], *sessions[-_LATEST_SESSIONS:]]).items():
            wanted.add((session_id, branch))
            old = known.get((session_id, branch))
            if not old or (session_id in changed and old.size <= _size_read(store, session_id)):
                _card(store, session_id, branch, msgspec.json.decode(spans), repository_id).save()
                written += 1
    for key, card in known.items():
        if key not in wanted and (card.active_at < oldest or (key[0] in changed and _is_misplaced(store, card))):
            paths.remove(card.file)
    return written


def _size_read(store: Store, session_id: str) -> int:
    """A hook may have read further, and then its card stands."""
    size = (store.value(_STAMP, (session_id,)) or "").partition(":")[0]
    return int(size) if size.isdigit() else 0


def _is_misplaced(store: Store, card: cards.Card) -> bool:
    """A hook cannot see that another session moved the branch."""
    sql = "SELECT 1 FROM own_stretch WHERE session_id = ? AND branch IS ?"
    return card.size <= _size_read(store, card.session_id) and not store.value(sql, (card.session_id, card.branch))


def _card(store: Store, session_id: str, branch: str, spans: list[tuple[int, int]], place: str | None) -> cards.Card:
    # An ingest with nothing new should not pay for these.
    from axctl.memory.handoff.card_writing import card_of
    from axctl.memory.handoff.handoff import story_of
    from axctl.retros.saving import vetted

    session = evidence.load(store, session_id).session
    session.title = store.value("SELECT label FROM session WHERE id = ?", (session_id,))
    card = card_of(session, story_of(store, session_id).within(spans), branch, partial(vetted, store, session_id))
    card.place, card.size = place or card.place, _size_read(store, session_id)
    return card


STAGE = Stage("threads", run)
