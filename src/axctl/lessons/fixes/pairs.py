"""Pairing failures with what then worked: a fold over finished calls that can stop and resume anywhere."""

import posixpath

from msgspec import Struct

from axctl.base.patterns import lazy_pattern
from axctl.base.records import Mistake, ToolCall
from axctl.base.signatures import masked, output_lines
from axctl.lessons.fixes import edits
from axctl.lessons.fixes.attempts import Attempt, attempts, working
from axctl.lessons.fixes.edits import Edit
from axctl.lessons.fixes.failures import Failure, failures
from axctl.lessons.fixes.false_fixes import excuses_findings
from axctl.lessons.fixes.path_likeness import is_nearby_path, is_similar_path
from axctl.shell import commands
from axctl.shell.directories import resolved
from axctl.shell.summaries import reported

# How soon a fix must follow, in finished calls.
_WINDOW = 12
_CALLS_TO_CHOOSE_ANOTHER = 2
# Filters that can leave out the lines that say a check was red.
_HIDES_VERDICT = commands.SEARCH_PROGRAMS | {"head", "wc"}
_CHANGES_SOURCE = lazy_pattern(
    r"\b(?:go)?fmt\b|format|prettier|\bblack\b|--fix|--write|^(?:sed|perl) .{0,40}-\w*i|^(?:patch|mv|tee)\b"
    r"|\b(?:accept|approve|bless|fix|autocorrect)\b|snapshot|^cp\b"
    r"|(?:^| )(?:python3?|node|ruby) -[ce]?(?: |$)"
    r"|^git (?:stash|checkout|switch|apply|reset|restore|merge|rebase|pull|revert|cherry-pick|add|commit|rm|mv)"
)

Found = tuple[Edit, str]


class _Open(Struct):
    failure: Failure
    # The latest command since that did more than look.
    step: Attempt | None = None
    calls: int = 1


class FixPairs(Struct):
    waiting: list[_Open] = []

    def add(self, call: ToolCall, harness: str) -> list[Mistake]:
        """The mistakes that a call makes or fixes."""
        made = failures(call, harness)
        changed = [failure.mistake for failure in made]
        if self.waiting and call.kind != "poll":
            tried = attempts(call.command, call.cwd) if call.command else []
            # A red check got past any error in how it was run; any other failure fixes nothing.
            got_past = call.status == "ok" or call.outcome == "expected_feedback"
            may_fix = got_past and all(failure.is_finding for failure in made)
            still_waiting = []
            for entry in self.waiting:
                if found := _fix(entry, call, tried) if may_fix else None:
                    changed.append(_fixed(entry, call, *found))
                # A nearby path is only a guess, so a closer one may still replace it.
                if (not found or found[0].type == "nearby") and _still_open(entry, call, tried, made):
                    still_waiting.append(entry)
            self.waiting = still_waiting
        self.waiting += map(_Open, made)
        return changed


def _fixed(entry: _Open, call: ToolCall, edit: Edit, fix: str) -> Mistake:
    mistake = entry.failure.mistake
    mistake.edit, mistake.fix, mistake.calls = edit.encode(), fix[:500], entry.calls
    mistake.fix_call_id, mistake.fix_turn_seq, mistake.fixed_at = call.id, call.turn_seq, call.ended_at
    if edit.type == "before":
        mistake.kind = "prerequisite"
    return mistake


def _changes_source(attempt: Attempt) -> bool:
    return attempt.writes or bool(_CHANGES_SOURCE.search(" ".join(attempt.words)))


def _still_open(entry: _Open, call: ToolCall, tried: list[Attempt], made: list[Failure]) -> bool:
    failure = entry.failure
    subject = failure.mistake.subject
    entry.calls += 1
    # The newer failure of the same kind takes over, so that one fix is one pair.
    if entry.calls > _WINDOW or any(other.mistake.subject == subject for other in made):
        return False
    if call.status != "ok":
        return True
    if call.kind == "edit" and subject == f"path:{resolved(call.target or '', call.cwd)}":
        return False
    is_edit = call.kind == "edit" or any(_changes_source(one) for one in tried if one.writes or not one.only_looks)
    if is_edit and subject.startswith(("error:", "module:")):
        return False
    # A subagent or another server's tool may have made the edit.
    if failure.is_finding and call.kind in ("spawn", "mcp"):
        return False
    if any(one.words == suspect.words for one in tried for suspect in failure.suspects):
        return False
    entry.step = _last_step(failure, tried) or entry.step
    return True


def _last_step(failure: Failure, tried: list[Attempt]) -> Attempt | None:
    """The last command that could have prepared the way: not a look, a check, or a part of the failed line."""
    names = {suspect.name for suspect in failure.suspects}
    steps = [
        one
        for one in working(tried)
        if not one.only_looks
        and (one.name not in names or commands.installs(one.words))
        and commands.check_kind_of(one.words) in (None, "build")
    ]
    return steps[-1] if steps else None


