"""Place each changed session in its threads, and write the cards of those that are in progress."""

import msgspec

from axctl.base import branches, clock, paths
from axctl.memory.handoff import cards, merges, threads
from axctl.store import evidence
from axctl.store.database import Store
from axctl.store.stages import Context, Counts, Stage, refresh_changed

_VERSION = 1
# The short handoff has room for no more than the first session and these.
_LATEST_SESSIONS = 3
# Vetting an agent's words means reading its transcript again. Only a repository's latest branches get that.
_VETTED_BRANCHES = 8
_RECENT = f"""
    SELECT repository_id, branch,
        row_number() OVER (PARTITION BY repository_id ORDER BY max(ended_at) DESC) <= {_VETTED_BRANCHES}
    FROM own_stretch WHERE ended_at >= ? AND branch NOT NULL GROUP BY 1, 2"""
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
    for repository_id, branch, is_recent in store.rows(_RECENT, (oldest,)):
        closed_at = closed.get(repository_id, {}).get(branch, "")
        sessions = store.rows(_SESSIONS, (repository_id, branch, closed_at)) if branches.topic(branch) else []
        for session_id, spans in dict([*sessions[:1], *sessions[-(_LATEST_SESSIONS if is_recent else 1) :]]).items():
            wanted.add((session_id, branch))
            old = known.get((session_id, branch))
            if not old or (session_id in changed and old.size <= _size_read(store, session_id)):
                is_vetted = is_recent and session_id == sessions[-1][0]
                card = _card(store, session_id, branch, msgspec.json.decode(spans), is_vetted=is_vetted)
                card.place = repository_id or card.place
                card.save()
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


def _card(store: Store, session_id: str, branch: str, spans: list[tuple[int, int]], *, is_vetted: bool) -> cards.Card:
    # An ingest with nothing new should not pay for these.
    from axctl.memory.handoff.card_writing import card_of
    from axctl.memory.handoff.excerpts import plan_title
    from axctl.memory.handoff.handoff import story_of
    from axctl.retros.saving import vetted

    session = evidence.load(store, session_id).session
    session.title = store.value("SELECT label FROM session WHERE id = ?", (session_id,))
    story = story_of(store, session_id).within(spans)

    def vet(notes: list[str]) -> list[str]:
        # The person has approved a plan, so for its title the stored output will do.
        titles = [plan_title(said.text) for said in story.said if said.kind == "plan"]
        wanted = notes if is_vetted else [note for note in notes if note in titles]
        return vetted(store, session_id, wanted, rereads=is_vetted) if wanted else []

    card = card_of(session, story, branch, vet)
    card.size = _size_read(store, session_id)
    return card


STAGE = Stage("threads", run)
