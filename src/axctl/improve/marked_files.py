"""Finding markers in the files where a change may have been put."""

import os
from collections.abc import Iterable, Iterator
from glob import escape, glob
from typing import NamedTuple

from axctl import harnesses
from axctl.base import paths
from axctl.base.errors import RefusedError
from axctl.base.proposal_forms import is_lesson_marker
from axctl.improve import targets
from axctl.improve.experiments import Experiment
from axctl.store.database import Store
from axctl.userfiles import markers
from axctl.userfiles.files import LARGEST_FILE
from axctl.userfiles.markers import Fault, Marker

_OWN_PATTERNS = (".ax/interventions/**/*", "tests/harness/**/*")
# For a root that is itself a harness's folder, or a folder of skills.
_LOOSE_PATTERNS = ("skills/*/SKILL.md", "agents/*.md", "settings.json", "settings.local.json", "hooks.json")


class Marked(NamedTuple):
    path: str
    markers: list[Marker]
    faults: list[Fault]


def default_roots(directory: str) -> list[str | None]:
    return [paths.current_root(directory), None]


def _patterns(root: str | None) -> Iterator[str]:
    """Under a checkout, or else of the user."""
    escaped = root and escape(root)
    yield from map(escape, targets.instruction_files(root))
    for harness in harnesses.every():
        yield from (f"{folder}/*/SKILL.md" for folder in harness.wiring.skill_folders(escaped))
        yield from (f"{folder}/*.md" for folder in harness.wiring.agent_folders(escaped))
        yield from harness.wiring.resolved((path for _, path in harness.wiring.hook_settings), escaped)
    yield from (f"{escaped}/{pattern}" for pattern in (*_OWN_PATTERNS, *_LOOSE_PATTERNS) if root)


def files_in(roots: Iterable[str | None]) -> list[str]:
    patterns = dict.fromkeys(pattern for root in roots for pattern in _patterns(root))
    return [path for pattern in patterns for path in sorted(glob(pattern, recursive=True))]


def files_of(store: Store, experiment: Experiment) -> list[str]:
    """Its target, and the other files where whoever applied it may have put it."""
    scope = experiment.decision.place
    roots = [targets.repository_root(store, scope) if scope else None]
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
        if isinstance(value, str) and (marker_id := markers.command_id(value)) and is_lesson_marker(marker_id):
            found.append(Marker(marker_id, text.count("\n", 0, text.find(f"ax:{marker_id}")) + 1, value))
    return found, markers.repeats(found)
