"""Instructions that never reach an agent."""

import os
import re
from collections.abc import Iterator

from axctl import harnesses
from axctl.base.text import counted
from axctl.harnesses import instruction_files
from axctl.instructions.findings import Found, Mend, Rewrite
from axctl.instructions.inventory import Checkout, File, labels
from axctl.userfiles.text import gap_after

# The forge's own reviewer reads these, and leaves no session here.
_READ_ELSEWHERE = ".github/"
_SHARE_OF_A_COPY = 0.5
_POINTS = r"(?i)\b(?:read|see|follow|consult|refer to)\b.*(?<![\w/-])(?:\./)?"
_ROOM_FOR_A_POINTER = 3


def unread_files(checkout: Checkout) -> Iterator[Found]:
    read = [file for file in checkout.files if checkout.is_read(file)]
    for file in checkout.files:
        # A file in a subfolder may be a document or a template that only shares the name.
        is_nested = file.on_demand and not file.always and not file.name.startswith(".")
        if file in read or not file.lines or is_nested or file.name.startswith(_READ_ELSEWHERE):
            continue
        if not _is_pointed_to(file, read) and not _is_a_copy(file, read):
            yield Found("unread", file, None, _why(checkout, file), _loading(checkout, file))


def _is_pointed_to(file: File, read: list[File]) -> bool:
    pointer = re.compile(_POINTS + re.escape(file.name))
    return any(file.name in line.text and pointer.search(line.text) for other in read for line in other.lines)


def _is_a_copy(file: File, read: list[File]) -> bool:
    """A copy for another agent, or a pointer to a file that is read, withholds nothing."""
    said = {line.text.strip() for other in read for line in other.lines}
    own = [line for line in file.lines if line.text.strip() not in said]
    points_back = len(own) <= _ROOM_FOR_A_POINTER and any(other.name in file.text for other in read)
    return points_back or len(own) < _SHARE_OF_A_COPY * len(file.lines)


def _why(checkout: Checkout, file: File) -> str:
    if not checkout.agents:
        return "No agent reads this file: another takes its place."
    own = [one.name for one in checkout.files if one.owner == "project" and set(one.always) & set(checkout.agents)]
    is_one = len(checkout.agents) == 1
    subject = f"{labels(checkout.agents)}, the {'only agent that works' if is_one else 'agents that work'} here,"
    instead = f" {'It loads' if is_one else 'They load'} {', '.join(own[:3])}." if own else ""
    return f"This file is not read: {subject} {'does' if is_one else 'do'} not load it.{instead}"


def _loading(checkout: Checkout, file: File) -> Mend:
    """An import, where the harness follows them; else a sentence that sends the agent there."""
    agent = next(iter(checkout.agents), None) or next(name for one in checkout.files for name in one.always)
    declared = instruction_files.declared(agent, checkout.root)
    loaded = [one for one in checkout.files if one.owner == "project" and agent in one.always]
    usual = next(name for name in declared.project[0] if "override" not in name)
    path, text = (loaded[0].path, loaded[0].text) if loaded else (os.path.join(checkout.root, usual), "")
    name = os.path.relpath(file.path, os.path.dirname(path))
    line = f"@{name}" if declared.follows_imports else f"Read `{file.name}` before you start, and follow it."
    return Mend(f"Load it from {checkout.name_of(path)}", [Rewrite(path, f"{text}{gap_after(text)}{line}\n")])


def cut_files(checkout: Checkout) -> Iterator[Found]:
    by_path = {file.path: file for file in checkout.files}
    for name in checkout.agents or harnesses.HARNESSES:
        for path, number in instruction_files.first_unread_lines(name, checkout.root).items():
            file = by_path.get(path)
            if file and (lost := [line for line in file.lines if line.number >= number]):
                text = (
                    f"{labels([name])} stops reading here, at its size limit, and misses {counted(len(lost), 'line')}."
                )
                yield Found("unread", file, lost[0], text, _split(checkout, file, number), name)


def _split(checkout: Checkout, file: File, first_unread: int) -> Mend:
    """At the last heading that leaves room for a line that points to the rest."""
    lines = file.text.split("\n")
    in_code = {line.number for line in file.lines if line.language is not None}
    stem, ending = os.path.splitext(file.path)
    names = (f"{stem}.{count}{ending}" for count in range(2, 100))
    rest = next(name for name in names if not os.path.lexists(name))
    pointer = f"The rest of these instructions is in `{checkout.name_of(rest)}`. Read it before you start.\n"
    room = [at for at in range(1, first_unread - _ROOM_FOR_A_POINTER) if at + 1 not in in_code]
    room = [at for at in room[-200:] if len("\n".join(lines[at : first_unread - 1])) > len(pointer) + 2] or [0]
    cut = next((at for at in reversed(room) if lines[at].startswith("#")), room[-1])
    head = "\n".join(lines[:cut]) + "\n" * bool(cut)
    rewrites = [Rewrite(file.path, head + gap_after(head) + pointer), Rewrite(rest, "\n".join(lines[cut:]))]
    return Mend("Move the rest to a file that this one points to", rewrites)
