"""Any insight as a table. What does not fit the terminal goes under its row, so nothing is left out."""

from collections.abc import Callable
from itertools import zip_longest
from typing import Any

from rich.cells import cell_len

from axctl.base.output import cell, day, lines, table, when, width, wrapped
from axctl.base.text import one_line
from axctl.insights.views import Insight, Row
from axctl.insights.views.wording import in_words

_INDENT = "    "
_GAP = 2
_MINUTES = ("ts", "started_at", "ended_at")
_DAYS = ("first_seen", "last_seen")
_SHAS = ("initial_commit", "head_sha", "feature_commit", "fix_commit")
_SHORT_SHA = 10
_WIDEST_CELL = 44
_ALWAYS_IN_TABLE = 2
_MOST_NAMES = 5


def _shown(name: str, value: Any, short_id: Callable[[str], str]) -> object:
    if value is None:
        return None
    if name in _MINUTES or name in _DAYS:
        return when(value) if name in _MINUTES else day(value)
    if name in ("session", "id"):
        return short_id(value)
    if name in _SHAS:
        return value[:_SHORT_SHA]
    if isinstance(value, float) and value >= 1000:
        return round(value)
    return in_words(name, value)


def _header(name: str, room: int) -> list[str]:
    """A column's name over as few lines as fit."""
    found: list[str] = []
    for word in name.split("_"):
        if found and len(found[-1]) + 1 + len(word) <= room:
            found[-1] += f"_{word}"
        else:
            found.append(word)
    return found


def _fitting(columns: list[str], rows: list[Row]) -> dict[str, list[str]]:
    """The columns that fit side by side, with their header lines. Text makes way before numbers do."""
    needs = {
        name: max(*map(len, name.split("_")), *(min(cell_len(cell(row[name])), _WIDEST_CELL) for row in rows))
        for name in columns
    }
    spare = sorted(
        columns[_ALWAYS_IN_TABLE:],
        key=lambda name: (
            name not in _DAYS,
            any(isinstance(row[name], int | float) for row in rows),
            -columns.index(name),
        ),
    )
    while sum(needs.values()) + _GAP * (len(needs) - 1) > width() and spare:
        del needs[spare.pop(0)]
    has_room = sum(max(need, len(name)) + _GAP for name, need in needs.items()) - _GAP <= width()
    return {name: [name] if has_room else _header(name, need) for name, need in needs.items()}


def _details(row: Row, names: list[str]) -> list[str]:
    """Short values share lines; a text has its own, cut to two; a path or id is never cut."""
    room, is_open = width() - len(_INDENT), False
    found: list[str] = []
    for name in names:
        if row[name] in (None, ""):
            continue
        text = f"{name}: {cell(row[name])}"
        if is_open and cell_len(f"{found[-1]} · {text}") <= width():
            found[-1] += f" · {text}"
        elif is_open := cell_len(text) <= room or not name.endswith(
            ("text", "assistant", "context", "behavior", "gap")
        ):
            found.append(_INDENT + text if " " not in cell(row[name]) else wrapped(text, _INDENT * 2, _INDENT))
        else:
            found.append(wrapped(one_line(text, room * 2 - 20), _INDENT * 2, _INDENT))
    return found


def _item(item: object, short_id: Callable[[str], str]) -> str:
    if isinstance(item, dict):
        item = "  ".join(cell(_shown(name, value, short_id)) for name, value in item.items() if value is not None)
    return f"{_INDENT}- {one_line(str(item), width() - len(_INDENT) - 2)}"


def _list(name: str, items: list[Any], short_id: Callable[[str], str]) -> list[str]:
    if not items:
        return []
    if all(isinstance(item, str) and " " not in item for item in items):
        more = f" and {len(items) - _MOST_NAMES} more (see --json)" if len(items) > _MOST_NAMES else ""
        return [wrapped(f"{name}: {', '.join(map(cell, items[:_MOST_NAMES]))}{more}", _INDENT * 2, _INDENT)]
    return [*([] if name == "examples" else [f"{_INDENT}{name}:"]), *(_item(item, short_id) for item in items)]


def rows_table(view: Insight, found: list[Row], short_id: Callable[[str], str]) -> str:
    lists = view.list_columns
    plain = [name for name in view.columns if name not in lists]
    rows = [{name: _shown(name, row[name], short_id) for name in plain} for row in found]
    headers = _fitting([name for name in plain if name not in view.long_columns], rows)
    first, *more = zip_longest(*headers.values(), fillvalue="")
    body = [[_cut(row[name]) for name in headers] for row in rows]
    printed = table(first, [*more, *body]).split("\n")
    parts = printed[: 1 + len(more)]
    for line, row, whole in zip(printed[1 + len(more) :], rows, found, strict=True):
        parts += [line, *_details(row, [name for name in plain if name not in headers or _cut(row[name]) != row[name]])]
        parts += (text for name in lists for text in _list(name, whole[name], short_id))
    return lines(*parts)


def _cut(value: object) -> object:
    return one_line(value, _WIDEST_CELL) if isinstance(value, str) and len(value) > _WIDEST_CELL else value


def insight(view: Insight, found: list[Row], short_id: Callable[[str], str], advice: str | None) -> str:
    notes = [wrapped(note) for note in (*(view.notes if found else ()), advice) if note]
    return "\n\n".join(
        [wrapped(f"{view.question} {view.about}"), *([rows_table(view, found, short_id)] if found else []), *notes]
    )
