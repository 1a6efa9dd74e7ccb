"""From the mistakes of many sessions to the ones that recur. It needs no store, so a backtest can replay it."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from axctl.base.records import content_id
from axctl.lessons.fixes import edits
from axctl.lessons.fixes.edits import Edit
from axctl.lessons.model import Evidence

LEAST_SESSIONS = 2
REPOSITORIES_FOR_GLOBAL = 3


class Sighting(Evidence):
    """One mistake in one session. Paths are relative to the repository."""

    subject: str
    mistake: str
    error: str
    edit: str | None = None
    fix: str | None = None


class Recurrence(Struct):
    key: str
    scope: str
    # Oldest first.
    hits: list[Sighting]
    # The fix that sessions agree on.
    edit: Edit | None
    # The wider lesson that took its place. It is kept, because an experiment may be measuring it.
    merged_into: str | None = None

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
            widened = Recurrence(key, "global", hits, max(same, key=lambda one: one.sessions).edit)
            found += [widened, *(replace(one, merged_into=widened.id) for one in same if one.id != widened.id)]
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
    by_subject: dict[str, list[Sighting]] = defaultdict(list)
    for hit in hits:
        by_subject[hit.subject].append(hit)
        if hit.edit and hit.subject.startswith(("error:", "module:", "program:")):
            by_edit[hit.edit].append(hit)
    found, claimed = [], set[str]()
    for encoded, pairs in sorted(by_edit.items(), key=lambda item: -_sessions(item[1])):
        if _sessions(pair for pair in pairs if pair.id not in claimed) >= LEAST_SESSIONS:
            edit, subjects = edits.decode(encoded), sorted({pair.subject for pair in pairs})
            alike = (hit for subject in subjects for hit in by_subject[subject] if _is_alike(hit, edit))
            group = {hit.id: hit for hit in (*pairs, *alike) if hit.id not in claimed}
            claimed |= group.keys()
            # A missing program keeps its id when sessions come to agree on a fix.
            key = subjects[0] if len(subjects) == 1 and subjects[0].startswith("program:") else f"edit:{encoded}"
            found.append(Recurrence(key, "repository", sorted(group.values(), key=lambda hit: (hit.ts, hit.id)), edit))
    for subject, same in by_subject.items():
        rest = [hit for hit in same if hit.id not in claimed]
        if not subject.startswith("error:") and _sessions(rest) >= LEAST_SESSIONS:
            # The error itself names a wrong path or word, so one close fix is enough; with none it is no lesson.
            is_named = subject.startswith(("path:", "word:"))
            close = [hit for hit in rest if is_named and hit.edit and edits.decode(hit.edit).type != "nearby"]
            agreed = _agreed(rest, LEAST_SESSIONS) or _agreed(close, 1)
            if agreed or not is_named:
                found.append(Recurrence(subject, "repository", rest, agreed))
    return found


def _is_alike(hit: Sighting, edit: Edit) -> bool:
    """Whether a failure with the same error, but not this fix, was the same mistake."""
    if hit.subject.startswith("program:") or (hit.subject.startswith("module:") and not hit.edit):
        return True
    words = {word.partition("=")[0] for word in hit.mistake.split()}
    has_fix = edit.type in ("wrapper", "flag", "variable") and bool(edit.add) and set(edit.add) <= words
    return not hit.edit and not has_fix and {*edit.of.split(), *edit.drop} <= words