def _fix(entry: _Open, call: ToolCall, tried: list[Attempt]) -> Found | None:
    failure = entry.failure
    noun, _, name = failure.mistake.subject.partition(":")
    if noun == "path":
        found = _other_path(failure.mistake, name, call, tried) if call.status == "ok" else None
        return found or _without_sourcing(failure, tried)
    if noun in ("skill", "tool", "agent"):
        used = call.target if call.kind == "skill" else (call.command_norm or "").partition(" ")[0]
        return (Edit("instead", add=(used,)), used) if used and entry.calls <= _CALLS_TO_CHOOSE_ANOTHER else None
    if failure.is_finding and _may_still_be_red(tried, call):
        return None
    for suspect in reversed(failure.suspects):
        for index, later in enumerate(tried):
            varied = _variation(failure, suspect, later, call)
            prepared = _prerequisite(entry, suspect, tried, index, call)
            # In `source nvm.sh && nvm use && ...`, the script is only a part of the step.
            is_part = varied and varied[0].type == "source" and _last_step(failure, tried[:index])
            if found := (prepared or varied) if is_part else (varied or prepared):
                if _shows_again(failure.mistake, call):
                    return None
                if noun != "sandbox":
                    failure.mistake.mistake = suspect.text[:500]
                return found
    return None


def _may_still_be_red(tried: list[Attempt], call: ToolCall) -> bool:
    filters = {one.name for one in tried if one.is_piped_to}
    is_masked = bool(filters) or len(working(tried)) > 1
    return bool(filters & _HIDES_VERDICT) or (is_masked and reported(call.output).is_red)


def _prerequisite(entry: _Open, suspect: Attempt, tried: list[Attempt], index: int, call: ToolCall) -> Found | None:
    if tried[index].words != suspect.words or call.status != "ok" or entry.failure.mistake.kind == "environment":
        return None
    step = _last_step(entry.failure, tried[:index]) or entry.step
    if not step or any(map(_changes_source, [step, *tried[:index]])):
        return None
    words = [word for word in step.words if not word.startswith("-")]
    loaded = f"source {step.spelled(step.sourced)} && " if step.sourced and step.sourced != suspect.sourced else ""
    return Edit("before", suspect.name, add=(" ".join(words[:3]),)), loaded + step.text


def _shows_again(mistake: Mistake, call: ToolCall) -> bool:
    """A pipe can hide the same failure the second time."""
    error = masked(mistake.error.removesuffix("…"))[:80]
    return any(error in masked(line) for line in output_lines(call.output))


def _variation(failure: Failure, suspect: Attempt, later: Attempt, call: ToolCall) -> Found | None:
    noun, _, name = failure.mistake.subject.partition(":")
    edit = edits.between(suspect, later, is_missing=noun in ("program", "module"))
    if noun == "word" and failure.word:
        without = edits.without_word(suspect, name.removesuffix(f" {failure.word}"), failure.word, later)
        is_flag = failure.word.startswith("-")
        edit = without or (None if is_flag and edit and edit.type == "flag" else edit)
        edit = edit or (None if is_flag else edits.insertion(suspect, later) or edits.other_tool(suspect, later))
        edit = edit or edits.replacement(suspect, later)
    elif noun == "program" or (noun == "module" and not edit):
        edit = edit or edits.other_tool(suspect, later)
    elif edit and (failure.is_finding or noun == "sandbox"):
        is_excuse = failure.is_finding and edit.type in ("flag", "variable") and excuses_findings(edit.add)
        edit = edit if call.status == "ok" and _is_same_work(suspect, later, edit) and not is_excuse else None
    elif not edit and noun == "error" and not failure.is_finding:
        edit = edits.replacement(suspect, later, failure.said)
    return (edit, later.text) if edit else None


def _is_same_work(failed: Attempt, later: Attempt, edit: Edit) -> bool:
    """Anything else may have passed only by running less."""
    if edit.type == "directory":
        return edits.names_same_files(failed, later)
    if not set(failed.words) - set(edit.drop) <= set(later.words):
        return False
    if edit.type == "flag":
        return not edit.drop and all(word[:1] in ("-", "+") for word in edit.add)
    return len(later.words) <= len(failed.words) + len(edit.add)


def _without_sourcing(failure: Failure, tried: list[Attempt]) -> Found | None:
    """A script to `source` was missing, and the command that it prepared for then ran some other way."""
    for later in tried if not failure.mistake.edit else ():
        if not later.sourced and any(suspect.words[0] in later.words for suspect in failure.suspects):
            runner = " ".join(commands.head(later.words))
            return Edit("nearby", add=(runner,)), runner
    return None


def _other_path(mistake: Mistake, missing: str, call: ToolCall, tried: list[Attempt]) -> Found | None:
    used = [resolved(call.target, call.cwd)] if call.target and call.kind in ("read", "search") else []
    for one in tried:
        if one.name in commands.PATH_PROGRAMS:
            used += [resolved(path, one.directory) for path in commands.file_arguments(one.words)]
    folder = posixpath.dirname(missing) or "."
    for path in used:
        if is_similar_path(missing, path):
            return Edit("path", add=(posixpath.relpath(path, folder),)), path
    # Calls of the failure's own turn were made before the agent saw it.
    for path in used if not mistake.edit and call.turn_seq > mistake.turn_seq else ():
        if is_nearby_path(missing, path):
            return Edit("nearby", add=(posixpath.relpath(path, folder),)), path
    return None
