"""Lessons that an agent drafted in a retro or a plan. Each has an artifact, and may name what to measure it by."""

from axctl.base import clock, proposal_forms
from axctl.base.records import Retro
from axctl.base.safety import risk
from axctl.base.text import one_line
from axctl.improve import exposure
from axctl.lessons import table
from axctl.lessons.model import Artifact, Candidate, Evidence, Lesson, home_of
from axctl.lessons.policy import Policy
from axctl.store.database import Store

_ROOTS = "SELECT id FROM session WHERE is_top_level AND repository_id = ifnull(?, repository_id)"


def cited(retro: Retro, root_id: str, repository_id: str | None, quote: str) -> Evidence:
    place = (retro.session_id, retro.session_id, root_id, repository_id or "", "", retro.created_at)
    return Evidence(*place, cites="retro", ref=retro.session_id, quote=one_line(quote, 300))


def candidate(
    kind: str, artifact: Artifact, repository_id: str | None, trigger: str | None, evidence: list[Evidence]
) -> Candidate:
    return Candidate(
        text=artifact.body if artifact.form == "guidance" else artifact.title,
        kind=kind,
        key=proposal_forms.drafted_key(artifact.form, repository_id, trigger, artifact.title),
        author="agent",
        scope="repository" if repository_id else "global",
        repository_id=repository_id,
        artifact=artifact,
        measured_by=trigger,
        warning=risk(artifact.body),
        evidence=evidence,
    )


def fires(store: Store, trigger: str, repository_id: str | None) -> bool:
    """One that never has would make any change look like a success."""
    kind, _, detail = trigger.partition(":")
    if kind == "lesson":
        return table.get(store, detail) is not None
    return any(exposure.observe(store, trigger, store.column(_ROOTS, (repository_id,))).occurrences.values())


def decided_twin(store: Store, draft: Candidate) -> Lesson | None:
    """Another lesson about the same problem, in a scope that covers the draft's, that the user has decided on."""
    same = table.where(store, "?1 IN (measured_by, 'lesson:' || id) AND key != ?2", (draft.measured_by, draft.key))
    policy, is_known = Policy(store), store.value("SELECT 1 FROM lesson WHERE key = ?", (draft.key,))
    twins = (one for one in same if home_of(one) in (None, draft.repository_id) and policy.decisions_on(one.id))
    return None if is_known else next(twins, None)


def save(store: Store, draft: Candidate) -> Lesson:
    """The words and the scope that the user decided on stay, and so does what another kind drafted first."""
    old = next(iter(table.where(store, "key = ?", (draft.key,))), None)
    if old and old.kind != draft.kind and not old.retired_reason:
        return old
    lesson = table.lesson_from(draft, old.id if old else table.new_id(store, draft))
    if old:
        lesson.created_at = old.created_at
        lesson.first_seen = min(old.first_seen or clock.now(), lesson.first_seen or clock.now())
        if Policy(store).decisions_on(old.id):
            for name in ("text", "artifact", "measured_by", "warning", "scope", "repository_id"):
                setattr(lesson, name, getattr(old, name))
        store.run("DELETE FROM lesson_hit WHERE lesson_id = ?", (old.id,))
    table.save(store, lesson, draft.evidence)
    return lesson
