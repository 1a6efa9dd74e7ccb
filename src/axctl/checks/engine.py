"""The one engine that judges checks: a fold over a session's calls, with a state of plain JSON that does not grow.

Hooks load this, so it imports little, and it takes checks that `language.parse` has already accepted.
"""

import re

from axctl.checks.actions import STOP, Action, Edit, Ending, Run, listed, matches_in
from axctl.checks.globs import path_matches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
    from typing import Any

    Matcher = Callable[[Action], bool]
    # Which of these files git ignores, or the commit at hand leaves out.
    Ignored = Callable[[list[str]], Collection[str]]
    # For a check's key and an occasion: a change that no call showed, as a name, a file and the steps that it needs.
    Unseen = Callable[[str, Action], tuple[str, str, list[int]] | None]

LONGEST_TEXT = 200_000
LONGEST_LINE = 1_000
_MOST_EDITS = 8
_MOST_CREATED = 50


def _count(pattern: str, text: str) -> int:
    lines = (line.removesuffix("\r")[:LONGEST_LINE] for line in text[:LONGEST_TEXT].lstrip("\ufeff").split("\n"))
    return sum(1 for _ in re.finditer(pattern, "\n".join(lines), re.MULTILINE)) if text else 0


def _matcher(match: "dict[str, Any]", *, is_presence_enough: bool = False, is_step: bool = False) -> "Matcher":
    text, globs = match.get("text"), tuple(listed(match.get("edit") or match.get("create") or []))

    def matches(action: Action) -> bool:
        if isinstance(action, Run) and not globs:
            is_run = any(action.runs(pattern, through_runners=is_step) for pattern in listed(match.get("run", "**")))
            return is_run and (not text or _count(text, action.label) > 0)
        if not isinstance(action, Edit) or "run" in match or ("create" in match and not action.creates):
            return False
        if globs and not path_matches(globs, action.file):
            return False
        return not text or _count(text, action.new) > (0 if is_presence_enough else _count(text, action.old))

    return matches


class Check:
    def __init__(self, data: "dict[str, Any]", when: "Matcher | None" = None) -> None:
        """`when` stands in for the check's own, for a guard that a lesson's trigger describes."""
        self.data = data
        self._when = when or ((lambda action: action is STOP) if data["when"] == "stop" else _matcher(data["when"]))
        self.steps = [_matcher(step, is_step=True) for step in data.get("after", ())]
        self.since = tuple(listed(data.get("since", "**")))
        # "Add a new one, and edit none."
        self.wants_new_files = "create" in data.get("must", ())

    def when(self, action: Action) -> bool:
        """An edit whose text is not known can neither keep nor break a rule about text."""
        is_blind = isinstance(action, Edit) and not action.is_text_known
        return self._when(action) and not (is_blind and any("text" in match for match in matches_in(self.data)))

    def is_broken_by(self, action: Action) -> bool:
        if "must" in self.data:
            return not _matcher(self.data["must"], is_presence_enough=True)(action)
        return "never" not in self.data or _matcher(self.data["never"])(action)

    def must_pass(self, step: int) -> bool:
        return bool(self.data["after"][step].get("passes"))


class Verdict:
    """One occasion of one check."""

    def __init__(self, key: str, action: Action, is_breach: bool, owed: "Sequence[Any]" = ("", "", ())) -> None:
        self.key, self.action, self.is_breach = key, action, is_breach
        # For `after`: a name for the last edit, its file, and the indexes of the steps that have not followed.
        self.edit_name, self.edited, self.missing = owed


