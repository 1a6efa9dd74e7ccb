"""One file per kind of lesson. Each has a `KIND`, which is a `model.Kind`."""

from collections.abc import Iterator, Mapping, Sequence
from importlib import import_module
from typing import Any

from axctl.lessons.model import Candidate, Evidence, History, Kind

# A cause comes before its symptoms: a call or turn that one kind has cited is kept from those after it.
KINDS = [
    "environment",
    "subdirectory",
    "denial",
    "known_error",
    "ignored_path",
    "variable",
    "fresh_checkout",
    "formatter",
    "leftovers",
    "large_files",
    "tool_arguments",
    "path",
    "command",
    "rules",
    "lasting",
    "written_down",
    "corrections",
    "absolutes",
    "long_results",
]


def kind(name: str) -> Kind[Any, Any]:
    found: Kind[Any, Any] = import_module(f"{__name__}.{name}").KIND
    return found


def observed(history: History) -> dict[str, Sequence[Evidence]]:
    return {name: kind(name).observe(history) for name in KINDS}


def mined(seen: Mapping[str, Sequence[Evidence]]) -> Iterator[tuple[str, Candidate]]:
    """The lessons that some observations support, each with its kind's name. It needs no store."""
    used: set[str] = set()
    for name, own in seen.items():
        miner = kind(name)
        for found in filter(
            None, map(miner.word, miner.group([one for one in own if (one.ref or one.id) not in used]))
        ):
            used.update(one.ref or one.id for one in found.evidence)
            yield name, found
