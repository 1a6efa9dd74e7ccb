"""The person keeps adding the same thing to a routine order: "commit and update the changelog", and not "commit"."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache

from axctl.base.patterns import lazy_pattern
from axctl.feedback.corrections import CLAUSE
from axctl.lessons.learning.sayings import human_turns
from axctl.lessons.model import Candidate, Evidence, History, Lesson
from axctl.shell.similarity import Stems, stems
from axctl.store.database import Store

_LEAST_SESSIONS = 3
_LONGEST_REQUEST = 100
_ORDERS = lazy_pattern(
    rf"(?:{CLAUSE}|\b(?:can|could) (?:you|we) )"
    r"(?:commit|push|merge|(?:open|create|raise) .*\b(?:pr|pull request))\b"
)
# The orders themselves, what they act on, and manners.
_ROUTINE = (
    "commit push merge rebase pull request pr open create raise make new branch main master remote origin git change "
    "work file code fix everything current latest it them great good nice cool thanks thank yeah yep sure looks lgtm "
    "first ahead done ready perfect awesome"
)


@cache
def _routine() -> Stems:
    return stems(_ROUTINE)


def _addition(turn: Evidence) -> Stems:
    return stems(turn.quote) - _routine()


class Additions:
    name = "additions"

    def observe(self, history: History) -> Sequence[Evidence]:
        short = (one for one in history.shared(human_turns) if len(one.quote) <= _LONGEST_REQUEST)
        return [one for one in short if "\n" not in one.quote and _ORDERS.search(one.quote.lower()) and _addition(one)]

    def group(self, seen: Sequence[Evidence]) -> Iterable[list[Evidence]]:
        groups: dict[tuple[str, Stems], list[Evidence]] = defaultdict(list)
        for turn in seen:
            groups[turn.repository_id, _addition(turn)].append(turn)
        return (own for own in groups.values() if len({turn.root_id for turn in own}) >= _LEAST_SESSIONS)

    def word(self, group: list[Evidence]) -> Candidate | None:
        shortest = min((turn.quote for turn in group), key=len)
        added = " ".join(word.strip(",.!?") for word in shortest.split() if stems(word) - _routine())
        return Candidate(
            text=f'The user keeps adding "{added}" to one request, as in "{shortest}". Assume that detail, '
            "and no other step, when they ask without it.",
            kind="wish",
            key=f"addition:{' '.join(sorted(_addition(group[0])))}",
            repository_id=group[0].repository_id,
            evidence=group,
        )

    def measure(self, store: Store, lesson: Lesson, root_ids: list[str]) -> None:
        """People go on typing a habit whether or not it is needed."""

    def why_ended(self, store: Store, lesson: Lesson) -> str | None:
        return None


KIND = Additions()
