"""SessionStart and SubagentStart: tell the agent what past sessions learned."""

from axctl.base import clock, config
from axctl.briefing import news, notes
from axctl.briefing.served import Served
from axctl.hook import contexts, handoff
from axctl.hook.event import Event
from axctl.hook.trials import given_trials

TYPE_CHECKING = False
if TYPE_CHECKING:
    from axctl.briefing.items import Item, LessonItem
    from axctl.hook.event import Answer

_SUBAGENT_REQUEST = (
    "If something fails along the way, and your report has no fixed format, end the report with a fenced block "
    'tagged ax-retro that holds JSON: {"tried": ..., "worked": ..., "failed": ..., "next": ...}.'
)


def handle(event: Event) -> "Answer | None":
    is_heard = event.dialect.hears_start(event.payload)
    answer = briefing(event) if is_heard else {}
    if not is_heard and event.cwd:
        # Only a start puts a session in a trial's arms.
        given_trials(event, Served(event.cwd, event.harness).lessons)
    contexts.note_start(event, is_heard=is_heard)
    return answer


def briefing(event: Event) -> "Answer":
    """The start block. A later event gives it where the harness has dropped it."""
    settings = config.load(event.cwd)
    answer: Answer = {}
    if settings.retro_inject and event.cwd:
        answer |= _lessons(event, Served(event.cwd, event.harness))
    if handoff.is_on(settings):
        answer |= handoff.at_start(event)
    if event.name == "SubagentStart" and settings.retro_mode == "ask" and event.text("agent_type") != "retro-reviewer":
        answer |= event.context(_SUBAGENT_REQUEST)
    return answer


def _lessons(event: Event, served: Served) -> "Answer":
    given, instructions = given_trials(event, served.lessons), _instructions(event) if served.lessons else ""
    items = served.start_items(
        clock.days_ago(notes.NOTE_DAYS),
        given_trials=given,
        parent_id=event.session_id if event.is_subagent else None,
        instructions=instructions,
    )
    rules = [one for one in served.unstated(instructions, given) if one.is_own and not one.moment]
    rules.sort(key=lambda one: one.position)
    notice = {} if event.is_subagent else _notice(event, served, items, notes.crowded_out(rules, items))
    if not (notice or event.is_subagent):
        # Where the person cannot be shown a line, the agent can pass this one on.
        items = notes.fitted([*items, *served.verdict_items()[:1]])
    if not (text := notes.block(items)):
        return notice
    event.record("delivery", route="start", items=[item.id for item in items], characters=len(text))
    return event.context(text) | notice


def _instructions(event: Event) -> str:
    """Read now, since a branch, a worktree or a revert may have changed them since the last ingest."""
    from axctl.harnesses.instruction_files import loaded_text

    return loaded_text(event.harness, event.cwd)


def _notice(event: Event, served: Served, told: "list[Item]", left_out: "list[LessonItem]") -> "Answer":
    if event.text("source") == "compact":
        return {}
    new, suggested = news.unseen(told, served.suggestions())
    due = sum(item.count for item in served.verdict_items())
    line = news.text(new, len(served.suggestions()) if suggested else 0, due, left_out)
    if notice := event.notice(line) if line else {}:
        news.mark_shown([*new, *suggested])
    return notice
