"""Running the patterns and storing what they give."""

from axctl.improve import model, proposals
from axctl.improve.patterns import corrections, habits, lessons, retros
from axctl.improve.patterns.common import window
from axctl.store.database import Store

_WINDOW_PATTERNS = {
    "correction": corrections.found,
    "verification_gap": habits.verification_gaps,
    "default_branch": habits.default_branch_edits,
    "fix_chain": habits.fix_chains,
}


def from_evidence(store: Store) -> int:
    recent = window(store)
    drafts = [*lessons.found(store), *(draft for found in _WINDOW_PATTERNS.values() for draft in found(store, recent))]
    return proposals.level(store, (*lessons.PATTERNS, *_WINDOW_PATTERNS), drafts)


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
