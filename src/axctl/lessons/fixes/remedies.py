"""Whether a later call fixed a failure, and how. What counts as a fix depends on what failed."""

import posixpath
import re
from collections.abc import Callable
from difflib import SequenceMatcher
from typing import NamedTuple

import msgspec

from axctl.base.patterns import lazy_pattern
from axctl.base.records import ToolCall
from axctl.base.signatures import masked, output_lines
from axctl.lessons.fixes.attempts import Attempt, working
from axctl.lessons.fixes.edits import CommandChange
from axctl.lessons.fixes.failure import LONGEST_COMMAND, Failure
from axctl.lessons.fixes.signs import short_arguments
from axctl.lessons.fixes.subjects import OF_A_HARNESS
from axctl.lessons.fixes.trail import blame_the_directory, works_from_root
from axctl.lessons.fixes.variations import variation
from axctl.shell import commands, harmless
from axctl.shell.directories import resolved

_CALLS_TO_CHOOSE_ANOTHER = 8
# Filters that can leave out the lines that say a check was red.
_HIDES_VERDICT = commands.SEARCH_PROGRAMS | {"head", "wc"}
_CHANGES_SOURCE = lazy_pattern(
    r"\b(?:go)?fmt\b|format|prettier|\bblack\b|--fix|--write|^(?:sed|perl) .{0,40}-\w*i|^(?:patch|mv|tee)\b"
    r"|\b(?:accept|approve|bless|fix|autocorrect)\b|snapshot|^cp\b"
    r"|(?:^| )(?:python3?|node|ruby) -[ce]?(?: |$)"
    r"|^git (?:stash|checkout|switch|apply|reset|restore|merge|rebase|pull|revert|cherry-pick|add|commit|rm|mv)"
)
_FOLDER_ENTRIES = ("index", "__init__", "mod")


class Remedy(NamedTuple):
    # Both are None when the trouble ended in no way that could be taught.
    edit: CommandChange | None = None
    fix: str | None = None
    # The text of the command that prepared the way, when that was the fix.
    step: str = ""


def remedy(failure: Failure, call: ToolCall, tried: list[Attempt]) -> Remedy | None:
    if failure.root and works_from_root(failure, tried, call):
        blame_the_directory(failure)
        return Remedy()
    return _RECOGNISERS.get(failure.about.noun, _retried)(failure, call, tried)


def changes_source(failure: Failure, attempt: Attempt) -> bool:
    """A formatter's changes are no edit when it is lint that failed: running it first is the lesson."""
    if harmless.formats(attempt.words) and any(commands.check_kind_of(one.words) == "lint" for one in failure.suspects):
        return False
    return attempt.writes or (not attempt.only_looks and bool(_CHANGES_SOURCE.search(" ".join(attempt.words))))


def steps_in(failure: Failure, tried: list[Attempt]) -> list[Attempt]:
    """The commands that could have prepared the way: no look, no check, and no part of the failed line."""
    names = {suspect.name for suspect in failure.suspects}
    # A hook may well want a check to have run.
    kinds = (None, "build", *(("test", "lint", "typecheck") if failure.about.noun == "denied" else ()))
    return [
        one
        for one in working(tried)
        if not one.only_looks
        and (
            commands.installs(one.words)
            or (harmless.formats(one.words) and all(one.words != suspect.words for suspect in failure.suspects))
            or (one.name not in names and commands.check_kind_of(one.words) in kinds)
        )
    ]


def _retried(failure: Failure, call: ToolCall, tried: list[Attempt]) -> Remedy | None:
    if failure.is_finding and _may_still_be_red(tried, call):
        return None
    for suspect in reversed(failure.suspects):
        for index, later in enumerate(tried):
            edit = variation(failure, suspect, later, call)
            varied, prepared = edit and Remedy(edit, later.text), _prerequisite(failure, suspect, tried, index, call)
            # In `source nvm.sh && nvm use && ...`, the script is only a part of the step.
            is_part = edit and edit.type == "source" and steps_in(failure, tried[:index])
            if found := (prepared or varied) if is_part else (varied or prepared):
                if _shows_again(failure, call):
                    return None
                if failure.about.noun != "sandbox":
                    failure.mistake.mistake = suspect.text[:LONGEST_COMMAND]
                return found
    return None


