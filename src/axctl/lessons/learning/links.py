"""How a wish stands to the instruction files, and to earlier wishes."""

from dataclasses import dataclass
from typing import Literal

from axctl.lessons.learning.rule_files import RuleLine
from axctl.store.database import Store

Relation = Literal["states", "contradicts", "overrides"]

_SAVE = "INSERT OR REPLACE INTO wish_link VALUES (?, ?, ?, ?, ?, ?)"


@dataclass(frozen=True)
class Link:
    """A line states or contradicts the wish, or the wish overrides an earlier one."""

    relation: Relation
    # The line, or the earlier wish.
    text: str
    path: str | None
    line: int | None
    # The earlier wish, if it is a lesson.
    other_id: str | None


def to_line(store: Store, lesson_id: str, relation: Relation, line: RuleLine) -> None:
    store.run(_SAVE, (lesson_id, relation, line.text, line.path, line.number, None))


def overrides(store: Store, lesson_id: str, earlier_text: str, earlier_id: str | None) -> None:
    store.run(_SAVE, (lesson_id, "overrides", earlier_text, None, None, earlier_id))


def of_lesson(store: Store, lesson_id: str) -> list[Link]:
    sql = "SELECT relation, text, path, line, other_id FROM wish_link WHERE lesson_id = ? ORDER BY relation"
    return store.all(Link, sql, (lesson_id,))
