"""What git and the files' times say has changed in a checkout, whatever changed it. Where git fails, nothing has."""

import os

from axctl.base.git_command import git
from axctl.checks.actions import Action, Run
from axctl.checks.globs import path_matches

_PUBLISHING = ("git push", "gh pr create")
_MOST_COMMITS = 50


class WorkingTree:
    """Each question is put to git once."""

    def __init__(self, root: str, seconds: float = 2) -> None:
        self._root, self._seconds = root, seconds
        self._codes: dict[str, str] | None = None
        self._unpushed: list[str] | None = None
        self._is_ignored: dict[str, bool] = {}

    def _ask(self, *arguments: str, stdin: str = "") -> list[str]:
        is_checkout = os.path.exists(os.path.join(self._root, ".git"))
        printed = git(self._root, *arguments, stdin=stdin, seconds=self._seconds) if is_checkout else None
        return [entry for entry in (printed or "").split("\0") if entry]

    def _status(self) -> dict[str, str]:
        """By file, git's two letters: for the index, and for the working tree."""
        if self._codes is None:
            entries = self._ask("status", "--porcelain", "-z", "-uall", "--no-renames", "--ignore-submodules=dirty")
            self._codes = {entry[3:]: entry[:2] for entry in entries}
        return self._codes

    def ignored(self, files: list[str]) -> set[str]:
        if new := [file for file in files if file not in self._is_ignored and file not in (self._codes or ())]:
            found = set(self._ask("check-ignore", "-z", "--stdin", stdin="\0".join(new) + "\0"))
            self._is_ignored |= {file: file in found for file in new}
        return {file for file in files if self._is_ignored.get(file)}

    def left_out(self, call: "list[Action]") -> set[str]:
        """The changed files that a call's commit will not hold."""
        held = self._to_commit([one for one in call if isinstance(one, Run)])
        return self._status().keys() - held if held else set()

    def is_new(self, file: str) -> bool:
        """No commit has it yet."""
        return self._status().get(file, " ")[0] in "?A"

    def last_change(
        self, globs: tuple[str, ...], occasion: Action, call: "list[Action]", since: float | None
    ) -> tuple[float, str] | None:
        """The time and file of the last change that an occasion answers for.

        A commit answers for what it will hold, and a push for what no remote has. Anything else answers for what has
        changed `since` the agent began to use the shell, and not for the user's own work.
        """
        if _runs(occasion, "git commit"):
            files, since = self._to_commit([one for one in call if isinstance(one, Run)]), 0
        elif any(_runs(occasion, command) for command in _PUBLISHING):
            files, since = [*self._to_push(), *self._to_commit([one for one in call if isinstance(one, Run)])], 0
        elif since is None:
            return None
        else:
            files = list(self._status())
        changes = ((self._changed_at(file), file) for file in files if path_matches(globs, file))
        return max((change for change in changes if change[0] >= since), default=None)

    def _changed_at(self, file: str) -> float:
        """A file that is gone has no time, so any run of a step counts as later."""
        try:
            return os.lstat(os.path.join(self._root, file)).st_ctime
        except OSError:
            return 1

    def _to_push(self) -> list[str]:
        if self._unpushed is None:
            self._unpushed = []
            # With nothing from a remote to compare with, the whole history would be this push's.
            if self._ask("for-each-ref", "--count=1", "refs/remotes"):
                names = ("--no-show-signature", "--no-renames", "--name-only", "-z", "--format=")
                self._unpushed = self._ask("log", *names, f"-{_MOST_COMMITS}", "HEAD", "--not", "--remotes", "--")
        return self._unpushed

    def _to_commit(self, runs: list[Run]) -> list[str]:
        """What is staged, and what the line goes on to add."""
        commits = [one for one in runs if _runs(one, "git commit")]
        if not commits:
            return []
        adds = [one for one in runs if _runs(one, "git add")]
        named = tuple(f"./{path}" if "*" not in path else path for one in (*adds, *commits) for path in one.paths())
        takes_all = any(_runs(one, "git add -A") and not one.paths() for one in adds)
        takes_tracked = any(
            _runs(one, "git commit -a") or (_runs(one, "git add -u") and not one.paths()) for one in runs
        )
        return [
            file
            for file, code in self._status().items()
            if code[0] not in " ?" or takes_all or (takes_tracked and code != "??") or path_matches(named, file)
        ]


def _runs(action: Action, pattern: str) -> bool:
    return isinstance(action, Run) and action.runs(pattern, through_runners=False)
