"""The same lint or compiler rules keep firing. Each checker is one lesson, which lists its commonest."""

from collections import Counter

from msgspec.structs import replace

from axctl.lessons.fixes.sentences import code
from axctl.lessons.kinds.mistakes import SESSIONS_FOR_A_HABIT, Habits, habit, listed
from axctl.lessons.mining import Recurrence
from axctl.lessons.model import Candidate
from axctl.shell.findings import STRICTNESS
from axctl.shell.plain_values import is_identifier

_MOST_RULES = 8
# Fixing the finding and running the check again. What else happened before it passed was the work.
_CALLS_SAVED = 2


class Rules(Habits):
    def word(self, group: Recurrence) -> Candidate | None:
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
        checker, them = group.hits[0].about.name, "those" if len(top) > 1 else "that"
        text = f"{checker} fails most here on {listed(named)}; look for {them} in each edit before you run it."
        saving = _CALLS_SAVED * len(group.hits) / group.sessions
        return habit(group, text, mistake=" ".join(top), is_harmless=True, saving=saving)


KIND = Rules("rules", "rules")
