"""What the kinds about a way of working share: each session that had the choice either kept to it or lapsed."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from axctl.lessons.model import Evidence, Lesson, Measure
from axctl.store.database import Store

LEAST_SESSIONS = 3
# A way of working changes, so only a repository's latest sessions count.
WINDOW_SESSIONS = 200
_ROOTS = """
    SELECT id, repository_id, source, coalesce(started_at, '') FROM session
    WHERE is_top_level AND repository_id NOT NULL ORDER BY 4, 1"""


class Choice(Evidence, kw_only=True):
    is_lapse: bool
    # What the lesson would name, such as a branch or a command.
    subject: str | None = None


class Tally(NamedTuple):
    lapses: list[Choice]
    sessions: int


class Practice:
    name: str

    def read(self, store: Store, root_ids: list[str]) -> Measure:
        raise NotImplementedError

    def choices(self, store: Store, quote: str) -> list[Choice]:
        roots = store.rows(_ROOTS)
        exposed, lapses = self.read(store, [row[0] for row in roots])
        return [
            Choice(f"{self.name}:{root}", root, root, *where, cites="session", quote=quote, is_lapse=root in lapses)
            for root, *where in roots
            if root in exposed
        ]

    def group(self, seen: Sequence[Choice]) -> Iterable[Tally]:
        by_repository = defaultdict(list)
        for choice in sorted(seen, key=lambda one: (one.ts, one.id)):
            by_repository[choice.repository_id].append(choice)
        windows = (own[-WINDOW_SESSIONS:] for own in by_repository.values())
        tallies = (Tally([one for one in window if one.is_lapse], len(window)) for window in windows)
        return (tally for tally in tallies if len(tally.lapses) >= LEAST_SESSIONS)

    def measure(self, store: Store, lesson: Lesson, root_ids: list[str]) -> Measure:
        return self.read(store, root_ids)

    def why_ended(self, store: Store, lesson: Lesson) -> str | None:
        return None
