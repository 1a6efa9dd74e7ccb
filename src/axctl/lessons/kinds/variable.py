"""A variable or credential is missing, and the error names it."""

from collections import Counter
from collections.abc import Iterable, Sequence

from msgspec.structs import asdict

from axctl.base.patterns import lazy_pattern
from axctl.lessons.fixes import gate
from axctl.lessons.fixes.attempts import first_attempt
from axctl.lessons.fixes.sentences import code, command, instruction
from axctl.lessons.kinds.mistakes import Habits, habit
from axctl.lessons.mining import Recurrence, Sighting
from axctl.lessons.model import Candidate, History
from axctl.lessons.wording import error_trigger, typical_first
from axctl.shell.harmless import is_harmless_command
from axctl.shell.plain_values import is_identifier

# A script echoes its own command, and that shows when it loads variables first.
_LOADS_VARIABLES = lazy_pattern(
    r"(?m)^(?:\[\S+\] )?[$>] ((?:doppler|op|infisical|dotenvx?|teller) run|dotenv|direnv exec|env-cmd|aws-vault exec"
    r"|chamber exec|sops exec-env|(?:node|bun|deno|tsx) --env-file)\b"
)
_LATEST_TESTS = """
    SELECT command_norm, substr(output, 1, 400) FROM session CROSS JOIN tool_call ON session_id = session.id
    WHERE repository_id = ? AND check_kind NOT NULL AND check_result = 'green' ORDER BY started_at DESC LIMIT 400"""


class Unset(Sighting, kw_only=True):
    # A check of this repository that passed, and what it loads its variables with.
    loader: tuple[str, str] | None = None


class Variable(Habits):
    def observe(self, history: History) -> Sequence[Sighting]:
        seen, loaders = super().observe(history), {}
        for found in self.recurring(seen):
            rows = history.store.rows(_LATEST_TESTS, (found.hits[0].repository_id,))
            names = Counter((name, match[1]) for name, opening in rows if (match := _LOADS_VARIABLES.search(opening)))
            loaders[found.hits[0].repository_id] = max(sorted(names), key=names.__getitem__, default=None)
        return [Unset(**asdict(hit), loader=loaders.get(hit.repository_id)) for hit in seen]

    def group(self, seen: Sequence[Sighting]) -> Iterable[Recurrence]:
        return [found for found in self.recurring(seen) if is_identifier(found.hits[0].about.name)]

    def word(self, group: Recurrence) -> Candidate:
        pairs = typical_first(group.fix_pairs or group.hits)
        [(name, _)] = Counter(first_attempt(hit.mistake).name for hit in group.hits).most_common(1)
        text = (
            f"Some of what {command(name)} runs needs {code(pairs[0].about.name)}, which is not set in the shell; "
            "that failure is not a bug in the code."
        )
        trigger, loader = error_trigger(pairs[0]), getattr(pairs[0], "loader", None)
        if group.edit:
            text += f" {instruction(group.edit, pairs)}."
            is_told, warning = gate.is_harmless(group.edit, pairs), gate.warning(group.edit, pairs)
            return habit(group, text, trigger=trigger, is_harmless=is_told, warning=warning)
        if loader and loader[0] != name and is_harmless_command(loader[0]):
            text += f" {command(loader[0])}, whose script starts with {code(loader[1])}, has passed here."
        return habit(group, text, trigger=trigger, is_harmless=True)


KIND = Variable("variable", "variable")
