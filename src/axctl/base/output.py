"""The building blocks of all output. Whatever passes through them is safe to print to a terminal."""

from collections.abc import Iterable, Sequence
from typing import Any

from axctl.base import clock
from axctl.base.steps import NextStep
from axctl.base.text import printable

_NARROWEST = 40


def to_json(result: Any) -> str:
    import msgspec

    text = msgspec.json.format(msgspec.json.encode(result), indent=2).decode()
    # JSON allows these control characters raw; a terminal would act on them.
    return text if text.isascii() else text.translate({code: f"\\u{code:04x}" for code in range(0x7F, 0xA0)})


def width() -> int:
    import shutil

    return max(_NARROWEST, shutil.get_terminal_size((120, 24)).columns)


def lines(*parts: str | None) -> str:
    """Join the parts that are there."""
    return "\n".join(part for part in parts if part is not None)


def wrapped(text: str, indent: str = "", first: str | None = None) -> str:
    import textwrap

    return textwrap.fill(
        text,
        width(),
        initial_indent=indent if first is None else first,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )


def when(ts: str | None) -> str:
    """A stored time, in the local zone."""
    return clock.parse(ts).astimezone().strftime("%Y-%m-%d %H:%M") if ts else "-"


def day(ts: str | None) -> str:
    return when(ts)[:10]


def dollars(amount: float | None) -> str:
    if amount is None:
        return "unpriced"
    return "<$0.01" if 0 < amount < 0.005 else f"${amount:,.2f}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    if seconds < 90:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def cell(value: object) -> str:
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return f"{value:,}" if isinstance(value, int) else f"{value:,.2f}"
    return printable(" ".join(str(value)[:2000].split()))


def table(headers: Sequence[str], rows: Iterable[Sequence[object]], *, shrink: Sequence[str] = ()) -> str:
    """Aligned columns, numbers to the right. Only the columns named in `shrink` are cut to fit the terminal."""
    from rich.cells import cell_len, set_cell_size

    values = [list(row) for row in rows]
    texts = [list(headers), *([cell(value) for value in row] for row in values)]
    widths = [max(cell_len(row[index]) for row in texts) for index in range(len(headers))]
    is_number = [
        any(type(row[index]) in (int, float) or str(row[index]).lstrip("<~").startswith("$") for row in values)
        for index in range(len(headers))
    ]
    excess = sum(widths) + 2 * (len(headers) - 1) - width()
    flexible = [index for index, header in enumerate(headers) if header in shrink]
    while excess > 0 and (roomy := [index for index in flexible if widths[index] > max(10, len(headers[index]))]):
        widths[max(roomy, key=widths.__getitem__)] -= 1
        excess -= 1

    def fitted(text: str, index: int) -> str:
        gap = widths[index] - cell_len(text)
        if gap < 0:
            return set_cell_size(text, widths[index] - 1) + "…"
        return " " * gap + text if is_number[index] else text + " " * gap

    return "\n".join("  ".join(fitted(text, index) for index, text in enumerate(row)).rstrip() for row in texts)


def next_steps(steps: Sequence[NextStep]) -> str | None:
    if not steps:
        return None
    return lines("", "Next:", *(f"  {step.command}  # {step.description}" for step in steps[:4]))
