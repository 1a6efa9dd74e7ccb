"""What kind of result a finished call had."""

from axctl.base.needles import Needles
from axctl.base.signatures import output_lines
from axctl.shell.commands import SEARCH_PROGRAMS, head, working_segments
from axctl.shell.summaries import reported

# A guardrail and a search miss exit badly, although nothing went wrong.
_HARMLESS_OUTCOMES = ("success", "guardrail", "search_miss")

_PROBES = frozenset(("test", "[", "[[", "which", "command", "type", "diff", "cmp", "pgrep", "git check-ignore"))
_PROBE_FLAGS = frozenset(("--exit-code", "--is-ancestor"))
_ENVIRONMENT = Needles(
    "command not found|: not found\n|no module named|cannot find module|connection refused|econnrefused"
    "|address already in use|permission denied|operation not permitted|not authenticated|not logged in"
    "|authentication failed|authentication required|timed out|read-only file system|could not resolve host".split("|")
)
_WRONG_WORDS = [
    f"{adjective} {noun}"
    for adjective in ("unknown", "unrecognized", "invalid", "illegal", "unexpected")
    for noun in ("option", "flag", "shorthand flag", "argument", "command", "subcommand", "revision", "skill")
]
_WORKFLOW = Needles(
    _WRONG_WORDS
    + "no such file|does not exist|not a git repository|not a directory|is a directory|EISDIR|ENOENT|usage:"
    "|did not match|string to replace|has not been read|modified since read|matches of the string|no matches found"
    "|verification failed|could not find|InputValidationError|missing script|no rule to make|exceeds maximum".split("|")
)


def _is_probe(words: list[str]) -> bool:
    name = " ".join(head(words))
    return name in _PROBES or not _PROBE_FLAGS.isdisjoint(words) or (name == "git diff" and "--quiet" in words)


def outcome(status: str, exit_code: int | None, command: str | None, output: str, *, is_red: bool) -> str:
    """`is_red` says that a check failed, which a pipe may have hidden from the exit code."""
    if status == "ok" and not is_red:
        return "success"
    if status not in ("ok", "error"):
        return "guardrail"
    if command and not is_red and exit_code in (1, None) and (parts := working_segments(command)):
        last = parts[-1].words
        is_quiet = not (_WORKFLOW.found_in(output) or _ENVIRONMENT.found_in(f"{output}\n"))
        if is_quiet and _is_probe(last):
            return "guardrail"
        if head(last)[0] in SEARCH_PROGRAMS and (not output_lines(output) or (len(parts) > 1 and is_quiet)):
            return "search_miss"
    if exit_code in (126, 127) or _ENVIRONMENT.found_in(f"{output}\n"):
        return "environment_blocker"
    if is_red:
        return "expected_feedback" if reported(output).findings else "product_bug_signal"
    return "workflow_error" if _WORKFLOW.found_in(output) else "unknown"


def is_failure(outcome: str | None) -> bool:
    """The one definition of a failure. It is stored with each call."""
    return outcome is not None and outcome not in _HARMLESS_OUTCOMES
