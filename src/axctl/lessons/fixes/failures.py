"""Which failures could teach something, and which part of a command is to blame."""

import posixpath
import re

from msgspec import Struct

from axctl.base.needles import Needles
from axctl.base.patterns import lazy_pattern
from axctl.base.records import Mistake, MistakeKind, ToolCall, content_id
from axctl.base.signatures import error_line, masked, output_lines
from axctl.base.text import one_line
from axctl.lessons.fixes.attempts import Attempt, attempts, working
from axctl.lessons.fixes.false_fixes import is_of_the_moment
from axctl.shell import commands
from axctl.shell.directories import resolved
from axctl.shell.error_forms import cause_line, complaint, may_complain, sandbox_refusal

ERROR_LENGTH = 120
_MOST_PER_CALL = 3
_ERROR_WORDS = Needles(("error", "fatal", "err!"))
_ERROR_OPENING = lazy_pattern(r"(?i)(?:error|fatal): ")
_NO_SUCH_PATH = lazy_pattern(r"(?i)does not exist|no such file|ENOENT|(?:file|path|directory) not found")
_NO_SUCH_NAME = (
    ("skill", lazy_pattern(r"(?i)unknown (?:skill|slash command): /?([\w:.-]+)|skill \"([\w:.-]+)\" not found")),
    (
        "tool",
        lazy_pattern(r"No such tool available: ([\w.-]+)|^Tool \"?([\w.-]+)\"? not found|unavailable tool '([\w.-]+)"),
    ),
    ("agent", lazy_pattern(r"Agent type '([\w:.-]+)' not found|Unknown agent type: ([\w:.-]+)")),
)
# Harnesses whose default sandbox has no network, so that a failed lookup is its doing.
_OFFLINE_SANDBOXES = ("codex",)
# The name that a sandbox's refusal keeps of a path under the home directory.
_HOME_FOLDER = lazy_pattern(
    r"/(?:Users|home)/[^/]+/((?:Library/\w+|\.cache|\.local/\w+|\.config)/[^/:]+|\.[^/:]+|go/pkg)"
)


class Failure(Struct):
    """A mistake, with what is needed to recognise its fix."""

    mistake: Mistake
    # The simple commands that may be to blame.
    suspects: list[Attempt] = []
    # The word of the command that the error names.
    word: str | None = None
    # A check that ran and found something, which is usually the work itself.
    is_finding: bool = False
    # The error line and the one after it, which may name the argument that was wrong.
    said: str = ""


def _failure(call: ToolCall, kind: MistakeKind, subject: str, mistake: str, line: str) -> Failure:
    record = Mistake(
        content_id(call.id, subject),
        call.ts,
        call.id,
        call.turn_seq,
        kind,
        subject,
        mistake[:500],
        one_line(line, ERROR_LENGTH),
        hidden=call.status == "ok",
    )
    return Failure(record)


def failures(call: ToolCall, harness: str) -> list[Failure]:
    if call.status not in ("ok", "error"):
        return []
    if call.command:
        return _of_command(call, call.command, harness)
    if call.status == "ok":
        return []
    line = error_line(output_lines(call.output))
    for noun, pattern in _NO_SUCH_NAME:
        if match := pattern.search(line):
            name = next(filter(None, match.groups())).removesuffix(".")
            return [_failure(call, "missing", f"{noun}:{name}", name, match[0])]
    if call.kind in ("read", "search") and call.target and (match := _NO_SUCH_PATH.search(line)):
        path = resolved(call.target, call.cwd)
        return [_failure(call, "path", f"path:{path}", path, line.partition(". ")[0])]
    return []


def _of_command(call: ToolCall, command: str, harness: str) -> list[Failure]:
    found: dict[str, Failure] = {}
    if may_complain(call.output):
        tried = attempts(command, call.cwd)
        for line in filter(may_complain, output_lines(call.output)):
            if failure := _named(call, tried, line) or _refused(call, tried, line, harness):
                found.setdefault(failure.mistake.subject, failure)
    if found or (call.status == "error" and not call.is_failure):
        return list(found.values())[:_MOST_PER_CALL]
    if call.status == "ok" and not (("|" in command or ";" in command) and _ERROR_WORDS.found_in(call.output)):
        return []
    suspects = [one for one in working(attempts(command, call.cwd)) if one.name not in ("echo", "printf", "sleep")]
    lines = output_lines(call.output)
    cause = cause_line(lines) if call.check_kind and call.status == "error" else None
    line = cause or (error_line(lines) if call.status == "error" else _hidden_error(lines, suspects))
    if not (suspects and line) or is_of_the_moment(call.output):
        return []
    # In a compound command, the part that failed often signs its message.
    signers = [one for one in suspects if _is_signed(line, one)]
    suspects = signers or suspects
    failure = _unnamed(call, suspects, line)
    is_hidden_finding = call.status == "ok" and bool(call.check_kind) and not signers
    failure.is_finding = is_hidden_finding or call.outcome == "expected_feedback"
    failure.said = " ".join(lines[lines.index(line) :][:2])
    return [failure]


def _unnamed(call: ToolCall, suspects: list[Attempt], line: str) -> Failure:
    """A failure known only by its error line. It takes a fix to make it a lesson."""
    return _blame(_failure(call, "command", f"error:{masked(line)}", suspects[-1].text, line), suspects)


