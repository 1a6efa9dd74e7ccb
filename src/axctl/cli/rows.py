"""Printing a result that is a list."""

from collections.abc import Callable

from axctl.cli.options import T, emit


def emit_rows(rows: list[T], as_json: bool, as_text: Callable[[list[T]], str]) -> None:
    """In JSON the list is under `rows`, so that keys can be added beside it."""
    emit({"rows": rows}, as_json, lambda _: as_text(rows))
