"""Finding markers in the files where a change may have been put."""

import os
from collections.abc import Iterable, Iterator
from glob import glob
from typing import NamedTuple

from axctl.base import paths
from axctl.base.errors import RefusedError
from axctl.base.proposal_forms import is_proposal_id
from axctl.improve import model, targets
from axctl.improve.model import Experiment
from axctl.store.database import Store
from axctl.userfiles import markers
from axctl.userfiles.files import LARGEST_FILE
from axctl.userfiles.markers import Fault, Marker

_HARNESS_FILES = (
    *targets.INSTRUCTION_FILES,
    "skills/*/SKILL.md",
    "agents/*.md",
    "settings.json",
    "settings.local.json",
    "hooks.json",
)
_PATTERNS = (
    *(f"{folder}{name}" for folder in ("", ".claude/", ".codex/", ".agents/") for name in _HARNESS_FILES),
    ".codex/config.toml",
    ".ax/interventions/**/*",
    "tests/harness/**/*",
)


class Marked(NamedTuple):
    path: str
    markers: list[Marker]
    faults: list[Fault]


def default_roots(directory: str) -> list[str]:
    return [paths.current_root(directory), paths.claude_home(), paths.codex_home()]


def files_in(roots: Iterable[str]) -> list[str]:
    return [
        os.path.join(root, name)
        for root in dict.fromkeys(roots)
        for pattern in (*_PATTERNS, *(["config.toml"] if root == paths.codex_home() else []))
        for name in sorted(glob(pattern, root_dir=root, recursive=True))
    ]


def files_of(store: Store, experiment: Experiment) -> list[str]:
    """Its target, and the other files where whoever applied it may have put it."""
    scope = model.proposal(store, experiment.proposal_id).repository_id
    roots = [targets.repository_root(store, scope)] if scope else [paths.claude_home(), paths.codex_home()]
    roots += filter(None, [experiment.task_path and paths.checkout_root(os.path.dirname(experiment.task_path))])
    return [*filter(None, [experiment.artifact_path]), *files_in(roots)]


def read(candidates: Iterable[str], holding: Iterable[str] = ("",)) -> Iterator[Marked]:
    """Each file once, however it was reached. Those that hold none of `holding` are not parsed."""
    done = set()
    for path in candidates:
        if (real := os.path.realpath(path)) in done or path.endswith(".bak") or not os.path.isfile(real):
            continue
        done.add(real)
        try:
            with open(path, encoding="utf-8-sig", errors="replace") as file:
                text = file.read(LARGEST_FILE)
        except OSError as error:
            yield Marked(path, [], [Fault(1, f"it cannot be read: {error.strerror}")])
            continue
        if any(needle in text for needle in holding):
            is_settings = path.endswith((".json", ".toml")) and "interventions" not in path.split(os.sep)
            yield Marked(path, *(_scan_settings(path, text) if is_settings else markers.scan(text)))


def _scan_settings(path: str, text: str) -> tuple[list[Marker], list[Fault]]:
    import re

    from axctl.userfiles import settings

    try:
        pending: list[object] = [settings.parse(path, text)]
    except RefusedError as error:
        line = re.search(r"line (\d+)", str(error))
        return [], [Fault(int(line[1]) if line else 1, str(error))]
    found = []
    while pending:
        value = pending.pop()
        pending += value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        # `ax install` and `ax hooks add` mark commands too, with ids of another shape.
        if isinstance(value, str) and (marker_id := markers.command_id(value)) and is_proposal_id(marker_id):
            found.append(Marker(marker_id, text.count("\n", 0, text.find(f"ax:{marker_id}")) + 1, value))
    return found, markers.repeats(found)
