"""The same lint or compiler rules keep firing. Each checker is one lesson, which lists its commonest."""

from collections import Counter

from msgspec.structs import replace

from axctl.lessons.fixes.sentences import code
from axctl.lessons.gate import Advice
from axctl.lessons.kinds.mistakes import (
    SESSIONS_FOR_A_HABIT,
    Mistakes,
    advice,
    listed,
    runs_of,
)
from axctl.lessons.mining import Recurrence
from axctl.shell.findings import STRICTNESS
from axctl.shell.plain_values import is_identifier

_MOST_RULES = 8
# Fixing the finding and running the check again. What else happened before it passed was the work.
_CALLS_SAVED = 2


class Rules(Mistakes):
    def word(self, group: Recurrence) -> Advice | None:
        fired = sorted({(rule, hit.root_id) for hit in group.hits for rule in hit.mistake.split()})
        counts = Counter(rule for rule, _ in fired if is_identifier(rule) or rule in STRICTNESS)
        top = {rule: count for rule, count in counts.most_common(_MOST_RULES) if count >= SESSIONS_FOR_A_HABIT}
        if not top:
            return None
        named = [
            f"{STRICTNESS[rule][1] if rule in STRICTNESS else code(rule)} ({count})" for rule, count in top.items()
        ]
        named[0] = f"{named[0][:-1]} sessions)"
        group = replace(group, hits=[hit for hit in group.hits if not top.keys().isdisjoint(hit.mistake.split())])
        return advice(
            group,
            "habit",
            f"{group.hits[0].about.name} has failed here on {listed(named)}.",
            runs_of(hit.ran for hit in group.hits),
            only_reports=True,
            mistake=" ".join(top),
            is_harmless=True,
            saving=_CALLS_SAVED * len(group.hits) / group.sessions,
        )


KIND = Rules("rules", "rules")
