"""Errors of well-known tools whose cause is the same wherever they are seen."""

from axctl.base.needles import Needles

# Each: its name, the lower-case texts that show it, and what avoids it.
KNOWN_ERRORS = {
    "git-lock": (
        ("index.lock': file exists",),
        "Git commands collide on `.git/index.lock`; run those that write one at a time, never in parallel.",
    ),
    "git-unmerged": (
        ("is not fully merged",),
        '`git branch -d` often refuses here with "not fully merged", as it does after a squash merge; '
        "check the state of the pull request instead of taking that for unmerged work.",
    ),
    "git-upstream": (
        ("has no upstream branch",),
        "A new branch has no upstream here, so a bare `git push` fails; name the remote and the branch.",
    ),
    "git-divergent": (
        ("need to specify how to reconcile divergent branches",),
        "Git has no pull strategy set here, so a bare `git pull` fails once a branch has diverged.",
    ),
    "git-signing": (
        ("gpg failed to sign", "cannot auto-sign", "gpg: signing failed"),
        "The user's git configuration signs commits (`commit.gpgSign`), which fails where no signer is at hand, as in "
        "a test's repository; that failure is not caused by your change.",
    ),
    "no-editor": (
        ("terminal is dumb, but editor unset", "there was a problem with the editor"),
        "Git cannot open an editor in this shell; give messages on the command line.",
    ),
    "no-terminal": (
        ("the input device is not a tty",),
        "This shell has no terminal; run containers without `-t`.",
    ),
    "system-python": (
        ("externally-managed-environment",),
        "`pip` may not install into this machine's own Python; use the project's virtual environment.",
    ),
    "docker-stopped": (
        ("cannot connect to the docker daemon",),
        "The Docker daemon is often not running on this machine; check it before relying on containers.",
    ),
    "bsd-sed": (
        ("invalid command code", "command a expects \\", "extra characters at the end of"),
        "This machine has BSD `sed`, whose `-i` needs a suffix; write `sed -i ''`.",
    ),
}
# The others come from how the machine is set up.
OF_A_REPOSITORY = ("git-unmerged",)
_NAMES = {needle: name for name, (needles, _) in KNOWN_ERRORS.items() for needle in needles}
_NEEDLES = Needles(_NAMES)


def known_errors(output: str) -> dict[str, str]:
    """The name of each that occurs, with the text that shows it."""
    return {_NAMES[needle]: needle for needle in _NEEDLES.found_in(output)}
