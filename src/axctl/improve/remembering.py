"""`ax remember`: the user's own wish, stored and accepted at once."""

from dataclasses import replace

from axctl.checks.language import parse
from axctl.improve import decisions
from axctl.improve.verbs import Choice
from axctl.instructions.drafts import check_for
from axctl.lessons import adding, moments
from axctl.lessons.decisions import Mute
from axctl.lessons.learning import proposing
from axctl.lessons.model import Candidate, Lesson
from axctl.lessons.policy import Policy
from axctl.store.database import Store


def remember(
    store: Store,
    text: str,
    repository_id: str | None,
    check: str | None = None,
    moment: str | None = None,
    root: str | None = None,
) -> proposing.Added:
    """With no repository it is for all of them. With no check, one is drafted for the checkout at `root`."""
    given = None if check is None else parse(check)
    timing = None if moment is None else moments.parse(moment)
    wish = Candidate(
        text=text,
        kind="wish",
        author="user",
        scope="repository" if repository_id else "global",
        repository_id=repository_id,
    )
    twin = adding.twin(store, wish)
    # A draft never replaces a check that the wish already has.
    if not given and not (twin and Policy(store).standing(twin, repository_id).check):
        wish.check = check_for(text, root)
    lesson = adding.add(store, wish)
    if wanted := given or wish.check:
        decisions.decide(store, lesson.id, Choice("edit", check=wanted, is_drafted=not given))
    if timing:
        decisions.decide(store, lesson.id, Choice("edit", moment=timing))
    notes: list[str] = []
    # To say a muted wish again is not to know that it was muted. The result says so, and how to restore it.
    if not _is_rejected(Policy(store), lesson, repository_id):
        done = decisions.decide(store, lesson.id, Choice("accept"))
        notes = [note for note in done.notes if note not in done.obstacle_texts]
    wish.check = wanted
    return replace(proposing.added(store, wish, twin, lesson, []), notes=notes)


def _is_rejected(policy: Policy, lesson: Lesson, repository_id: str | None) -> bool:
    """One that a later wish ended is not: to say it again is to change one's mind back."""
    mutes = [one for one in policy.decisions_on(lesson.id) if isinstance(one.entry, Mute)]
    return policy.standing(lesson, repository_id).status == "muted" and not (mutes and mutes[-1].cause_id)
