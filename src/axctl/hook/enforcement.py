"""One session's checks as they run live: the engine's state, and what has already been denied.

The state is one small file for a session and its subagents. Hooks that run at once take turns at it under a lock.
"""

import fcntl
import json
import os
import time
from binascii import crc32

from axctl.base import paths
from axctl.briefing import journal
from axctl.hook.event import Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from axctl.briefing.items import LessonItem
    from axctl.checks.actions import Action, Ending
    from axctl.checks.engine import Check, Verdict

    # For each checkout that a call works in: what it does there, and what is enforced there.
    Work = list[tuple[str, list[Action], list[LessonItem]]]
    Breaches = dict[str, tuple[LessonItem, Verdict]]

_FOLDER = "progress"
_MOST_REMEMBERED = 200
_MOST_CHECKOUTS = 20
_MOST_EXPLAINED = 10
_SECONDS_TO_REPEAT = 600
# Agents that share an id, as Gemini's subagents do, would otherwise cancel each other's repeats for ever.
_MOST_DENIALS = 4


def _digest(text: str) -> str:
    return f"{crc32(text.encode(errors='replace')):x}"


def _key(lesson: "LessonItem") -> str:
    """A check that is edited during a session starts afresh."""
    return f"{lesson.id} {_digest(repr(lesson.check))}"


def _newest(entries: "dict[str, Any]", most: int) -> "dict[str, Any]":
    return dict(list(entries.items())[-most:])


def _checks(lessons: "list[LessonItem]") -> "dict[str, Check]":
    from axctl.briefing.enforced import check_of

    return {_key(lesson): check_of(lesson.check, lesson.trigger) for lesson in lessons}


def _steps_file(root: str) -> str:
    """When each step last ran in a checkout, in any session. It is compared with the times of the files there."""
    return paths.data(_FOLDER, f"checkout-{_digest(root)}.steps")


def _now() -> float:
    if not os.environ.get("AX_NOW"):
        return time.time()
    from axctl.base import clock

    return clock.moment().timestamp()


