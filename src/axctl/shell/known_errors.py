"""Errors of well-known tools whose cause is the same wherever they are seen."""

from typing import NamedTuple

from axctl.base.needles import Needles


class KnownError(NamedTuple):
    # In lower case.
    texts: tuple[str, ...]
    lesson: str
    # Those that say it; none when a script or a test may pass it on.
    programs: frozenset[str] = frozenset()


KNOWN_ERRORS = {
    "git-lock": KnownError(
        ("index.lock': file exists",),
        "Git commands here often find `.git/index.lock` taken; run those that write one at a time, never in parallel.",
        frozenset(["git"]),
    ),
    "git-unmerged": KnownError(
        ("is not fully merged",),
        '`git branch -d` often refuses here with "not fully merged"; pull the default branch first. It still refuses '
        "after a squash merge, so then check that the pull request was merged.",
        frozenset(["git"]),
    ),
    "git-upstream": KnownError(
        ("has no upstream branch",),
        "A new branch has no upstream here, so a bare `git push` fails; name the remote and the branch.",
        frozenset(["git"]),
    ),
    "git-divergent": KnownError(
        ("need to specify how to reconcile divergent branches",),
        "Git has no pull strategy set here, so a bare `git pull` fails once a branch has diverged.",
        frozenset(["git"]),
    ),
    "git-signing": KnownError(
        ("gpg failed to sign", "cannot auto-sign", "gpg: signing failed"),
        "The user's git configuration signs commits (`commit.gpgSign`), which fails where no signer is at hand, as in "
        "a test's repository.",
    ),
    "no-editor": KnownError(
        ("terminal is dumb, but editor unset", "there was a problem with the editor"),
        "Git cannot open an editor in this shell; give messages on the command line.",
        frozenset(["git"]),
    ),
    "no-terminal": KnownError(
        ("the input device is not a tty",),
        "This shell has no terminal; run containers without `-t`.",
    ),
    "system-python": KnownError(
        ("externally-managed-environment",),
        "`pip` may not install into this machine's own Python; use the project's virtual environment.",
    ),
    "docker-stopped": KnownError(
        ("cannot connect to the docker daemon",),
        "The Docker daemon is often not running on this machine; check it before relying on containers.",
    ),
    "bsd-sed": KnownError(
        ("invalid command code", "command a expects \\", "extra characters at the end of"),
        "This machine has BSD `sed`, whose `-i` needs a suffix; write `sed -i ''`.",
        frozenset(["sed"]),
    ),
}
# The others come from how the machine is set up.
OF_A_REPOSITORY = ("git-unmerged",)
_NAMES = {needle: name for name, known in KNOWN_ERRORS.items() for needle in known.texts}
_NEEDLES = Needles(_NAMES)


def known_errors(output: str) -> dict[str, str]:
    """The name of each that occurs, with the text that shows it."""
    return {_NAMES[needle]: needle for needle in _NEEDLES.found_in(output)}
