"""Keeping the proposal table level with what the patterns find. Deriving never undoes a user's decision."""

from collections.abc import Collection
from dataclasses import replace

from axctl.briefing import notes
from axctl.improve import model, targets
from axctl.improve.model import Proposal
from axctl.lessons.adding import says_the_same
from axctl.store.database import Store

_DECIDED = ("accepted", "rejected")


def level(store: Store, patterns: Collection[str], drafts: list[Proposal]) -> int:
    """Store all that some patterns now give, and supersede their open proposals that are not among it."""
    with store.transaction():
        known = {proposal.id: proposal for proposal in model.proposals_where(store)}
        current = set()
        for draft in drafts:
            old = known.get(draft.id)
            if old and old.pattern not in patterns and old.status != "superseded":
                # Another pattern, or an agent, proposed it first.
                continue
            if (new := _merged(store, draft, old, known.values())) and new.id not in current:
                current.add(new.id)
                if new != old:
                    model.save(store, new)
        store.run_many(
            "UPDATE proposal SET status = 'superseded' WHERE id = ?",
            [(old.id,) for old in known.values() if _is_open_among(old, patterns) and old.id not in current],
        )
    return len(current)


def _is_open_among(proposal: Proposal, patterns: Collection[str]) -> bool:
    return proposal.status == "open" and proposal.pattern in patterns


def _merged(store: Store, draft: Proposal, old: Proposal | None, known: Collection[Proposal]) -> Proposal | None:
    first_seen = min(filter(None, (draft.first_seen, old.first_seen if old else None)), default=None)
    if old and draft.pattern == "lesson":
        # Retros that say the same are joined to a lesson separately.
        draft = replace(draft, evidence=[*draft.evidence, *(item for item in old.evidence if item.kind == "retro")])
    if old and old.status in _DECIDED:
        # The wording and scope that the user decided on stay.
        facts = {name: getattr(draft, name) for name in ("evidence", "frequency", "confidence", "last_seen")}
        return replace(old, **facts, first_seen=first_seen)
    if draft.pattern != "escalation" and decided_twin(draft, known):
        return None
    is_kept = old and old.status == "open" and draft.lesson_id
    return replace(draft, first_seen=first_seen) if is_kept or not is_in_place(store, draft) else None


def decided_twin(draft: Proposal, known: Collection[Proposal]) -> Proposal | None:
    """A proposal for the same trigger, in a scope that covers the draft's, that the user has decided on."""
    twins = (
        other
        for other in known
        if draft.trigger and other.trigger == draft.trigger and other.status in _DECIDED
        if draft.lesson_id or other.repository_id in (None, draft.repository_id)
    )
    return next(twins, None)


def is_in_place(store: Store, draft: Proposal) -> bool:
    """Whether the target already says it, or a skill of that name is installed."""
    if draft.form == "skill":
        sql = "SELECT 1 FROM skill WHERE name = ? AND status = 'live' AND coalesce(repository_id = ?, true)"
        return bool(store.value(sql, (draft.slug, draft.repository_id)))
    if draft.form != "guidance" or "blame_path" in draft.payload:
        return False
    content = targets.readable_text(targets.target(draft, targets.root_of(store, draft)))
    # With its marker there it was pasted, and `lint` needs the proposal in order to accept it.
    return bool(content) and f"ax:{draft.id}" not in content and _says(content, draft.payload.get("rule", draft.text))


def _says(content: str, text: str) -> bool:
    lines = (line.lstrip("-*> ") for line in content.split("\n"))
    return notes.states(notes.folded(content), text) or any(says_the_same(text, line) for line in lines)