class Enforcement:
    def __init__(self, event: Event) -> None:
        self._event = event
        self._denying: list[str] = []
        self._arrived = time.time()
        # Two hook entries get the same call twice.
        self._call = event.text("tool_use_id") or event.text("timestamp")

    @staticmethod
    def _path(event: Event) -> str:
        return paths.data(_FOLDER, f"{journal.file_name(event.session_id)}.checks")

    @classmethod
    def has_begun(cls, event: Event) -> bool:
        return os.path.exists(cls._path(event))

    def __enter__(self) -> "Enforcement":
        paths.data_directory(_FOLDER)
        self._file = os.open(self._path(self._event), os.O_RDWR | os.O_CREAT, 0o600)
        fcntl.flock(self._file, fcntl.LOCK_EX)
        self._stored = paths.read_json(self._path(self._event))
        # The engine's state in each checkout.
        self.checkouts: dict[str, Any] = {root: dict(own) for root, own in self._stored.get("folds", {}).items()}
        # For each occasion: to which agent, when, how often and in which call it was denied; whether a repeat would
        # still get through; and the call that did repeat it.
        self._denials: dict[str, Any] = {name: dict(one) for name, one in self._stored.get("denials", {}).items()}
        # The files that were not there before their edit. Afterwards most harnesses do not say.
        self._new_files: dict[str, bool] = dict(self._stored.get("new_files", {}))
        # In each checkout, when the first shell call since the last answer began.
        self.shell_since: dict[str, float] = dict(self._stored.get("shell_since", {}))
        return self

    def __exit__(self, *_: object) -> None:
        """If this cannot be written it raises, and nothing is denied: a denial that is forgotten would never end."""
        state = {
            "folds": _newest({root: own for root, own in self.checkouts.items() if own}, _MOST_CHECKOUTS),
            "denials": _newest(self._denials, _MOST_REMEMBERED),
            "new_files": _newest(self._new_files, _MOST_REMEMBERED),
            "shell_since": _newest(self.shell_since, _MOST_CHECKOUTS),
        }
        with open(self._file, "r+b") as file:
            if state != self._stored:
                file.write(json.dumps(state).encode())
                file.truncate()

    def note_shell(self, roots: list[str]) -> None:
        # A file's time comes from a coarser clock.
        self.shell_since = dict.fromkeys(roots, self._arrived - 0.01) | self.shell_since

    def add(self, work: "Work", ending: "Ending | None" = None) -> None:
        """Take in a call that has run."""
        for root, actions, lessons in work:
            from axctl.checks.actions import Edit
            from axctl.checks.engine import Fold

            for edit in (action for action in actions if isinstance(action, Edit)):
                edit.creates = self._new_files.pop(_digest(root + edit.file), edit.creates)
            fold = Fold(_checks(lessons), self.checkouts.setdefault(root, {}))
            fold.add(actions, ending)
            if fold.steps_run:
                run = {f"{key} {index}": self._arrived * counts for (key, index), counts in fold.steps_run.items()}
                kept = {name: at for name, at in paths.read_json(_steps_file(root)).items() if name not in run}
                paths.replace_file(_steps_file(root), json.dumps(_newest(kept | run, _MOST_REMEMBERED)).encode())

    def breaches(self, work: "Work") -> "Breaches":
        """By occasion. Each agent is denied for itself, since it cannot see what another was told."""
        found = [one for part in work for one in self._breaches_in(*part)]
        if not found:
            return {}
        from axctl.harnesses.instruction_files import has_words
        from axctl.hook.trials import given_trials

        given = given_trials(self._event, [lesson for _, lesson, _ in found])
        return {
            _digest(f"{root} {self._event.agent_id} {one.key} {one.edit_name or one.action.identity}"): (lesson, one)
            for root, lesson, one in found
            if lesson.may_tell(self._event.harness, given)
            and (not lesson.written_words or has_words(root, lesson.written_words))
        }

    def _breaches_in(
        self, root: str, actions: "list[Action]", lessons: "list[LessonItem]"
    ) -> "list[tuple[str, LessonItem, Verdict]]":
        from axctl.checks.actions import Edit
        from axctl.checks.engine import Fold
        from axctl.checks.working_tree import WorkingTree

        for edit in (action for action in actions if isinstance(action, Edit)):
            if edit.creates:
                edit.creates = self._new_files[_digest(root + edit.file)] = not os.path.lexists(f"{root}/{edit.file}")
        tree, checks = WorkingTree(root), _checks(lessons)

        def unseen(key: str, occasion: "Action") -> tuple[str, str, list[int]] | None:
            check = checks[key]
            if not (change := tree.last_change(check.since, occasion, actions, self.shell_since.get(root))):
                return None
            times = paths.read_json(_steps_file(root))
            steps = (index for index, step in enumerate(check.data["after"]) if "run" in step)
            return str(change[0]), change[1], [one for one in steps if times.get(f"{key} {one}", 0) < change[0]]

        def ignored(files: list[str]) -> set[str]:
            return tree.left_out(actions) | tree.ignored(files)

        by_key = {_key(lesson): lesson for lesson in lessons}
        return [
            (root, by_key[one.key], one)
            for one in Fold(checks, self.checkouts.get(root), ignored).judge(actions, unseen)
            if one.is_breach and not (checks[one.key].wants_new_files and tree.is_new(one.action.label))
        ]

    def objections(self, breaches: "Breaches", *, may_deny: bool = True) -> list[str]:
        """Why a call is not to run. Nothing, when it repeats what has just been denied."""
        self.move_on(but=breaches)
        if not breaches:
            return []
        now = _now()
        recent = {name: one for name, one in self._denials.items() if abs(now - one["at"]) < _SECONDS_TO_REPEAT}
        self._denials, known = recent, [recent.get(name) for name in breaches]
        if self._call and all(one and one["call"] == self._call for one in known):
            return []  # The other entry has denied it.
        if not may_deny or all(one and self._may_pass(one) for one in known):
            self._let_through(breaches)
            return []
        from axctl.checks.wording import objection

        by_lesson = {lesson.id: (lesson, breach) for lesson, breach in breaches.values()}
        for name, earlier in zip(breaches, known, strict=True):
            count = earlier["count"] + 1 if earlier else 1
            recent[name] = {"agent": self._event.agent_id, "at": now, "count": count, "call": self._call}
            recent[name] |= {"is_open": True, "repeat": None}
        self._denying = list(by_lesson)
        return [objection(one.text, one.check or {}, why) for one, why in list(by_lesson.values())[:_MOST_EXPLAINED]]

    def _may_pass(self, denial: "dict[str, Any]") -> bool:
        is_copy = bool(self._call) and denial["repeat"] == self._call
        return bool(denial["is_open"] or is_copy or denial["count"] >= _MOST_DENIALS)

    def _let_through(self, breaches: "Breaches") -> None:
        repeated = set()
        for name, (lesson, breach) in breaches.items():
            if denial := self._denials.get(name):
                if denial["repeat"] is None:
                    repeated.add(lesson.id)
                # A step that is owed stays one occasion until the call works. Any other call is a new one next time.
                denial |= {"is_open": bool(breach.edit_name), "repeat": self._call}
        if repeated:
            self._event.record("override", items=sorted(repeated))

    def move_on(self, but: "Breaches | None" = None, *, has_worked: bool = False) -> None:
        """The agent does something else, so what it was denied and did not repeat will be denied afresh."""
        for name, denial in list(self._denials.items()):
            if denial["agent"] != self._event.agent_id or name in (but or ()):
                continue
            is_same_call = bool(self._call) and denial["call"] == self._call
            if has_worked and (is_same_call or (denial["repeat"] is not None and not denial["is_open"])):
                del self._denials[name]
            elif denial["repeat"] is None and not is_same_call:
                denial["is_open"] = False

    def send_back(self, reason: str) -> str:
        """Journal that the objections were made."""
        self._event.record("delivery", route="guard", items=self._denying, characters=len(reason))
        return reason
