"""Running `git`, with nothing else to import, since a hook may do it."""

import os

# The user's settings that would change what a command prints or finds, or would start a program.
_SETTINGS = (
    *("core.fsmonitor=false", "core.quotepath=false", "color.ui=never", "color.grep=never", "grep.column=false"),
    *("log.diffMerges=separate", "log.follow=false", "log.showRoot=true", "log.mailmap=false", "log.decorate=no"),
    *("diff.relative=false", "diff.orderFile=/dev/null", "diff.renames=true", "diff.algorithm=myers"),
    *("diff.ignoreSubmodules=none", "status.showUntrackedFiles=normal", "status.branch=false", "status.renames=true"),
    *("status.showStash=false", "blame.showRoot=false"),
)
# A hook may inherit these from its caller.
_INHERITED = frozenset(
    ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_NAMESPACE")
) | {f"GIT_{kind}_PATHSPECS" for kind in ("LITERAL", "GLOB", "NOGLOB", "ICASE")}


def attempt(directory: str, *arguments: str, stdin: str = "", seconds: float = 120) -> tuple[bool, str]:
    """Whether a read-only git command worked, with its output if so and its complaint if not."""
    import subprocess

    environment = {name: value for name, value in os.environ.items() if name not in _INHERITED}
    # A partial clone would fetch the objects that it lacks.
    environment |= {"GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1"}
    settings = (word for setting in _SETTINGS for word in ("-c", setting))
    command = ["git", "--no-optional-locks", *settings, "-C", directory, *arguments]
    try:
        given = stdin.encode(errors="replace")
        done = subprocess.run(command, env=environment, input=given, capture_output=True, timeout=seconds)
    except (OSError, subprocess.TimeoutExpired) as error:
        return False, str(error)
    return not done.returncode, (done.stderr if done.returncode else done.stdout).decode(errors="replace").rstrip("\n")


def git(directory: str, *arguments: str, stdin: str = "", seconds: float = 120) -> str | None:
    """The output of a read-only git command; None when it fails or git is missing."""
    has_worked, output = attempt(directory, *arguments, stdin=stdin, seconds=seconds)
    return output if has_worked else None
