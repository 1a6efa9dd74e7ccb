"""Which trials a session is given."""

from axctl.briefing import notes
from axctl.hook.event import Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from axctl.briefing.items import LessonItem


def given_trials(event: Event, lessons: "list[LessonItem]") -> set[str]:
    """A new top-level session is put in an arm. Subagents and resumes keep their root's; a fork joins neither."""
    trials = {trial for lesson in lessons for trial in (lesson.trial, lesson.reminder_trial) if trial}
    if not trials:
        return set()
    arms = {entry["experiment_id"]: entry["arm"] for entry in event.history("assignment")}
    if event.name == "SessionStart" and event.text("source") in ("startup", "clear", ""):
        for trial in sorted(trials - set(arms)):
            arms[trial] = "given" if notes.is_given(event.session_id, trial) else "withheld"
            event.record("assignment", experiment_id=trial, arm=arms[trial])
    return {trial for trial in trials if arms.get(trial) == "given"}
