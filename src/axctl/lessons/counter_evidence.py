"""Weighing a mistake against the calls that had its form and worked."""

from bisect import bisect_right
from collections.abc import Iterable
from itertools import takewhile

from msgspec.structs import replace

from axctl.briefing import triggers
from axctl.lessons.fixes.attempts import first_attempt
from axctl.lessons.fixes.edits import flags
from axctl.lessons.mining import LEAST_SESSIONS, Recurrence, Sighting, Worked, sessions
from axctl.lessons.model import Json
from axctl.lessons.use import working_calls
from axctl.shell.plain_values import is_path
from axctl.store.database import Store

# Of a lesson's matches, at most one in this many may be a call that worked.
_MATCHES_PER_ALARM = 10
_LATEST_CALLS = 400
_LEADING_WORDS = 3


def note_working_calls(store: Store, found: Recurrence, trigger: Json) -> None:
    """Keep each with the sighting before it, so that a replay of the past sees no further than the next mistake."""
    times = [hit.ts for hit in found.hits]
    for hit in found.hits:
        hit.worked = []
    home = found.hits[0].repository_id if found.scope == "repository" else None
    for call in working_calls(store, trigger, home, latest=_LATEST_CALLS):
        worked = Worked(call.ts, triggers.matching_words(trigger, call.call))
        found.hits[max(bisect_right(times, call.ts) - 1, 0)].worked.append(worked)


def weighed(found: Recurrence) -> list[Recurrence]:
    """As it is, or narrowed to what tells its failures from the calls that worked, or not at all."""
    worked = _worked(found.hits, found.only_with)
    if _are_few(worked, found.hits):
        return [found]
    if parts := _narrowed(found, worked):
        return parts
    # Calls from before the first failure may be from before the cause, and those after the last from after it.
    meanwhile = [call for call in worked if found.hits[0].ts < call.ts < found.hits[-1].ts]
    return [found] if len(meanwhile) <= len(found.hits) else []


def doubt(found: Recurrence) -> str | None:
    """Completes "this fix ..." for a lesson that is too often wrong to be told."""
    since = [call for call in _worked(found.hits, found.only_with) if call.ts > found.hits[0].ts]
    return None if _are_few(since, found.hits) else "was not needed in some calls, which worked without it"


def _worked(hits: list[Sighting], only_with: Iterable[str]) -> list[Worked]:
    return [call for hit in hits for call in hit.worked if set(only_with) <= set(call.words)]


def _are_few(worked: list[Worked], hits: list[Sighting]) -> bool:
    return len(worked) * _MATCHES_PER_ALARM <= len(worked) + len(hits)


def _narrowed(found: Recurrence, worked: list[Worked]) -> list[Recurrence]:
    telling = {hit.id: _telling_words(found, hit) for hit in found.hits}
    parts: list[Recurrence] = []
    rest = found.hits
    for words in sorted({words for own in telling.values() for words in own}, key=lambda words: (len(words), words)):
        hits = [hit for hit in rest if words in telling[hit.id]]
        against = [call for call in worked if set(words) <= set(call.words)]
        part = replace(found, key=f"{found.key} with {' '.join(words)}", only_with=(*found.only_with, *words))
        part.hits = hits
        if sessions(hits) >= LEAST_SESSIONS and _are_few(against, hits) and (part.fix_pairs or not found.edit):
            parts.append(part)
            rest = [hit for hit in rest if words not in telling[hit.id]]
    return parts


def _telling_words(found: Recurrence, hit: Sighting) -> set[tuple[str, ...]]:
    """What may set a failure apart: the subcommands that follow, and behind a wrapper a flag too."""
    edit, words = found.edit, first_attempt(hit.mistake).words
    known = {*found.only_with, *((*edit.of.split(), *edit.drop) if edit else hit.about.name.split())}
    rest = [word for word in words if word not in known]
    leading = list(takewhile(lambda word: word[:1] != "-" and not is_path(word), rest))[:_LEADING_WORDS]
    found_words = {tuple(leading[: count + 1]) for count in range(len(leading))}
    if edit and edit.type == "wrapper" and edit.drop:
        found_words |= {(*leading[:1], flag) for flag in flags(rest)}
    return found_words
