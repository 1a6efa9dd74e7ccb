"""From the mistakes of many sessions to the ones that recur. It needs no store, so a backtest can replay it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable

from msgspec import Struct, field

from axctl.base.signatures import is_epilogue
from axctl.lessons.fixes import edits
from axctl.lessons.fixes.edits import CommandChange
from axctl.lessons.fixes.subjects import OF_A_COMMAND, OF_THE_MACHINE, Subject, subject_of
from axctl.lessons.model import Evidence, Reach

LEAST_SESSIONS = 2
REPOSITORIES_FOR_GLOBAL = 3


class Worked(Struct, array_like=True):
    """A call that had a mistake's form and did not fail."""

    ts: str
    words: list[str]


class Sighting(Evidence):
    """One mistake in one session. Paths are relative to the repository."""

    subject: str
    mistake: str
    error: str
    edit: str | None = None
    fix: str | None = None
    checkout_id: str | None = None
    # What the whole line was run for: `npm run test`.
    ran: str = ""
    # The error itself listed what the fix added among the valid words.
    is_offered: bool = False
    # From this sighting up to the next of the same mistake.
    worked: list[Worked] = field(default_factory=list)

    @property
    def about(self) -> Subject:
        return subject_of(self.subject)

    @property
    def change(self) -> CommandChange | None:
        return edits.decode(self.edit) if self.edit else None


class Recurrence(Struct):
    key: str
    scope: Reach
    # Oldest first.
    hits: list[Sighting]
    # The fix that sessions agree on.
    edit: CommandChange | None
    # What a command must also hold for the mistake to be one.
    only_with: tuple[str, ...] = ()
    # The keys of the lessons that it takes in.
    former_keys: tuple[str, ...] = ()

    @property
    def harness(self) -> str | None:
        return self.hits[0].harness if self.hits[0].about.noun == "sandbox" else None

    @property
    def sessions(self) -> int:
        return sessions(self.hits)

    @property
    def fix_pairs(self) -> list[Sighting]:
        agreed = self.edit.encode() if self.edit else ""
        return [hit for hit in self.hits if hit.edit == agreed]


def sessions(hits: Iterable[Evidence]) -> int:
    return len({hit.root_id for hit in hits})


def in_order(hits: Iterable[Sighting]) -> list[Sighting]:
    return sorted(hits, key=lambda hit: (hit.ts, hit.id))


def grouped(hits: Iterable[Sighting], by: Callable[[Sighting], Hashable], least: int = 1) -> list[list[Sighting]]:
    """The groups that enough sessions have a part in."""
    groups = defaultdict(list)
    for hit in hits:
        groups[by(hit)].append(hit)
    return [group for group in groups.values() if sessions(group) >= least]


def agreed(hits: list[Sighting], least: int = LEAST_SESSIONS) -> CommandChange | None:
    """The edit that most sessions made, when enough did."""
    votes = Counter(edit for edit, _ in dict.fromkeys((hit.edit, hit.root_id) for hit in hits) if edit)
    return next((edits.decode(edit) for edit, count in votes.most_common(1) if count >= least), None)


def recurrences(sightings: Iterable[Sighting]) -> list[Recurrence]:
    ordered = in_order(sightings)
    of_machine = [hit for hit in ordered if hit.about.noun in OF_THE_MACHINE]
    found = [
        Recurrence(_machine_key(hits[0]), "machine", hits, agreed(hits))
        for hits in grouped(of_machine, _machine_key, LEAST_SESSIONS)
    ]
    by_key: dict[str, list[Recurrence]] = defaultdict(list)
    for hits in grouped(
        (hit for hit in ordered if hit.about.noun not in OF_THE_MACHINE), lambda hit: hit.repository_id
    ):
        for recurrence in _of_repository(hits):
            by_key[recurrence.key].append(recurrence)
    for key, same in by_key.items():
        if len(same) >= REPOSITORIES_FOR_GLOBAL and same[0].hits[0].about.noun != "path":
            hits = in_order(hit for one in same for hit in one.hits)
            found.append(Recurrence(key, "global", hits, max(same, key=lambda one: one.sessions).edit))
        else:
            found += same
    return found


def _machine_key(hit: Sighting) -> str:
    return f"{hit.subject}@{hit.harness}" if hit.about.noun == "sandbox" else hit.subject


def _of_repository(hits: list[Sighting]) -> list[Recurrence]:
    by_subject = {same[0].subject: same for same in grouped(hits, lambda hit: hit.subject)}
    fixed = (hit for hit in hits if hit.edit and hit.about.noun in OF_A_COMMAND)
    found, claimed = [], set[str]()
    for pairs in sorted(grouped(fixed, lambda hit: hit.edit, LEAST_SESSIONS), key=sessions, reverse=True):
        if sessions(pair for pair in pairs if pair.id not in claimed) >= LEAST_SESSIONS:
            found.append(_with_one_fix(pairs, by_subject, claimed))
            claimed.update(hit.id for hit in found[-1].hits)
    for same in by_subject.values():
        found += filter(None, [_with_one_subject([hit for hit in same if hit.id not in claimed])])
    return found


def _with_one_fix(pairs: list[Sighting], by_subject: dict[str, list[Sighting]], claimed: set[str]) -> Recurrence:
    edit, subjects = edits.decode(pairs[0].edit or ""), sorted({pair.subject for pair in pairs})
    alike = (hit for subject in subjects for hit in by_subject[subject] if _is_alike(hit, edit))
    hits = {hit.id: hit for hit in (*pairs, *alike) if hit.id not in claimed}
    # A missing program keeps its key when sessions come to agree on a fix.
    key = subjects[0] if len(subjects) == 1 and pairs[0].about.noun == "program" else f"edit:{edit.encode()}"
    return Recurrence(key, "repository", in_order(hits.values()), edit)


def _with_one_subject(hits: list[Sighting]) -> Recurrence | None:
    if sessions(hits) < LEAST_SESSIONS or hits[0].about.noun == "error":
        return None
    edit = agreed(hits)
    # The error itself names a wrong path or word, so one close fix is enough; with none it is no lesson.
    if hits[0].about.noun in ("path", "word"):
        edit = edit or agreed([hit for hit in hits if hit.change and hit.change.type != "nearby"], 1)
        if not edit:
            return None
    return Recurrence(hits[0].subject, "repository", hits, edit)


def _is_alike(hit: Sighting, edit: CommandChange) -> bool:
    """Whether a failure with the same error, but not this fix, was the same mistake."""
    if hit.about.noun == "program" or (hit.about.noun == "module" and not hit.edit):
        return True
    words = {word.partition("=")[0] for word in hit.mistake.split()}
    has_fix = edit.type in ("wrapper", "flag", "variable") and bool(edit.add) and set(edit.add) <= words
    # A runner's last words are the same whatever went wrong.
    return not (hit.edit or has_fix or is_epilogue(hit.error)) and {*edit.of.split(), *edit.drop} <= words
