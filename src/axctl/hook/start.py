"""SessionStart and SubagentStart: tell the agent what past sessions learned."""

from axctl.base import clock, config
from axctl.briefing import notes
from axctl.briefing.served import Served
from axctl.hook.event import Event
from axctl.hook.trials import given_trials

TYPE_CHECKING = False
if TYPE_CHECKING:
    from axctl.hook.event import Answer

_SUBAGENT_REQUEST = (
    "If something fails along the way, and your report has no fixed format, end the report with a fenced block "
    'tagged ax-retro that holds JSON: {"tried": ..., "worked": ..., "failed": ..., "next": ...}.'
)


def handle(event: Event) -> "Answer | None":
    settings, is_subagent = config.load(event.cwd), event.name == "SubagentStart"
    parts = []
    if settings.retro_inject and event.cwd:
        served = Served(event.cwd, event.harness)
        items = served.start_items(
            clock.days_ago(notes.NOTE_DAYS),
            given_trials=given_trials(event, served.lessons),
            parent_id=event.session_id if is_subagent else None,
        )
        items = notes.fitted(items if is_subagent else [*items, *served.verdict_items()])
        if text := notes.block(items):
            event.record("delivery", route="start", items=[item["id"] for item in items], characters=len(text))
            parts.append(text)
    if is_subagent and settings.retro_mode == "ask" and event.text("agent_type") != "retro-reviewer":
        parts.append(_SUBAGENT_REQUEST)
    return event.context("\n\n".join(parts)) if parts else None
