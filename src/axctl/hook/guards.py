"""Before a call, deny what the user has asked ax to enforce."""

from axctl.hook.event import Event
from axctl.hook.hints import first_unsent, is_attempted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from axctl.briefing.notes import Item
    from axctl.hook.event import Answer


def guard(event: Event, lessons: "list[Item]") -> "Answer | None":
    matching = [lesson for lesson in lessons if lesson["guard"] and is_attempted(event, lesson)]
    if not matching or not (lesson := first_unsent(event, "guard", matching)):
        return None
    reason = f"ax guard: {lesson['line']} If you do mean this call, repeat it and it will run."
    event.record("delivery", route="guard", items=[lesson["id"]], characters=len(reason))
    decision = {"hookEventName": event.name, "permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": decision}
