"""The team's lessons. The server adds up the sightings, and the local mining rules read its totals."""

import json
from collections import Counter
from contextlib import suppress
from math import ceil
from typing import Any

from msgspec.structs import replace

from axctl.base import clock
from axctl.base.records import content_id
from axctl.base.text import one_line
from axctl.lessons import pooled
from axctl.lessons.mining import LEAST_SESSIONS, Recurrence, Sighting, recurrences
from axctl.lessons.model import Totals
from axctl.lessons.pooled import TeamLesson
from axctl.lessons.team_trials import trial_id
from axctl.team.forms import COMMAND_NOUNS, Form, is_shareable
from axctl.team.membership import Membership
from axctl.team.server import Server

MOST_LESSONS = 100
_MOST_SUBJECTS = 400
_MOST_TALLIES = 3_000
_MOST_STAND_INS = 3_000
# Of each form, a stored lesson keeps this many.
_KEPT_STAND_INS = 5

# The commonest mistakes and fixes, and the forms that they take.
_CANDIDATES = """
    WITH subjects AS (
        SELECT subject FROM ax.tally WHERE repository = %(repository)s GROUP BY subject
        HAVING sum(sessions) >= %(least)s
            AND (max(edit) != '' OR split_part(subject, ':', 1) NOT IN ('path', 'word', 'error'))
        ORDER BY sum(sessions) DESC, subject LIMIT %(subjects)s
    ), edits AS (
        SELECT edit FROM ax.tally WHERE repository = %(repository)s AND edit != '' AND subject LIKE ANY(%(commands)s)
        GROUP BY edit HAVING sum(sessions) >= %(least)s ORDER BY sum(sessions) DESC, edit LIMIT %(subjects)s
    )
    SELECT form, siblings, sessions, subject, mistake, error, edit, fix, harness FROM ax.tally
    WHERE repository = %(repository)s AND (subject IN (TABLE subjects) OR edit IN (TABLE edits))
    ORDER BY sessions DESC, id LIMIT %(tallies)s"""
# A session counts toward a lesson under the first of its forms that belongs to that lesson.
_TOTALS = """
    WITH lesson AS (SELECT * FROM json_to_recordset(%(lessons)s) AS given (key text, forms text[], fixes text[])),
    counted AS (
        SELECT key, sum(occurrences)::bigint AS occurrences, sum(calls)::bigint AS cost_calls,
            nullif(sum(seconds), 0)::float AS cost_seconds, nullif(sum(cost_usd), 0)::float AS cost_usd,
            coalesce(sum(sessions) FILTER (WHERE NOT earlier && forms), 0)::bigint AS sessions,
            coalesce(sum(sessions) FILTER (WHERE form = ANY(fixes) AND NOT earlier && fixes), 0)::bigint AS fix_pairs
        FROM lesson, LATERAL (
            SELECT *, siblings[:array_position(siblings, form) - 1] AS earlier FROM ax.tally
            WHERE repository = %(repository)s AND form = ANY(forms) OFFSET 0) AS tally
        GROUP BY key
    ), seen AS (
        SELECT key, min(edge.seen_at) AS first_seen, max(edge.seen_at) AS last_seen,
            array_agg(DISTINCT owner::text) AS senders
        FROM lesson, unnest(forms) AS one, LATERAL (
            (SELECT seen_at, owner FROM ax.sighting WHERE repository = %(repository)s AND form = one
                ORDER BY seen_at LIMIT 1)
            UNION ALL
            (SELECT seen_at, owner FROM ax.sighting WHERE repository = %(repository)s AND form = one
                ORDER BY seen_at DESC LIMIT 3)) AS edge
        GROUP BY key
    )
    SELECT * FROM counted JOIN seen USING (key) WHERE sessions >= %(least)s ORDER BY sessions DESC, key"""


def fetch(server: Server, member: Membership, on_trial: set[str]) -> list[TeamLesson]:
    """Most sessions first. A lesson on trial is kept even past the limit."""
    tallies = server.rows(
        _CANDIDATES,
        repository=member.key,
        least=LEAST_SESSIONS,
        commands=[f"{noun}:%" for noun in COMMAND_NOUNS],
        subjects=_MOST_SUBJECTS,
        tallies=_MOST_TALLIES,
    )
    mined = {found.key: found for found in recurrences(_stand_ins(tallies, member.repository_id))}
    wanted = [
        {"key": key, "forms": _forms(found.hits), "fixes": _forms(found.fix_pairs)} for key, found in mined.items()
    ]
    lessons: list[TeamLesson] = []
    for row in server.rows(_TOTALS, repository=member.key, least=LEAST_SESSIONS, lessons=json.dumps(wanted)):
        key, senders = row.pop("key"), [one_line(name, 63) for name in row.pop("senders")]
        if len(lessons) < MOST_LESSONS or trial_id(key) in on_trial:
            row |= {name: clock.stamp(row[name]) for name in ("first_seen", "last_seen") if row[name]}
            # Facts that no ax would have sent may have no wording.
            with suppress(LookupError, ValueError):
                pooled.wording(found := _trimmed(mined[key]))
                lessons.append(TeamLesson(found, Totals(**row), senders))
    return lessons


def _stand_ins(tallies: list[dict[str, Any]], repository_id: str) -> list[Sighting]:
    """One sighting for each that the server counted; for a large team, fewer in the same proportions."""
    share = min(1, _MOST_STAND_INS / max(1, sum(row["sessions"] for row in tallies)))
    verdicts: dict[Form, bool] = {}
    found = []
    for row in tallies:
        form = Form(*(row[name] for name in Form.__struct_fields__))
        if form not in verdicts:
            verdicts[form] = is_shareable(form)
        if not verdicts[form] or form.id != row["form"]:
            continue
        for number in range(max(min(row["sessions"], LEAST_SESSIONS), ceil(row["sessions"] * share))):
            # Forms that occurred together get the same made-up session.
            root = f"{number}:{content_id(*row['siblings'])}"
            facts = form.subject, form.mistake, form.error, form.edit or None, form.fix or None
            found.append(Sighting(f"{row['form']}:{root}", row["form"], root, repository_id, form.harness, "", *facts))
    return found


def _forms(stand_ins: list[Sighting]) -> list[str]:
    """A stand-in's `session_id` holds its form."""
    return sorted({hit.session_id for hit in stand_ins})


def _trimmed(found: Recurrence) -> Recurrence:
    seen: Counter[str] = Counter()
    kept = []
    for hit in [hit for hit in found.hits if hit.mistake != pooled.HIDDEN or hit.edit] or found.hits:
        seen[hit.session_id] += 1
        if seen[hit.session_id] <= _KEPT_STAND_INS:
            kept.append(hit)
    return replace(found, hits=kept)
