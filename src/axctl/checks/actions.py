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

_NAMES_OF_THE_CHECKOUT = ("--show-toplevel", "PWD", "(pwd)", "PROJECT_DIR")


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
        self._command: Command | None = None

    def runs(self, pattern: str, *, through_runners: bool) -> bool:
        if needle(pattern) not in self.label:
            return False
        if not self._command:
            from axctl.checks.words import Command

            self._command = Command(self.words)
        return self._command.matches(pattern, through_runners=through_runners)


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
    from axctl.shell.directories import located, resolved

    for segment, directory in located(command, cwd):
        if segment.words[:2] == ["git", "-C"] and segment.words[2:]:
            directory = resolved(segment.words[2], directory)
        if directory and "$" in directory.removeprefix(cwd):
            directory = cwd if any(name in directory for name in _NAMES_OF_THE_CHECKOUT) else None
        if directory and (place := locate(directory)):
            found.append(Run(place[0], segment.words))
    return found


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
