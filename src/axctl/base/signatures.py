"""The error signature: the one line that says what went wrong, without what varies from run to run."""

from axctl.base.patterns import lazy_pattern
from axctl.base.text import one_line, without_escapes

SIGNATURE_LENGTH = 200
_LONGEST_LINE = 400

_EXCEPTION = lazy_pattern(r"(?:E +)?(?:[\w.]+\.)?[A-Z]\w*(?:Error|Exception)(?: \[\w+\])?: \S")
_CUE = lazy_pattern(
    r"\b(?:err|(?:fatal|panic|fail|failed|failure|cannot|can't|could not|couldn't|unable to|not found|no such"
    r"|denied|refused|unknown|unrecognized|invalid|illegal|not permitted|does not exist|no matches found|no module"
    r"|not recognized|missing|timed out)\b)"
)
_BOILERPLATE = lazy_pattern(r"(?:Error: )?Exit code:? -?\d+$|Command exited with code \d+$|</?tool_use_error>$|\[…\]$")
_MASKS = (
    (lazy_pattern(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]*+Z?|\b\d\d:\d\d:\d\d[\d.]*+"), "<time>"),
    (lazy_pattern(r"(?<![\w.~@+/-])(?!@)[\w.~@+-]*+(?:/[\w.~@+*-]++)++/?"), "<path>"),
    (lazy_pattern(r"\b(?=[a-f-]*+\d)[0-9a-f][0-9a-f-]{6,}+\b|\b0x[0-9a-fA-F]++"), "<hash>"),
    (lazy_pattern(r"(?<![\w<-])\d++(?:\.\d++)*+"), "<n>"),
)


def output_lines(output: str) -> list[str]:
    """The lines of a result that say something."""
    text = without_escapes(output).replace("<tool_use_error>", "").replace("</tool_use_error>", "")
    lines = (line.strip()[:_LONGEST_LINE] for line in text.split("\n"))
    return [line for line in lines if line and not _BOILERPLATE.match(line)]


def error_line(lines: list[str]) -> str:
    """The last exception line, else the first line with an error cue, else the first line."""
    cued = (line for line in lines if _CUE.search(line.lower()))
    telling = next(filter(_EXCEPTION.match, reversed(lines)), None) or next(cued, None)
    return telling or (lines[0] if lines else "")


def masked(line: str) -> str:
    for pattern, placeholder in _MASKS:
        line = pattern.sub(placeholder, line)
    return one_line(line, SIGNATURE_LENGTH)


def signature(output: str) -> str:
    return masked(error_line(output_lines(output)))
