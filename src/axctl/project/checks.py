"""Choosing the checks that changes call for. Commands come only from the checkout's own files."""

import os
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, partial

from axctl.base import config, paths
from axctl.base.errors import RefusedError
from axctl.project.stack import LOCKFILES, SOURCE_SUFFIXES, Folder, top_folders
from axctl.shell.check_names import SCRIPT_NAMES

_TEST_FILE = re.compile(r"(^|/)(tests?|__tests__|spec)/|(^|/)(test_|conftest\.)|[._](test|spec)\.\w+$")
_SCHEMA_FILE = re.compile(r"\.(sql|prisma)$|(^|/)(migrations?|migrate|alembic)/|(^|/)schema\.\w+$")
_TITLES = {
    "typecheck": "Check types",
    "test": "Run the tests",
    "lint": "Lint",
    "lockfile": "Update the lockfile",
    "schema": "Check the schema",
    "diff": "Review the changes",
}
_SEVERITIES = ("required", "recommended", "info")
_MOST_RELATED = 20


@dataclass
class DueCheck:
    id: str
    severity: str
    title: str
    reason: str
    # None for a reminder.
    command: str | None
    related_files: list[str] = field(default_factory=list)
    # The rest is set by running it. `status` is passed, failed, timeout or skipped.
    status: str | None = None
    exit_code: int | None = None
    duration_ms: int | None = None
    output_tail: str | None = None


def configured_commands(root: str) -> dict[str, str]:
    """`verify` in the settings. An empty command turns a check off."""
    commands = {}
    for key, command in config.load(root).verify.items():
        kind = "test" if key == "tests" else key
        if kind not in SCRIPT_NAMES:
            raise RefusedError(f"Unknown setting verify.{key}. The checks are: {', '.join(SCRIPT_NAMES)}")
        if not isinstance(command, str):
            raise RefusedError(f"verify.{key} must be a command in quotes, not {command!r}")
        commands[kind] = command.strip()
    return commands


def _from_root(folder: Folder, command: str) -> str:
    return f"cd {shlex.quote(f'./{folder.path}')} && {command}" if folder.path else command


class _Chooser:
    def __init__(self, root: str) -> None:
        self.configured = configured_commands(root)
        self._folder = cache(partial(Folder, root))
        self._checks: dict[tuple[str, str | None], DueCheck] = {}

    def command(self, kind: str, file: str) -> str | None:
        """From the settings, else from the nearest folder above the file that has one."""
        if kind in self.configured:
            return self.configured[kind] or None
        for folder in map(self._folder, [*paths.ancestors(file)[1:], ""]):
            if command := folder.command(kind, None if kind == "schema" else file):
                return _from_root(folder, command)
        return None

    def add(self, kind: str, command: str | None, severity: str, reason: str, file: str | None = None) -> None:
        check = self._checks.setdefault((kind, command), DueCheck(kind, severity, _TITLES[kind], reason, command))
        if _SEVERITIES.index(severity) < _SEVERITIES.index(check.severity):
            check.severity, check.reason = severity, reason
        if file and len(check.related_files) < _MOST_RELATED:
            check.related_files.append(file)

    def add_for(self, file: str, changed: set[str]) -> None:
        wanted: list[tuple[str, str | None, str, str]] = []
        if file.endswith(SOURCE_SUFFIXES):
            is_test = _TEST_FILE.search(file)
            for kind, severity, reason in (
                ("typecheck", "required", "Source changed"),
                ("test", "required", "Tests changed") if is_test else ("test", "recommended", "Source changed"),
                ("lint", "recommended", "Source changed"),
            ):
                wanted += [(kind, command, severity, reason)] if (command := self.command(kind, file)) else []
        folder, name = os.path.split(file)
        if name in LOCKFILES and (lock := self._folder(folder).lockfile(name)) and lock.evidence not in changed:
            wanted.append(("lockfile", None, "recommended", f"{name} changed and {lock.evidence} did not"))
        if _SCHEMA_FILE.search(file):
            wanted.append(("schema", self.command("schema", file), "recommended", "A schema or migration changed"))
        for check in wanted or [("diff", "git diff --stat", "info", "No other check covers these files")]:
            self.add(*check, file)

    def checks(self) -> list[DueCheck]:
        ordered = [check for kind in _TITLES for (own, _), check in self._checks.items() if own == kind]
        for kind in _TITLES:
            for number, check in enumerate([check for check in ordered if check.id == kind][1:], 2):
                check.id = f"{kind}-{number}"
        return ordered


def checks_for(root: str, files: Sequence[str]) -> list[DueCheck]:
    chooser, changed = _Chooser(root), set(files)
    for file in files:
        chooser.add_for(file, changed)
    return chooser.checks()


def project_commands(root: str) -> dict[str, list[str]]:
    """Every command that the project has, by kind of check."""
    configured, folders, found = configured_commands(root), top_folders(root), {}
    for kind in SCRIPT_NAMES:
        own = (
            _from_root(folder, command)
            for folder in folders
            for toolchain in folder.toolchains
            if (command := folder.command(kind, toolchain.suffixes[0]) if toolchain.languages else folder.command(kind))
        )
        found[kind] = list(filter(None, [configured[kind]] if kind in configured else dict.fromkeys(own)))
    return found


def all_checks(root: str) -> list[DueCheck]:
    chooser = _Chooser(root)
    for kind, commands in project_commands(root).items():
        for command in commands if kind in _TITLES else ():
            chooser.add(kind, command, "required" if kind in ("typecheck", "test") else "recommended", "--all")
    return chooser.checks()
