"""The signs of a cause that lies behind a failure. Each is what one file of `lessons/kinds` goes on."""

import posixpath
import re
from collections.abc import Callable, Iterator

import msgspec

from axctl.base.patterns import lazy_pattern
from axctl.base.records import ToolCall
from axctl.base.signatures import error_line, masked, output_lines, said_lines
from axctl.base.voice import VOICE
from axctl.lessons.fixes.attempts import Attempt, attempts, suspects_of, working
from axctl.lessons.fixes.failure import Failure, failure_of
from axctl.lessons.fixes.subjects import Subject
from axctl.shell.directories import resolved
from axctl.shell.findings import broken_rules
from axctl.shell.known_errors import KNOWN_ERRORS, known_errors

_VARIABLE = r"[`'\"$]?(?P<name>[A-Z][A-Z0-9]*(?:_[A-Z0-9]+){1,4})\b[`'\"]?"
_UPPER_SNAKE = lazy_pattern(r"_[A-Z0-9]")
_UNSET = [
    lazy_pattern(pattern)
    for pattern in (
        rf"(?i:missing(?: required)?(?: env\w*)?(?: var\w*| config\w*| secrets?)?"
        rf"|variable not found|KeyError):? {_VARIABLE}",
        rf"\b{_VARIABLE}(?: env\w*)?(?: var\w*)?:? (?:(?:is )?(?:not (?:set|defined|found)|required|missing|unset)"
        r"|must be (?:set|defined|provided)|unbound variable)",
        rf"(?:Please set|[Ss]et) the {_VARIABLE} env",
    )
]
# It is about a name in the code, or the program went on without the variable.
_NOT_THE_CAUSE = lazy_pattern(
    r"(?i)^\S+:\d+:\d+|(?:Reference|Name|Assertion)Error|\b(?:skip|warn|info\b|debug\b|default|fall|using|disabl|expect)"
)
_NOT_INSTALLED = lazy_pattern(
    r"could not locate executable|node_modules missing|cannot find (?:module|package) ['\"][\w@]|no module named"
    r"|command not found|: not found$|failed to resolve (?:import|entry for package) \"[\w@]|failed to spawn"
    r"|could not find .{1,80} in (?:locally installed gems|any of the sources)|missing go\.sum entry|vendor/autoload"
    r"|not the tsc command you|unchecked dependencies|project\.assets\.json' not found|did not initialize yet"
)
_TOO_LARGE = lazy_pattern(
    r"(?i)exceeds (?:the )?(?:maximum|\d+ ?\w*B limit)|(?:file|content) (?:is )?too (?:large|big)"
)
_IGNORED = lazy_pattern(r"are ignored by one of your \.gitignore files:\s+(\S[^\n]*)")
# A tool's own check of its arguments, as opposed to trouble in doing what they ask.
_BAD_ARGUMENTS = lazy_pattern(r"(?i)\b(?:parameter|argument|property|field)s?\b|validation|\(\w+: ")
# What a harness puts before a hook's own reason, or says in place of one.
_HOOK_HEADING = lazy_pattern(r"^(?:\S+ hook (?:blocking )?error:? (?:\[.*?\]: )?|Hook \S+ denied this tool)")
_MOST_DENIED = 3


def signs(call: ToolCall) -> list[Failure]:
    if call.status == "blocked":
        return list(_denied_by_hook(call))
    recognisers = (_OF_COMMANDS if call.command else _OF_TOOLS) if call.is_failure else ()
    return [failure for recognise in recognisers for failure in recognise(call)]


def _of_suspects(call: ToolCall, about: Subject, line: str, mistake: str | None = None) -> Iterator[Failure]:
    if suspects := [one for one in suspects_of(call) if not one.only_looks]:
        yield failure_of(call, about, mistake or suspects[-1].text, line, suspects)


def _denied_by_hook(call: ToolCall) -> Iterator[Failure]:
    if VOICE in call.output or "ax guard:" in call.output:
        return
    line = _HOOK_HEADING.sub("", " ".join(output_lines(call.output)[:2]))
    if call.command:
        parts = working(attempts(call.command, call.cwd))
        for one in ([one for one in parts if not one.only_looks] or parts)[:_MOST_DENIED]:
            yield failure_of(call, Subject("denied", one.full_name), one.text, line, [one])
    elif call.kind in ("edit", "read") and call.target:
        path = resolved(call.target, call.cwd)
        yield failure_of(call, Subject("denied_file", path), call.kind, line)
    else:
        yield failure_of(call, Subject("denied_tool", call.name), call.name, line)


