"""One session's checks as they run live: the engine's state, and what has already been denied.

The state is one small file for a session and its subagents. Hooks that run at once take turns at it under a lock.
"""

import fcntl
import json
import os
from binascii import crc32

from axctl.base import paths
from axctl.briefing import journal
from axctl.briefing.enforced import check_of
from axctl.checks.actions import Action, Edit
from axctl.checks.engine import Fold, Verdict
from axctl.hook.event import Event
from axctl.hook.trials import given_trials

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from axctl.briefing.items import LessonItem

_FOLDER = "progress"
_MOST_REMEMBERED = 200
_MOST_CHECKOUTS = 20
_MOST_EXPLAINED = 10


def _digest(text: str) -> str:
    return f"{crc32(text.encode(errors='replace')):x}"


def _key(lesson: "LessonItem") -> str:
    """A check that is edited during a session starts afresh."""
    return f"{lesson.id} {_digest(repr(lesson.check))}"


def _newest(entries: "dict[str, Any]", most: int) -> "dict[str, Any]":
    return dict(list(entries.items())[-most:])


class Enforcement:
    def __init__(self, event: Event) -> None:
        self._event = event
        self._denying: list[str] = []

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
        self.checkouts: dict[str, Any] = {root: dict(own) for root, own in self._stored.get("checkouts", {}).items()}
        # For each occasion that was denied, whether it has been repeated since.
        self._denied: dict[str, bool] = dict(self._stored.get("denied", {}))
        # The files that were not there before their edit. Afterwards most harnesses do not say.
        self._new_files: dict[str, bool] = dict(self._stored.get("new_files", {}))
        return self

    def __exit__(self, *_: object) -> None:
        """If this cannot be written it raises, and nothing is denied: a denial that is forgotten would never end."""
        state = {
            "checkouts": _newest({root: own for root, own in self.checkouts.items() if own}, _MOST_CHECKOUTS),
            "denied": _newest(self._denied, _MOST_REMEMBERED),
            "new_files": _newest(self._new_files, _MOST_REMEMBERED),
        }
        with open(self._file, "r+b") as file:
            if state != self._stored:
                file.write(json.dumps(state).encode())
                file.truncate()

    def _fold(self, root: str, lessons: "list[LessonItem]") -> Fold:
        checks = {_key(lesson): check_of(lesson.check, lesson.trigger) for lesson in lessons}
        return Fold(checks, self.checkouts.setdefault(root, {}))

    def add(self, root: str, actions: list[Action], lessons: "list[LessonItem]", *, has_failed: bool = False) -> None:
        for edit in (action for action in actions if isinstance(action, Edit)):
            edit.creates |= self._new_files.pop(_digest(root + edit.file), False)
        self._fold(root, lessons).add(actions, has_failed=has_failed)

    def objections(
        self, root: str, actions: list[Action], lessons: "list[LessonItem]", *, may_deny: bool = True
    ) -> list[str]:
        """Why a call is not to run. Nothing, when each of its breaches has been denied once already."""
        for edit in (action for action in actions if isinstance(action, Edit) and action.creates):
            self._new_files[_digest(root + edit.file)] = True
        breaches = self.breaches(root, actions, lessons)
        if may_deny and any(occasion not in self._denied for occasion in breaches):
            from axctl.checks.wording import objection

            self._denied |= dict.fromkeys(breaches, False)
            by_lesson = {lesson.id: (lesson, breach) for lesson, breach in breaches.values()}
            self._denying += by_lesson
            return [
                objection(lesson.text, lesson.check or {}, breach)
                for lesson, breach in list(by_lesson.values())[:_MOST_EXPLAINED]
            ]
        self._let_through(breaches)
        return []

    def breaches(
        self, root: str, actions: list[Action], lessons: "list[LessonItem]"
    ) -> "dict[str, tuple[LessonItem, Verdict]]":
        """By occasion. Each agent is denied for itself, since it cannot see what another was told."""
        by_key = {_key(lesson): lesson for lesson in lessons}
        found = [(by_key[one.key], one) for one in self._fold(root, lessons).judge(actions) if one.is_breach]
        given = given_trials(self._event, [lesson for lesson, _ in found])
        return {
            _digest(f"{root} {self._event.agent_id} {one.key} {one.edit_number or one.action.identity}"): (lesson, one)
            for lesson, one in found
            if lesson.may_tell(self._event.harness, given)
        }

    def _let_through(self, breaches: "dict[str, tuple[LessonItem, Verdict]]") -> None:
        repeated = {lesson.id for name, (lesson, _) in breaches.items() if self._denied.get(name) is False}
        for name in breaches.keys() & self._denied.keys():
            # A step that is owed stays one occasion until the call works. Any other call is a new one next time.
            if breaches[name][1].edit_number:
                self._denied[name] = True
            else:
                del self._denied[name]
        if repeated:
            self._event.record("override", items=sorted(repeated))

    def send_back(self, reason: str) -> str:
        """Journal that the objections were made."""
        self._event.record("delivery", route="guard", items=self._denying, characters=len(reason))
        return reason
