"""Recognising a lesson's mistake in a call. A trigger is plain data, so that hooks can read it from JSON.

- `words`: one simple command matches them, as it would a check's `run` pattern.
- `unless`: but not when the line holds one of these, which means that the fix is there.
- `with`: and only when it holds all of these settings.
- `outside`: and not when it runs in this directory.
- `wrapper`: the wrapper among the words, when that is what breaks the command.
- `path`: the call reads this path, relative to the checkout.
- `name`: the call asks for this skill, tool or agent.
- `error`: the masked signature of the failure; for a sandbox, `refusal` names what was refused.
"""

import posixpath
from functools import lru_cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Trigger = dict[str, Any]

_MOST_OUTPUT = 6_000


def is_attempted(
    trigger: "Trigger", command: str | None, target: str | None, cwd: str | None, root: str | None
) -> bool:
    """Whether a call uses the failing form."""
    if path := trigger.get("path"):
        if posixpath.basename(path) not in (command or target or ""):
            return False
        return posixpath.join(root or "", path) in _paths(command, target, cwd or "")
    if name := trigger.get("name"):
        return bool(name == target)
    words = trigger.get("words")
    if not words or not command or words[0] not in command or any(fix in command for fix in trigger.get("unless", ())):
        return False
    if not all(setting in command for setting in trigger.get("with", ())):
        return False
    if any(
        cwd == root if set(place) <= set("./") else (cwd or "").endswith(f"/{place}")
        for place in trigger.get("outside", ())
    ):
        return False
    return bool(matching_words(trigger, command))


def matching_words(trigger: "Trigger", command: str) -> list[str]:
    """The first simple command that matches the trigger's words."""
    return _matching_words(tuple(trigger.get("words") or ()), trigger.get("wrapper", ""), command)


@lru_cache(maxsize=4096)
def _matching_words(form: tuple[str, ...], wrapper: str, command: str) -> list[str]:
    """Mining tries several lessons about one command on the same past calls."""
    from axctl.checks.words import Command
    from axctl.shell.tokens import segments

    pattern = list(form)
    for segment in segments(command) if pattern else ():
        is_match = Command(segment.words).matches(pattern, through_runners=False)
        if is_match and not _is_another_use(wrapper.split(), pattern, segment.words):
            return segment.words
    return []


def _is_another_use(wrapper: list[str], pattern: list[str], words: list[str]) -> bool:
    """`thin proxy deno` is not `thin deno`: with a verb of its own, a wrapper does something else."""
    wrapped = "".join(pattern[len(wrapper) :][:1])
    if not (wrapper and wrapped.isalpha() and wrapper[-1] in words):
        return False
    following = "".join(words[words.index(wrapper[-1]) + 1 :][:1])
    return following.isalpha() and following != wrapped


def _paths(command: str | None, target: str | None, directory: str) -> list[str]:
    if not command:
        return [posixpath.normpath(posixpath.join(directory, target or ""))]
    from axctl.shell import commands
    from axctl.shell.directories import located, resolved

    return [
        resolved(path, place)
        for segment, place in located(command, directory)
        if segment.words[0] in commands.PATH_PROGRAMS
        for path in commands.file_arguments(segment.words)
    ]


def shows_error(trigger: "Trigger", output: str) -> bool:
    """Whether a call's output holds the lesson's error."""
    error, refusal = trigger.get("error", ""), trigger.get("refusal")
    # Most output lacks even the error's longest word, and then nothing more need be imported.
    longest = max((word for word in error.split() if "<" not in word), key=len, default="")
    if not (refusal or (error and longest in output)):
        return False
    from axctl.base.text import head_and_tail

    output = head_and_tail(output, _MOST_OUTPUT)
    if refusal:
        from axctl.shell.error_forms import sandbox_refusal

        said = filter(None, map(sandbox_refusal, output.split("\n")))
        return any(kind.replace("lookup", "network") == refusal for kind, _ in said)
    from axctl.base.signatures import masked, output_lines

    return any(error in masked(line) for line in output_lines(output) if longest in line)
