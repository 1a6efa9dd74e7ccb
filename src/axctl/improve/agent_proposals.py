"""Verifying what an agent proposes in a retro or a plan, as `ax lessons add` does for a lesson."""

from axctl.base.proposal_forms import Entry
from axctl.improve import exposure
from axctl.lessons import adding, table
from axctl.lessons.learning import door, quotes
from axctl.lessons.model import Lesson
from axctl.lessons.policy import Policy
from axctl.store.database import Store

_ROOTS = "SELECT id FROM session WHERE is_top_level AND repository_id = ifnull(?, repository_id)"


def fires(store: Store, trigger: str, repository_id: str | None) -> bool:
    """One that never has would make any change look like a success."""
    kind, _, detail = trigger.partition(":")
    if kind == "lesson":
        return table.get(store, detail) is not None
    return any(exposure.observe(store, trigger, store.column(_ROOTS, (repository_id,))).occurrences.values())


def twin(store: Store, text: str, repository_id: str | None) -> Lesson | None:
    """The lesson that says the same."""
    reaching = table.where(store, "scope != 'repository' OR repository_id = ?", (repository_id,))
    return next((lesson for lesson in reaching if adding.says_the_same(text, lesson.text)), None)


def is_rejected(store: Store, lesson: Lesson, repository_id: str | None) -> bool:
    return Policy(store).standing(lesson, repository_id).status == "muted"


def lesson_of(store: Store, entry: Entry, session_id: str, repository_id: str | None) -> Lesson | None:
    """The lesson that a retro's guidance is. With a `quote` it is added, or refused; without, it can only join one."""
    if entry.form != "guidance":
        return None
    if not (quote := entry.payload.get("quote")):
        return twin(store, entry.text, repository_id)
    is_said = quotes.said(store, session_id, quote)
    proposed = door.Proposed(entry.text, [door.Citation(session_id, quote)], "wish" if is_said else "cause")
    return table.get(store, door.add(store, proposed).id)
