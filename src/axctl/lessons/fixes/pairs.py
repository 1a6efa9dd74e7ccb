"""Pairing failures with what then worked: a fold over finished calls that can stop and resume anywhere."""

from typing import NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from axctl.base.records import Mistake, ToolCall
from axctl.lessons.fixes import edits
from axctl.lessons.fixes.attempts import Attempt, attempts
from axctl.lessons.fixes.failure import LONGEST_COMMAND, Failure
from axctl.lessons.fixes.failures import failures
from axctl.lessons.fixes.false_fixes import says_it_failed
from axctl.lessons.fixes.fix_classes import is_harmless
from axctl.lessons.fixes.remedies import Remedy, changes_source, remedy, steps_in
from axctl.lessons.fixes.sentences import instruction, says_nothing
from axctl.lessons.fixes.signs import signs
from axctl.lessons.fixes.subjects import OF_A_COMMAND, subject_of
from axctl.lessons.fixes.trail import Trail
from axctl.shell.directories import resolved

# How soon a fix must follow, in finished calls.
_WINDOW = 12
_MOST_STEPS = 4
# An edit of the source may be what fixed one of these.
_FIXED_BY_EDITS = ("error", "module", "dependency", "variable")
# Any other failure is a sign of a cause, which takes several sessions to tell.
_TAUGHT_BY_ONE_PAIR = (*OF_A_COMMAND, "word", "path", "sandbox")


class FixPairs(Struct):
    open: list[Failure] = []
    trail: Trail = msgspec.field(default_factory=Trail)

    def add(self, call: ToolCall, harness: str) -> list[Mistake]:
        """The mistakes that a call makes or fixes."""
        symptoms = failures(call, harness)
        for failure in symptoms:
            self.trail.recognise(failure, call)
        made = [*symptoms, *signs(call)]
        changed = [failure.mistake for failure in made]
        if self.open and call.kind != "poll":
            tried = attempts(call.command, call.cwd) if call.command else []
            # A red check got past any error in how it was run; any other failure fixes nothing.
            got_past = call.status == "ok" or call.outcome == "expected_feedback"
            may_fix = got_past and all(failure.is_finding for failure in symptoms) and not says_it_failed(call)
            still_open = []
            for failure in self.open:
                if found := remedy(failure, call, tried) if may_fix else None:
                    changed.append(_fixed(failure, call, found))
                # A nearby path is only a guess, so a closer one may still replace it.
                is_settled = found and not (found.edit and found.edit.type == "nearby")
                if not is_settled and _stays_open(failure, call, tried, made):
                    still_open.append(failure)
            self.open = still_open
        self.open += made
        self.trail.add(call)
        return changed


def _fixed(failure: Failure, call: ToolCall, found: Remedy) -> Mistake:
    mistake = failure.mistake
    mistake.edit = found.edit.encode() if found.edit else None
    mistake.fix = found.fix and found.fix[:LONGEST_COMMAND]
    mistake.calls, mistake.fixed_at = failure.calls, call.ended_at
    # A step's own call is the fix, and not the later one that then passed.
    is_here = any(one.text == found.step for one in attempts(call.command or "", call.cwd))
    earlier = None if is_here else failure.step_calls.get(found.step)
    mistake.fix_call_id, mistake.fix_turn_seq = earlier or (call.id, call.turn_seq)
    if found.edit and found.edit.type == "before":
        mistake.kind = "prerequisite"
    return mistake


def _stays_open(failure: Failure, call: ToolCall, tried: list[Attempt], made: list[Failure]) -> bool:
    about = failure.about
    failure.calls += 1
    # The newer failure of the same kind takes over, so that one fix is one pair.
    if failure.calls > _WINDOW or any(other.about == about for other in made):
        return False
    if call.status != "ok":
        return True
    if call.kind == "edit" and about.noun == "path" and about.name == resolved(call.target or "", call.cwd):
        return False
    if about.noun in _FIXED_BY_EDITS and (call.kind == "edit" or any(changes_source(failure, one) for one in tried)):
        return False
    # A subagent or another server's tool may have made the edit.
    if failure.is_finding and call.kind in ("spawn", "mcp"):
        return False
    if any(one.words == suspect.words for one in tried for suspect in failure.suspects):
        return False
    steps = steps_in(failure, tried)
    failure.steps = [*failure.steps, *steps][-_MOST_STEPS:]
    failure.step_calls |= {step.text: (call.id, call.turn_seq) for step in steps}
    return True


class Taught(NamedTuple):
    sentence: str
    is_harmless: bool


def taught_by(mistake: Mistake, directory: str | None) -> Taught | None:
    """What one pair teaches, for the retro of its own session. Paths are given from `directory`."""
    if not mistake.edit or subject_of(mistake.subject).noun not in _TAUGHT_BY_ONE_PAIR:
        return None
    edit, about = edits.decode(mistake.edit), subject_of(mistake.subject)
    if edit.type == "nearby":
        return None
    # One failure says nothing of a wrapper's other uses.
    only_with = (
        (mistake.fix or "").split()[:1] if edit.type == "wrapper" and edit.drop and about.noun != "program" else []
    )
    shown = mistake
    if edit.type == "path" and directory:
        wrong, right = ((path or "").removeprefix(f"{directory}/") for path in (mistake.mistake, mistake.fix))
        shown = replace(mistake, mistake=wrong, fix=right)
    sentence = f"{instruction(edit, [shown], only_with)}."
    return None if says_nothing(sentence) else Taught(sentence, is_harmless(edit, [mistake]))
