"""Working out, at ingest, what the failure hook may tell."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any

from axctl.base import clock, paths, safety
from axctl.base.period import Period
from axctl.briefing import known_failures
from axctl.briefing.known_failures import FEWEST_SESSIONS
from axctl.lessons.policy import Policy
from axctl.memory.failures import accounts, text
from axctl.memory.failures.history import Course, courses
from axctl.memory.failures.hits import Edits
from axctl.memory.failures.text import day
from axctl.memory.handoff import threads
from axctl.sessions.trunks import trunks_of
from axctl.shell.failure_names import complaints
from axctl.store.database import Store
from axctl.store.scope import Scope, during

_MOST_FAILURES = 200
_MOST_COMPLAINTS = 40
# Until then, a branch that lacks the fix may meet the very same failure.
_DAYS_FOR_A_FIX_TO_SPREAD = 10
_ACTIVE = f"SELECT id FROM session WHERE repository_id = :place AND is_top_level AND {during('started_at', 'ended_at')}"


def served(store: Store, scope: Scope) -> dict[str, dict[str, Any]]:
    """The content of each repository's file."""
    policy, by_place = Policy(store), defaultdict[str, list[Course]](list)
    for course in _shared(store, scope):
        is_news = not (course.hits[-1].is_slip or _is_closed(course) or accounts.explains_itself(store, course))
        if course.repository_id and is_news and not accounts.is_withheld(store, policy, course):
            by_place[course.repository_id].append(course)
    return {place: _content(store, place, found, scope.period) for place, found in by_place.items()}


def _shared(store: Store, scope: Scope) -> Iterator[Course]:
    """The failures that enough sessions met in the same way, apart from those that were working on them."""
    of_call = cache(lambda *call: complaints(accounts.output_of(store, *call))[:_MOST_COMPLAINTS])
    for whole in courses(store, scope):
        if len(whole.firsts) >= FEWEST_SESSIONS:
            course = whole.as_it_last_failed(lambda hit: of_call(hit.session_id, hit.call_id)).without_own_work()
            if course and len(course.firsts) >= FEWEST_SESSIONS:
                yield course


def _is_old(course: Course, ts: str) -> bool:
    return clock.seconds_between(ts, course.until or clock.now()) > _DAYS_FOR_A_FIX_TO_SPREAD * 86400


def _is_closed(course: Course) -> bool:
    """A test that has passed for so long and now fails has a new cause, and the old one would mislead."""
    return course.kind == "test" and bool(course.passed and _is_old(course, course.passed.ts))


def write(store: Store, scope: Scope) -> None:
    contents = {known_failures.path_of(place): content for place, content in served(store, scope).items()}
    folder = paths.data_directory(*known_failures.FOLDER)
    for path, content in contents.items():
        paths.replace_file(path, json.dumps(content).encode())
    for name in os.listdir(folder):
        if name.endswith(".json") and os.path.join(folder, name) not in contents:
            paths.remove(os.path.join(folder, name))


def _content(store: Store, place: str, found: list[Course], period: Period) -> dict[str, Any]:
    trunks = trunks_of(store, place)
    active = {*store.column(_ACTIVE, period.parameters | {"place": place})}
    active |= {hit.root_id for course in found for hit in course.firsts}
    thread = {root: threads.thread_of(store, root, trunks) for root in sorted(active)}
    edits, items = {root: Edits(store, root) for root in thread}, []
    for course in sorted(found, key=lambda course: course.hits[-1].ts)[-_MOST_FAILURES:]:
        written = {root: own.first_writing(course.name, course.kind, course.file) for root, own in edits.items()}
        writers = [root for root, ts in written.items() if ts and period.holds(ts)]
        said = accounts.said_of(store, course)
        words = sorted(re.findall(r"\w+", course.name.removeprefix(course.file or "")), key=len)[-3:]
        items.append(
            {
                "name": course.name,
                "kind": course.kind,
                "file": course.file,
                "words": words,
                "met": [
                    (hit.ts, hit.root_id, thread[hit.root_id], hit.is_before_edits, day(hit.ts))
                    for hit in course.firsts
                ],
                "writers": sorted({*writers, *(thread[root] for root in writers)}),
                "outcome": _outcome(store, course),
                "said": text.quoted(said) if said else "",
                "about": said.about if said else [],
                "complaints": course.complaints,
                "has_other_ways": course.has_other_ways,
            }
        )
    continued = {root: name for root, name in thread.items() if name.startswith("session:")}
    checks = sorted({run.text for course in found for run in course.runs if run.is_check})[:_MOST_FAILURES]
    return {"failures": items, "threads": continued, "checks": checks}


def _outcome(store: Store, course: Course) -> str:
    """A pass is told only where the record shows how it came about: by what was done, or by another command."""
    last, mending = day(course.hits[-1].ts), accounts.last_mending(store, course)
    if mending and mending.is_explained and not (mending.edited and _is_old(course, mending.ts)):
        # Each new checkout needs its install or build, but an edit was meant to last.
        is_back = mending.edited and not course.passed
        return text.mended(mending) + (f" The failure came back, and was last met on {last}." if is_back else "")
    other = course.passed_otherwise
    if other and (safety.risk(other.run.text) or (course.passed and course.kind != "error")):
        return ""
    standing = _standing(course, is_alone=not other)
    if not other:
        return standing and f"{standing}."
    command, passed = text.code(other.run.text), f"passed on {day(other.ts)}."
    return f"{standing}, but {command} {passed}" if standing else f"Another command, {command}, {passed}"


def _standing(course: Course, *, is_alone: bool) -> str:
    """A green run of some other command may or may not have held it, so then only its own is spoken of."""
    last, checks = course.hits[-1].ts, [run for run in course.runs if run.is_check]
    if course.passed or not checks:
        return ""
    since = f"since it last failed, on {day(last)}" if course.mendings else "since"
    if is_alone and not course.passes.checks_after(last):
        return f"It has not passed {since}"
    named = (run for run in checks if run.directory == "." and not safety.risk(run.text))
    widest = min(named, key=lambda run: (len(run.arguments), run.text), default=None)
    return f"No run of {text.code(widest.text)} has passed {since}" if widest else ""
