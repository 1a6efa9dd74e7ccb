"""Storing what authored retros give."""

from axctl.improve import model, proposals
from axctl.improve.patterns import retros
from axctl.improve.patterns.common import window
from axctl.store.database import Store


def from_retros(store: Store) -> int:
    drafts, support = retros.found(store, window(store))
    for draft in drafts:
        if draft.lesson_id:
            support[f"lesson:{draft.lesson_id}"] += draft.evidence
    with store.transaction():
        for proposal in model.proposals_where(store, "pattern = 'lesson'"):
            own = [item for item in proposal.evidence if item.kind != "retro"]
            if (evidence := own + support[proposal.trigger or ""]) != proposal.evidence:
                proposal.evidence = evidence
                model.save(store, proposal)
        return proposals.level(store, retros.PATTERNS, drafts)
