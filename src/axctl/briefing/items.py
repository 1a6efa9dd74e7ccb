"""What hooks serve. Ingest writes these as JSON, and a field that an earlier release did not write has a default.

They are plain classes, since importing `dataclasses` would double a hook's time.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Sequence
    from typing import Any


class Item:
    """One line of a block."""

    # The user wrote or accepted it.
    is_own = False

    def __init__(self, id: str, line: str, **_: object) -> None:
        self.id, self.line = id, line


class LessonItem(Item):
    """A lesson that may be told, as it stands in one repository or in all."""

    def __init__(
        self,
        id: str,
        line: str,
        *,
        text: str = "",
        weight: float = 0,
        position: int = 0,
        is_own: bool = False,
        is_news: bool = False,
        is_stated: bool = False,
        harness: str | None = None,
        trial: str | None = None,
        reminder_trial: str | None = None,
        guard: object = False,
        check: "dict[str, Any] | None" = None,
        moment: "dict[str, Any] | None" = None,
        trigger: "dict[str, Any] | None" = None,
        markers: "Sequence[str]" = (),
        phrases: "Sequence[str]" = (),
        written_words: str = "",
        **_: object,
    ) -> None:
        super().__init__(id, line)
        self.text, self.weight, self.is_own, self.is_news = text or line, weight, is_own, is_news
        # Among the user's own, in the order of their approval.
        self.position = position
        self.harness, self.trial = harness, trial
        # Every session is told it, and only this trial's given arm is reminded.
        self.reminder_trial = reminder_trial
        # Whether it is enforced: by its check, or else by denying the failing form of its trigger.
        self.guard, self.check = bool(guard), check
        self.moment, self.trigger = moment, trigger or {}
        # A file that holds one of these markers states it.
        self.markers, self.is_stated = markers, is_stated
        # A retro's note that holds these gives the same advice.
        self.phrases = phrases
        # A rule of an instruction file denies only while the file has these words.
        self.written_words = written_words

    def may_tell(self, harness: str | None, given_trials: "Collection[str]" = ()) -> bool:
        """The last step of `lessons.policy`. A route that knows no session is given no trial."""
        is_for_harness = not harness or self.harness in (None, harness)
        return is_for_harness and (not self.trial or self.trial in given_trials)

    def may_remind(self, given_trials: "Collection[str]") -> bool:
        return all(trial in given_trials for trial in (self.trial, self.reminder_trial) if trial)


class Untold(Item):
    """A lesson that is suggested or muted: enough of it to keep a retro's note from giving the same advice."""

    def __init__(self, id: str, status: str, phrases: "Sequence[str]" = (), **_: object) -> None:
        super().__init__(id, "")
        self.status, self.phrases = status, phrases


class Note(Item):
    """One field of a retro."""

    def __init__(
        self,
        id: str,
        line: str,
        note: str,
        created_at: str,
        session_id: str,
        parent_id: str | None,
        is_authored: bool,
        branch: str | None = None,
        **_: object,
    ) -> None:
        super().__init__(id, line)
        self.note, self.created_at, self.is_authored = note, created_at, is_authored
        self.session_id, self.parent_id = session_id, parent_id
        # The only branch that it is for; empty when its own is not known. None is any branch.
        self.branch = branch


class VerdictsDue(Item):
    def __init__(self, id: str, line: str, count: int = 1, **_: object) -> None:
        super().__init__(id, line)
        self.count = count
