"""Authored retros: advice that several of them share, and the proposals that they carry."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from axctl.base import proposal_forms
from axctl.base.errors import RefusedError
from axctl.base.records import Retro
from axctl.base.text import counted, one_line
from axctl.briefing import files as briefing
from axctl.improve import agent_proposals, model
from axctl.improve.model import Evidence, Proposal
from axctl.improve.patterns.common import MOST_EVIDENCE, Root, Seen, by_scope, proposed, seen, sessions
from axctl.lessons.members import Sessions
from axctl.retros import table as retros
from axctl.shell.commands import command_norm
from axctl.shell.similarity import grouped, stems
from axctl.store.database import Store
from axctl.store.repositories import known_places

PATTERNS = ("retro", "retro_entry")
_LEAST_SESSIONS = 2
# "Be careful" and "nothing" are not advice.
_LEAST_WORDS = 3
_LONGEST_ADVICE = 600
_FAILED_COMMANDS = """
    SELECT command_norm FROM member JOIN tool_call ON session_id = member.id
    WHERE is_failure AND command_norm NOT NULL GROUP BY 1 HAVING count(DISTINCT root_id) >= 2
    ORDER BY count(*) DESC, 1"""


class Found(NamedTuple):
    drafts: list[Proposal]
    # The retros that say what a lesson says, by its trigger.
    support: dict[str, list[Evidence]]


class _Written(NamedTuple):
    retro: Retro
    root: Root

    def seen(self, quote: str) -> Seen:
        return seen(self.root, "retro", quote, self.retro.created_at, self.retro.session_id)


def _written(store: Store, window: dict[str, Root]) -> list[_Written]:
    """Oldest first. A retro whose session is not ingested yet is recent, so it is in the window."""
    roots, places = (
        dict(store.rows("SELECT id, root_id FROM session WHERE repository_id NOT NULL")),
        known_places(store),
    )
    found = []
    for retro in reversed(retros.all_current(store, authored_only=True)):
        root_id = roots.get(retro.session_id) or roots.get(retro.parent_id)
        if root_id is None:
            place = briefing.place_of(retro.cwd, places) if retro.cwd else None
            found.append(_Written(retro, Root(retro.parent_id or retro.session_id, place, "", retro.created_at)))
        elif root_id in window:
            found.append(_Written(retro, window[root_id]))
    return found


def found(store: Store, window: dict[str, Root]) -> Found:
    written = _written(store, window)
    result = Found([], defaultdict(list))
    result.drafts.extend(_entries(store, written, result.support))
    for group in _groups(written):
        quotes = {one.retro.session_id: one for one in group}
        occurrences = [one.seen(one.retro.next or one.retro.failed or "") for one in group]
        for scope, own in by_scope(occurrences).items():
            members = [quotes[one.evidence.ref or ""] for one in own]
            if sessions(own) < _LEAST_SESSIONS:
                continue
            if trigger := _same_lesson(store, scope, members):
                result.support[trigger] += [one.evidence for one in reversed(own)][:MOST_EVIDENCE]
            elif advice := [one.retro for one in members if _is_specific(one.retro.next)]:
                result.drafts.append(_shared_advice(store, scope, own, members, advice))
    return result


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
        WHERE retired_reason IS NULL AND (scope != 'repository' OR repository_id = ?) ORDER BY sessions DESC, id"""
    for lesson_id, mistake, fix, error in store.rows(sql, (scope,)):
        hit = set(store.column("SELECT root_id FROM lesson_hit WHERE lesson_id = ?", (lesson_id,)))
        # Many lessons are about `git`; the name alone counts only in sessions that made this very mistake.
        phrases = [
            error,
            fix,
            *([command_norm(mistake), mistake] if any(one.root.id in hit for one in members) else []),
        ]
        if any(_names(members, phrase) for phrase in phrases):
            return f"lesson:{lesson_id}"
    return None


def _shared_advice(
    store: Store, scope: str | None, own: list[Seen], members: list[_Written], advice: list[Retro]
) -> Proposal:
    failed = Sessions(store, [one.root.id for one in members]).rows(_FAILED_COMMANDS)
    command = next((name for (name,) in failed if _names(members, name)), None)
    is_vouched = "next" in advice[-1].deliverable
    draft = proposed(
        own,
        pattern="retro",
        scope=scope,
        trigger=f"failure:{command}" if command else None,
        # The title may make the id, so it comes from the retro that does not change: the first.
        title=advice[0].next,
        text=one_line(advice[-1].next or "", _LONGEST_ADVICE),
        hypothesis=f"The retros of {counted(sessions(own), 'session')} came to the same advice.",
        payload={} if is_vouched else {"warning": "holds a URL or repeats a tool's output"},
    )
    # The user's decision holds for the same advice, though its first retro has left the window.
    for earlier in model.proposals_where(store, "pattern = 'retro' AND repository_id IS ? ORDER BY id", (scope,)):
        if grouped([stems(draft.text)], [key := stems(earlier.text)]).get(key):
            return replace(draft, id=earlier.id, title=earlier.title, trigger=earlier.trigger)
    return draft


def _entries(store: Store, written: list[_Written], support: dict[str, list[Evidence]]) -> list[Proposal]:
    """Those that are no lesson. When several retros carry the same one, the newest words it and all are cited."""
    carriers: dict[str, list[tuple[_Written, proposal_forms.Entry]]] = defaultdict(list)
    for one in written:
        for content in one.retro.proposals:
            with suppress(RefusedError):
                entry = proposal_forms.entry(content)
                if lesson := agent_proposals.lesson_of(store, entry, one.retro.session_id, one.root.repository_id):
                    support[f"lesson:{lesson.id}"].append(one.seen(entry.hypothesis).evidence)
                    continue
                key = proposal_forms.proposal_id(entry.form, one.root.repository_id, entry.trigger, entry.title)
                carriers[key].append((one, entry))
    drafts = []
    for cited in carriers.values():
        newest, entry = cited[-1]
        own = [one.seen(carried.hypothesis) for one, carried in cited]
        level = max(entry.confidence, proposal_forms.confidence(sessions(own)), key=proposal_forms.CONFIDENCES.index)
        fields = entry._replace(confidence=level)._asdict()
        draft = proposed(own, pattern="retro_entry", scope=newest.root.repository_id, **fields)
        if draft.trigger and not agent_proposals.fires(store, draft.trigger, draft.repository_id):
            # It keeps its id, since the trigger may yet fire in a session that is not ingested.
            draft = replace(draft, trigger=None, payload=draft.payload | {"unmatched_trigger": draft.trigger})
        drafts.append(draft)
    return drafts
