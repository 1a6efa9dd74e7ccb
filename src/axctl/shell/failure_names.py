"""What failed in a red run, by a name that stays the same from run to run and from checkout to checkout.

A name is a test's id, a diagnostic without its line number, or a telling error line. The failure hook imports this,
so a form's pattern is compiled only when the output holds its text.
"""

import re
from functools import lru_cache

from axctl.base.patterns import lazy_pattern
from axctl.base.signatures import is_epilogue, plain_output
from axctl.base.text import head_and_tail, one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Literal

    FailureKind = Literal["test", "diagnostic", "error"]

MOST_NAMES = 40
_LONGEST_NAME = 160
_LONGEST_LINE = 400
_LONGEST_OUTPUT = 400_000
_PATH = r"(?P<file>[^\s:()\[\]]+\.\w{1,6})"
_SCRIPT = r"(?P<file>\S+\.[cm]?[jt]sx?)"
_TIME = r"(?: [(\[][\d.]+ ?m?s[)\]])"

# Each form: a text that the output holds, and its pattern, which starts a line. `name` and `more` make up the name,
# or else that text does.
_TESTS = (
    ("::", r"(?:FAILED|ERROR|SUBFAILED\S*) (?P<name>(?P<file>\S+\.py)::[^\s\[]+)"),  # pytest
    ("::", r"(?P<name>(?P<file>\S+\.py)::[^\s\[]+)(?:\[.*\])? (?:FAILED|ERROR)\b"),
    (": test", r"(?:FAIL|ERROR): (?P<name>test\w* \([\w.]+\))"),  # unittest
    ("--- FAIL: ", r"--- FAIL: (?P<name>[^\s/]+)(?:.*\n +(?P<file>\w+_test\.go):)?"),  # Go
    ("(fail) ", rf"\(fail\) (?!\(unnamed\))(?P<name>.+?){_TIME}?$"),  # Bun
    ("FAIL ", rf"FAIL +(?:\|?[\w@/-]+\|? +)?(?P<name>{_SCRIPT} > .+)"),  # Vitest
    ("\u25cf ", r"\u25cf (?!Console|Test suite failed|Validation|Deprecation)(?P<name>.+)\n\n {4}\S.*"),  # Jest
    (" \u203a ", rf"\d+\) (?:\[.+?\] \u203a )?(?P<name>{_SCRIPT}):\d+:\d+ (?P<more>\u203a [^\u2500\n]+)"),  # Playwright
    (":\n     ", r"\d+\) (?P<name>.+)\n(?: {6,}[^\n:]+\n){0,5}? {6,}(?P<more>.+):\n {5}.*"),  # Mocha
    ("not ok ", r"not ok \d+ (?:- )?(?!.*# (?:TODO|SKIP))(?P<name>[^#\n]+)"),  # TAP, node:test, Bats
    ("\u2716 ", rf"\u2716 (?P<name>.+){_TIME}$"),  # node:test
    ("[fail]: ", r"\u2718 \[fail\]: (?P<name>.+)"),  # AVA
    (" ... FAILED", r"(?:test )?(?P<name>.+?)(?: \(line \d+\))?(?: - should panic)? \.\.\. FAILED"),  # Cargo, Deno
    (" stdout ----", r"---- (?P<name>\S+) stdout ----"),
    ("FAIL [", r"FAIL \[ *[\d.]+s\] (?:\(.*\) )?\S+ (?P<name>\S+)$"),  # nextest
    ("rspec ", r"rspec '?(?:\./)?(?P<name>(?P<file>\S+\.rb))\S* # (?P<more>.+)"),
    ("#test", r"(?:Failure|Error):\n(?P<name>[\w:]+#test\S*?)(?::$| \[)"),  # Minitest
    (") test ", r"\d+\) (?P<name>test .+ \([\w.]+\))(?:\n +(?P<file>\S+\.exs):)?"),  # ExUnit
    ("::", r"\d+\) (?P<name>[\w\\]+::\w+)"),  # PHPUnit
    ("FAILED  ", r"FAILED  (?P<name>[\w\\]+ > .+?)(?:  +\w+)? *$"),  # Pest
    ("<<< ", r"\[ERROR\] (?!Tests run)(?P<name>[\w.$]+(?:\([\w.]+\))?).* <<< (?:FAILURE|ERROR)!"),  # Maven
    (" FAILED", r"(?P<name>[\w.]+ > .+) FAILED$"),  # Gradle
    ("ailed ", r"[Ff]ailed (?P<name>\w+(?:\.\w+)+)(?:\(.*\))? [(\[][<\d]"),  # .NET
    ("Test Case '", r"Test Case '(?:-\[)?(?P<name>[^'\]]+)\]?' failed"),  # XCTest
    (" failed after ", r"\S Test (?!run )(?P<name>.+?) failed after "),  # Swift Testing
    ("[  FAILED  ]", r"\[  FAILED  \] (?P<name>[\w/]+\.[\w/]+)"),  # GoogleTest
    ("tests FAILED:", r"\d+ - (?P<name>\S+) \((?:Failed|SEGFAULT|Timeout|Subprocess aborted)\)"),  # CTest
    (" [E]", r"\d\d:\d\d [+~\d -]+: (?P<name>.+) \[E\]$"),  # Dart
)
_DIAGNOSTICS = (
    (" error ", rf"{_PATH}(?:\(\d+,\d+\):|:\d+:\d+ -) error (?P<name>[A-Z]+\d+: .+?)(?: \[\S+proj\])?$"),  # tsc, .NET
    (" error: ", rf"{_PATH}:\d+(?::\d+)?(?::| -) (?:fatal )?error: (?P<name>.+)"),  # mypy, Pyright, C, Swift, javac
    (".go:", r"(?:vet: )?(?P<file>[^\s:]+\.go):\d+(?::\d+:|: [\d-]+(?= lines)) (?!too many|: #)(?P<name>.+)"),
    (".py:", r"(?P<file>[^\s:]+\.py):\d+:\d+: (?P<name>[A-Z]+\d+:? .+)"),  # Flake8, Pylint
    (".rb:", r"(?P<file>[^\s:]+\.rb):\d+:\d+: [CWEF]: (?:\[\w+\] )?(?P<name>.+)"),  # RuboCop
    ("--> ", rf"(?P<name>(?:error(?:\[[\w-]+\])?:|[A-Z]+\d+|[a-z]+-[a-z-]+:) .+)\n +--> {_PATH}"),  # Rust, Ruff, ty
    (".java:[", rf"\[ERROR\] {_PATH}:\[\d+,\d+\] (?P<name>.+)"),
    (".kt:", r"e: (?:file://)?(?P<file>\S+\.kt):\d+:\d+ (?P<name>.+)"),
    ("Type error: ", rf"{_PATH}:\d+:\d+\n(?P<name>Type error: .+)"),  # Next.js
    (",-[", rf"x (?P<name>[\w-]+\(\S+\): .+)\n +,-\[{_PATH}"),  # Oxlint
    ("\u256d\u2500[", rf"\u00d7 (?P<name>[\w-]+\(\S+\): .+)\n +\u256d\u2500\[{_PATH}"),
    # Biome
    ("\u2501", rf"(?:at )?{_PATH}(?::\d+:\d+)? (?P<name>[\w/]+) .*\u2501\n\s*[\u00d7\u2716] (?P<more>.+)"),
    ("Some warnings were", rf"(?:at )?{_PATH}:\d+:\d+ (?P<name>lint/[\w/]+) .*\u2501\n\s*! (?P<more>.+)"),
    ("Code style issues", rf"\[warn\] {_PATH}$"),  # Prettier
    ("Would reformat: ", rf"(?P<name>Would reformat): {_PATH}"),
    ("Diff in ", rf"(?P<name>Diff) in {_PATH}"),  # rustfmt
    ("  error  ", r"\d+:\d+ +error +(?P<name>.+)"),  # ESLint, under the file's name
)
# A line with only the file that the lines below it are about.
_FILE_HEADING = lazy_pattern(r"(?m)^(?:FAIL +)?([\w@./\[\]-]+\.(?:[cm]?[jt]sx?|vue|svelte))(?::| \(.*\))?$")
_UNDER_A_HEADING = ("(fail) ", "\u25cf ", "  error  ")

