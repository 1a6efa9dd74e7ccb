"""SessionStart and SubagentStart: tell the agent what past sessions learned."""

from axctl.base import clock, config, paths
from axctl.briefing import news, notes
from axctl.briefing.served import Served
from axctl.hook.event import Event
from axctl.hook.trials import given_trials

TYPE_CHECKING = False
if TYPE_CHECKING:
    from axctl.briefing.items import Item
    from axctl.hook.event import Answer

_SUBAGENT_REQUEST = (
    "If something fails along the way, and your report has no fixed format, end the report with a fenced block "
    'tagged ax-retro that holds JSON: {"tried": ..., "worked": ..., "failed": ..., "next": ...}.'
)


def handle(event: Event) -> "Answer | None":
    settings, is_subagent = config.load(event.cwd), event.name == "SubagentStart"
    parts, notice = [], {}
    if settings.retro_inject and event.cwd:
        served = Served(event.cwd, event.harness)
        items = served.start_items(
            clock.days_ago(notes.NOTE_DAYS),
            given_trials=given_trials(event, served.lessons),
            parent_id=event.session_id if is_subagent else None,
            instructions=_instructions(event) if served.lessons else "",
        )
        if not is_subagent and not (notice := _notice(event, served, items)):
            # Where the person cannot be shown a line, the agent can pass this one on.
            items = notes.fitted([*items, *served.verdict_items()[:1]])
        if text := notes.block(items):
            event.record("delivery", route="start", items=[item.id for item in items], characters=len(text))
            parts.append(text)
    if is_subagent and settings.retro_mode == "ask" and event.text("agent_type") != "retro-reviewer":
        parts.append(_SUBAGENT_REQUEST)
    return (event.context("\n\n".join(parts)) if parts else {}) | notice or None


def _instructions(event: Event) -> str:
    """Read now, since a branch, a worktree or a revert may have changed them since the last ingest."""
    from axctl.harnesses import harness, instruction_files

    largest = harness(event.harness).instruction_files.largest_bytes
    loaded = instruction_files.loaded(event.harness, paths.checkout_root(event.cwd) or event.cwd)
    return "\n".join(instruction_files.text_of(path)[:largest] for path in loaded)


def _notice(event: Event, served: Served, told: "list[Item]") -> "Answer":
    if event.text("source") == "compact":
        return {}
    new, suggested = news.unseen(told, served.suggestions())
    due = sum(item.count for item in served.verdict_items())
    line = news.text(new, len(served.suggestions()) if suggested else 0, due)
    if notice := event.notice(line) if line else {}:
        news.mark_shown([*new, *suggested])
    return notice
