"""Shaping other people's text so that it stays text."""

from axctl.base.patterns import lazy_pattern

_ESCAPE_SEQUENCE = lazy_pattern(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[@-_])")
_CONTROL_RANGES = (
    (0x00, 0x09),
    (0x0B, 0x20),
    (0x7F, 0xA0),
    (0x202A, 0x202F),  # These two ranges reorder the text around them.
    (0x2066, 0x206A),
)
_CONTROLS = dict.fromkeys(code for start, end in _CONTROL_RANGES for code in range(start, end))


def without_escapes(text: str) -> str:
    return _ESCAPE_SEQUENCE.sub("", text) if "\x1b" in text else text


def printable(text: str) -> str:
    """Drop whatever a terminal would act on, keeping newlines and tabs."""
    return text if text.isprintable() else without_escapes(text).translate(_CONTROLS)


def one_line(text: str, limit: int) -> str:
    line = printable(" ".join(text[: limit * 20].split()))
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def head_and_tail(text: str, limit: int) -> str:
    """Keep both ends of long text: a command's error is as often last as first."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}\n[…]\n{text[-half:]}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
