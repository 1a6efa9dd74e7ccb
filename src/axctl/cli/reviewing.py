"""Going through suggestions on a terminal, one key each."""

from collections import Counter
from contextlib import suppress

import click

from axctl.base.errors import AxError
from axctl.base.output import wrapped
from axctl.base.text import printable
from axctl.cli.options import say, warn
from axctl.improve import decisions
from axctl.improve.review import suggestions, suggestions_text
from axctl.improve.review.suggestions import Suggestion
from axctl.improve.verbs import Choice, edit_as_typed
from axctl.store import database
from axctl.store.database import Store

# Each action's key, and how it is offered.
_KEYS = {
    "accept": ("a", "[a]ccept"),
    "edit": ("e", "[e]dit"),
    "write": ("w", "[w]rite down"),
    "task": ("h", "[h]and to an agent"),
    "enforce": ("f", "en[f]orce"),
    "reject": ("r", "[r]eject"),
    "skip": ("s", "[s]kip"),
    "quit": ("q", "[q]uit"),
}
_DONE: dict[str, str] = {
    "accept": "accepted",
    "write": "written down",
    "task": "for an agent",
    "enforce": "to enforce",
    "reject": "rejected",
}


def review_on_terminal(repository_id: str | None) -> None:
    counts: Counter[str] = Counter()
    with database.writing() as store:
        if not (ids := suggestions.waiting_ids(store, repository_id)):
            say(suggestions_text.NONE_WAITING)
            return
        with suppress(KeyboardInterrupt, EOFError, click.Abort):
            for number, lesson_id in enumerate(ids, 1):
                if (action := _review(store, lesson_id, repository_id, f"{number}/{len(ids)}")) == "quit":
                    break
                counts[action] += 1
    decided = [f"{counts[action]} {word}" for action, word in _DONE.items() if counts[action]]
    left = len(ids) - sum(counts[action] for action in _DONE)
    say("\n" + ", ".join([*decided, f"{left} left for later"] if left else decided) + ".")
    if decided:
        say("`ax lessons undo ID` takes a decision back.")


def _review(store: Store, lesson_id: str, repository_id: str | None, place: str) -> str:
    """Until it is decided or passed over."""
    while True:
        one = suggestions.suggestion(store, lesson_id, repository_id)
        click.secho("\n" + printable(wrapped(one.lesson.text, " " * (len(place) + 2), f"{place}  ")), bold=True)
        say(suggestions_text.details(one))
        action = _chosen(one)
        try:
            if action == "edit":
                decisions.decide(store, lesson_id, edit_as_typed(_edited(one.lesson.text)))
                continue
            if action in one.decisions:
                done = decisions.decide(store, lesson_id, Choice("mute" if action == "reject" else action))
                said = f"Written in {done.target}." if done.target else done.message
                click.secho(printable(f"  {' '.join([said, *done.notes])}"), fg="green")
            return action
        except AxError as error:
            warn(f"  {error}")


def _chosen(one: Suggestion) -> str:
    offered = [action for action in _KEYS if action not in _DONE or action in one.decisions]
    click.secho("  " + "  ".join(_KEYS[action][1] for action in offered), fg="cyan")
    by_key = {_KEYS[action][0]: action for action in offered} | {"\r": "skip", "\n": "skip", "": "quit"}
    while (key := click.getchar().lower()) not in by_key:
        pass
    return by_key[key]


def _edited(text: str) -> str:
    """The line starts as the present wording, where readline can put it there."""
    import readline

    readline.set_startup_hook(lambda: readline.insert_text(text))
    try:
        return input("  Wording: ").strip() or text
    finally:
        readline.set_startup_hook(None)
