"""The error signature: the one line that says what went wrong, without what varies from run to run."""

from functools import lru_cache

from axctl.base.patterns import lazy_pattern
from axctl.base.text import one_line, without_escapes

SIGNATURE_LENGTH = 200
_LONGEST_LINE = 400

_EXCEPTION = lazy_pattern(r"(?:E +)?(?:[\w.]+\.)?[A-Z]\w*(?:Error|Exception)(?: \[\w+\])?: \S")
# A compiler's or linter's finding, a failed test's heading, or a line that opens as an error.
_VERDICT = lazy_pattern(
    r"\S+\.\w{1,6}(?::\d+:\d+:? (?!warning|note)|\(\d+,\d+\): error|:\d+: error)|\d+:\d+ +error "
    r"|--- FAIL: |\(fail\) |FAILED \S|FAIL  \S|not ok \d|(?:panic|fatal|error|Error|ERROR)(?:\[\w+\]| TS\d+)?: \S"
)
_CUE = lazy_pattern(
    r"\b(?:err|(?:fatal|panic|fail|failed|failure|cannot|can't|could not|couldn't|unable to|not found|no such"
    r"|denied|refused|unknown|unrecognized|invalid|illegal|not permitted|does not exist|no matches found|no module"
    r"|not recognized|missing|timed out|ignored by|nothing to commit|conflict|rejected|usage|unbound)\b)"
    r"|^\* \w+: \d+$"
)
_BOILERPLATE = lazy_pattern(
    r"(?:Error: )?Exit [Cc]ode:? -?\d+$|Command exited with code \d+$|</?[a-z_-]+>$|\[…\]$|Shell cwd was reset"
)
# What a task runner puts before each line of a task: `[lint:go] `, `@app/web:test: `, `packages/web build: `.
_TASK_LABEL = lazy_pattern(
    r"(?m)\n(?:\[(?!(?i:err|fatal|info|warn|elifecycle))[a-zA-Z][\w:.@/-]{0,60}\]"
    r"|(?!\S*sh:)[\w@/.-]{1,60}:[a-z][\w:-]{0,40}:"
    r"|[\w@.-]{1,40}(?:/[\w.-]{1,40}){0,3} (?:build|test|lint|typecheck)[\w:-]{0,20}:)(?: |$)"
)
# An echoed command, a line of source or of a diff, a stack frame, and a test that is running or has passed.
_NOT_SAID = lazy_pattern(
    r"[$>+] |>? ?\d+(?: +\d+)? *[|│]|\d+[:\t-]\s|[\^~|]+$|at \S+.*:\d+\)?$|=== [A-Z]+ |--- (?:PASS|SKIP)|\(pass\)|[✓✔] "
    r"|(?:ok|\?)\s"
    r"|\S+ PASSED|(?:if|return|func|def|const|let|var|import|raise|throw) .*[{};:)]$|//|\S+\.\w{1,6}[:-]\d+[:-]\t"
)
# A runner's last words say only that something before them failed.
_EPILOGUE = lazy_pattern(
    r"ERROR +(?:task|run) failed|ERROR: command finished|\[?ELIFECYCLE|error: script \"|error Command failed|FAIL$"
    r"|\d+ (?:fail|errors?|issues?:)$|FAIL\s\S+\s\S+s$"
    r"|g?make(?:\[\d+\])?: \*\*\* \[|error: (?:Recipe|could not compile)|npm (?:error|ERR!) (?:code|path|Lifecycle)"
    r"|Found \d+ errors?\.$|\W Some (?:errors|warnings) were emitted"
    r"|husky - \S+ (?:script failed|hook exited)"
)
# How Biome and oxlint open a finding.
_CROSS = "\u00d7 "
_MOST_LINES_OF_A_MESSAGE = 8
_MASKS = (
    (lazy_pattern(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]*+Z?|\b\d\d:\d\d:\d\d[\d.]*+"), "<time>"),
    (lazy_pattern(r"(?<![\w.~@+/-])(?!@)[\w.~@+-]*+(?:/[\w.~@+*-]++)++/?"), "<path>"),
    (lazy_pattern(r"\b(?=[a-f-]*+\d)[0-9a-f][0-9a-f-]{6,}+\b|\b0x[0-9a-fA-F]++"), "<hash>"),
    (lazy_pattern(r"(?<![\w<-])\d++(?:\.\d++)*+"), "<n>"),
)


@lru_cache(maxsize=4)
def plain_output(output: str) -> str:
    """Without colours, and without the labels of a task runner."""
    text = without_escapes(output).replace("\r\n", "\n").replace("\r", "\n")
    # A pattern that starts with a newline skips from line to line, where `^` is tried at every character.
    return _TASK_LABEL.sub("\n", f"\n{text}")[1:]


@lru_cache(maxsize=4)
def output_lines(output: str) -> list[str]:
    """The lines of a result that say something."""
    text = plain_output(output).replace("<tool_use_error>", "").replace("</tool_use_error>", "")
    lines = (line.strip()[:_LONGEST_LINE] for line in text.split("\n"))
    return [line for line in lines if line and not _BOILERPLATE.match(line)]


def said_lines(lines: list[str]) -> list[str]:
    """Without echoed commands, quoted source and the progress of tests."""
    return [line for line in lines if not _NOT_SAID.match(line)]


def is_epilogue(line: str) -> bool:
    return bool(_EPILOGUE.match(line))


def error_line(lines: list[str]) -> str:
    """The line that best says what went wrong. It is empty for long output in which none does."""
    said = said_lines(lines)
    own = [line for line in said if not is_epilogue(line)]
    return (
        next(filter(_EXCEPTION.match, reversed(own)), None)
        or next(filter(_VERDICT.match, own), None)
        or next((line for line in own if line.startswith(_CROSS)), None)
        or next((line for line in own if _CUE.search(line.lower())), None)
        or next(filter(is_epilogue, said), None)
        or (own[0] if 0 < len(own) <= _MOST_LINES_OF_A_MESSAGE else "")
    )


def masked(line: str) -> str:
    for pattern, placeholder in _MASKS:
        line = pattern.sub(placeholder, line)
    return one_line(line, SIGNATURE_LENGTH)


def signature(output: str) -> str:
    return masked(error_line(output_lines(output)))
