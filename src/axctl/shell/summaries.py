"""What test runners, linters, type checkers and compilers say of their own run.

Only a line in a runner's own form counts, so that the errors which a passing test logs do not.
"""

import re
from functools import lru_cache

from axctl.base.patterns import lazy_pattern
from axctl.base.signatures import plain_output

_N = r"[1-9]\d*"
_FAILED_TESTS = (
    rf"=* ?(?:\d+ [a-z ]+, )*{_N} (?:failed|errors?)(?:, \d+ [a-z ]+?)* in [\d.]+",  # pytest
    r"(?:FAILED|ERROR|SUBFAILED\S*) \S+(?:::|\.py$|\.py - )|ImportError while (?:loading|importing) ",
    r"FAILED \((?:failures|errors)=",  # unittest
    r"--- FAIL: |FAIL(?:$|\t| +\S)|panic: test timed out",  # Go, Jest, Vitest
    rf"(?:Tests?|Test Files|Test Suites|Errors):? +(?:\d+ \w+, )*{_N} (?:failed|errors?)",  # Jest, Vitest, Pest
    rf"{_N} (?:fail|failing|failed|tests? failed)(?: \(.*\))?$|\(fail\) ",  # Bun, Mocha, Playwright, AVA
    rf"\d+ fail\n +{_N} errors?$",  # Bun, for an error outside any test
    rf"[#\u2139] (?:fail|cancelled) {_N}|not ok \d+|FAILED \| \d+ passed",  # node:test, TAP, Deno
    rf"test result: FAILED|test \S+ \.\.\. FAILED|Summary \[.*\] .* {_N} failed",  # Cargo, nextest
    rf"(?:Executed )?\d+ (?:examples?|tests?|runs?|specs?|doctests?),.* {_N} (?:failures?|errors?|invalid)\b",  # RSpec
    rf"Failed: {_N} (?:tests?|doctests?|propert)|Result: .*\b{_N} invalid|Result: (\d+)/(?!\1\b)\d+ passed",  # ExUnit
    r"\S+ +(?:Test|Suite) .* (?:failed after [\d.]+ seconds|recorded an issue)|Test Case '.*' failed",  # Swift
    rf"Test run summary: (?:Failed|Zero tests)|Test summary: total: \d+, failed: {_N}|\[  FAILED  \] ",  # .NET, C++
    r"FAILURES!|ERRORS!|Failed! +- Failed:|Test Run Failed|The following tests FAILED|.*Some tests failed\.$",
    rf"(?:\[\w+\] )?Tests run: \d+,.*(?:Failures|Errors): {_N}|\d+ tests completed, {_N} failed|\*\* TEST FAILED",
    r"error: (?:test failed, to rerun|\d+ targets? failed)",  # Cargo, also when a test program aborts
    r"ERROR: Coverage for |(?:ERROR: )?Coverage failure|No test files found, exiting with code 1",
)
_FINDINGS = (
    rf"Found {_N} errors?+(?! \(\d+ fixed, 0 remaining)|{_N} errors?, \d+ warnings?",  # Ruff, mypy, tsc, Biome, Pyright
    rf"{_N} issues?:$|\S? ?\d+ problems? \({_N} errors?|ESLint found too many warnings",  # golangci-lint, ESLint
    rf"\d+ files? inspected, {_N} offenses? detected$|\[ERROR\] Found {_N} error|Found \d+ warnings? and {_N} error",
    rf"Would reformat: |{_N} files? would be reformatted|(?:\[warn\] )?Code style issues found",
    r"Exceeded maximum number of warnings|\S Some (?:errors|warnings) were emitted|ERROR: \S+ Imports are incorrectly",
    r"Diff in \S+(?::\d+| at line \d+):",  # rustfmt
    r".{1,80}\.{4,}Failed$",  # pre-commit
    r"(?:\S+(?:\(\d+,\d+\):|:\d+:\d+ -) )?error [A-Z]{2,6}\d+\b|error\[E\d+\]|error: could not compile|Type error: ",
    r"\S+\.\w{1,6}:\d+(?::\d+)?: (?:fatal )?error\b|(?:vet: )?\S+\.go:\d+:\d+: |\S+\.(?:py|rb):\d+:\d+: [A-Z]+\d*\b",
    r"(?:[A-Z]{1,5}\d{3,4}|invalid-syntax:|unformatted:) .*\n +--> \S+:\d+:\d+",  # Ruff, before its summary
    r"[x\u00d7] [\w-]+\(\S+\): .*\n +(?:,-|\u256d\u2500)\[|\S+\.\w+[:(]\d+[:,]\d+\)?: error [A-Z]+\d+",  # Oxlint, .NET
    r"== Compilation error in file |\*\* \((?:Compile|Syntax|TokenMissing)Error\)|\*\* \(Mix\) ",
    r"\[ERROR\] (?:COMPILATION ERROR|Failed to execute goal|\S+\.(?:java|kt):\[\d)|Build failed with \d+ error",
    r"Failed to compile|error during build:|(?:\[\w+\] |\*\* )?BUILD FAIL|Build FAILED|ninja: build stopped",
)
# A runner of scripts or tasks says that one exited badly.
_FAILED_TASKS = (
    r"\[?(?:ELIFECYCLE|ERR_PNPM_\w+)\]? |Error: +ERR_PNPM_|error Command failed",
    r"npm (?:error|ERR!) (?:Lifecycle|code|Test failed|Missing script)",
    r"error: script \"\S+\" exited|ERROR +(?:task|run) failed|Failed: +\S+#|task: Failed to run task|NX .* failed$",
    r"g?make(?:\[\d+\])?: \*\*\* (?!.*\(ignored\))|error: [Rr]ecipe `\S+` failed|rake aborted!|\S+: FAIL code \d",
)
_PASSED = (
    r"=* ?\d+ passed(?:, \d+ [a-z ]+?)* in [\d.]+|OK(?: \(.*\))?$|PASS(?:$| +\S)|--- PASS: |ok +\t|ok \| \d+ passed",
    r"Result: \d+ passed|\S+ +Test run with .* passed after|Test run summary: Passed|Test summary: .* failed: 0,",
    r"(?:\[\w+\] )?Tests run: [1-9]\d*, Failures: 0, Errors: 0|\[  PASSED  \] ",
    r"(?:Tests?|Test Files|Test Suites):? +(?:\d+ \w+, )*\d+ passed|\d+ (?:passing|passed|tests? passed)\b|0 fail$",
    r"[#\u2139] fail 0|test result: ok|Summary \[.*\] .* passed|Passed! +- Failed:|100% tests passed",
    r"(?:Executed )?\d+ (?:examples?|tests?|runs?|specs?|doctests?),.* 0 failures|.* All tests passed!",
    r"All checks passed|Success: no issues|0 issues\.|0 errors, |Found 0 errors|Found \d+ warnings? and 0 errors",
    r"Checked \d+ files? in |\d+ files? inspected, no offenses|\[OK\] No errors|\S? ?No ESLint warnings or errors",
    r"\d+ files? (?:already formatted|would be left unchanged)|All matched files use|No issues found",
    r"(?:\[\w+\] |\*\* )?(?:BUILD|TEST) SUCCE|Build succeeded|Build complete|Finished `?\w+`? (?:profile )?\[",
    r"\S? ?\d+ problems? \(0 errors|Exited with code 0$|[\d: ]*\[build\] Complete!|\S +\((?:Static|Dynamic)\) ",
    r"\S? ?(?:built in \d|Compiled successfully)|Tasks: +(\d+) successful, \1 total|congratulations :\)",
)
# The agent printed the exit code itself, as in `pytest | tail; echo "exit: $?"`.
ECHOED_EXIT = lazy_pattern(r"(?im)^\W*(?:\w+[ _])?(?:exit(?:[ _]?(?:code|status))?|rc|status)[ :=]+(\d+)\W*$")


def _at_line_start(forms: tuple[str, ...]) -> re.Pattern[str]:
    return lazy_pattern(rf"\n[^\S\n]*+(?:{'|'.join(forms)})", re.MULTILINE)


_FAILED_TEST, _FINDING, _FAILED_TASK, _PASS = map(_at_line_start, (_FAILED_TESTS, _FINDINGS, _FAILED_TASKS, _PASSED))
_LONG_LINE = lazy_pattern(r"(\n[^\n]{300})[^\n]+")


class RunSummary:
    __slots__ = ("failed_task", "failed_tests", "findings", "text")

    def __init__(self, output: str) -> None:
        self.text = _LONG_LINE.sub(r"\1", "\n" + plain_output(output))
        self.failed_tests = bool(_FAILED_TEST.search(self.text))
        # Failed tests, type errors or lint findings.
        self.findings = self.failed_tests or bool(_FINDING.search(self.text))
        self.failed_task = bool(_FAILED_TASK.search(self.text))

    @property
    def is_red(self) -> bool:
        return self.findings or self.failed_task

    @property
    def shows_pass(self) -> bool:
        return bool(_PASS.search(self.text))


@lru_cache(maxsize=64)
def reported(output: str) -> RunSummary:
    return RunSummary(output)