def _may_still_be_red(tried: list[Attempt], call: ToolCall) -> bool:
    is_filtered = any(one.is_piped_to and one.name in _HIDES_VERDICT for one in tried)
    return call.is_failure or (is_filtered and call.check_result != "green")


def _prerequisite(
    failure: Failure, suspect: Attempt, tried: list[Attempt], index: int, call: ToolCall
) -> Remedy | None:
    has_passed = call.status == "ok" and not call.is_failure
    if tried[index].words != suspect.words or not has_passed or failure.about.noun in ("sandbox", "variable"):
        return None
    steps = [*failure.steps, *steps_in(failure, tried[:index])]
    if not steps or any(changes_source(failure, one) for one in (steps[-1], *tried[:index])):
        return None
    step = steps[-1]
    words = [word for word in step.words if not word.startswith("-")]
    loaded = f"source {step.spelled(step.sourced)} && " if step.sourced and step.sourced != suspect.sourced else ""
    return Remedy(CommandChange("before", suspect.name, add=(" ".join(words[:3]),)), loaded + step.text, step.text)


def _shows_again(failure: Failure, call: ToolCall) -> bool:
    """A pipe can hide the same failure the second time."""
    error = masked(failure.mistake.error.removesuffix("…"))[:80]
    return bool(error) and any(error in masked(line) for line in output_lines(call.output))


def _installed_or_built(failure: Failure, call: ToolCall, tried: list[Attempt]) -> Remedy | None:
    """The same check then finds its dependencies, though it may be red for another reason."""
    names = {suspect.name for suspect in failure.suspects}
    index = next((index for index, one in enumerate(tried) if one.name in names), None)
    if index is None or _shows_again(failure, call):
        return None
    setup, first = {}, ""
    for step in (*failure.steps, *steps_in(failure, tried[:index])):
        if harmless.installs_dependencies(step.words):
            setup["install"], first = step.text, first or step.text
        elif commands.check_kind_of(step.words) == "build" or harmless.generates(step.words):
            setup["build"], first = step.name, first or step.text
    return (
        Remedy(CommandChange("before", add=tuple(setup.values())), " && ".join(setup.values()), first)
        if setup
        else None
    )


def _same_check_passed(failure: Failure, call: ToolCall, tried: list[Attempt]) -> Remedy | None:
    names = {suspect.name for suspect in failure.suspects}
    return Remedy() if call.check_result == "green" and any(one.name in names for one in tried) else None


def _other_path(failure: Failure, call: ToolCall, tried: list[Attempt]) -> Remedy | None:
    mistake, missing = failure.mistake, failure.about.name
    used = [resolved(call.target, call.cwd)] if call.target and call.kind in ("read", "search") else []
    for one in tried:
        if one.name in commands.PATH_PROGRAMS:
            used += [resolved(path, one.directory) for path in commands.file_arguments(one.words)]
    folder = posixpath.dirname(missing) or "."
    for path in used if call.status == "ok" else ():
        if is_similar_path(missing, path):
            return Remedy(CommandChange("path", add=(posixpath.relpath(path, folder),)), path)
    # Calls of the failure's own turn were made before the agent saw it.
    for path in used if call.status == "ok" and not mistake.edit and call.turn_seq > mistake.turn_seq else ():
        if is_nearby_path(missing, path):
            return Remedy(CommandChange("nearby", add=(posixpath.relpath(path, folder),)), path)
    return _without_sourcing(failure, tried)


def _without_sourcing(failure: Failure, tried: list[Attempt]) -> Remedy | None:
    """A script to `source` was missing, and the command that it prepared for then ran some other way."""
    for later in tried if not failure.mistake.edit else ():
        if not later.sourced and any(suspect.words[0] in later.words for suspect in failure.suspects):
            return Remedy(CommandChange("nearby", add=(later.name,)), later.name)
    return None


