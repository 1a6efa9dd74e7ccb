"""The other ways in which a checkout runs a step: another spelling, a task that includes it, or a git hook."""

import json
import os
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from axctl.checks.actions import listed
from axctl.checks.language import CheckData
from axctl.harnesses.instruction_files import text_of
from axctl.shell.commands import launched, program_start, working_segments

_MOST_ALTERNATIVES = 12
_SCRIPT_RUNNERS = ("npm", "pnpm", "yarn", "bun")
_RECIPE = re.compile(r"(?m)^([\w:./-]+?)[ \t]*:(?![=\w])([^\n#]*).*\n((?:[ \t].*\n?)*)")
_HOOK_FILES = {
    "git commit": (
        ".husky/pre-commit",
        ".githooks/pre-commit",
        ".git/hooks/pre-commit",
        ".pre-commit-config.yaml",
        "lefthook.yml",
    ),
    "git push": (".husky/pre-push", ".githooks/pre-push", ".git/hooks/pre-push", "lefthook.yml"),
}
_PACKAGE = "package.json"
_RECIPE_FILES = {"Makefile": "make", "justfile": "just", "Justfile": "just"}
_MISE_FILES = ("mise.toml", ".mise.toml")
FILES = (_PACKAGE, *_RECIPE_FILES, *_MISE_FILES, *(file for files in _HOOK_FILES.values() for file in files))

Task = tuple[str, list[str]]


def _commands(script: str) -> list[str]:
    return [" ".join(part.raw[program_start(part.words) :]).lstrip("@-") for part in working_segments(script)]


def _has_short_form(runner: str, script: str) -> bool:
    """`pnpm lint` runs a script, but `npm ci` and `bun test` are the runners' own commands."""
    if runner == "npm":
        return script in ("test", "start")
    return script not in ("exec", "dlx", "x", "install") and (runner != "bun" or script not in ("test", "build"))


def _usual(command: str) -> str:
    """One spelling for all that run the same task."""
    program, *rest = command.split()
    if program == "mise" and rest[:1] != ["run"]:
        return " ".join(["mise", "run", *rest])
    if program in _SCRIPT_RUNNERS and rest and (rest[0] == "run" or _has_short_form(program, rest[0])):
        return " ".join(["npm", "run", *rest[rest[0] == "run" :]])
    return command


def _spellings(command: str, runner: str) -> list[str]:
    """With the package manager that the rule names."""
    program, _, name = command.partition(" run ")
    if program == "mise":
        return [command, f"mise {name}"]
    if program != "npm":
        return [command]
    runners = [runner] if runner in _SCRIPT_RUNNERS else _SCRIPT_RUNNERS
    short = (f"{one} {name}" for one in runners if _has_short_form(one, name))
    return [*(f"{one} run {name}" for one in runners), *short]


def _scripts(root: str) -> Iterator[Task]:
    with suppress(ValueError, AttributeError, TypeError):
        for name, script in json.loads(text_of(os.path.join(root, _PACKAGE))).get("scripts", {}).items():
            yield f"npm run {name}", _commands(script)


def _recipes(root: str) -> Iterator[Task]:
    for file, program in _RECIPE_FILES.items():
        for name, needs, body in _RECIPE.findall(text_of(os.path.join(root, file)).replace("$(MAKE)", "make")):
            if not name.startswith("."):
                yield f"{program} {name}", [*(f"{program} {need}" for need in needs.split()), *_commands(body)]


def _mise_tasks(root: str) -> Iterator[Task]:
    for file in _MISE_FILES:
        with suppress(ValueError, AttributeError, TypeError):
            for name, task in tomllib.loads(text_of(os.path.join(root, file))).get("tasks", {}).items():
                fields: dict[str, Any] = task if isinstance(task, dict) else {"run": task}
                needs = [f"mise run {need}" for need in listed(fields.get("depends", []))]
                yield f"mise run {name}", [*needs, *_commands("\n".join(listed(fields.get("run", []))))]


def _includes(body: list[str], command: str) -> bool:
    return any(f"{one} ".startswith(f"{command} ") for one in body)


class Tasks:
    def __init__(self, root: str) -> None:
        self._root = root
        found = (*_scripts(root), *_recipes(root), *_mise_tasks(root))
        self._tasks = {name: [_usual(command) for command in body if command.strip()] for name, body in found}

    def _ways(self, command: str) -> list[str]:
        """The command first, as the rule names it."""
        same = [_usual(command), *self._what_it_runs(command)]
        for known in same:
            same += [name for name, body in self._tasks.items() if name not in same and _includes(body, known)]
        spelled = (one for known in same for one in _spellings(known, command.split()[0]))
        return list(dict.fromkeys([command, *spelled]))[:_MOST_ALTERNATIVES]

    def _what_it_runs(self, command: str) -> list[str]:
        """The only command of a task, or what a runner such as `uv run` starts."""
        if (usual := _usual(command)) in self._tasks or usual.startswith(("npm run ", "mise run ")):
            body = self._tasks.get(usual, [])
            return body if len(body) == 1 and "$" not in body[0] else []
        return [" ".join(started)] if (started := launched(command.split())) else []

    def _is_run_by_git(self, moment: str, ways: list[str]) -> bool:
        hooks = "\n".join(text_of(os.path.join(self._root, file)) for file in _HOOK_FILES.get(moment, ()))
        endings = map(re.escape, ways)
        return any(re.search(rf"(?m)^[^#\n]*{ending}(?![\w:-])", hooks) for ending in endings)

    def widened(self, check: CheckData) -> CheckData | None:
        """A drafted check that accepts every way to run its steps. None when git's hooks run them all."""
        if "after" not in check:
            return check
        steps = [step | {"run": [way for one in step["run"] for way in self._ways(one)]} for step in check["after"]]
        left = [step for step in steps if not self._is_run_by_git(check["when"]["run"], step["run"])]
        return check | {"after": left} if left else None
