"""What holds a session to a lesson: its check, or for a guard the failing form that its trigger describes."""

from axctl.briefing import triggers
from axctl.checks.actions import Action, WholeCall
from axctl.checks.engine import Check

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def check_of(check: "dict[str, Any] | None", trigger: "dict[str, Any]") -> Check:
    def is_attempt(action: Action) -> bool:
        return isinstance(action, WholeCall) and triggers.is_attempted(
            trigger, action.command, action.target, action.cwd, action.root
        )

    return Check(check) if check else Check({}, is_attempt)
