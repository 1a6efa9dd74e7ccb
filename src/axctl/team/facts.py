"""The rows that a repository's sessions become on the server. This is all that a sync sends."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import msgspec

from axctl.base.records import content_id
from axctl.base.redaction import redact
from axctl.improve import exposure
from axctl.improve.verdicts import idle_since
from axctl.lessons import measuring, sightings
from axctl.lessons.fixes import edits
from axctl.lessons.mining import Sighting
from axctl.lessons.model import total
from axctl.store.database import Store
from axctl.team import local
from axctl.team.forms import Form, reduced

Row = dict[str, Any]

_PLAIN_ID = re.compile(r"[\w.:-]{1,120}")
_PLAIN_MODEL = re.compile(r"[\w.:@-]{1,80}(?:/[\w.:@-]{1,80}){0,2}")
# A subagent that worked in another repository stays here.
_MEMBERS = """
    FROM session JOIN session AS root ON root.id = session.root_id
    WHERE root.repository_id = :repository AND session.repository_id = :repository"""
_REVISIONS = f"SELECT session.root_id, max(session.revision) || '/' || count(*) {_MEMBERS} GROUP BY 1"
_SESSIONS = f"""
    SELECT session.id, session.root_id, session.source, session.model, session.started_at, session.ended_at,
        (SELECT json_object('input_tokens', ifnull(sum(input_tokens), 0),
            'output_tokens', ifnull(sum(output_tokens), 0),
            'cache_read_tokens', ifnull(sum(cache_read_tokens), 0),
            'cache_write_tokens', ifnull(sum(cache_write_5m_tokens + cache_write_1h_tokens), 0),
            'unpriced_tokens', ifnull(sum(unpriced_tokens), 0), 'cost_usd', round(sum(cost_usd), 6))
        FROM usage_cost WHERE session_id = session.id) AS usage
    {_MEMBERS} AND session.root_id IN (SELECT value FROM json_each(:roots)) ORDER BY session.id"""
_ASSIGNMENTS = f"""
    SELECT session.id, experiment_id, arm, started_at FROM trial_assignment JOIN session ON session.id = session_id
    WHERE repository_id = :repository AND session.is_top_level AND started_at NOT NULL
        AND (coalesce(ended_at, started_at) <= :idle OR {exposure.HAS_ENDED}) AND NOT {exposure.IS_STARTED_BY_AX}
    ORDER BY ts DESC"""
_IS_DELIVERED = """
    SELECT EXISTS (SELECT 1 FROM session JOIN delivery ON session_id = session.id WHERE root_id = :root
        AND (item_id = :lesson OR item_id IN (SELECT id FROM lesson_alias WHERE lesson_id = :lesson)))"""


@dataclass
class Batch:
    sessions: list[Row] = field(default_factory=list)
    sightings: list[Row] = field(default_factory=list)
    assignments: list[Row] = field(default_factory=list)


def public_id(session_id: str) -> str:
    """Some harnesses' ids are made from a file's name or place."""
    is_plain = _PLAIN_ID.fullmatch(session_id) and redact(session_id) == session_id
    return session_id if is_plain else content_id(session_id)


def _public_model(name: str | None) -> str | None:
    """A local model may be named by its path."""
    return name if name is None or _PLAIN_MODEL.fullmatch(name) else "other"


def _time(stamp: str | None) -> str | None:
    return stamp if stamp and "1970" <= stamp < "9999" else None


def own_trials(store: Store, repository_id: str) -> list[Row]:
    latest = {one.id: one.locked_verdict for one in local.own_trials(store, repository_id) if one.is_applied}
    return [{"id": trial, "locked_verdict": verdict} for trial, verdict in latest.items()]


class Facts:
    """One repository's facts, by top-level session. The costly part, adding up usage, waits for `batch`."""

    def __init__(self, store: Store, repository_id: str) -> None:
        self._store, self._repository_id = store, repository_id
        self._sightings, self._assignments = self._read_sightings(), self._read_assignments()
        prices = store.value("SELECT stamp FROM price_basis")
        self.fingerprints = {
            root: content_id(revision, prices, self._sightings.get(root), self._assignments.get(root))
            for root, revision in store.rows(_REVISIONS, {"repository": repository_id})
        }

    def batch(self, roots: list[str]) -> Batch:
        found = Batch()
        for row in self._store.dicts(_SESSIONS, {"repository": self._repository_id, "roots": json.dumps(roots)}):
            row |= json.loads(row.pop("usage")) | {"model": _public_model(row["model"])}
            row |= {name: public_id(row[name]) for name in ("id", "root_id")}
            found.sessions.append(row | {name: _time(row[name]) for name in ("started_at", "ended_at")})
        for root in roots:
            found.sightings += self._sightings.get(root, ())
            found.assignments += self._assignments.get(root, ())
        return found

    def _read_sightings(self) -> dict[str, list[Row]]:
        sql = "SELECT mistake_id, key FROM lesson_hit JOIN lesson ON lesson.id = lesson_id WHERE key GLOB 'edit:*'"
        fixes = {mistake: edits.decode(key.removeprefix("edit:")) for mistake, key in self._store.rows(sql)}
        by_root: dict[str, dict[Form, list[Sighting]]] = defaultdict(lambda: defaultdict(list))
        for hit in sorted(sightings.load(self._store), key=lambda hit: hit.id):
            edit = fixes.get(hit.id)
            words = [*edit.of.split(), *edit.drop] if edit else None
            if hit.repository_id == self._repository_id and (form := reduced(hit, words)):
                by_root[hit.root_id][form].append(hit)
        return {root: _sighting_rows(root, forms) for root, forms in by_root.items()}

    def _read_assignments(self) -> dict[str, list[Row]]:
        store, repository = self._store, self._repository_id
        lessons = local.lessons_by_trial(store, repository)
        trials = {one.experiment_id: one.id for one in local.own_trials(store, repository)}
        arms: dict[str, dict[str, Row]] = defaultdict(dict)
        known = {"repository": repository, "idle": idle_since()}
        for root, experiment_id, arm, started_at in store.rows(_ASSIGNMENTS, known):
            if (trial := trials.get(experiment_id, experiment_id)) in lessons:
                arms[trial][root] = {
                    "session_id": public_id(root),
                    "trial": trial,
                    "arm": arm,
                    "started_at": started_at,
                }
        found: dict[str, list[Row]] = defaultdict(list)
        for trial, rows in sorted(arms.items()):
            # A machine that cannot recognise the mistake would report that nobody makes it.
            if not (measured := measuring.measure(store, lessons[trial].id, list(rows))):
                continue
            for root, row in rows.items():
                is_delivered = bool(store.value(_IS_DELIVERED, {"root": root, "lesson": lessons[trial].id}))
                found[root].append(row | {"is_hit": root in measured.occurrences, "is_delivered": is_delivered})
        return found


def _sighting_rows(root: str, forms: dict[Form, list[Sighting]]) -> list[Row]:
    families: dict[str, list[str]] = defaultdict(list)
    for form in forms:
        families[form.family].append(form.id)
    return [
        {
            "session_id": public_id(root),
            "form": form.id,
            "siblings": sorted(families[form.family]),
            **msgspec.structs.asdict(form),
            "occurrences": len(hits),
            "calls": sum(hit.calls for hit in hits),
            "seconds": _rounded(total(hit.seconds for hit in hits), 3),
            "cost_usd": _rounded(total(hit.cost_usd for hit in hits), 6),
            "seen_at": _time(max(hit.ts for hit in hits)),
        }
        for form, hits in forms.items()
    ]


def _rounded(value: float | None, digits: int) -> float | None:
    return None if value is None else round(value, digits)
