"""What a check looks at: the simple commands and edited files of a call. Hooks and replay both make them here."""

from functools import lru_cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import Any

    from axctl.base.edits import Change
    from axctl.checks.words import Command

    # The checkout that holds an absolute path, and the path inside it. None outside the repository.
    Locate = Callable[[str], tuple[str, str] | None]

_SIGNS_OF_SCRATCH = ("tmp", "temp")
_MOST_RUNNERS = 3
_WRITING = ("echo", "printf", "cat", "sed", "awk", "jq")


class Action:
    # The checkout that it works in.
    root = ""
    # How it is shown, and what tells it from another.
    label = identity = "the final answer"


STOP = Action()


class Ending:
    """How a call came out. `has_failed` is None when the harness does not say."""

    def __init__(self, has_failed: bool | None = False, output: "Callable[[], str]" = str) -> None:
        self.has_failed, self.output = has_failed, output


class Run(Action):
    def __init__(self, root: str, words: list[str], line: str = "", index: int = 0, folder: str = "") -> None:
        self.root, self.words = root, words
        # Which simple command of which line it is, and where in the checkout it runs.
        self.line, self.index, self._folder = line or " ".join(words), index, folder
        self.label = self.identity = " ".join(words)

    def runs(self, pattern: str, *, through_runners: bool) -> bool:
        return needle(pattern) in self.label and _runs(tuple(self.words), pattern, through_runners)

    def paths(self) -> list[str]:
        """Its operands as paths in the checkout."""
        from axctl.shell.commands import operands
        from axctl.shell.directories import resolved

        here = f"{self.root}/{self._folder}"
        whole = (f"{resolved(word, here)}/" for word in operands(self.words))
        return [path[len(self.root) :].strip("/") for path in whole if path.startswith(f"{self.root}/")]


@lru_cache(maxsize=2048)
def _runs(words: tuple[str, ...], pattern: str, through_runners: bool) -> bool:
    from axctl.shell.commands import only_pretends, skipped_tasks

    if not any(one.matches(pattern, through_runners=through_runners) for one in _readings(words, through_runners)):
        return False
    if not (skipped_tasks(list(words)) - skipped_tasks(pattern.split())).isdisjoint(pattern.split()):
        return False
    return not only_pretends(list(words)) or only_pretends(pattern.split())


@lru_cache(maxsize=64)
def _readings(written: tuple[str, ...], through_runners: bool) -> "list[Command]":
    """No rule is about how `git` is started, nor does `find` change what it runs."""
    from axctl.checks.words import Command
    from axctl.shell.commands import included, launched, readings

    words = list(written)
    found = [*readings(words), *(included(words) if through_runners else ())]
    for _ in range(_MOST_RUNNERS):
        outer, words = words, launched(words)
        if words and (through_runners or words[0] in ("git", "gh") or outer[0] == "find"):
            found += readings(words)
    return [Command(one) for one in found]


@lru_cache(maxsize=1024)
def needle(pattern: str) -> str:
    """A word that every command which matches a `run` pattern has to hold."""
    for tool in ("mvn", "gradle", "npm", "cargo"):  # Their tasks include others, or have short names.
        if pattern.removeprefix("./").partition(" ")[0].removesuffix("w") == tool:
            return tool
    return max(filter(str.isalnum, pattern.replace(":", " ").split()), key=len, default="")


class Edit(Action):
    # False for `sed -i` and the like.
    is_text_known = True

    def __init__(self, root: str, file: str, old: str = "", new: str = "", *, creates: bool = False) -> None:
        self.root, self.file, self.old, self.new, self.creates = root, file, old, new, creates
        self.label, self.identity = file, f"{file}\n{new}"


class WholeCall(Action):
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


def may_edit(line: str) -> bool:
    """Whether a shell line has to be taken apart to find edits."""
    if (
        "tee " in line
        or "perl " in line
        or "git rm " in line
        or ("sed " in line and any(flag in line for flag in ("-i", "-Ei", "-ri", "-ni")))
    ):
        return True
    redirects = line.count(">") - line.count(">&") - line.count(">/dev/") - line.count("> /dev/")
    return redirects > 0 and any(program in line for program in _WRITING)


def listed(value: "str | list[str]") -> list[str]:
    return [value] if isinstance(value, str) else value


def of_call(command: str | None, target: str | None, cwd: str, locate: "Locate") -> list[Action]:
    """A call that is no edit, then each of its simple commands in order, with the edits that it is seen to make."""
    found: list[Action] = [WholeCall(place[0], command, target, cwd)] if (place := locate(cwd)) else []
    return [*found, *_of_line(command, cwd, locate)] if command else found


def _of_line(line: str, cwd: str, locate: "Locate", *, is_inner: bool = False) -> "Iterator[Action]":
    from axctl.shell.commands import own_directories
    from axctl.shell.directories import Variables, located, resolved
    from axctl.shell.tokens import SHELLS

    variables, previous, has_edits = Variables(), None, may_edit(line)
    for index, (segment, start) in enumerate(located(line, cwd)):
        variables.note(segment.words)
        directory = start
        for own in own_directories(segment.words):
            directory = resolved(variables.filled(own), directory)
        known = _known_part(directory or "", cwd)
        if known and (place := locate(known)):
            yield Run(place[0], segment.words, line, index, place[1])
        if known and segment.heredoc and segment.words[0] in SHELLS and not is_inner:
            yield from _of_line(segment.heredoc, known, locate, is_inner=True)
        if has_edits:
            from axctl.shell.writes import writes_of

            for write in writes_of(segment, previous):
                path = resolved(variables.filled(write.path), start)
                if "$" not in path.removeprefix(cwd) and (place := locate(path)) and place[1].split("/")[0] != ".git":
                    edit = Edit(*place, new=write.text or "", creates=write.is_whole)
                    edit.is_text_known = write.text is not None
                    yield edit
        previous = segment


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
