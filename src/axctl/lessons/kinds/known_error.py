"""A well-known error, whose cause is the same wherever it is seen, keeps coming back."""

from collections.abc import Iterable, Sequence

from axctl.lessons.dry_run import Matcher
from axctl.lessons.gate import Advice
from axctl.lessons.kinds.mistakes import (
    SESSIONS_FOR_A_HABIT,
    Mistakes,
    advice,
    runs_of,
)
from axctl.lessons.mining import Recurrence, Sighting, grouped, in_order
from axctl.shell.known_errors import KNOWN_ERRORS, OF_A_REPOSITORY

# Where the advice is about only some uses of the command that failed.
_FORMS = {
    "git-unmerged": {"words": ["git", "branch", "-d"]},
    "git-upstream": {"words": ["git", "push"], "unless": [" origin", " upstream", " -u", "--set-upstream"]},
    "no-terminal": {"words": ["docker", "-t"]},
    "bsd-sed": {"words": ["sed", "-i"], "unless": ["-i ''", '-i ""']},
}
_GIVING_NO_ORDER = ("git-divergent", "git-signing")


class KnownError(Mistakes):
    def group(self, seen: Sequence[Sighting]) -> Iterable[Recurrence]:
        yield from self.recurring([hit for hit in seen if hit.about.name in OF_A_REPOSITORY])
        others = in_order(hit for hit in seen if hit.about.name not in OF_A_REPOSITORY)
        for hits in grouped(others, self.cause, SESSIONS_FOR_A_HABIT):
            yield Recurrence(hits[0].subject, "machine", hits, None)

    def word(self, group: Recurrence) -> Advice | None:
        name, trigger = group.hits[0].about.name, {"error": group.hits[0].error}
        if name not in KNOWN_ERRORS:
            return None
        matcher = Matcher([_FORMS[name]]) if name in _FORMS else runs_of(hit.mistake for hit in group.hits)
        text, only_reports = KNOWN_ERRORS[name].lesson, name in _GIVING_NO_ORDER
        return advice(group, "habit", text, matcher, only_reports=only_reports, trigger=trigger, is_harmless=True)


KIND = KnownError("known_error", "known")
