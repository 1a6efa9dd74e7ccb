"""Editing a settings file (JSON, JSON with comments, or TOML) as plain data, keeping the rest of its text."""

import copy
from collections.abc import Callable
from typing import Any

from axctl.base.errors import RefusedError
from axctl.userfiles import files, jsonc

Document = dict[str, Any]


def load(path: str) -> Document:
    """The file's content; empty when it is missing or blank. One that does not parse is refused."""
    return parse(path, files.read_text(path))


def edit(path: str, change: Callable[[Document], object]) -> bool:
    """Let `change` alter the content in place, and save only the difference. False when there was none."""
    before = files.read_text(path)
    after = edited(path, before, change)
    return after != before and files.write_text(path, after)


def parse(path: str, text: str) -> Document:
    """The path's extension chooses the format."""
    try:
        import tomllib

        document = tomllib.loads(text) if path.endswith(".toml") else jsonc.loads(text)
    except (ValueError, RecursionError) as error:
        raise RefusedError(f"{path} does not parse, so it was left alone: {error}") from error
    if not isinstance(document, dict):
        raise RefusedError(f"{path} does not hold an object, so it was left alone")
    return document


def edited(path: str, text: str, change: Callable[[Document], object]) -> str:
    """The text that `edit` would save."""
    old = parse(path, text)
    new = copy.deepcopy(old)
    change(new)
    if jsonc.is_same(old, new):
        return text
    if path.endswith(".toml"):
        from axctl.userfiles import toml

        result = toml.patched(text, old, new)
    else:
        result = jsonc.patched(text, old, new)
    if not jsonc.is_same(parse(path, result), new):
        raise RefusedError(f"{path} is laid out in a way that ax cannot edit safely, so it was left alone")
    return result
