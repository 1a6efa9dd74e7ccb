"""Lessons from authored retros: advice that several of them share, and the proposals that they carry."""

import re
from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from axctl.base import proposal_forms
from axctl.base.errors import RefusedError
from axctl.base.records import Retro
from axctl.base.text import counted, one_line
from axctl.briefing import files as briefing
from axctl.improve import drafted
from axctl.lessons import adding, table
from axctl.lessons.learning import proposing, quotes
from axctl.lessons.members import Sessions
from axctl.lessons.model import LONGEST_TEXT, Artifact, Candidate, Evidence, Lesson, home_of
from axctl.lessons.refreshing import drop
from axctl.retros import table as retros
from axctl.shell.commands import command_norm
from axctl.shell.similarity import grouped, stems
from axctl.store.database import Store
from axctl.store.repositories import known_places

_WINDOW_SESSIONS = 200
# Advice that this many repositories share is for all.
_GLOBAL_REPOSITORIES = 3
_WINDOW = """
    SELECT id, repository_id FROM (
        SELECT id, repository_id, row_number() OVER (PARTITION BY repository_id ORDER BY started_at DESC, id) AS age
        FROM session WHERE is_top_level AND repository_id NOT NULL)
    WHERE age <= ?"""
_LEAST_SESSIONS = 2
# "Be careful" and "nothing" are not advice.
_LEAST_WORDS = 3
_FAILED_COMMANDS = """
    SELECT command_norm FROM member JOIN tool_call ON session_id = member.id
    WHERE is_failure AND command_norm NOT NULL GROUP BY 1 HAVING count(DISTINCT root_id) >= 2
    ORDER BY count(*) DESC, 1"""


class _Written(NamedTuple):
    retro: Retro
    root_id: str
    repository_id: str | None

    def cited(self, quote: str) -> Evidence:
        return drafted.cited(self.retro, self.root_id, self.repository_id, quote)


# The retros that say what a lesson says, by its id.
_Support = dict[str, list[Evidence]]


def refresh(store: Store) -> None:
    """Store all that the retros now give. What they no longer give goes, unless the user has decided on it."""
    written = _written(store)
    support: _Support = defaultdict(list)
    with store.transaction():
        found = [*_entries(store, written, support), *_shared(store, written, support)]
        kept = {drafted.save(store, one).id for one in found if not drafted.decided_twin(store, one)}
        for lesson in table.where(store, "kind IN ('retro', 'retro_entry')"):
            if lesson.id not in kept:
                drop(store, lesson)
        store.run("DELETE FROM lesson_retro")
        rows = [(lesson_id, one.session_id, one.ts, one.quote) for lesson_id, own in support.items() for one in own]
        store.run_many("INSERT OR REPLACE INTO lesson_retro VALUES (?, ?, ?, ?)", rows)


def _written(store: Store) -> list[_Written]:
    """Of each repository's latest sessions, oldest first. One whose session is not ingested yet is recent."""
    roots = dict(store.rows("SELECT id, root_id FROM session WHERE repository_id NOT NULL"))
    window, places, found = dict(store.rows(_WINDOW, (_WINDOW_SESSIONS,))), known_places(store), []
    for retro in reversed(retros.all_current(store, authored_only=True)):
        root_id = roots.get(retro.session_id) or roots.get(retro.parent_id)
        if root_id is None:
            place = briefing.place_of(retro.cwd, places) if retro.cwd else None
            found.append(_Written(retro, retro.parent_id or retro.session_id, place))
        elif root_id in window:
            found.append(_Written(retro, root_id, window[root_id]))
    return found


def _shared(store: Store, written: list[_Written], support: _Support) -> list[Candidate]:
    found = []
    for group in _groups(written):
        by_scope: dict[str | None, list[_Written]] = defaultdict(list)
        for one in group:
            by_scope[one.repository_id].append(one)
        for scope, members in [(None, group)] if len(by_scope) >= _GLOBAL_REPOSITORIES else by_scope.items():
            own = [one.cited(one.retro.next or one.retro.failed or "") for one in members]
            if len({one.root_id for one in members}) < _LEAST_SESSIONS:
                continue
            if lesson_id := _same_lesson(store, scope, members):
                support[lesson_id] += own
            elif advice := [one.retro for one in members if _is_specific(one.retro.next)]:
                found.append(_shared_advice(store, scope, own, members, advice))
    return found


def _is_specific(text: str | None) -> bool:
    return bool(text) and ("`" in (text or "") or len(stems(text or "")) >= _LEAST_WORDS)


def _groups(written: list[_Written]) -> list[list[_Written]]:
    """Those with a similar `next`; and of the rest, those with a similar `failed`."""
    groups: list[list[_Written]] = []
    for name in ("next", "failed"):
        taken = {one.retro.session_id for group in groups for one in group}
        free = [one for one in written if one.retro.session_id not in taken and _is_specific(getattr(one.retro, name))]
        similar = grouped([stems(getattr(one.retro, name)) for one in free], []).values()
        groups += [[free[index] for index in members] for members in similar if len(members) >= _LEAST_SESSIONS]
    return groups