# What kept code from running at all. It is a name even beside the tests that it failed.
_CAUSES = (
    ("not found", r"(?:[^\s:]++: ?){1,3}?(?:line \d+: )?(?P<name>[^\s:]+: (?:command )?not found)$"),
    ("not found: ", r"\S+ (?P<name>command not found: \S+)"),
    ("Error", r"(?:E +)?(?P<name>(?:ModuleNotFoundError|ImportError|LoadError): .+)"),
    ("annot find ", r"(?:\w*[Ee]rror(?: \[\w+\])?: )?(?P<name>Cannot find (?:module|package) ['\"][^'\"]+['\"])"),
    ("xport", r"(?P<name>SyntaxError: .*\b[Ee]xport\b.+)"),
    ("Unhandled error", r"# Unhandled error between tests\n(?:.*\n){1,10}?(?P<name>\w*[Ee]rror: (?!Cannot find).+)"),
)
# Any test may log one of these, so they count only where no tests ran. The first form that matches gives the name.
_ERRORS = (
    ("E   ", r"E   +(?P<name>[\w.]+(?:Error|Exception): .+)"),
    ("E", r"(?:Caused by: |Uncaught )?(?P<name>[\w.]*[A-Za-z](?:Error|Exception)(?: \[\w+\])?: .+)"),
    ("** (", r"\*\* (?P<name>\([\w.]+\) .+)"),
    ("panic: ", r"(?P<name>panic: .+?)(?: \[recovered.*)?$"),
    ("rror", r"(?P<name>(?:\w+ )?[Ee]rror(?: ?\[\w+\]| TS\d+)?: .+)"),
    ("ERR", r"\[?(?P<name>(?:ERR_PNPM_(?!RECURSIVE)\w+\]?|ERROR[: ]) .+)"),
    ("fatal: ", r"(?P<name>fatal: .+)"),
    ("nknown ", r"(?P<name>[Uu]nknown (?:shorthand )?(?:flag|option|command)\b.+)"),
    ("import cycle", r"imports (?P<name>.+: import cycle not allowed.*)"),
    ("GraphQL: ", r"(?P<name>GraphQL: .+)"),
    ("MISSING DEP", r"MISSING DEPENDENCY +(?P<name>.+)"),
)
# A bare assertion, a count, or a runner's word that something else failed.
_SAYS_NOTHING = lazy_pattern(
    r"(?i)\bassert|\bexpect(?:\(|ed\b.{0,40}\bto )|exit(?:ed)? (?:with )?(?:code|status)|\bfound \d+ error"
    r"|: (?:test|command|build|task|\d+ targets?) failed|failed to push some refs|aborting due to|recipe \S+ failed"
)
_TESTS_RAN = lazy_pattern(r"(?m)^\s*(?:\(pass\) |[\u2713\u2714] |=== RUN|--- PASS|ok +\t|[1-9]\d* pass|bun test v)")
_COMPLAINING = (
    *("error", "exception", "panic", "assert", "expect", "want", "got ", "receiv", "should", "mismatch"),
    *("cannot", "could not", "unable to", "failed to", "not found", "denied", "refused", "timed out", "timeout"),
)
_WORDS_OF_A_COMPLAINT = 6
_VARYING = (
    (lazy_pattern(r"(?<![\w.@~:/-])(?:file://)?(?:/[\w.@~+-]+)+/(?=[\w.@~+-])"), "\u2026/"),
    (lazy_pattern(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]*Z?|\b(?=[a-f-]*\d)[\da-f][\da-f-]{7,}\b|\b0x\w+"), "\u2026"),
    (lazy_pattern(r"(?<=[a-z]):\d+:\d+\b| \(line \d+\)|(?<= line) \d+|(?<=\.go):\d+-\d+|\[\*\] "), ""),
)


class NamedFailure:
    __slots__ = ("file", "kind", "lines", "name")

    def __init__(self, name: str, kind: "FailureKind", file: str | None, lines: str) -> None:
        self.name, self.kind = name, kind
        # The end of the path of the test, or of the file with the diagnostic, where the output gives it.
        self.file = file
        # The part of the output that names it.
        self.lines = lines


def _bounded_lines(output: str) -> list[str]:
    return [line[:_LONGEST_LINE] for line in plain_output(head_and_tail(output, _LONGEST_OUTPUT)).split("\n")]


def named_failures(output: str) -> list[NamedFailure]:
    """Give it only the output of a call that failed: a stored one keeps these lines when it is cut."""
    text = "\n".join(_bounded_lines(output))
    found = [
        *filter(_is_telling, _found(text, "error", _CAUSES)),
        *_found(text, "test", _TESTS),
        *_found(text, "diagnostic", _DIAGNOSTICS),
    ]
    if not found and not _TESTS_RAN.search(text):
        found = _telling_error(text)
    firsts: dict[str, NamedFailure] = {}
    for failure in found:
        first = firsts.setdefault(failure.name, failure)
        first.file = first.file or failure.file
    return list(firsts.values())[:MOST_NAMES]


def complaints(output: str) -> list[str]:
    """How the tests of a run failed: the first plain words of each line that complains, with no path or number."""
    found = []
    for line in map(str.strip, _bounded_lines(output)):
        words = [bare for word in line.lower().split() if (bare := word.strip(":,.;'\"()[]")).isalpha()]
        if line.startswith(("FAILED ", "E ")):  # pytest says the same in both.
            words = words[1:]
        said = f"{' '.join(words)} "
        is_complaint = any(cue in said for cue in _COMPLAINING) and line[0] not in "$>+\u2713\u2714("
        if is_complaint and not line[0].isdigit() and not is_epilogue(line):
            found.append(" ".join(words[:_WORDS_OF_A_COMPLAINT]))
    return list(dict.fromkeys(found))


def lost_lines(output: str, cut: str) -> str:
    """The lines that name the failures which `cut`, the two ends of an output, has lost."""
    if not (failures := named_failures(output)):
        return ""
    kept = {failure.name for failure in named_failures(cut)}
    return "\n".join(failure.lines for failure in failures if failure.name not in kept)


def _matches(text: str, pattern: str) -> "Iterator[re.Match[str]]":
    found = re.finditer(rf"\n[^\S\n]*+{pattern}", text, re.MULTILINE)
    return (match for _, match in zip(range(4 * MOST_NAMES), found, strict=False))


def _found(text: str, kind: "FailureKind", forms: tuple[tuple[str, str], ...]) -> "Iterator[NamedFailure]":
    text = f"\n{text}"
    for needle, pattern in forms:
        for match in _matches(text, pattern) if needle in text else ():
            parts, lines = match.groupdict(), match[0][1:]
            if needle in _UNDER_A_HEADING and (heading := _heading_above(text, match.start())):
                parts["file"], lines = heading[1], f"{heading[0]}\n{lines}"
            name, file = " ".join(filter(None, (parts.get("name"), parts.get("more")))), _short(parts.get("file"))
            if kind == "diagnostic" and file:
                name = f"{file}: {name or needle}"
            yield NamedFailure(_steady(name), kind, file, lines)


def _heading_above(text: str, position: int) -> "re.Match[str] | None":
    above = text[max(0, position - 20_000) : position]
    # Bun lists the failed tests of all files again at the end.
    return [None, *_FILE_HEADING.finditer(above)][-1] if " failed:\n" not in above + "\n" else None


def _is_telling(error: NamedFailure) -> bool:
    # `KeyError: 'vat'` tells something, and `error: failed` does not.
    has_detail = len(error.name.split()) > 2 or error.name.find("Error: ") > 0
    return has_detail and not _SAYS_NOTHING.search(error.name)


def _telling_error(text: str) -> list[NamedFailure]:
    for form in _ERRORS:
        found = filter(_is_telling, _found(text, "error", (form,)))
        if telling := [one for one in found if not is_epilogue(one.name)]:
            # Python prints the exception that ended the program last.
            return telling[-1:] if "Traceback (most" in text else telling[:1]
    return []


def _short(path: str | None) -> str | None:
    """An absolute path differs between checkouts."""
    return path and ("/".join(path.split("/")[-2:]) if path.startswith("/") else re.sub(r"^(?:\.\.?/)+", "", path))


@lru_cache(maxsize=1024)
def _steady(name: str) -> str:
    for pattern, replacement in _VARYING:
        name = pattern.sub(replacement, name)
    return one_line(name, _LONGEST_NAME)
