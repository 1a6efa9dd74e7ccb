"""A list of changes, worked out in full before any is made, and the receipt that lets them be undone."""

import hashlib
import json
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from axctl.base import paths
from axctl.userfiles import files, settings
from axctl.userfiles.settings import Document

RECEIPT = "install.json"
Edit = Callable[[Document], object]


@dataclass(frozen=True)
class SetupStep:
    # create, update or remove.
    action: str
    path: str
    what: str


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _empty_places(document: Document) -> list[list[str]]:
    """The keys of the empty lists and objects in the top two levels, inner ones first."""
    tables = {key: value for key, value in document.items() if isinstance(value, dict)}
    inner = [[key, name] for key, table in tables.items() for name, value in table.items() if value in ([], {})]
    return [*inner, *([key] for key, table in tables.items() if not table)]


def _prune(document: Document, kept: list[list[str]]) -> None:
    while places := [place for place in _empty_places(document) if place not in kept]:
        for *above, key in places:
            del (document[above[0]] if above else document)[key]


class SetupPlan:
    def __init__(self) -> None:
        self.changes: list[SetupStep] = []
        # What was left alone, and why.
        self.notes: list[str] = []
        self._steps: list[Callable[[], object]] = []
        # One settings file may get both hooks and a server, in one change.
        self._edits: dict[str, list[Edit]] = {}
        # Each refuses a change that could not be made, before any is.
        self._checks: list[Callable[[], None]] = []
        # Two harnesses' folders may be one, through a link.
        self._real_files: set[str] = set()
        self._receipt = paths.read_json(paths.data(RECEIPT))

    def _section(self, name: str) -> dict[str, Any]:
        section: dict[str, Any] = self._receipt.setdefault(name, {})
        return section

    def add(self, action: str, path: str, what: str, step: Callable[[], object]) -> None:
        if all(change.path != path for change in self.changes):
            self.changes.append(SetupStep(action, path, what))
            self._steps.append(step)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def apply(self) -> None:
        if not self.changes:
            return
        for check in self._checks:
            check()
        is_removal = all(change.action == "remove" for change in self.changes)
        has_removal = any(change.action == "remove" for change in self.changes)
        made = self._section("directories")
        for change in self.changes:
            above = paths.ancestors(os.path.dirname(change.path))
            made |= {folder: True for folder in above if not os.path.exists(folder)}
        try:
            for step in self._steps:
                step()
        finally:
            for folder in sorted(made, reverse=True) if has_removal else ():
                with suppress(OSError):
                    os.rmdir(folder)
                    del made[folder]
            if os.path.isdir(paths.data()) or not is_removal:
                paths.replace_file(os.path.join(paths.data_directory(), RECEIPT), json.dumps(self._receipt).encode())

    def _add_edit(self, change: SetupStep, edit: Edit, step: Callable[[], object]) -> None:
        self._edits.setdefault(change.path, []).append(edit)
        self._checks.append(partial(files.check_writable, change.path))
        self.changes = [
            replace(one, what=f"{one.what}, {change.what}") if one.path == change.path else one for one in self.changes
        ]
        self.add(change.action, change.path, change.what, step)

    def _edit(self, path: str, document: Document) -> None:
        for edit in self._edits[path]:
            edit(document)

    def add_entries(self, path: str, what: str, edit: Edit) -> bool:
        """False when the file has them already."""
        text, exists = files.read_text(path), os.path.lexists(path)
        if settings.edited(path, text, edit) == text:
            return False
        before = settings.parse(path, text)
        blank = text if exists and not before else None
        facts = {"is_created": not exists, "blank": blank, "empty": _empty_places(before)}
        facts["has_version"] = "version" in before

        def step() -> None:
            self._section("settings").setdefault(path, facts)
            # The file is read again: its harness may have written it while the user was being asked.
            settings.edit(path, partial(self._edit, path))

        self._add_edit(SetupStep("update" if exists else "create", path, what), edit, step)
        return True

    def remove_entries(self, path: str, what: str, edit: Edit) -> None:
        text = files.read_text(path)
        if settings.edited(path, text, edit) == text:
            return

        def step() -> None:
            facts = self._section("settings").pop(path, {})

            def edit_and_prune(document: Document) -> None:
                theirs = [*_empty_places(document), *facts.get("empty", [])]
                self._edit(path, document)
                _prune(document, theirs)
                if list(document) == ["version"] and not facts.get("has_version", True):
                    del document["version"]

            left = settings.edited(path, files.read_text(path), edit_and_prune)
            rest = left.strip().removesuffix("{}").strip()
            if facts.get("is_created") and not rest:
                os.remove(path)
            else:
                blank = facts.get("blank")
                is_blank_again = blank is not None and rest in ("", blank.strip())
                files.write_text(path, blank if blank is not None and is_blank_again else left)

        self._add_edit(SetupStep("remove", path, f"ax's {what}"), edit, step)

    def was_written(self, path: str) -> bool:
        """Whether an install put this file there."""
        return self._name_of(path) in self._section("files") and os.path.lexists(path)

    def _name_of(self, path: str) -> str:
        """As the receipt has it, which may be through a link."""
        real = os.path.realpath(path)
        return next((known for known in self._section("files") if os.path.realpath(known) == real), path)

    def _add_once(self, change: SetupStep, step: Callable[[], object]) -> None:
        if (real := os.path.realpath(change.path)) not in self._real_files:
            self._real_files.add(real)
            check = files.check_removable if change.action == "remove" else files.check_writable
            self._checks.append(partial(check, change.path))
            self.add(change.action, change.path, change.what, step)

    def state_of(self, path: str, text: str) -> str:
        """Of a file that ax ships: missing, current, outdated or edited."""
        if not os.path.lexists(path):
            return "missing"
        found = files.read_text(path)
        if found == text:
            return "current"
        return "outdated" if self._section("files").get(self._name_of(path)) == _digest(found) else "edited"

    def add_file(self, path: str, what: str, text: str) -> None:
        def step() -> None:
            files.write_text(path, text, backup=False)
            self._section("files")[self._name_of(path)] = _digest(text)

        state = self.state_of(path, text)
        if state == "edited":
            self.note(f"{path} is yours or was edited, so it was not replaced.")
        elif state != "current":
            self._add_once(SetupStep("create" if state == "missing" else "update", path, what), step)

    def remove_file(self, path: str, what: str, text: str) -> None:
        def step() -> None:
            self._section("files").pop(self._name_of(path), None)
            os.remove(path)

        state = self.state_of(path, text)
        if state == "edited" and self.was_written(path):
            self.note(f"{path} was edited, so it was kept.")
        elif state in ("current", "outdated"):
            self._add_once(SetupStep("remove", path, what), step)

    def add_link(self, path: str, target: str) -> None:
        def step() -> None:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with suppress(FileNotFoundError):
                os.remove(path)
            os.symlink(target, path)
            self._section("links")[path] = target

        is_dangling = os.path.islink(path) and not os.path.exists(path)
        if os.path.realpath(path) == os.path.realpath(target):
            return
        if os.path.lexists(path) and not is_dangling and not self._is_own_link(path):
            self.note(f"{path} is another program, so it was not replaced.")
        else:
            self.add("update" if os.path.lexists(path) else "create", path, f"link to {target}", step)

    def remove_link(self, path: str) -> None:
        if self._is_own_link(path):
            self.add("remove", path, "link", lambda: os.remove(path))

    def _is_own_link(self, path: str) -> bool:
        return os.path.islink(path) and os.readlink(path) == self._section("links").get(path)
