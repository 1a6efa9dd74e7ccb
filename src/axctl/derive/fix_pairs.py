"""Pairing failures with what then worked: a fold over finished calls that can stop and resume anywhere."""

import posixpath
import re

from msgspec import Struct

from axctl.derive import edits
from axctl.derive.attempts import Attempt, attempts, working
from axctl.derive.calls import resolved
from axctl.derive.edits import Edit
from axctl.derive.failures import Failure, failures
from axctl.records import Mistake, ToolCall
from axctl.rules import commands
from axctl.rules.signatures import masked, output_lines

# How soon a fix must follow, in finished calls.
_WINDOW = 12
_CHANGES_SOURCE = re.compile(
    r"\b(?:go)?fmt\b|format|prettier|\bblack\b|--fix|--write|^(?:sed|perl) .*-\w*i|^(?:patch|mv|rm|python3? -\s*$)"
    r"|^git (?:stash|checkout|switch|apply|reset|restore|merge|rebase|pull|revert|cherry-pick|add|commit|rm|mv)"
)


class _Open(Struct):
    failure: Failure
    # Commands since that did more than look.
    steps: list[Attempt] = []
    calls: int = 1


class FixPairs(Struct):
    waiting: list[_Open] = []

    def add(self, call: ToolCall) -> list[Mistake]:
        """The mistakes that a call makes or fixes."""
        made = failures(call)
        changed = [failure.mistake for failure in made]
        if self.waiting and call.kind != "poll":
            tried = attempts(call.command or "", call.cwd)
            # A red check got past any error in how it was run; any other failure fixes nothing.
            got_past = call.status == "ok" or call.outcome == "expected_feedback"
            may_fix = got_past and not any(failure.mistake.hidden or failure.word for failure in made)
            still_waiting = []
            for entry in self.waiting:
                mistake = entry.failure.mistake
                if may_fix and (found := _fix(entry, call, tried)):
                    mistake.edit, mistake.fix = found[0].encode(), found[1][:500]
                    mistake.fix_call_id, mistake.fix_turn_seq, mistake.fixed_at = call.id, call.turn_seq, call.ended_at
                    mistake.kind = "prerequisite" if found[0].type == "before" else mistake.kind
                    mistake.calls = entry.calls
                    changed.append(mistake)
                elif _still_open(entry, call, tried, made):
                    still_waiting.append(entry)
            self.waiting = still_waiting
        self.waiting += map(_Open, made)
        return changed


def _still_open(entry: _Open, call: ToolCall, tried: list[Attempt], made: list[Failure]) -> bool:
    failure = entry.failure
    entry.calls += 1
    # The newer failure of the same kind takes over, so that one fix is one pair.
    if entry.calls > _WINDOW or any(other.mistake.subject == failure.mistake.subject for other in made):
        return False
    steps = [one for one in working(tried) if not one.only_looks]
    changes_source = any(one.writes for one in tried) or any(_CHANGES_SOURCE.search(one.text) for one in steps)
    is_edit = call.status == "ok" and (call.kind == "edit" or changes_source)
    if is_edit and failure.mistake.subject.startswith(("error:", "module:")):
        return False
    if call.status == "ok":
        if any(one.words == suspect.words for one in tried for suspect in failure.suspects):
            return False
        entry.steps = [*entry.steps, *steps][-3:]
    return True


def _fix(entry: _Open, call: ToolCall, tried: list[Attempt]) -> tuple[Edit, str] | None:
    mistake = entry.failure.mistake
    noun, _, name = mistake.subject.partition(":")
    if noun == "path":
        return _similar_path(name, call, tried) if call.status == "ok" else None
    if noun in ("skill", "tool", "agent"):
        is_other_skill = noun == "skill" and call.kind == "skill" and call.target
        used = call.target if is_other_skill else tried and (call.command_norm or "").partition(" ")[0]
        return (Edit("instead", add=(used,)), used) if used and entry.calls <= 2 else None
    if not entry.failure.suspects or not tried or _shows_again(mistake, call):
        return None
    for suspect in reversed(entry.failure.suspects):
        for index, later in enumerate(tried):
            if edit := _variation(entry, suspect, later, call):
                if noun in ("error", "module", "program"):
                    mistake.mistake = suspect.text
                return edit, later.text
            if later.words == suspect.words and call.status == "ok" and noun != "sandbox":
                steps = [*entry.steps, *(one for one in working(tried[:index]) if not one.only_looks)]
                steps = [step for step in steps if step not in entry.failure.suspects and step.name != suspect.name]
                if (
                    steps
                    and not _CHANGES_SOURCE.search(steps[-1].text)
                    and commands.check_kind_of(steps[-1].words) not in ("test", "lint", "typecheck")
                ):
                    return Edit("before", suspect.name, add=(steps[-1].name,)), steps[-1].text
    return None


def _shows_again(mistake: Mistake, call: ToolCall) -> bool:
    """A pipe can hide the same failure the second time."""
    error = masked(mistake.error.removesuffix("…"))[:80]
    return any(error in masked(line) for line in output_lines(call.output))


def _variation(entry: _Open, suspect: Attempt, later: Attempt, call: ToolCall) -> Edit | None:
    failure = entry.failure
    noun, _, name = failure.mistake.subject.partition(":")
    if noun == "word" and failure.word:
        edit = edits.without_word(suspect, name.removesuffix(f" {failure.word}"), failure.word, later)
        other = None if edit else edits.between(suspect, later)
        return edit or (other if other and other.type != "flag" else None)
    edit = edits.between(suspect, later, is_missing=noun in ("program", "module"))
    if edit and failure.is_finding and (call.status != "ok" or edit.type in ("directory", "program") or edit.drop):
        return None
    return edit


def _similar_path(missing: str, call: ToolCall, tried: list[Attempt]) -> tuple[Edit, str] | None:
    used = [resolved(call.target, call.cwd)] if call.target and call.kind in ("read", "search") else []
    for one in tried:
        if one.name in commands.PATH_PROGRAMS:
            used += [resolved(path, one.directory) for path in commands.file_arguments(one.words)]
    for path in used:
        if edits.is_similar_path(missing, path):
            return Edit("path", add=(posixpath.relpath(path, posixpath.dirname(missing) or "."),)), path
    return None
