"""Recognising a lesson's mistake in a call. A trigger is plain data, so that hooks can read it from JSON.

- `words`: one simple command holds all of these, and begins with the first.
- `unless`: but not when the line holds one of these, which means that the fix is there.
- `path`: the call reads this path, relative to the checkout.
- `name`: the call asks for this skill, tool or agent.
- `error`: the masked signature of the failure.
"""

import posixpath

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Trigger = dict[str, Any]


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
    from axctl.rules.shell import segments

    return any(_holds(segment.words, words) for segment in segments(command))


def _holds(written: list[str], words: list[str]) -> bool:
    from axctl.rules.commands import program_start

    if words[0] not in written[: program_start(written) + 1]:
        return False
    parts = {part for word in written for part in word.partition("=")[0].split(",")}
    bundled = {f"-{letter}" for word in written if word[:1] == "-" and word[1:].isalpha() for letter in word[1:]}
    return set(words) <= parts | bundled


def _paths(command: str | None, target: str | None, directory: str) -> list[str]:
    if not command:
        return [posixpath.normpath(posixpath.join(directory, target or ""))]
    from axctl.rules import commands
    from axctl.rules.shell import segments

    found = []
    for segment in segments(command):
        if (program := segment.words[0]) in commands.PATH_PROGRAMS:
            named = [
                posixpath.normpath(posixpath.join(directory, path)) for path in commands.file_arguments(segment.words)
            ]
            found += named
            directory = named[0] if program == "cd" and named else directory
    return found


def shows_error(trigger: "Trigger", output: str) -> bool:
    from axctl.rules.signatures import masked, output_lines
    from axctl.rules.text import head_and_tail

    error = trigger.get("error", "")
    return bool(error) and any(error in masked(line) for line in output_lines(head_and_tail(output, 6000)))
