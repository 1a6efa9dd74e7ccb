"""A variable or credential is missing, and the error names it."""

from collections import Counter
from collections.abc import Iterable, Sequence

from msgspec.structs import asdict

from axctl.base.patterns import lazy_pattern
from axctl.lessons.fixes import fix_classes
from axctl.lessons.fixes.sentences import code, command, instruction
from axctl.lessons.gate import Advice
from axctl.lessons.kinds.command import matcher_of
from axctl.lessons.kinds.mistakes import (
    Mistakes,
    advice,
    commonest,
    error_trigger,
    failed_names,
    runs_of,
    typical_first,
)
from axctl.lessons.mining import Recurrence, Sighting
from axctl.lessons.model import History, Json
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


class Variable(Mistakes):
    def observe(self, history: History) -> Sequence[Sighting]:
        seen, loaders = super().observe(history), {}
        for found in self.recurring(seen):
            rows = history.store.rows(_LATEST_TESTS, (found.hits[0].repository_id,))
            names = Counter((name, match[1]) for name, opening in rows if (match := _LOADS_VARIABLES.search(opening)))
            loaders[found.hits[0].repository_id] = max(sorted(names), key=names.__getitem__, default=None)
        return [Unset(**asdict(hit), loader=loaders.get(hit.repository_id)) for hit in seen]

    def group(self, seen: Sequence[Sighting]) -> Iterable[Recurrence]:
        return [found for found in self.recurring(seen) if is_identifier(found.hits[0].about.name)]

    def word(self, group: Recurrence) -> Advice:
        pairs = typical_first(group.fix_pairs or group.hits)
        names = failed_names(group)
        name = commonest(names)
        text = f"Some of what {command(name)} runs needs {code(pairs[0].about.name)}, which is not set in the shell."
        loader, matcher = getattr(pairs[0], "loader", None), runs_of([name], unless=[f"{pairs[0].about.name}="])
        fields: Json = {"only_reports": True, "is_harmless": True}
        if edit := group.edit:
            text, matcher = f"{text} {instruction(edit, pairs)}.", matcher_of(group)
            fields = {"is_harmless": fix_classes.is_harmless(edit, pairs), "warning": fix_classes.warning(edit, pairs)}
        elif loader and loader[0] != name and is_harmless_command(loader[0]):
            text += f" {command(loader[0])}, whose script starts with {code(loader[1])}, has passed here."
        trigger = error_trigger(pairs[0])
        return advice(group, "habit", text, matcher, example=name, forms=names, trigger=trigger, **fields)


KIND = Variable("variable", "variable")
