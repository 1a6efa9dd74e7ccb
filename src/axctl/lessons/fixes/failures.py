"""Which failures could teach something, and which part of a command is to blame."""

from axctl import harnesses
from axctl.base.patterns import lazy_pattern
from axctl.base.records import ToolCall
from axctl.base.signatures import error_line, output_lines
from axctl.lessons.fixes.attempts import Attempt, attempts, only_looks, suspects_of, working
from axctl.lessons.fixes.complaints import complained_of, unnamed
from axctl.lessons.fixes.failure import ERROR_LENGTH, Failure, failure_of
from axctl.lessons.fixes.false_fixes import is_of_the_moment
from axctl.lessons.fixes.subjects import Subject
from axctl.shell.directories import resolved
from axctl.shell.error_forms import cause_line, complaining_lines, sandbox_refusal

_MOST_PER_CALL = 3
_ERROR_OPENING = lazy_pattern(r"(?i)(?:error|fatal): ")
_NO_SUCH_PATH = lazy_pattern(r"(?i)does not exist|no such file(?!.*spawn)|(?:file|path|directory) not found")
_NO_SUCH_NAME = (
    ("skill", lazy_pattern(r"(?i)unknown (?:skill|slash command): /?([\w:.-]+)|skill \"([\w:.-]+)\" not found")),
    (
        "tool",
        lazy_pattern(r"No such tool available: ([\w.-]+)|^Tool \"?([\w.-]+)\"? not found|unavailable tool '([\w.-]+)"),
    ),
    ("agent", lazy_pattern(r"Agent type '([\w:.-]+)' not found|Unknown agent type: ([\w:.-]+)")),
)
# The name that a sandbox's refusal keeps of a path under the home directory.
_HOME_FOLDER = lazy_pattern(
    r"/(?:Users|home)/[^/]+/((?:Library/\w+|\.cache|\.local/\w+|\.config)/[^/:]+|\.[^/:]+|go/pkg)"
)


def failures(call: ToolCall, harness: str) -> list[Failure]:
    if call.status not in ("ok", "error"):
        return []
    if call.command:
        return _in_known_forms(call, call.command, harness) or _by_error_line(call, call.command)
    return _of_tool(call) if call.status == "error" else []


def _of_tool(call: ToolCall) -> list[Failure]:
    line = error_line(output_lines(call.output))
    for noun, pattern in _NO_SUCH_NAME:
        if match := pattern.search(line):
            name = next(filter(None, match.groups())).removesuffix(".")
            is_asked_for = name in call.input or name in (call.name, call.target)
            return [failure_of(call, Subject(noun, name), name, match[0])] if is_asked_for else []
    if call.kind in ("read", "search") and call.target and _NO_SUCH_PATH.search(line):
        path = resolved(call.target, call.cwd)
        return [failure_of(call, Subject("path", path), path, line.partition(". ")[0], word=call.target)]
    return []


def _in_known_forms(call: ToolCall, command: str, harness: str) -> list[Failure]:
    found: dict[str, Failure] = {}
    for line in complaining_lines(call.output):
        tried = attempts(command, call.cwd)
        if failure := complained_of(call, tried, line) or _refused(call, tried, line, harness):
            found.setdefault(failure.mistake.subject, failure)
    return list(found.values())[:_MOST_PER_CALL]


def _by_error_line(call: ToolCall, command: str) -> list[Failure]:
    may_hide_error = call.status == "ok" and call.check_result != "green" and ("|" in command or ";" in command)
    if not (
        call.is_failure or (may_hide_error and not only_looks(call.command_norm or "") and _says_error(call.output))
    ):
        return []
    suspects, lines = suspects_of(call), output_lines(call.output)
    if call.is_failure:
        line = (call.check_kind and cause_line(lines)) or error_line(lines)
    else:
        line = _hidden_error(lines, suspects)
    if not (suspects and line) or is_of_the_moment(call.output):
        return []
    signers = [one for one in suspects if _is_signed(line, one)]
    failure = unnamed(call, signers or suspects, line)
    is_hidden_finding = call.status == "ok" and bool(call.check_kind) and not signers
    failure.is_finding = is_hidden_finding or call.outcome == "expected_feedback"
    failure.said = " ".join(lines[lines.index(line) :][:2])
    return [failure]


def _says_error(text: str) -> bool:
    lowered = text.lower()
    return "err" in lowered or "fatal" in lowered


def _is_signed(line: str, attempt: Attempt) -> bool:
    return line.lower().startswith((f"{attempt.program}:", f"{attempt.program} error", f"{attempt.program} err!"))


def _hidden_error(lines: list[str], suspects: list[Attempt]) -> str:
    """An error line behind exit code 0. The output of a command that only looks is other text."""
    if any(one.only_looks for one in suspects):
        return ""
    worded = filter(_says_error, lines)
    is_error = (line for line in worded if _ERROR_OPENING.match(line) or any(_is_signed(line, s) for s in suspects))
    return next(is_error, "")


def _refused(call: ToolCall, tried: list[Attempt], line: str, harness: str) -> Failure | None:
    if not call.is_failure or not (refusal := sandbox_refusal(line)):
        return None
    suspects = [one for one in suspects_of(call) or working(tried) if not one.only_looks]
    (kind, said), folder = refusal, ""
    if kind == "write":
        if not (match := _HOME_FOLDER.search(said)):
            return None
        folder = f"~/{match[1]}"
    elif kind == "lookup":
        if harness not in harnesses.HARNESSES or not harnesses.harness(harness).has_offline_sandbox:
            return None
        kind = "network"
    about = Subject("sandbox", kind, folder)
    return failure_of(call, about, suspects[0].name, said[-ERROR_LENGTH:], suspects) if suspects else None
