"""What the user has decided about a lesson. Each decision holds in the place where it was made.

These change rows only. A face calls `improve.lesson_actions`, which also updates proposals and what hooks serve.
"""

import json
from typing import Literal

from axctl.base import clock
from axctl.base.errors import RefusedError
from axctl.base.redaction import storable
from axctl.base.text import printable
from axctl.lessons.model import Json, Lesson, home_of
from axctl.store.database import Store

# accepted: the text that was accepted. muted: why. enforced: the check. text and check: an edit.
# kept: the reason for retiring it that the user overruled.
Name = Literal["accepted", "muted", "enforced", "text", "check", "kept"]
EVERYWHERE = ""
REJECTED = "rejected by the user"
LONGEST_TEXT = 600


def sentence(text: str) -> str:
    """A lesson's text as it is stored: one line, with no secret in it."""
    line = printable(" ".join(text.removeprefix("\ufeff").split()))
    if not line:
        raise RefusedError("A lesson needs some text")
    if len(line) > LONGEST_TEXT:
        raise RefusedError(f"A lesson is at most {LONGEST_TEXT} characters, and this one has {len(line):,}")
    return storable(line)


def record(store: Store, lesson: Lesson, name: Name, value: str, place: str | None = None) -> None:
    """By default for all of the lesson's scope today, in place of any earlier decision of that name."""
    if place is None:
        withdraw(store, lesson, name)
        place = home_of(lesson) or EVERYWHERE
    row = (lesson.id, place, name, value, clock.now())
    store.run("INSERT OR REPLACE INTO lesson_decision VALUES (?, ?, ?, ?, ?)", row)


def withdraw(store: Store, lesson: Lesson, name: Name, place: str | None = None) -> bool:
    """By default wherever it was made. A decision for everywhere goes with any place's."""
    sql = """DELETE FROM lesson_decision
        WHERE lesson_id = ? AND name = ? AND repository_id IN ('', ifnull(?, repository_id))"""
    return bool(store.run(sql, (lesson.id, name, place)))


def accept(store: Store, lesson: Lesson) -> None:
    restore(store, lesson)
    record(store, lesson, "accepted", lesson.text)


def mute(store: Store, lesson: Lesson, reason: str = REJECTED) -> None:
    record(store, lesson, "muted", reason)


def restore(store: Store, lesson: Lesson) -> None:
    withdraw(store, lesson, "muted")
    if lesson.retired_reason:
        record(store, lesson, "kept", lesson.retired_reason)


def edit_text(store: Store, lesson: Lesson, text: str) -> None:
    record(store, lesson, "text", sentence(text))


def edit_check(store: Store, lesson: Lesson, check: Json | None) -> None:
    """None takes the check away. One that is being enforced is enforced as edited."""
    record(store, lesson, "check", json.dumps(check))
    if check is None:
        withdraw(store, lesson, "enforced")
    sql = "UPDATE lesson_decision SET value = ? WHERE lesson_id = ? AND name = 'enforced'"
    store.run(sql, (json.dumps(check), lesson.id))


def enforce(store: Store, lesson: Lesson, check: Json | None) -> None:
    """None turns enforcement off. The check is kept as it is now, whatever mining later makes of it."""
    if check is None:
        withdraw(store, lesson, "enforced")
    else:
        record(store, lesson, "enforced", json.dumps(check))