class Fold:
    """The checks over one session's work in one checkout. `state` is changed in place, and resumes it."""

    def __init__(
        self, checks: "Mapping[str, Check]", state: "dict[str, Any] | None" = None, ignored: "Ignored | None" = None
    ) -> None:
        self._checks, self._ignored = checks, ignored
        self.state = {} if state is None else state
        # The steps that the calls have run, by key and index: whether the last run counts.
        self.steps_run: dict[tuple[str, int], bool] = {}

    def judge(self, actions: "Sequence[Action]", unseen: "Unseen | None" = None) -> list[Verdict]:
        """What a call would be if it ran now."""
        return [verdict for key in self._checks for verdict in self._verdicts(key, actions, unseen)]

    def add(self, actions: "Sequence[Action]", ending: Ending | None = None) -> None:
        """Take in a call that has run."""
        for key, check in self._checks.items():
            if check.steps:
                self._add_in_order(key, actions, ending or Ending())
            elif check.wants_new_files:
                made = [one.file for one in actions if isinstance(one, Edit) and one.creates and check.when(one)]
                if made:
                    self.state[key] = [*self.state.get(key, ()), *made][-_MOST_CREATED:]

    def _verdicts(self, key: str, actions: "Sequence[Action]", unseen: "Unseen | None") -> list[Verdict]:
        check = self._checks[key]
        occasions = [one for one in actions if check.when(one)]
        if check.steps:
            found = (self._in_order(key, actions, one, unseen) for one in occasions)
            return next(([verdict] for verdict in found if verdict), [])
        own = self.state.get(key, ())
        return [
            Verdict(key, one, check.is_broken_by(one) and not (isinstance(one, Edit) and one.file in own))
            for one in occasions
        ]

    def _in_order(
        self, key: str, actions: "Sequence[Action]", occasion: Action, unseen: "Unseen | None"
    ) -> Verdict | None:
        """None when no edit has followed the previous occasion. A step in the same line is expected to be reached."""
        check = self._checks[key]
        progress, in_line = _Progress(check, self.state.get(key)), set()
        for action in progress.following(actions):
            if action is occasion:
                break
            for index, step in enumerate(check.steps):
                if step(action) and (not check.must_pass(index) or _gates(action, occasion)):
                    progress.ran[index] = progress.number
                    in_line.add(index)
            if check.when(action):
                progress.edits = []
        change = unseen(key, occasion) if unseen else None
        if progress.missing() and self._ignored:
            ignored = self._ignored([file for _, file in progress.edits])
            progress.edits = [edit for edit in progress.edits if edit[1] not in ignored or edit[1] in check.since]
        name, file = progress.edits[-1] if progress.edits else ("", "")
        missing = progress.missing()
        if change and (stale := set(change[2]) - in_line - set(missing)):
            name, file, missing = f"{name} {change[0]}", change[1], sorted({*missing, *stale})
        return Verdict(key, occasion, bool(missing), (str(name), file, missing)) if file else None

    def _add_in_order(self, key: str, actions: "Sequence[Action]", ending: Ending) -> None:
        """An occasion that failed comes again."""
        check = self._checks[key]
        progress = _Progress(check, self.state.get(key))
        for action in progress.following(actions):
            if progress.edits and not ending.has_failed and check.when(action):
                progress.edits = []
            for index, step in enumerate(check.steps):
                if step(action) and (counts := _counts(action, ending, must_pass=check.must_pass(index))) is not None:
                    progress.ran[index] = progress.number if counts else 0
                    self.steps_run[key, index] = counts
        if progress.number:
            self.state[key] = [progress.number, progress.edits, progress.ran]


class _Progress:
    """Edits are numbered. It keeps the last few since the previous occasion, and the one that each step followed."""

    def __init__(self, check: Check, state: "Sequence[Any] | None") -> None:
        number, edits, ran = state or (0, [], [0] * len(check.steps))
        self._since = check.since
        self.number: int = number
        self.edits: list[list[Any]] = edits
        self.ran: list[int] = list(ran)

    def following(self, actions: "Sequence[Action]") -> "Iterator[Action]":
        """Each action, once its edit is noted. The files of one patch change at once, so their order means nothing."""
        is_patch = all(isinstance(one, Edit) for one in actions)
        for action in actions if is_patch else ():
            self._note(action)
        for action in actions:
            if not is_patch:
                self._note(action)
            yield action

    def _note(self, action: Action) -> None:
        if isinstance(action, Edit) and path_matches(self._since, action.file):
            self.number += 1
            others = [edit for edit in self.edits if edit[1] != action.file]
            self.edits = [*others, [self.number, action.file]][-_MOST_EDITS:]

    def missing(self) -> list[int]:
        return [index for index, number in enumerate(self.ran) if self.edits and number < self.edits[-1][0]]


def _gates(step: Action, occasion: Action) -> bool:
    from axctl.checks.step_results import gates

    return isinstance(step, Run) and isinstance(occasion, Run) and gates(step, occasion)


def _counts(step: Action, ending: Ending, *, must_pass: bool) -> bool | None:
    """None when the line never got as far as the step."""
    if not isinstance(step, Run) or not (must_pass or "&&" in step.line):
        return True
    from axctl.checks.step_results import was_reached, was_red

    return not (must_pass and was_red(step, ending)) if was_reached(step, ending) else None
