"""TOML, changed in place so that layout and comments stay."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import tomlkit

from axctl.base.patterns import lazy_pattern
from axctl.userfiles.jsonc import is_same

Keys = tuple[str, ...]
_GONE = object()
_HEADER = lazy_pattern(r"^(?=[ \t]*\[)", re.MULTILINE)


def patched(text: str, old: dict[str, Any], new: dict[str, Any]) -> str:
    """`text`, which holds `old`, made to hold `new`."""
    # tomlkit takes the comments below a table away with it, and leaves blank lines. So whole tables go in and out
    # as text, wherever that gives the wanted content.
    with suppress(tomllib.TOMLDecodeError):
        result = text
        for keys, value in _differences(old, new, ()):
            result = _without_table(result, keys) if value is _GONE else _with_table(result, keys, value)
        if is_same(tomllib.loads(result), new):
            return result
    document = tomlkit.parse(text)
    _assign(document, old, new)
    return tomlkit.dumps(document)


def _differences(old: dict[str, Any], new: dict[str, Any], above: Keys) -> Iterator[tuple[Keys, Any]]:
    yield from (((*above, key), _GONE) for key in old if key not in new)
    for key, value in new.items():
        if isinstance(value, dict) and isinstance(old.get(key), dict):
            yield from _differences(old[key], value, (*above, key))
        elif key not in old or not is_same(old[key], value):
            yield (*above, key), value


def _with_table(text: str, keys: Keys, value: Any) -> str:
    for key in reversed(keys):
        value = {key: value}
    return f"{text}\n{tomlkit.dumps(value)}" if text else tomlkit.dumps(value)


def _is_under(section: str, keys: Keys) -> bool:
    try:
        table = tomllib.loads(section.partition("\n")[0])
        for key in keys:
            table = table[key]
    except (tomllib.TOMLDecodeError, KeyError, TypeError):
        return False
    return section.lstrip().startswith("[")


def _without_table(text: str, keys: Keys) -> str:
    kept = ""
    for section in _HEADER.split(text):
        if not _is_under(section, keys):
            kept += section
            continue
        lines = section.split("\n")
        last = max(index for index, line in enumerate(lines) if line.strip() and not line.lstrip().startswith("#"))
        below = "\n".join(lines[last + 1 :])
        is_last = not below and text.endswith(section)
        kept = (kept.removesuffix("\n") if kept.endswith("\n\n") or is_last else kept) + below
    return kept


def _assign(table: Any, old: Any, new: Any) -> None:
    if isinstance(old, list):
        _assign_items(table, old, new)
        return
    for key in old.keys() - new.keys():
        del table[key]
    for key, value in new.items():
        if key in old and is_same(old[key], value):
            continue
        if value and isinstance(value, dict | list) and type(old.get(key)) is type(value):
            _assign(table[key], old[key], value)
        elif isinstance(value, dict) and isinstance(table, tomlkit.items.InlineTable):
            table[key] = tomlkit.inline_table()
            _assign(table[key], {}, value)
        else:
            table[key] = value


def _assign_items(array: Any, old: list[Any], new: list[Any]) -> None:
    kept = 0
    for item in old:
        if kept < len(new) and is_same(item, new[kept]):
            kept += 1
        else:
            del array[kept]
    for item in new[kept:]:
        array.append(item)
