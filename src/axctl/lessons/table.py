"""Lessons and their evidence, as rows."""

import json
from collections.abc import Iterable

import msgspec
from msgspec.structs import asdict

from axctl.base import clock
from axctl.base.records import content_id
from axctl.lessons.model import Candidate, Claim, Evidence, Lesson, totals
from axctl.store.database import Parameters, Store
from axctl.store.lookup import by_prefix

_JSON_COLUMNS = ("trigger", "check", "moment", "artifact", "former_keys")
_NAMES = """(SELECT id AS name, id FROM lesson UNION SELECT id, lesson_id FROM lesson_alias
    UNION SELECT id, lesson_id FROM decision WHERE lesson_id != '')"""
_COLUMNS = Lesson.__struct_fields__
_SAVE = "INSERT OR REPLACE INTO lesson ({}) VALUES ({})".format(
    ", ".join(f'"{name}"' for name in _COLUMNS), ", ".join(f":{name}" for name in _COLUMNS)
)
_SAVE_EVIDENCE = """
    INSERT OR IGNORE INTO lesson_hit (lesson_id, mistake_id, session_id, root_id, repository_id, ts, cost_usd, cites,
        ref, turn_seq, fix_turn_seq, quote)
    VALUES (:lesson, :id, :session_id, :root_id, :repository_id, :ts, :cost_usd, :cites,
        :ref, :turn_seq, :fix_turn_seq, :quote)"""
_EVIDENCE = """
    SELECT mistake_id AS id, session_id, hit.root_id, hit.repository_id, coalesce(source, '') AS harness,
        coalesce(ts, '') AS ts, cites, ref, turn_seq, fix_turn_seq, quote, cost_usd
    FROM lesson_hit AS hit LEFT JOIN session ON session.id = session_id WHERE lesson_id = ? ORDER BY ts, mistake_id"""


def where(store: Store, condition: str = "true", parameters: Parameters = ()) -> list[Lesson]:
    """`condition` comes from code."""
    rows = store.dicts(f"SELECT * FROM lesson WHERE {condition} ORDER BY id", parameters)
    decoded = [row | {name: json.loads(row[name]) for name in _JSON_COLUMNS if row[name]} for row in rows]
    return msgspec.convert(decoded, list[Lesson], strict=False)


def get(store: Store, lesson_id: str | None) -> Lesson | None:
    """By its id, or that of a lesson that merged into it."""
    return next(
        iter(where(store, "id IN (?1, (SELECT lesson_id FROM lesson_alias WHERE id = ?1))", (lesson_id,))), None
    )


def find(store: Store, prefix: str) -> Lesson:
    """By the start of its id, of one that it had, or of the id of a decision on it."""
    name = by_prefix(store, _NAMES, prefix, "lesson", column="name")
    found = get(store, store.value(f"SELECT id FROM {_NAMES} WHERE name = ?", (name,)))
    assert found, "an alias goes when its lesson does"
    return found


def evidence(store: Store, lesson_id: str) -> list[Evidence]:
    """Oldest first."""
    return store.all(Evidence, _EVIDENCE, (lesson_id,))


def new_id(store: Store, claim: Claim) -> str:
    """From content, so that two machines give the same lesson the same id."""
    lesson_id = content_id(claim.key, "" if claim.scope == "machine" else claim.repository_id or "")[:12]
    while get(store, lesson_id):
        lesson_id = content_id(lesson_id, claim.repository_id or "")[:12]
    return lesson_id


def lesson_from(candidate: Candidate, lesson_id: str, mined_by: str | None = None) -> Lesson:
    counts = candidate.totals or totals(candidate.evidence, candidate.fix_pairs)
    claim = {name: getattr(candidate, name) for name in Claim.__struct_fields__}
    saving = max(counts.cost_calls, 1) / max(counts.sessions, 1) if candidate.saving is None else candidate.saving
    return Lesson(id=lesson_id, mined_by=mined_by, saving=saving, created_at=clock.now(), **claim, **asdict(counts))


def save(store: Store, lesson: Lesson, more_evidence: Iterable[Evidence] = ()) -> None:
    row = msgspec.to_builtins(lesson)
    store.run(_SAVE, row | {name: json.dumps(row[name]) for name in _JSON_COLUMNS if row[name] is not None})
    store.run_many(_SAVE_EVIDENCE, [asdict(one) | {"lesson": lesson.id} for one in more_evidence])


def remove(store: Store, lesson_id: str) -> None:
    store.run("DELETE FROM lesson WHERE id = ?", (lesson_id,))
    for table in ("lesson_hit", "lesson_alias", "lesson_retro", "decision"):
        store.run(f"DELETE FROM {table} WHERE lesson_id = ?", (lesson_id,))
