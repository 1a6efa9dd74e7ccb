"""`ax remember`: the user's own wish, stored and accepted at once."""

from axctl.checks.language import parse
from axctl.improve import decisions
from axctl.improve.verbs import Choice
from axctl.lessons import adding, moments
from axctl.lessons.learning import proposing
from axctl.lessons.model import Candidate, Json
from axctl.lessons.policy import Policy
from axctl.store.database import Store


def remember(
    store: Store, text: str, repository_id: str | None, check: str | Json | None = None, moment: str | None = None
) -> proposing.Added:
    """With no repository it is for all of them."""
    wish = Candidate(
        text=text,
        kind="wish",
        author="user",
        scope="repository" if repository_id else "global",
        repository_id=repository_id,
        check=None if check is None else parse(check),
    )
    timing = None if moment is None else moments.parse(moment)
    twin, lesson = adding.twin(store, wish), adding.add(store, wish)
    if wish.check:
        decisions.decide(store, lesson.id, Choice("edit", check=wish.check))
    if timing:
        decisions.decide(store, lesson.id, Choice("edit", moment=timing))
    # To say a muted wish again is not to know that it was muted. The result says so, and how to restore it.
    if Policy(store).standing(lesson, repository_id).status != "muted":
        decisions.decide(store, lesson.id, Choice("accept"))

    return proposing.added(store, wish, twin, lesson, [])
