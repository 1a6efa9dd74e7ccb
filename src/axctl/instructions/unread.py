"""Instructions that never reach an agent."""

import os
import re
from collections.abc import Iterator
from datetime import timedelta

from axctl import harnesses
from axctl.base import clock
from axctl.base.patterns import prose_pattern
from axctl.base.text import counted
from axctl.harnesses import instruction_files
from axctl.instructions.findings import Mend, RawFinding, correcting
from axctl.instructions.inventory import Checkout, File, labels
from axctl.instructions.prose import masked
from axctl.userfiles.text import gap_after

# The forge's own reviewer reads these, and leaves no session here.
_READ_ELSEWHERE = ".github/"
_SHARE_OF_A_COPY = 0.25
_PATH = re.compile(r"[A-Za-z0-9_./-]*[./][A-Za-z0-9_./-]*")
_SENDS_AWAY = prose_pattern(r"(?i)\b(?:ignore|(?:never|not|don't) (?:read|follow|use)|in sync|outdated|deprecated)\b")
_ROOM_FOR_A_POINTER = 3
_LARGEST_IMPORT_TOKENS = 5_000
_LEFT_BEHIND = timedelta(days=180)


def unread_files(checkout: Checkout) -> Iterator[RawFinding]:
    read = [file for file in checkout.files if checkout.is_read(file)]
    reached, said = _reached(checkout, read), {one.text for file in read for one in file.document.passages}
    for file in checkout.files:
        # A file in a subfolder may be a document or a template that only shares the name.
        is_nested = file.on_demand and not file.always and not file.name.startswith(".")
        if (
            file.path in reached
            or file.importer
            or file.is_excluded
            or is_nested
            or file.name.startswith(_READ_ELSEWHERE)
        ):
            continue
        if file.is_misnamed and file.document.passages:
            text = "This file is not read: rules in this folder need the ending `.mdc`."
            yield RawFinding("unread", file, None, text, None)
        elif file.document.passages and not _is_a_copy(file, read, said):
            mend, doubt = _loading(checkout, file)
            yield RawFinding("unread", file, None, _why(checkout, file) + doubt, mend)


def _reached(checkout: Checkout, read: list[File]) -> set[str]:
    """With the files that these name, in any language, or whose folder they name; and so on from those."""
    found, waiting = {file.path for file in read}, list(read)
    for file in waiting:
        texts = (one.text for one in file.document.passages if one.language is None)
        words = (word for text in texts if not _SENDS_AWAY.search(masked(text)) for word in _PATH.findall(text))
        starts = (checkout.root, os.path.dirname(file.path))
        named = {os.path.normpath(os.path.join(start, word.rstrip("."))) for word in words for start in starts}
        named -= set(starts)
        for other in checkout.files:
            is_in_rules = "rules" in other.name and os.path.dirname(other.path) in named
            if other.path not in found and (other.path in named or is_in_rules):
                found.add(other.path)
                waiting.append(other)
    return found


def _is_a_copy(file: File, read: list[File], said: set[str]) -> bool:
    """A copy for another agent, or a pointer to a file that is read, withholds nothing."""
    own = [one for one in file.document.passages if one.text not in said]
    points_back = len(own) <= _ROOM_FOR_A_POINTER and any(other.name in file.text for other in read)
    return points_back or len(own) < _SHARE_OF_A_COPY * len(file.document.passages)


def _why(checkout: Checkout, file: File) -> str:
    if not checkout.agents:
        return "No agent reads this file: another takes its place."
    own = [
        one.name
        for one in checkout.files
        if one.owner in ("project", "above") and set(one.always) & set(checkout.agents)
    ]
    is_one = len(checkout.agents) == 1
    subject = f"{labels(checkout.agents)}, the {'only agent that works' if is_one else 'agents that work'} here,"
    instead = f" {'It loads' if is_one else 'They load'} {', '.join(own[:3])}." if own else ""
    return f"This file is not read: {subject} {'does' if is_one else 'do'} not load it.{instead}"


def _loading(checkout: Checkout, file: File) -> tuple[Mend | None, str]:
    """An import, where the harness follows them; else a sentence that sends the agent there. Or why neither."""
    agent = next(
        iter(checkout.agents or [name for one in checkout.files for name in one.always]), harnesses.HARNESSES[0]
    )
    declared = instruction_files.declared(agent, checkout.root)
    names = [name for group in declared.project for name in group if "*" not in name and "override" not in name]
    hosts = [one for one in checkout.files if one.name in names and agent in one.always]
    host = hosts[0] if hosts else File(os.path.join(checkout.root, names[0]), names[0], "project")
    folder, globs = os.path.dirname(host.path), instruction_files.globs_of(file.path)
    if _is_out_of_date(checkout, file, host):
        return None, " It looks out of date, so read it before you have it loaded."
    if file.on_demand and not file.always:
        if not globs:
            return None, " It is meant for some tasks only."
        line = f"Before you work on {' or '.join(f'`{glob}`' for glob in globs)}, read `{file.name}`."
    elif (
        tokens := sum(one.tokens for one in checkout.files if file.path in (one.path, one.importer))
    ) > _LARGEST_IMPORT_TOKENS:
        return None, f" Loading it would add about {tokens:,} tokens to every request."
    elif declared.import_depth and declared.import_depth(host.path):
        line = "@" + os.path.relpath(file.path, folder).replace(" ", "\\ ")
    else:
        line = f"Read `{file.name}` before you start, and follow it."
    verb = "Load it" if line.startswith("@") else "Point to it"
    return Mend(f"{verb} from {host.name}", lambda: {host.path: f"{host.text}{gap_after(host.text)}{line}\n"}), ""


