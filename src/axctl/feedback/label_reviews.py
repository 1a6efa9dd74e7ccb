"""The user's judgments on classifier labels."""

from typing import NamedTuple

from axctl.store.database import Store


class Review(NamedTuple):
    turn_id: str
    status: str
    classifier_key: str | None = None
    label: str | None = None
    target: str | None = None
    polarity: str | None = None
    durability: str | None = None
    rationale: str = ""


def save(store: Store, reviews: list[Review]) -> None:
    sql = """INSERT OR REPLACE INTO label_review
        SELECT id, session_id, ?2, ?3, ?4, ?5, ?6, ?7, ?8 FROM turn WHERE id = ?1"""
    with store.transaction():
        store.run_many(sql, reviews)
