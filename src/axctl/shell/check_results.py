"""Whether a check passed. A pipe or a later command hides its exit code, and then only its own summary tells."""

from itertools import pairwise
from typing import Literal

from axctl.base.patterns import lazy_pattern
from axctl.base.signatures import output_lines
from axctl.shell import commands
from axctl.shell.blame import blamed, decides_exit
from axctl.shell.error_forms import complaining_lines, complaint
from axctl.shell.summaries import ECHOED_EXIT, reported
from axctl.shell.tokens import Segment, segments

Result = Literal["red", "green", "unknown"]

_UNFINISHED = lazy_pattern(
    r"(?i)\s*(?:command (?:is )?running in (?:the )?background|process running with session|monitor started)"
)
_TIMED_OUT = lazy_pattern(r"(?im)^\W*command (?:timed out|was (?:killed|interrupted|aborted))")
_WARNED = lazy_pattern(r"\nFound [1-9]\d* warning")
_ENDS_IN_ERROR = lazy_pattern(r"(?i)\nerror\b[^\n]*\s*\Z")
_KILLED = (124, 130, 137, 143)
# Filters that let an error through. After any other, silence proves nothing.
_KEEPING = commands.word_set("tail head tee cat")
# Checkers that say nothing when they pass, and always something when they fail.
_SILENT = commands.word_set(
    "tsc vue-tsc tsgo go eslint stylelint flake8 staticcheck shellcheck actionlint yamllint gcc g++ clang javac rustc"
)
# A runner's echo of the script that it starts, or a harness's word for no output.
_BANNER = lazy_pattern(r"[$>] |\(.{0,30}no (?:output|content)\)$")


def check_result(line: str, status: str, exit_code: int | None, output: str) -> Result:
    """The result of the checks in a line: red if any failed, green if all passed."""
    if status not in ("ok", "error") or _UNFINISHED.match(output):
        return "unknown"
    checks = commands.check_segments(line)
    if status == "error":
        return _after_bad_exit(line, checks, exit_code, output)
    if all(decides_exit(line, check) for check in checks):
        return "green"
    return _from_output(line, checks, output)


def _after_bad_exit(line: str, checks: list[Segment], exit_code: int | None, output: str) -> Result:
    report = reported(output)
    if report.findings:
        return "red"
    if exit_code in _KILLED or _TIMED_OUT.search(output):
        return "unknown"
    suspects = blamed(line, output)
    suspected = [part for part in suspects if part in checks]
    if suspected and (report.failed_task or suspected == suspects):
        return "red"
    order = segments(line)
    first, last, failed = (order.index(part) for part in (checks[0], checks[-1], (suspects or order)[0]))
    # `&&` would not have got as far as what failed after a red check.
    if last < failed and all(part.then == "&&" for part in order[first:failed]):
        return "green"
    return "green" if report.shows_pass and (last < failed or len(checks) == 1) else "unknown"


def _from_output(line: str, checks: list[Segment], output: str) -> Result:
    report = reported(output)
    only_tests = all(commands.check_kind_of(check.words) == "test" for check in checks)
    # A test of a compiler or a linter prints findings, and passes.
    is_logged = only_tests and not (report.failed_tests or report.failed_task) and report.findings and report.shows_pass
    if (report.is_red and not is_logged) or _could_not_start(checks, output):
        return "red"
    if (
        len(checks) == 1
        and checks[0].then in (";", "\n")
        and "$?" in line
        and (said := ECHOED_EXIT.search(report.text))
    ):
        return "red" if int(said[1]) else "green"
    if "--deny-warnings" in line and _WARNED.search(report.text):
        return "red"
    if len(checks) == 1 and (echoed := _echoed_result(line, checks[0], report.text)):
        return echoed
    # One check's pass does not speak for another that ends the output with an error.
    if report.shows_pass and not (len(checks) > 1 and _ENDS_IN_ERROR.search(report.text[-400:])):
        return "green"
    return "green" if _passed_in_silence(line, checks, output) else "unknown"


def _echoed_result(line: str, check: Segment, text: str) -> Result | None:
    """As in `make test && echo PASS || echo FAIL`."""
    order, printed = segments(line), text.split("\n")
    for before, part in pairwise(order[order.index(check) :][:3]):
        if before.then not in ("&&", "||") or part.words[0] != "echo":
            break
        if (said := " ".join(part.words[1:])).strip("-= ") and said in printed:
            return "green" if before.then == "&&" else "red"
    return None


def _could_not_start(checks: list[Segment], output: str) -> bool:
    """The shell or the program rejected a word of the check itself."""
    complaints = filter(None, map(complaint, complaining_lines(output)))
    return any(form in ("program", "word") and word in check.words for form, word in complaints for check in checks)


def _passed_in_silence(line: str, checks: list[Segment], output: str) -> bool:
    """Any other program may fail without a word, or in words that are not known here."""
    said = output_lines(output)
    filters = {commands.name_of(part.words) for part in segments(line) if part.is_piped_to}
    is_shown = not any(check.writes or check.is_substituted or check.then == "&" for check in checks)
    if not is_shown or not filters <= _KEEPING or not all(map(_BANNER.match, said)):
        return False
    script = said[-1].split()[1:2] if said and len(checks) == 1 else []
    return all(
        commands.check_kind_of(check.words) != "test" and not _SILENT.isdisjoint([*check.words[:4], *script])
        for check in checks
    )