def _is_out_of_date(checkout: Checkout, file: File, host: File) -> bool:
    if any(checkout.tree.removal(one, os.path.dirname(file.name)) for one in checkout.absent_paths(file)):
        return True
    own, other = (checkout.history.changed_at(one.name) for one in (file, host))
    return bool(own and other and clock.parse(other) - clock.parse(own) > _LEFT_BEHIND)


def dead_imports(checkout: Checkout) -> Iterator[RawFinding]:
    for file in filter(checkout.is_read, checkout.files):
        declared = (
            instruction_files.declared(name, checkout.root) for name in file.loaders if checkout.is_at_work(name)
        )
        importing = [own for own in declared if own.import_depth and own.import_depth(file.path)]
        ends = min((own.import_ends for own in importing), key=len, default="")
        for written, path in (
            instruction_files.imports(file.path, ends).items() if importing and file.owner != "memory" else ()
        ):
            if not os.path.exists(path) and (found := _dead_import(checkout, file, written)):
                yield found


def _dead_import(checkout: Checkout, file: File, written: str) -> RawFinding | None:
    name, folder = written.rstrip(".,;:!?)"), os.path.dirname(file.path)
    number = file.lines_by_word.get(f"@{written}")
    # `@scope/package` and `@someone` are no imports, and a file in the home is there on its author's machine only.
    if not number or not name.endswith((".md", ".mdc", ".mdx", ".txt")) or name.startswith(("~", "/")):
        return None
    if os.path.isfile(os.path.join(folder, name)):
        mark = written[len(name) :]
        why, new = f"an agent may take the `{mark}` for part of the name", f"{name} {mark}"
    elif file.owner == "project" and os.path.isfile(meant := os.path.join(checkout.root, name)):
        why, new = "it is read from this file's own folder", written.replace(name, os.path.relpath(meant, folder))
    elif checkout.tree.was_removed(name, folder) or checkout.tree.ignored([os.path.join(folder, name)]) - {""}:
        return None
    else:
        why, new = "there is no such file", ""
    line = file.document.lines[number - 1]
    mend = correcting(file, number, line.replace(f"@{written}", f"@{new}") if new else None)
    return RawFinding("unread", file, number, f"The import `@{name}` may load nothing: {why}.", mend, written)


def cut_files(checkout: Checkout) -> Iterator[RawFinding]:
    by_path = {file.path: file for file in checkout.files}
    for name in checkout.agents or harnesses.HARNESSES:
        starts = [os.path.dirname(file.path) for file in checkout.files if name in file.on_demand]
        cuts = instruction_files.first_unread_lines(name, checkout.root, starts)
        for file, number in ((by_path[path], number) for path, number in cuts.items() if path in by_path):
            lost = sum(bool(line.strip()) for line in file.document.lines[number - 1 :])
            # A file that finds no room at all is cut by the one above it.
            if lost and (number > 1 or name in file.always):
                shared = "" if name in file.always else " The files in the folders above count towards it."
                text = f"{labels([name])} stops reading here, at its size limit, and misses {counted(lost, 'line')}."
                yield RawFinding("unread", file, number, text + shared, _split(checkout, file, number), name)


def _split(checkout: Checkout, file: File, first_unread: int) -> Mend | None:
    """At the last heading, or else between two sentences, where there is room for a line that points to the rest."""
    lines, document = file.document.lines, file.document
    stem, ending = os.path.splitext(file.path)
    rest = next(name for count in range(2, 100) if not os.path.lexists(name := f"{stem}.{count}{ending}"))
    pointer = f"The rest of these instructions is in `{checkout.name_of(rest)}`. Read it before you start.\n"
    whole = [one.number for one in document.passages if one.language is None and not one.before and one.text[0] != "|"]
    for numbers in ([one.number for one in document.headings], whole):
        near = (number - 1 for number in reversed(numbers) if max(1, first_unread - 200) < number < first_unread)
        if cut := next((at for at in near if len("\n".join(lines[at : first_unread - 1])) > len(pointer) + 2), None):
            head = "\n".join(lines[:cut]) + "\n"
            texts = {file.path: head + gap_after(head) + pointer, rest: "\n".join(lines[cut:])}
            return Mend("Move the rest to a file that this one points to", texts.copy)
    return None
