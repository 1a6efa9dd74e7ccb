"""Making derived data again from stored rows, which also reaches sessions whose transcripts are gone."""

from collections import Counter
from collections.abc import Iterable

from axctl.store import evidence
from axctl.store.database import Store


def unsettle(store: Store, session_id: str) -> None:
    store.run("UPDATE session SET is_settled = 0 WHERE id = ?", (session_id,))


def intents(store: Store, session_ids: Iterable[str], *, dry_run: bool = False) -> Counter[tuple[str, str]]:
    """Classify turns again, and count them by old and new intent."""
    from axctl.ingest.fold import Fold

    transitions: Counter[tuple[str, str]] = Counter()
    for session_id in session_ids:
        facts = evidence.load(store, session_id, "turns")
        before = [(turn, turn.intent, turn.cue) for turn in facts.turns.values()]
        Fold().add(facts)
        transitions.update((intent, turn.intent) for turn, intent, _ in before)
        rows = [(t.intent, t.cue, t.id, session_id) for t, intent, cue in before if (intent, cue) != (t.intent, t.cue)]
        if rows and not dry_run:
            _update(store, session_id, "turn_row SET intent = ?, cue = ?", rows)
    return transitions


def outcomes(store: Store, session_ids: Iterable[str]) -> None:
    from axctl.sessions.calls import annotate

    for session_id in session_ids:
        facts, rows = evidence.load(store, session_id, "calls"), []
        for call in facts.calls.values():
            before = (call.command_norm, call.check_kind, call.outcome, call.signature, call.is_failure)
            annotate(facts, call)
            if (after := (call.command_norm, call.check_kind, call.outcome, call.signature, call.is_failure)) != before:
                rows.append((*after, call.id, session_id))
        if rows:
            _update(
                store,
                session_id,
                "tool_call_row SET command_norm = ?, check_kind = ?, outcome = ?, signature = ?, is_failure = ?",
                rows,
            )


def _update(store: Store, session_id: str, change: str, rows: Iterable[tuple[str | bool | None, ...]]) -> None:
    with store.transaction():
        store.run_many(f"UPDATE {change} WHERE id = ? AND session_id = ?", rows)
        unsettle(store, session_id)
