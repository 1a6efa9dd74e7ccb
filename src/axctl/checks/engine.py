"""The one engine that judges checks: a fold over a session's calls, with a state of plain JSON that does not grow.

Hooks load this, so it imports little, and it takes checks that `language.parse` has already accepted.
"""

import re

from axctl.checks.actions import STOP, Action, Edit, Run, listed
from axctl.checks.globs import path_matches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import Any

    Matcher = Callable[[Action], bool]

LONGEST_TEXT = 200_000
LONGEST_LINE = 1_000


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
        self.when = when or ((lambda action: action is STOP) if data["when"] == "stop" else _matcher(data["when"]))
        self.steps = [_matcher(step, is_step=True) for step in data.get("after", ())]
        self.since = tuple(listed(data.get("since", "**")))

    def is_broken_by(self, action: Action) -> bool:
        if "must" in self.data:
            return not _matcher(self.data["must"], is_presence_enough=True)(action)
        return "never" not in self.data or _matcher(self.data["never"])(action)


class Verdict:
    """One occasion of one check."""

    def __init__(self, key: str, action: Action, is_breach: bool, owed: "Sequence[Any]" = (0, "", ())) -> None:
        self.key, self.action, self.is_breach = key, action, is_breach
        # For `after`: the number and the file of the last edit, and the indexes of the steps that have not followed.
        self.edit_number, self.edited, self.missing = owed


class Fold:
    """The checks over one session's work in one checkout. `state` is changed in place, and resumes it."""

    def __init__(self, checks: "Mapping[str, Check]", state: "dict[str, Any] | None" = None) -> None:
        self._checks = checks
        self.state = {} if state is None else state

    def judge(self, actions: "Sequence[Action]") -> list[Verdict]:
        """What a call would be if it ran now."""
        concerned = {key: check for key, check in self._checks.items() if any(map(check.when, actions))}
        return Fold(concerned, dict(self.state)).add(actions)

    def add(self, actions: "Sequence[Action]", *, has_failed: bool = False) -> list[Verdict]:
        """Take in a call that has run. A step that failed has still been run, but a failed occasion comes again."""
        verdicts = []
        for key, check in self._checks.items():
            if check.steps:
                verdicts += self._in_order(key, check, actions, has_failed=has_failed)
            else:
                verdicts += [Verdict(key, one, check.is_broken_by(one)) for one in actions if check.when(one)]
        return verdicts

    def _in_order(self, key: str, check: Check, actions: "Sequence[Action]", *, has_failed: bool) -> list[Verdict]:
        verdicts: list[Verdict] = []
        number, edited, missing = self.state.get(key, (0, "", []))
        # The files of one patch change at once, so a step among them counts whichever comes first.
        edits = [one for one in actions if isinstance(one, Edit) and path_matches(check.since, one.file)]
        for action in actions:
            if edited and not verdicts and check.when(action):
                verdicts.append(Verdict(key, action, bool(missing), (number, edited, missing)))
                edited = edited if has_failed else ""
            if edits and action is actions[0]:
                number, edited, missing = number + 1, edits[-1].file, list(range(len(check.steps)))
            if edited:
                missing = [index for index in missing if not check.steps[index](action)]
        if number:
            self.state[key] = [number, edited, missing]
        return verdicts
