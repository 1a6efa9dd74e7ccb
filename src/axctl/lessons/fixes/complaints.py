"""Failures that a line in a known error form shows. Such a line counts only when it names a word of the command."""

import posixpath
import re
from collections.abc import Callable
from typing import NamedTuple

from axctl.base.patterns import lazy_pattern
from axctl.base.records import ToolCall
from axctl.base.signatures import masked
from axctl.lessons.fixes.attempts import Attempt, working
from axctl.lessons.fixes.failure import Failure, failure_of
from axctl.lessons.fixes.subjects import Subject
from axctl.shell import commands
from axctl.shell.directories import resolved
from axctl.shell.error_forms import complaint

_USAGE = lazy_pattern(r"(?im)^usage: +([\w.-]+) +([\w.-]+)")


class Complaint(NamedTuple):
    call: ToolCall
    tried: list[Attempt]
    line: str
    form: str
    word: str


def complained_of(call: ToolCall, tried: list[Attempt], line: str) -> Failure | None:
    said = complaint(line)
    return _RECOGNISERS[said[0]](Complaint(call, tried, line, *said)) if said else None


def unnamed(call: ToolCall, suspects: list[Attempt], line: str) -> Failure:
    """A failure known only by its error line. It takes a fix to make it a lesson."""
    return failure_of(call, Subject("error", masked(line)), suspects[-1].text, line, suspects)


def _refused_by_shell(said: Complaint) -> Failure | None:
    call, _, line, form, word = said
    if word not in (call.command or "").replace("'", "").replace('"', ""):
        return None
    shell = "fish" if line.startswith("fish") else "bash" if "bash" in line.partition(":")[0] else "zsh"
    detail = {"glob": "option" if word.startswith("-") else "path", "reserved_variable": word}.get(form, "")
    return failure_of(call, Subject("shell", form, detail, "PowerShell" if form == "separator" else shell), word, line)


def _missing_path(said: Complaint) -> Failure | None:
    call, tried, line, _, word = said
    for one in tried:
        if word == one.words[0] and "/" in word:
            return failure_of(call, Subject("program", word), word, line, [one], word)
        if word in one.words and one.name in commands.PATH_PROGRAMS and not set(word) & set("*?$"):
            path = resolved(word, one.directory)
            prepared = [other for other in working(tried) if other.sourced == word]
            return failure_of(call, Subject("path", path), path, "No such file or directory", prepared, word)
        if word in one.words and call.status == "error":
            return failure_of(call, Subject("error", call.signature or ""), one.text, line, [one], word)
    return None


def _missing_module(said: Complaint) -> Failure | None:
    call, tried, line, _, word = said
    suspects = [one for one in working(tried) if not one.only_looks]
    # A package that was found but lacks a part is most often code yet to be written, so that takes a fix too.
    if call.status == "error" and call.check_kind and "." in word and suspects:
        return unnamed(call, suspects, line)
    if call.status == "error" or any(word in re.findall(r"[\w.@/-]+", one.text) for one in suspects):
        return failure_of(call, Subject("module", word), suspects[-1].text if suspects else word, line, suspects)
    # Behind a pipe this may be only the log of a passing test, so it takes a fix to make it a lesson.
    is_hidden = call.check_result != "green" and any(one.is_piped_to for one in tried)
    return unnamed(call, suspects, line) if suspects and is_hidden else None


def _missing_program(said: Complaint) -> Failure | None:
    call, tried, line, _, word = said
    for one in tried:
        if word in one.words[: commands.program_start(one.words) + len(one.name.split())]:
            return failure_of(call, Subject("program", word), word, line, [one], word)
    return None


def _wrong_word(said: Complaint) -> Failure | None:
    call, tried, line, _, word = said
    for one in tried:
        if (written := _as_written(word, one)) and _may_speak(one, line) and not _was_wrapped(one, call.output):
            token = _token(word, written)
            return failure_of(call, Subject("word", one.name_before(written), token), one.text, line, [one], token)
    return None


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
    program = attempt.program
    is_reader = program in commands.READ_PROGRAMS | commands.SEARCH_PROGRAMS or program in ("echo", "printf")
    return bool(program) and (not is_reader or posixpath.basename(line.partition(":")[0]) == program)


def _was_wrapped(attempt: Attempt, output: str) -> bool:
    """The usage is that of a wrapper which the agent did not type: a hook or an alias put it there."""
    usage = _USAGE.search(output)
    return bool(usage and usage[2] == attempt.program and usage[1] not in attempt.words)


_RECOGNISERS: dict[str, Callable[[Complaint], Failure | None]] = {
    **dict.fromkeys(("glob", "reserved_variable", "equals", "history", "separator"), _refused_by_shell),
    "path": _missing_path,
    "module": _missing_module,
    "program": _missing_program,
    "word": _wrong_word,
}
