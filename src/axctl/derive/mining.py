"""From the mistakes of many sessions to the ones that recur. It needs no store, so a backtest can replay it."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from msgspec import Struct

from axctl.derive import edits
from axctl.derive.edits import Edit
from axctl.records import content_id

LEAST_SESSIONS = 2
REPOSITORIES_FOR_GLOBAL = 3


class Sighting(Struct):
    """One mistake in one session. Paths are relative to the repository."""

    id: str
    session_id: str
    root_id: str
    repository_id: str
    harness: str
    ts: str
    subject: str
    mistake: str
    error: str
    edit: str | None = None
    fix: str | None = None
    calls: int = 1
    seconds: float | None = None
    cost_usd: float | None = None


class Recurrence(Struct):
    key: str
    scope: str
    # Oldest first.
    hits: list[Sighting]
    # The fix that sessions agree on.
    edit: Edit | None

    @property
    def harness(self) -> str | None:
        return self.hits[0].harness if self.key.startswith("sandbox:") else None

    @property
    def id(self) -> str:
        return content_id(self.key, "" if self.scope == "machine" else self.hits[0].repository_id)[:12]

    @property
    def sessions(self) -> int:
        return _sessions(self.hits)

    @property
    def fix_pairs(self) -> list[Sighting]:
        agreed = self.edit.encode() if self.edit else ""
        return [hit for hit in self.hits if hit.edit == agreed]


def _sessions(hits: Iterable[Sighting]) -> int:
    return len({hit.root_id for hit in hits})


def recurrences(sightings: list[Sighting]) -> list[Recurrence]:
    ordered = sorted(sightings, key=lambda hit: (hit.ts, hit.id))
    by_place: dict[str | None, list[Sighting]] = defaultdict(list)
    for hit in ordered:
        by_place[None if hit.subject.startswith(("shell:", "sandbox:")) else hit.repository_id].append(hit)
    found = _of_machine(by_place.pop(None, []))
    by_key: dict[str, list[Recurrence]] = defaultdict(list)
    for hits in by_place.values():
        for recurrence in _of_repository(hits):
            by_key[recurrence.key].append(recurrence)
    for key, same in by_key.items():
        if len(same) >= REPOSITORIES_FOR_GLOBAL and not key.startswith("path:"):
            hits = sorted((hit for one in same for hit in one.hits), key=lambda hit: (hit.ts, hit.id))
            found.append(Recurrence(key, "global", hits, max(same, key=lambda one: one.sessions).edit))
        else:
            found += same
    return found


def _agreed(hits: list[Sighting], least: int) -> Edit | None:
    """The edit that most sessions made, when enough did."""
    votes = Counter(edit for edit, _ in dict.fromkeys((hit.edit, hit.root_id) for hit in hits) if edit)
    return next((edits.decode(edit) for edit, count in votes.most_common(1) if count >= least), None)


def _of_machine(hits: list[Sighting]) -> list[Recurrence]:
    groups: dict[str, list[Sighting]] = defaultdict(list)
    for hit in hits:
        groups[f"{hit.subject}@{hit.harness}" if hit.subject.startswith("sandbox:") else hit.subject].append(hit)
    return [
        Recurrence(key, "machine", group, _agreed(group, LEAST_SESSIONS))
        for key, group in groups.items()
        if _sessions(group) >= LEAST_SESSIONS
    ]


def _of_repository(hits: list[Sighting]) -> list[Recurrence]:
    by_edit: dict[str, list[Sighting]] = defaultdict(list)
    for hit in hits:
        if hit.edit and hit.subject.startswith(("error:", "module:", "program:")):
            by_edit[hit.edit].append(hit)
    found, claimed = [], set[str]()
    for encoded, pairs in sorted(by_edit.items(), key=lambda item: -_sessions(item[1])):
        if _sessions(pairs) >= LEAST_SESSIONS:
            edit, subjects = edits.decode(encoded), {pair.subject for pair in pairs}
            group = [
                hit
                for hit in hits
                if hit.edit == encoded or (hit.subject in subjects and hit.id not in claimed and _is_alike(hit, edit))
            ]
            claimed |= {hit.id for hit in group}
            found.append(Recurrence(f"edit:{encoded}", "repository", group, edit))
    by_subject: dict[str, list[Sighting]] = defaultdict(list)
    for hit in hits:
        if hit.id not in claimed and not hit.subject.startswith("error:"):
            by_subject[hit.subject].append(hit)
    for subject, group in by_subject.items():
        # The error itself names a wrong path or word, so one fix is evidence enough.
        agreed = _agreed(group, 1 if subject.startswith(("path:", "word:")) else LEAST_SESSIONS)
        if _sessions(group) >= LEAST_SESSIONS and (agreed or not subject.startswith("path:")):
            found.append(Recurrence(subject, "repository", group, agreed))
    return found


def _is_alike(hit: Sighting, edit: Edit) -> bool:
    """Whether a failure with the same error, but not this fix, was the same mistake."""
    if not hit.subject.startswith("error:"):
        return True
    words = {word.partition("=")[0] for word in hit.mistake.split()}
    has_fix = edit.type in ("wrapper", "flag", "variable") and bool(edit.add) and set(edit.add) <= words
    return not hit.edit and not has_fix and {*edit.of.split(), *edit.drop} <= words