def _did_the_job(failure: Failure, call: ToolCall, tried: list[Attempt]) -> Remedy | None:
    """After a skill, tool or agent that is not there, one of a like name, or a command of that very name."""
    wanted = failure.about.name.rpartition(":")[2].lower()
    if call.kind == "skill":
        used = call.target if wanted in (call.target or "").lower() else None
    else:
        named = (commands.head(one.words[start:]) for one in working(tried) for start in (0, 1))
        used = next((" ".join(name) for name in named if len(name) > 1 and name[-1] == wanted), None)
    return (
        Remedy(CommandChange("instead", add=(used,)), used)
        if used and failure.calls <= _CALLS_TO_CHOOSE_ANOTHER
        else None
    )


def _other_arguments(failure: Failure, call: ToolCall, _tried: list[Attempt]) -> Remedy | None:
    """The same tool accepts a call that differs in a parameter which the error names."""
    if call.name != failure.mistake.mistake:
        return None
    before, after = msgspec.json.decode(failure.said, type=dict[str, str]), short_arguments(call.input)
    error = failure.mistake.error
    for name in (*before, *after):
        is_named = any(form in error for form in (f"`{name}`", f"'{name}'", f'"{name}"', f"{name}:"))
        if is_named and before.get(name) != after.get(name):
            dropped = (name, before[name]) if name in before else ()
            fix = f"{call.name} {'without' if name not in after else 'with another' if dropped else 'with'} {name}"
            return Remedy(CommandChange("parameter", call.name, dropped, (name,) if name in after else ()), fix)
    return None


def _went_on(_failure: Failure, _call: ToolCall, _tried: list[Attempt]) -> Remedy:
    return Remedy()


_RECOGNISERS: dict[str, Callable[[Failure, ToolCall, list[Attempt]], Remedy | None]] = {
    "path": _other_path,
    "dependency": _installed_or_built,
    "rules": _same_check_passed,
    "arguments": _other_arguments,
    **dict.fromkeys(OF_A_HARNESS, _did_the_job),
    **dict.fromkeys(("stayed", "large", "ignored", "known", "denied_file", "denied_tool"), _went_on),
}


def is_similar_path(missing: str, found: str) -> bool:
    """Whether an agent that wanted the first was plausibly after the second."""
    (folder, name), (other_folder, other_name) = posixpath.split(missing), posixpath.split(found)
    if missing == found or missing.startswith(found + "/"):
        return False
    if folder != other_folder:
        if _module(missing) == _module(found):
            return True
        return name == other_name and SequenceMatcher(None, folder.split("/"), other_folder.split("/")).ratio() >= 0.6
    if other_name.rpartition(".")[0] == name and "." not in name:  # A search for files that start so, or for a folder.
        return False
    first, second = (
        posixpath.splitext(text)[0].lower().replace("-", "").replace("_", "") for text in (name, other_name)
    )
    return first.strip(".") == second.strip(".") or SequenceMatcher(None, first, second).ratio() >= 0.88


def _module(path: str) -> str:
    """`db.rs` and `db/mod.rs` are one module."""
    stem = posixpath.splitext(path)[0]
    return posixpath.dirname(stem) if posixpath.basename(stem) in _FOLDER_ENTRIES else stem


def is_nearby_path(missing: str, found: str) -> bool:
    """Its folder, or a file of like type or name beside it. This is a fix only when sessions agree on it."""
    folder, extension = posixpath.dirname(missing), posixpath.splitext(missing)[1]
    if found == missing or posixpath.dirname(found) != folder:
        return found == folder and not extension
    return bool(extension and found.endswith(extension)) or _shares_name(missing, found) or _shares_name(found, missing)


def _shares_name(path: str, other: str) -> bool:
    """As `eslint.config.js` does with `.eslintrc`."""
    opening = re.match(r"\.?([^\W_]{5,})", posixpath.basename(path))
    return bool(opening and opening[1].lower() in posixpath.basename(other).lower())
