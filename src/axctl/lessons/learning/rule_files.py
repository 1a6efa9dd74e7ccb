"""A project's instruction files, as a model is shown them and cites them."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from axctl.base import paths
from axctl.base.redaction import redact
from axctl.harnesses import instruction_files
from axctl.store.database import Store


class RuleFile(NamedTuple):
    path: str
    # Relative to the checkout, or to the home.
    name: str
    is_the_projects: bool
    lines: list[str]


class Line(NamedTuple):
    path: str
    number: int
    text: str


def of_project(store: Store, repository_id: str, root: str | None) -> list[RuleFile]:
    """Those that the harnesses which work here load, the project's own first."""
    sql = "SELECT DISTINCT source FROM session WHERE repository_id = ? ORDER BY 1"
    at_work = set(store.column(sql, (repository_id,)))
    found = []
    for path, loaders in instruction_files.loaders(root).items():
        if not at_work or at_work & set(loaders):
            is_inside = bool(root) and path.startswith(os.path.realpath(root or "") + os.sep)
            name = os.path.relpath(path, os.path.realpath(root or "") if is_inside else paths.home())
            lines = instruction_files.text_of(path).split("\n")
            found.append(RuleFile(path, name if is_inside else f"~/{name}", is_inside, lines))
    return sorted(found, key=lambda file: not file.is_the_projects)


def numbered(file: RuleFile) -> list[str]:
    """Redacted whole, since a secret may span lines."""
    kept = (f"{number}: {line.strip()}" for number, line in enumerate(file.lines, 1) if line.strip())
    return redact("\n".join(kept)).splitlines()


def shown(files: Sequence[RuleFile], room: int) -> dict[str, str]:
    """Each file's numbered lines, by name, as far as there is room."""
    found = {}
    for file in files:
        if text := "\n".join(numbered(file))[:room]:
            found[file.name] = text
            room -= len(text)
    return found


def line_at(files: Sequence[RuleFile], name: str, number: int) -> Line | None:
    file = next((file for file in files if file.name == name), None)
    text = file.lines[number - 1].strip() if file and 0 < number <= len(file.lines) else ""
    return Line(file.path, number, redact(text)) if file and text else None
