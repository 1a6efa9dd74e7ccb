"""Which part of a line failed."""

import posixpath
import re
from collections.abc import Callable
from itertools import takewhile

from axctl.base.patterns import lazy_pattern
from axctl.base.signatures import error_line, output_lines
from axctl.base.text import without_escapes
from axctl.shell import commands
from axctl.shell.error_forms import complaining_lines, complaint
from axctl.shell.summaries import reported
from axctl.shell.tokens import Segment, segments

# Between the names of the parts, when any of them may have failed.
CHAINED = " && "
_MOST_PARTS = 60
_FAILED_TASK = lazy_pattern(
    r"(?m)^\[([\w:.-]+)\] ERROR|^error: script \"([^\"\s]+)\" exited|^g?make.{0,4}: \*\*\* \[(?:\S+ )?([^\]\s]+)\]"
    r"|Lifecycle script `([^`\s]+)` failed|Recipe `([^`\s]+)` failed|Failed to run task \"([^\"\s]+)\""
)
# What only one command says.
_SAYINGS = {
    "git add": ("are ignored by one of your",),
    "git commit": ("nothing to commit", "no changes added to commit", "nothing added to commit", "pre-commit"),
    "git push": ("failed to push", "has no upstream branch", "[rejected]"),
    "git branch": ("not fully merged", "cannot delete branch"),
    "git checkout": ("overwritten by checkout", "a branch named", "is already used by worktree"),
    "git merge": ("automatic merge failed",),
    "git pull": ("divergent branches", "cannot pull with", "automatic merge failed"),
    "git rebase": ("could not apply", "cannot rebase"),
    "git stash": ("no stash entries",),
}


def decides_exit(line: str, part: Segment) -> bool:
    """Whether the line exits badly when this part does."""
    order = segments(line)
    rest = order[order.index(part) :]
    if part.is_substituted:  # Only a bare assignment passes on the exit code of what it holds.
        inside = list(takewhile(lambda one: one.is_substituted, rest))
        rest = rest[len(inside) :]
        if len(inside) > 1 or not rest or commands.head(rest[0].words):
            return False
    passing_on = {"&&", *((";", "\n") if _stops_on_error(line) else ())}
    # `a && b | tail` still stops at a failed `a`.
    if "pipefail" in line or rest[0].then in passing_on:
        passing_on |= {"|", "|&", ""}
    # `(a && b) | tail` does not.
    outside = next((one for one in rest if one.subshells[: len(part.subshells)] != part.subshells), None)
    if outside and outside.is_piped_to and "pipefail" not in line:
        return False
    return rest[-1].then != "&" and all(one.then in passing_on for one in rest[:-1])


def _stops_on_error(line: str) -> bool:
    return bool(re.search(r"\b(?:set|bash|sh|zsh) -[a-z]*e", line))


Recogniser = Callable[[list[Segment], str], list[Segment]]


def _named_in_complaint(parts: list[Segment], output: str) -> list[Segment]:
    """`cd: no such file or directory: web`, `unknown flag: --stat`."""
    for line in reversed(complaining_lines(output)):
        if (said := complaint(line)) and (named := [part for part in parts if said[1] in part.words]):
            return named[:1]
    return []


def _named_by_task_runner(parts: list[Segment], output: str) -> list[Segment]:
    """`[lint:go] ERROR task failed` blames `mise run lint`."""
    tasks = [task for match in _FAILED_TASK.finditer(without_escapes(output)) for task in match.groups() if task]
    names = {*tasks, *(task.partition(":")[0] for task in tasks)}
    return [part for part in parts if not names.isdisjoint(commands.head(part.words)[1:][-1:])]


def _whose_summary_is_red(parts: list[Segment], output: str) -> list[Segment]:
    report = reported(output)
    checks = [part for part in parts if commands.check_kind_of(part.words)] if report.is_red else []
    fitting = [part for part in checks if (commands.check_kind_of(part.words) == "test") == report.failed_tests]
    return fitting or checks


def _known_by_its_saying(parts: list[Segment], output: str) -> list[Segment]:
    lowered = output.lower()
    return [part for part in parts if any(said in lowered for said in _SAYINGS.get(commands.name_of(part.words), ()))]


def _that_signed_the_error(parts: list[Segment], output: str) -> list[Segment]:
    line = error_line(output_lines(output)).lower()
    speaker = "git" if line.startswith("fatal: ") else posixpath.basename(re.split(r":| err", line)[0])
    return [part for part in parts if commands.head(part.words)[:1] == [speaker]]


def _doing_work(parts: list[Segment], _output: str) -> list[Segment]:
    """A `cd` or an `echo` that failed would have said so."""
    idle = commands.SETUP_COMMANDS | commands.FILLERS
    return [part for part in parts if commands.name_of(part.words) not in idle]


_RECOGNISERS: tuple[Recogniser, ...] = (
    _named_by_task_runner,
    _whose_summary_is_red,
    _named_in_complaint,
    _known_by_its_saying,
    _that_signed_the_error,
    _doing_work,
)


def blamed(line: str, output: str, *, is_hidden: bool = False) -> list[Segment]:
    """The parts that may have failed, narrowed as far as the output allows. A hidden failure is a check's."""
    working = commands.working_segments(line)
    parts = [
        part
        for part in segments(line)[-_MOST_PARTS:]
        if commands.head(part.words) and (part in working or not part.is_substituted)
    ]
    if is_hidden:
        parts = [part for part in parts if commands.check_kind_of(part.words)]
    for recognise in _RECOGNISERS:
        if len(parts) > 1:
            parts = recognise(parts, output) or parts
    if len(parts) > 1 and not is_hidden:
        parts = [part for part in parts if decides_exit(line, part)] or parts
    return parts
