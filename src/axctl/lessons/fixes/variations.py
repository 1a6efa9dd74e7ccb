"""Whether a later command is the failed one, changed so that it got past the error."""

from collections.abc import Callable

from axctl.base.records import ToolCall
from axctl.lessons.fixes import edits
from axctl.lessons.fixes.attempts import Attempt
from axctl.lessons.fixes.edits import CommandChange
from axctl.lessons.fixes.failure import Failure
from axctl.lessons.fixes.false_fixes import excuses_findings, skips_the_work
from axctl.shell.commands import check_kind_of


def variation(failure: Failure, suspect: Attempt, later: Attempt, call: ToolCall) -> CommandChange | None:
    edit = _RECOGNISERS.get(failure.about.noun, _past_an_error)(failure, suspect, later)
    if not edit:
        return None
    added = [word for word in (*later.words, *later.variables) if word not in (*suspect.words, *suspect.variables)]
    if skips_the_work(suspect.name, added, call.output) or _is_other_work(failure, suspect, later, edit):
        return None
    if failure.about.noun == "sandbox" or (failure.is_finding and failure.about.noun == "error"):
        is_excuse = failure.is_finding and edit.type in ("flag", "variable") and excuses_findings(edit.add)
        has_passed = call.status == "ok" and not call.is_failure
        return edit if has_passed and _is_same_work(suspect, later, edit) and not is_excuse else None
    return edit


def _is_other_work(failure: Failure, suspect: Attempt, later: Attempt, edit: CommandChange) -> bool:
    """The agent went on to another kind of check, though the error found no fault with the words that it dropped."""
    is_replaced = edit.type in ("word", "program") and bool(edit.add and edit.drop)
    is_blamed = any(word in failure.mistake.error or word in failure.said for word in edit.drop)
    kind = check_kind_of(later.words)
    return is_replaced and not is_blamed and bool(kind) and kind != check_kind_of(suspect.words)


def _past_a_wrong_word(failure: Failure, suspect: Attempt, later: Attempt) -> CommandChange | None:
    about = failure.about
    if edit := edits.without_word(suspect, about.name, about.detail, later):
        return edit
    edit = edits.between(suspect, later)
    if about.detail.startswith("-"):  # Another change of flags cannot have helped while this one is still there.
        return edit if edit and edit.type != "flag" else edits.replacement(suspect, later)
    return (
        edit or edits.insertion(suspect, later) or edits.other_tool(suspect, later) or edits.replacement(suspect, later)
    )


def _past_something_missing(_failure: Failure, suspect: Attempt, later: Attempt) -> CommandChange | None:
    return edits.between(suspect, later, is_missing=True) or edits.other_tool(suspect, later)


def _past_an_unset_variable(failure: Failure, suspect: Attempt, later: Attempt) -> CommandChange | None:
    """Another variable may only have switched off what needed this one."""
    edit = edits.between(suspect, later)
    is_set = edit and edit.type == "variable" and failure.about.name in edit.add
    return edit if edit and (is_set or edit.type in ("source", "wrapper")) else None


def _past_a_denial(_failure: Failure, suspect: Attempt, later: Attempt) -> CommandChange | None:
    return edits.between(suspect, later) or edits.other_tool(suspect, later)


def _past_an_error(failure: Failure, suspect: Attempt, later: Attempt) -> CommandChange | None:
    edit = edits.between(suspect, later)
    may_name_argument = failure.about.noun == "error" and not failure.is_finding
    return edit or (edits.replacement(suspect, later, failure.said) if may_name_argument else None)


_RECOGNISERS: dict[str, Callable[[Failure, Attempt, Attempt], CommandChange | None]] = {
    "word": _past_a_wrong_word,
    "program": _past_something_missing,
    "module": _past_something_missing,
    "variable": _past_an_unset_variable,
    "denied": _past_a_denial,
}


def _is_same_work(failed: Attempt, later: Attempt, edit: CommandChange) -> bool:
    """Anything else may have passed only by running less."""
    if edit.type == "directory":
        return edits.names_same_files(failed, later)
    if not set(failed.words) - set(edit.drop) <= set(later.words):
        return False
    if edit.type == "flag":
        return not edit.drop and all(word[:1] in ("-", "+") for word in edit.add)
    return len(later.words) <= len(failed.words) + len(edit.add)