def _names(members: list[_Written], phrase: str | None) -> bool:
    said = " ".join(f"{one.retro.failed or ''} {one.retro.next or ''}" for one in members)
    return bool(phrase and re.search(rf"(?<!\w){re.escape(phrase)}(?!\w)", said, re.IGNORECASE))


def _same_lesson(store: Store, scope: str | None, members: list[_Written]) -> str | None:
    sql = """SELECT id, mistake, fix, error FROM lesson
        WHERE retired_reason IS NULL AND artifact IS NULL
        AND (scope != 'repository' OR repository_id = ?) ORDER BY sessions DESC, id"""
    for lesson_id, mistake, fix, error in store.rows(sql, (scope,)):
        hit = set(store.column("SELECT root_id FROM lesson_hit WHERE lesson_id = ?", (lesson_id,)))
        # Many lessons are about `git`; the name alone counts only in sessions that made this very mistake.
        phrases = [
            error,
            fix,
            *([command_norm(mistake), mistake] if any(one.root_id in hit for one in members) else []),
        ]
        if any(_names(members, phrase) for phrase in phrases):
            return str(lesson_id)
    return None


def _shared_advice(
    store: Store, scope: str | None, own: list[Evidence], members: list[_Written], advice: list[Retro]
) -> Candidate:
    roots = list({one.root_id for one in members})
    command = next((name for (name,) in Sessions(store, roots).rows(_FAILED_COMMANDS) if _names(members, name)), None)
    why = f"The retros of {counted(len(roots), 'session')} came to the same advice."
    # The title may make the key, so it comes from the retro that does not change: the first.
    title, text = (
        one_line(advice[0].next or "", proposal_forms.LONGEST_TITLE),
        one_line(advice[-1].next or "", LONGEST_TEXT),
    )
    artifact = Artifact("guidance", title, why, text, proposal_forms.confidence(len(roots)))
    found = drafted.candidate("retro", artifact, scope, f"failure:{command}" if command else None, own)
    if "next" not in advice[-1].deliverable:
        found.warning = found.warning or "holds a URL or repeats a tool's output"
    # The user's decision holds for the same advice, though its first retro has left the window.
    for earlier in table.where(store, "kind = 'retro'"):
        if home_of(earlier) == scope and grouped([stems(text)], [key := stems(earlier.text)]).get(key):
            return replace(found, key=earlier.key, measured_by=earlier.measured_by)
    return found


def _lesson_of(store: Store, entry: proposal_forms.WrittenProposal, one: _Written) -> Lesson | None:
    """The lesson that a retro's guidance is. With a `quote` it is added, or refused; without, it can only join one."""
    if entry.form != "guidance":
        return None
    if quote := entry.payload.get("quote"):
        citation, is_said = (
            proposing.Citation(one.retro.session_id, quote),
            quotes.said(store, one.retro.session_id, quote),
        )
        proposed = proposing.Proposed(entry.text, [citation], "wish" if is_said else "cause")
        return table.get(store, proposing.add(store, proposed).id)
    named = table.get(store, (entry.trigger or "").removeprefix("lesson:"))
    twin = named or adding.twin(store, Candidate(text=entry.text, kind="", repository_id=one.repository_id))
    return None if twin and twin.artifact else twin


def _entries(store: Store, written: list[_Written], support: _Support) -> list[Candidate]:
    """When several retros carry the same one, the newest words it and all are cited."""
    carriers: dict[str, list[tuple[_Written, proposal_forms.WrittenProposal]]] = defaultdict(list)
    for one in written:
        for content in one.retro.proposals:
            with suppress(RefusedError):
                entry = proposal_forms.entry(content)
                if lesson := _lesson_of(store, entry, one):
                    support[lesson.id].append(one.cited(entry.hypothesis))
                else:
                    key = proposal_forms.drafted_key(entry.form, one.repository_id, entry.trigger, entry.title)
                    carriers[key].append((one, entry))
    found = []
    for key, cited in carriers.items():
        (newest, entry), own = cited[-1], [one.cited(carried.hypothesis) for one, carried in cited]
        earned = proposal_forms.confidence(len({one.root_id for one in own}))
        level = max(entry.confidence, earned, key=proposal_forms.CONFIDENCES.index)
        trigger, payload = entry.trigger, entry.payload
        if trigger and not drafted.fires(store, trigger, newest.repository_id):
            # It keeps its key, since the trigger may yet fire in a session that is not ingested.
            payload, trigger = {**payload, "unmatched_trigger": str(entry.trigger)}, None
        artifact = Artifact(entry.form, entry.title, entry.hypothesis, entry.text, level, payload)
        found.append(replace(drafted.candidate("retro_entry", artifact, newest.repository_id, trigger, own), key=key))
    return found
