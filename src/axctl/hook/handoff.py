"""Give a session the short handoff of the work that it carries on."""

import os

from axctl.base import branches, clock, config, paths
from axctl.briefing import journal
from axctl.hook.event import Event
from axctl.memory.handoff import cards
from axctl.memory.handoff.cards import Card

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from axctl.hook.event import Answer

_MOST_READ_AGAIN = 2
# Where no event says which session was cleared, it is the only one that was active so lately.
_MINUTES_BEFORE_A_CLEAR = 60
_SECONDS_FROM_END_TO_CLEAR = 600


def is_on(settings: config.Settings) -> bool:
    return settings.retro_inject and settings.handoff_inject


def at_start(event: Event) -> "Answer":
    """A fault here must not cost the session its rules."""
    try:
        return _answer(event) if _is_wanted(event) else {}
    except Exception:
        from axctl.base import error_log

        error_log.record("hooks")
        return {}


def _is_wanted(event: Event) -> bool:
    return bool(event.cwd) and not event.is_subagent and not os.environ.get("AX_STARTED")


def _answer(event: Event) -> "Answer":
    source, root, branch = event.text("source"), paths.current_root(event.cwd), branches.current(event.cwd)
    if source == "compact":
        return _after_compaction(event)
    if branches.topic(branch, branches.remote_default(root)):
        thread = _on_topic_branch(event, branch)
        subject, command = f"the branch {branch}", "ax handoff"
    else:
        thread = _cleared(event, root, branch) if source == "clear" else []
        subject, command = "the session that was cleared", f"ax handoff {thread[0].session_id if thread else ''}"
    _note_start(event, root, branch, follows=thread[-1].session_id if thread and source == "clear" else "")
    thread = [card for card in thread if card.goal or card.said or card.state]
    # A script's runs are seldom the work, where there is any other.
    thread = [card for card in thread if not card.is_scripted] or thread
    if not thread or not _is_attended(event):
        return {}
    from axctl.base.inert import inert

    text = _fitted(event, lambda room: cards.at_a_start(thread, inert(subject), command, room))
    return _given(event, text, f"ax: gave the agent the handoff of {subject} (`{command}`)")


def _on_topic_branch(event: Event, branch: str | None) -> list[Card]:
    found = _current(event, cards.on_branch(event.cwd, branch), branch)
    others = [card for card in found if card.session_id != event.session_id and (card.goal or card.said or card.state)]
    # A session that is resumed or forked knows its own past, but not what others did since.
    known_until = max((card.active_at for card in found if card.session_id == event.session_id), default="9")
    oldest = known_until if event.text("source") in ("resume", "fork") else ""
    is_news = others and others[-1].active_at > max(oldest, clock.days_ago(cards.ACTIVE_DAYS))
    return others if is_news else []


def _cleared(event: Event, root: str, branch: str | None) -> list[Card]:
    """On a trunk, only the session that this one replaces, and only if its work is not yet committed."""
    found = [card for card in cards.on_branch(event.cwd, branch, is_trunk=True) if card.directory == root]
    followed = {event.session_id, *(card.follows for card in found)}
    found = [card for card in found if card.harness == event.harness and card.session_id not in followed][-8:]
    just_now = clock.days_ago(_SECONDS_FROM_END_TO_CLEAR / 86400)
    ended = {card.session_id: _end_of(card) for card in found}
    cleared = [card for card in found if ended[card.session_id].get("reason") == "clear"]
    cleared = sorted(
        (card for card in cleared if ended[card.session_id]["ts"] > just_now),
        key=lambda card: ended[card.session_id]["ts"],
    )
    lately = clock.days_ago(_MINUTES_BEFORE_A_CLEAR / 1440)
    chosen = cleared[-1:] or [card for card in found if not ended[card.session_id] and card.active_at > lately]
    if len(chosen) != 1:
        return []
    if chosen[0].is_behind():
        _read_again(chosen[0])
    return [
        card
        for card in cards.stored(session_id=chosen[0].session_id)
        if card.branch == branch and not card.is_committed
    ]


def _end_of(card: Card) -> dict[str, str]:
    return next((one for one in reversed(journal.events(card.session_id)) if one["kind"] == "ended"), {})


def _current(event: Event, found: list[Card], branch: str | None) -> list[Card]:
    behind = [card for card in found[-8:] if card.session_id != event.session_id and card.is_behind()]
    for card in behind[-_MOST_READ_AGAIN:]:
        _read_again(card)
    return cards.on_branch(event.cwd, branch) if behind else found


def _read_again(card: Card) -> None:
    from axctl.hook import progress

    progress.write_cards(progress.advance(card.harness, card.session_id, card.path, saves=False)[0], card.directory)


def _note_start(event: Event, root: str, branch: str | None, follows: str) -> None:
    """An empty card, by which the next session finds this one even if it never stops."""
    card = Card(event.session_id, event.harness, branch, root, path=event.text("transcript_path"), follows=follows)
    if not os.path.exists(card.file):
        card.started_at = card.active_at = clock.now()
        card.save()


def before_compaction(event: Event) -> None:
    if _is_wanted(event):
        # The card of a compaction that was called off must not outlive a failure here.
        paths.remove(file := cards.compaction_file(event.session_id))
        if _is_attended(event) and (card := _own_card(event)):
            card.save(file)


def _after_compaction(event: Event) -> "Answer":
    """Some harnesses have no hook before a compaction, and an older install has no entry for it."""
    prepared = cards.load(file := cards.compaction_file(event.session_id))
    paths.remove(file)
    if not (_is_attended(event) and (card := prepared or _own_card(event))):
        return {}
    text = _fitted(event, lambda room: cards.after_a_compaction(card, room))
    return _given(event, text, "ax: gave the agent your words from before the compaction", is_prepared=bool(prepared))


def _own_card(event: Event) -> Card | None:
    """A compaction often comes in the middle of a turn, so only the transcript has the person's latest words."""
    if journal.is_forgotten(event.session_id):
        return None
    from axctl.hook import progress

    read, _ = progress.advance(event.harness, event.session_id, event.text("transcript_path"), saves=False)
    return progress.whole_card(read)


def _is_attended(event: Event) -> bool:
    if "interactive" in event.payload:
        return not event.is_headless
    return event.dialect.shows_notices(event.payload) or event.dialect.is_attended(event.payload)


def _fitted(event: Event, write: "Callable[[int], str]") -> str:
    """The room that the rules have left is in bytes, and a card's is in characters."""
    room = event.room
    while len((text := write(room)).encode(errors="replace")) > event.room:
        room = len(text) * 3 // 4
    return text


def _given(event: Event, text: str, line: str, **fields: object) -> "Answer":
    if not text:
        return {}
    event.record("delivery", route="handoff", items=[], characters=len(text), **fields)
    return event.context(text) | event.notice(line)
