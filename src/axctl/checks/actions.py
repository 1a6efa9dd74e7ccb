"""What a check looks at: the simple commands and edited files of a call. Hooks and replay both make them here."""

from functools import lru_cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    from axctl.base.edits import Change
    from axctl.checks.words import Command

    # The checkout that holds an absolute path, and the path inside it. None outside the repository.
    Locate = Callable[[str], tuple[str, str] | None]

_SIGNS_OF_SCRATCH = ("tmp", "temp")
_MOST_RUNNERS = 3


class Action:
    # The checkout that it works in.
    root = ""
    # How it is shown, and what tells it from another.
    label = identity = "the final answer"


STOP = Action()


class Run(Action):
    def __init__(self, root: str, words: list[str]) -> None:
        self.root, self.words = root, words
        self.label = self.identity = " ".join(words)
        self._commands: dict[bool, list[Command]] = {}

    def runs(self, pattern: str, *, through_runners: bool) -> bool:
        if needle(pattern) not in self.label:
            return False
        from axctl.shell.commands import only_pretends

        if through_runners not in self._commands:
            self._commands[through_runners] = self._readings(through_runners=through_runners)
        if not any(one.matches(pattern, through_runners=through_runners) for one in self._commands[through_runners]):
            return False
        return not only_pretends(self.words) or only_pretends(pattern.split())

    def _readings(self, *, through_runners: bool) -> "list[Command]":
        """No rule is about how `git` is started, nor does `find` change what it runs."""
        from axctl.checks.words import Command
        from axctl.shell.commands import launched, readings

        found, words = readings(self.words), self.words
        for _ in range(_MOST_RUNNERS):
            outer, words = words, launched(words)
            if words and (through_runners or words[0] in ("git", "gh") or outer[0] == "find"):
                found += readings(words)
        return [Command(one) for one in found]


@lru_cache(maxsize=1024)
def needle(pattern: str) -> str:
    """A word that every command which matches a `run` pattern has to hold."""
    return max(filter(str.isalnum, pattern.replace(":", " ").split()), key=len, default="")


class Edit(Action):
    def __init__(self, root: str, file: str, old: str = "", new: str = "", *, creates: bool = False) -> None:
        self.root, self.file, self.old, self.new, self.creates = root, file, old, new, creates
        self.label, self.identity = file, f"{file}\n{new}"


class Call(Action):
    """A call as a whole, which is what a guard recognises."""

    def __init__(self, root: str, command: str | None, target: str | None, cwd: str) -> None:
        self.root, self.command, self.target, self.cwd = root, command, target, cwd
        self.label = self.identity = command or target or ""


def matches_in(check: "dict[str, Any]") -> "list[dict[str, Any]]":
    parts = (check.get("when"), check.get("must"), check.get("never"), *check.get("after", ()))
    return [part for part in parts if isinstance(part, dict)]


def needles(matches: "Iterable[dict[str, Any]]") -> set[str]:
    """A shell line that holds none of these need not be taken apart."""
    return {needle(pattern) for match in matches for pattern in listed(match.get("run", []))}


def listed(value: "str | list[str]") -> list[str]:
    return [value] if isinstance(value, str) else value


def of_call(command: str | None, target: str | None, cwd: str, locate: "Locate") -> list[Action]:
    """A call that is no edit, and each of its simple commands in order."""
    found: list[Action] = [Call(place[0], command, target, cwd)] if (place := locate(cwd)) else []
    if not command:
        return found
    from axctl.shell.commands import own_directories
    from axctl.shell.directories import Variables, located, resolved

    variables = Variables()
    for segment, directory in located(command, cwd):
        variables.note(segment.words)
        for own in own_directories(segment.words):
            directory = resolved(variables.filled(own), directory)
        if directory and (known := _known_part(directory, cwd)) and (place := locate(known)):
            found.append(Run(place[0], segment.words))
    return found


def _known_part(directory: str, cwd: str) -> str | None:
    """A directory whose name the line does not give is taken to be where the line stood, unless it is a scratch one."""
    own = directory.removeprefix(cwd).replace("`", "$")
    if "$" not in own:
        return directory
    unknown = own[own.index("$") :]
    return None if any(sign in unknown.lower() for sign in _SIGNS_OF_SCRATCH) else directory[: -len(unknown)]


def of_changes(changes: "Iterable[Change]", locate: "Locate") -> list[Action]:
    """One edit for each file. The paths are absolute."""
    by_path: dict[str, list[Change]] = {}
    for change in changes:
        by_path.setdefault(change.path, []).append(change)
    return [
        Edit(
            *place,
            "\n".join(part.old for part in parts),
            "\n".join(part.new for part in parts),
            creates=bool(parts[0].creates),
        )
        for path, parts in by_path.items()
        if (place := locate(path))
    ]


def by_checkout(actions: list[Action]) -> dict[str, list[Action]]:
    """Work in one worktree neither needs nor stands in for a step in another."""
    found: dict[str, list[Action]] = {}
    for action in actions:
        found.setdefault(action.root, []).append(action)
    return found