def _is_signed(line: str, attempt: Attempt) -> bool:
    program = attempt.name.partition(" ")[0]
    return line.lower().startswith((f"{program}:", f"{program} error", f"{program} err!"))


def _hidden_error(lines: list[str], suspects: list[Attempt]) -> str:
    """An error line behind exit code 0. The output of a command that only looks is other text."""
    if any(one.only_looks for one in suspects):
        return ""
    worded = filter(_ERROR_WORDS.found_in, lines)
    is_error = (line for line in worded if _ERROR_OPENING.match(line) or any(_is_signed(line, s) for s in suspects))
    return next(is_error, "")


def _named(call: ToolCall, tried: list[Attempt], line: str) -> Failure | None:
    """A line in a known error form. It counts only when it names a word of the command that ran."""
    if not (said := complaint(line)):
        return None
    form, word = said
    if form in ("glob", "reserved_variable", "equals", "history", "separator"):
        if word not in (call.command or "").replace("'", "").replace('"', ""):
            return None
        shell = "fish" if line.startswith("fish") else "bash" if "bash" in line.partition(":")[0] else "zsh"
        shell = "PowerShell" if form == "separator" else shell
        detail = {"glob": "option" if word.startswith("-") else "path", "reserved_variable": word}.get(form, "")
        return _failure(call, "environment", f"shell:{shell}:{form}:{detail}", word, line)
    if form == "path":
        return _missing_path(call, tried, word, line)
    if form == "module":
        suspects = [one for one in working(tried) if not one.only_looks]
        # A package that was found but lacks a part is most often code yet to be written, so that takes a fix too.
        if call.status == "error" and call.check_kind and "." in word and suspects:
            return _unnamed(call, suspects, line)
        if call.status == "error" or any(word in re.findall(r"[\w.@/-]+", one.text) for one in suspects):
            return _blame(_failure(call, "missing", f"module:{word}", word, line), suspects)
        # Behind a pipe this may be only the log of a passing test, so it takes a fix to make it a lesson.
        if suspects and any(one.is_piped_to for one in tried):
            return _unnamed(call, suspects, line)
        return None
    for one in tried:
        if form == "program" and word in one.words[: commands.program_start(one.words) + len(one.name.split())]:
            return _blame(_failure(call, "missing", f"program:{word}", word, line), [one], word)
        if form == "word" and (written := _as_written(word, one)) and _may_speak(one, line):
            name = one.name_before(written)
            token = _token(word, written)
            return _blame(_failure(call, "command", f"word:{name} {token}", one.text, line), [one], token)
    return None


def _blame(failure: Failure, suspects: list[Attempt], word: str | None = None) -> Failure:
    failure.suspects, failure.word = suspects, word
    return failure


def _as_written(word: str, attempt: Attempt) -> str | None:
    """The argument that an error names, though the error may drop its dashes or value."""
    bare = word.partition("=")[0].lstrip("-")
    for argument in attempt.words[1:]:
        is_bundled = len(bare) == 1 and re.fullmatch(r"-[A-Za-z]+", argument) and bare in argument
        if bare and (argument.partition("=")[0].lstrip("-") == bare or is_bundled or bare in argument.split(",")):
            return argument
    return None


def _token(word: str, written: str) -> str:
    bare = word.partition("=")[0].lstrip("-")
    if len(bare) == 1 and written.startswith("-"):
        return f"-{bare}"
    return bare if "," in written and not written.startswith("-") else written.partition("=")[0]


def _may_speak(attempt: Attempt, line: str) -> bool:
    """A reader's or searcher's output is other text, unless the line opens with the program's own name."""
    program = attempt.name.partition(" ")[0]
    is_reader = program in commands.READ_PROGRAMS | commands.SEARCH_PROGRAMS or program in ("echo", "printf")
    return bool(program) and (not is_reader or posixpath.basename(line.partition(":")[0]) == program)


def _missing_path(call: ToolCall, tried: list[Attempt], word: str, line: str) -> Failure | None:
    for one in tried:
        if word == one.words[0] and "/" in word:
            return _blame(_failure(call, "missing", f"program:{word}", word, line), [one], word)
        if (
            word in one.words
            and one.name in commands.PATH_PROGRAMS
            and not any(character in word for character in "*?$")
        ):
            path = resolved(word, one.directory)
            prepared = [other for other in working(tried) if other.sourced == word]
            return _blame(_failure(call, "path", f"path:{path}", path, "No such file or directory"), prepared)
        if word in one.words and call.status == "error":
            return _blame(_failure(call, "command", f"error:{call.signature}", one.text, line), [one])
    return None


def _refused(call: ToolCall, tried: list[Attempt], line: str, harness: str) -> Failure | None:
    suspects = [one for one in working(tried) if not one.only_looks]
    if call.status != "error" or not suspects or not (refusal := sandbox_refusal(line)):
        return None
    kind, said = refusal
    if kind == "write":
        if not (folder := _HOME_FOLDER.search(said)):
            return None
        kind = f"write:~/{folder[1]}"
    elif kind == "lookup":
        if harness not in _OFFLINE_SANDBOXES:
            return None
        kind = "network"
    return _blame(_failure(call, "environment", f"sandbox:{kind}", suspects[0].name, said[-ERROR_LENGTH:]), suspects)