def _broken_rules(call: ToolCall) -> Iterator[Failure]:
    for checker, rules in broken_rules(call.output).items() if call.check_result == "red" else ():
        yield from _of_suspects(call, Subject("rules", checker), error_line(output_lines(call.output)), " ".join(rules))


def _unset_variable(call: ToolCall) -> Iterator[Failure]:
    for line in said_lines(list(filter(_UPPER_SNAKE.search, output_lines(call.output)))):
        match = next(filter(None, (pattern.search(line) for pattern in _UNSET)), None)
        is_a_key = "KeyError" in line and "environ" not in call.output
        if match and not (is_a_key or _NOT_THE_CAUSE.search(line)):
            yield from _of_suspects(call, Subject("variable", match["name"]), line)
            return


def _first_line_with(pattern: re.Pattern[str], output: str) -> str | None:
    """The pattern is in lower case, which is many times quicker than one that ignores case."""
    return next((line for line in output_lines(output) if pattern.search(line.lower())), None)


def _missing_dependency(call: ToolCall) -> Iterator[Failure]:
    if call.check_result == "red" and (line := _first_line_with(_NOT_INSTALLED, call.output)):
        yield from _of_suspects(call, Subject("dependency"), line)


def _ignored_path(call: ToolCall) -> Iterator[Failure]:
    match = _IGNORED.search(call.output)
    for one in attempts(call.command or "", call.cwd) if match else ():
        ignored = match[1].strip() if match else ""
        if one.name == "git add" and any(f"/{ignored}/" in f"/{posixpath.normpath(word)}/" for word in one.words):
            yield failure_of(call, Subject("ignored", ignored), one.text, "ignored by one of your .gitignore files")
            return


def _known_error(call: ToolCall) -> Iterator[Failure]:
    for name, said in known_errors(call.output).items():
        speakers = KNOWN_ERRORS[name].programs
        own = (one for one in suspects_of(call) if _is_of_this_machine(name, one))
        if any(not speakers.isdisjoint(one.words) if speakers else not one.only_looks for one in own):
            yield failure_of(call, Subject("known", name), call.command_norm or "", said)


def _is_of_this_machine(error: str, tried: Attempt) -> bool:
    """Not from another host or a container, nor from signing that the command itself asked for."""
    is_contained = tried.program in ("docker", "podman") and error not in ("docker-stopped", "no-terminal")
    is_asked_for = error == "git-signing" and any(word.startswith(("-S", "--gpg-sign")) for word in tried.words)
    return tried.program not in ("ssh", "kubectl") and not is_contained and not is_asked_for


def _too_large(call: ToolCall) -> Iterator[Failure]:
    if call.kind == "read" and call.target and _TOO_LARGE.search(call.output[:300]):
        path = resolved(call.target, call.cwd)
        yield failure_of(call, Subject("large", path), path, call.signature or "")


def _refused_arguments(call: ToolCall) -> Iterator[Failure]:
    """The editor's own errors say nothing that a later session could use."""
    line = " ".join(output_lines(call.output)[:2])
    if call.kind not in ("edit", "read", "poll") and _BAD_ARGUMENTS.search(line):
        failure = failure_of(call, Subject("arguments", f"{call.name} {masked(line)}"), call.name, line)
        failure.said = msgspec.json.encode(short_arguments(call.input)).decode()
        yield failure


def short_arguments(arguments: str) -> dict[str, str]:
    """A call's parameters, each with the start of its value as JSON."""
    try:
        given = msgspec.json.decode(arguments, type=dict[str, msgspec.Raw])
    except msgspec.DecodeError:
        return {}
    return {name: bytes(value)[:40].decode(errors="ignore") for name, value in list(given.items())[:30]}


Recogniser = Callable[[ToolCall], Iterator[Failure]]
_OF_COMMANDS: tuple[Recogniser, ...] = (
    _broken_rules,
    _unset_variable,
    _missing_dependency,
    _ignored_path,
    _known_error,
)
_OF_TOOLS: tuple[Recogniser, ...] = (_too_large, _refused_arguments)
