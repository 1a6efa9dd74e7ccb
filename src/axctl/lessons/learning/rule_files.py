"""A project's instruction files, tasks and git hooks, as a model is shown them and cites them."""

import json
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from axctl import harnesses
from axctl.base import git, paths
from axctl.base.redaction import redact
from axctl.harnesses import instruction_files
from axctl.lessons import tasks
from axctl.store.database import Store

_LONGEST_TASK_FILE = 5_000
_CUT = "\n[the rest is not shown]"
_LONGEST_HOOK = 1_500
# A model also reads those that ax cannot parse.
_TASK_FILES = (
    *tasks.FILES,
    *"Taskfile.yml tox.ini lefthook.yaml .lefthook.yml hk.pkl .lintstagedrc .lintstagedrc.json".split(),
)
_PACKAGE_KEYS = ("scripts", "lint-staged", "simple-git-hooks", "husky")
_HOOKS = ("pre-commit", "commit-msg", "pre-push")
_BLAMED = re.compile(r"(?m)^[0-9a-f]{40,64} \d+ (\d+).*\nauthor .*\nauthor-mail .*\nauthor-time (\d+)")


class RuleFile(NamedTuple):
    path: str
    # Relative to the checkout, or to the home.
    name: str
    is_the_projects: bool
    lines: list[str]


class RuleLine(NamedTuple):
    path: str
    number: int
    text: str


def of_project(store: Store, repository_id: str, root: str | None) -> list[RuleFile]:
    """Those that the harnesses which work here load: the project's own first, and its subfolders' last."""
    sql = "SELECT DISTINCT source FROM session WHERE repository_id = ? ORDER BY 1"
    at_work = store.column(sql, (repository_id,))
    loaded = [path for path, by in instruction_files.loaders(root).items() if not at_work or set(at_work) & set(by)]
    found = sorted((_read(path, root) for path in loaded), key=lambda file: not file.is_the_projects)
    if root:
        tracked = (git.git(root, "ls-files", "-z", "--", "*.md") or "").split("\0")
        known = filter(harnesses.HARNESSES.__contains__, at_work)
        nested = {path for harness in known for path in instruction_files.on_demand(harness, root, tracked)}
        found += [_read(path, root) for path in sorted(nested - set(loaded))]
    return [file for file in found if any(map(str.strip, file.lines))]


def _read(path: str, root: str | None) -> RuleFile:
    is_inside = bool(root) and path.startswith(os.path.realpath(root or "") + os.sep)
    name = os.path.relpath(path, os.path.realpath(root or "") if is_inside else paths.home())
    name = name if is_inside else path if name.startswith("../") else f"~/{name}"
    return RuleFile(path, name, is_inside, instruction_files.text_of(path).split("\n"))


def _days(file: RuleFile) -> dict[int, str]:
    """When each line was last changed, by its number. Empty for a file that git does not have."""
    options = ("--line-porcelain", "--no-textconv", "-w")
    blamed = git.git(os.path.dirname(file.path), "blame", *options, "--", os.path.basename(file.path))
    return {int(number): git.time_of(seconds)[:10] for number, seconds in _BLAMED.findall(blamed or "")}


def _numbered(file: RuleFile, days: dict[int, str]) -> str:
    """A date is given only where it changes. Redacted whole, since a secret may span lines."""
    kept, last_day = [], None
    for number, line in enumerate(file.lines, 1):
        if line.strip():
            day = days.get(number)
            kept.append(f"{number}{f' ({day})' if day and day != last_day else ''}: {line.strip()}")
            last_day = day
    return redact("\n".join(kept))


def _whole_lines(text: str, room: int) -> str:
    if len(text) <= room:
        return text
    head = text[: max(room - len(_CUT), 0)]
    return (head.rpartition("\n")[0] or head.rpartition(" ")[0]) + _CUT


def shown(files: Sequence[RuleFile], room: int, *, is_dated: bool = False) -> dict[str, str]:
    """Each file's numbered lines, by name. When room is short, the longest files give way."""
    texts = {file.name: _numbered(file, _days(file) if is_dated else {}) for file in files}
    if files:
        # The project's main file may take half of it, whatever the others need.
        first = files[0].name
        texts[first] = _whole_lines(texts[first], max(room // 2, room - sum(map(len, list(texts.values())[1:]))))
        room -= len(texts[first])
    others = sorted(list(texts)[1:], key=lambda name: len(texts[name]))
    for index, name in enumerate(others):
        texts[name] = _whole_lines(texts[name], max(room, 0) // (len(others) - index))
        room -= len(texts[name])
    return texts


def line_at(files: Sequence[RuleFile], name: str, number: int) -> RuleLine | None:
    file = next((file for file in files if file.name == name), None)
    text = file.lines[number - 1].strip() if file and 0 < number <= len(file.lines) else ""
    return RuleLine(file.path, number, redact(text)) if file and text else None


def _tasks_in(path: str) -> str:
    text = instruction_files.text_of(path)
    if os.path.basename(path) == "package.json":
        with suppress(ValueError, TypeError):
            package = json.loads(text)
            return json.dumps({key: package[key] for key in _PACKAGE_KEYS if key in package}, indent=0)
    return text


def _hooks(root: str) -> Iterable[tuple[str, str]]:
    """Those that git runs, wherever a worktree or `core.hooksPath` puts them. Husky's only call the folder above."""
    folder = os.path.join(root, git.git(root, "rev-parse", "--git-path", "hooks") or ".git/hooks").removesuffix("/_")
    return ((f"git hook {name}", instruction_files.text_of(os.path.join(folder, name))) for name in _HOOKS)


def task_files(root: str) -> dict[str, str]:
    """What the project's tasks and git hooks run, by name."""
    hooks = {name: text for name, text in _hooks(root) if text and "\0" not in text}
    files = {name: _tasks_in(os.path.join(root, name)) for name in _TASK_FILES}
    return {
        name: _whole_lines(redact(text), _LONGEST_HOOK if name in hooks else _LONGEST_TASK_FILE)
        for name, text in (files | hooks).items()
        if text and (name in hooks or text not in hooks.values())
    }
