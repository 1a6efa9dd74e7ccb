"""How each simple command of a line that has run came out. Its output is read only when the exit code does not tell."""

from axctl.shell import commands
from axctl.shell.tokens import Segment, segments

TYPE_CHECKING = False
if TYPE_CHECKING:
    from axctl.checks.actions import Ending, Run

_PIPES = ("|", "|&")


def gates(step: "Run", later: "Run") -> bool:
    """Whether a later command of the same line runs only if the step passes."""
    if step.line != later.line:
        return False
    between = list(segments(step.line)[step.index : later.index])
    between[1:] = [one for one in between[1:] if not one.is_substituted]
    if between and _is_tested(between[0], between[1:], later):
        return True
    stops_on_error = "set -e" in step.line
    if between and between[0].then in _PIPES and "pipefail" not in step.line:
        return False
    return all(one.then in ("&&", "", *_PIPES) or (stops_on_error and one.then in ";\n") for one in between)


def _is_tested(step: Segment, rest: list[Segment], later: "Run") -> bool:
    """As in `if make test; then git commit; fi`, or after `make test || exit 1`."""
    if step.then == "||":
        return next((one.words[0] for one in rest if one.words[0] not in ("echo", "printf")), "") in ("exit", "return")
    _, is_condition, after = later.line.partition(f"if {' '.join(step.raw)}")
    branch = after.partition(" ".join(later.words[:2]))[0].replace(";", " ").split()
    return bool(is_condition) and step.then not in _PIPES and {"else", "elif", "fi"}.isdisjoint(branch)


def was_reached(run: "Run", ending: "Ending") -> bool:
    """False when something that it waited for with `&&` may have failed."""
    awaited = _awaited(segments(run.line), run.index)
    if not ending.has_failed:
        awaited = [one for one in awaited if commands.check_kind_of(one.words)]
    return not awaited or not any(one in awaited for one in _suspects(run.line, ending, awaited[0]))


def was_red(run: "Run", ending: "Ending") -> bool:
    own = segments(run.line)[run.index]
    return own in _suspects(run.line, ending, own)


def _awaited(order: tuple[Segment, ...], index: int) -> list[Segment]:
    """Nearest last. A command whose output is piped on stops nothing."""
    start = index
    while start and (order[start - 1].then in ("&&", *_PIPES) or order[start - 1].is_substituted):
        start -= 1
    return [one for one in order[start:index] if one.then == "&&" and not one.is_substituted]


def _suspects(line: str, ending: "Ending", part: Segment) -> list[Segment]:
    """The commands that may have failed. There are none when the line worked and that speaks for `part`."""
    from axctl.shell.blame import blamed, decides_exit

    if ending.has_failed:
        checks = commands.check_segments(line)
        passed = checks if checks and _result(line, "error", ending) == "green" else []
        return [one for one in blamed(line, ending.output()) if one not in passed]
    if (ending.has_failed is False and decides_exit(line, part)) or not commands.check_segments(line):
        return []
    # With no exit code to go by, the line reads as if a later command had hidden it.
    is_red = _result(line if ending.has_failed is False else f"{line}\n:", "ok", ending) == "red"
    return blamed(line, ending.output(), is_hidden=True) if is_red else []


def _result(line: str, status: str, ending: "Ending") -> str:
    from axctl.shell.check_results import check_result

    return check_result(line, status, None, ending.output())
