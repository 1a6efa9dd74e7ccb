"""Stop and SubagentStop: collect a retro, and ask for one when that costs nobody their answer."""

import os

import msgspec

from axctl.base import clock, config
from axctl.base.records import Retro, Session
from axctl.base.text import counted, one_line
from axctl.briefing import journal
from axctl.hook import progress
from axctl.hook.event import Event
from axctl.retros import blocks
from axctl.retros.tally import Tally, heuristic_retro

TYPE_CHECKING = False
if TYPE_CHECKING:
    from axctl.hook.event import Answer

_MOST_ASKS = 2
_CALLS_BETWEEN_ASKS = 50
_WORTH_A_RETRO = {"fix_pairs": 1, "failures": 3, "corrections": 2}
_CALLS_WORTH_A_RETRO = 25
_COUNTS = (*_WORTH_A_RETRO, "calls", "edits")
_REQUEST = (
    "one fenced block tagged ax-retro that holds JSON with the keys tried, worked, failed and next (what the next "
    "session should do differently). Each is one short sentence in your own words, or null. Use no tools."
)


def handle(event: Event) -> "Answer | None":
    settings, is_subagent = config.load(event.cwd), event.name == "SubagentStop"
    # A compaction may be reported as a subagent with no type.
    if settings.retro_mode == "off" or (is_subagent and not (event.agent_id and event.text("agent_type"))):
        return None
    subject = event.agent_id if is_subagent else event.session_id
    path = event.text("agent_transcript_path" if is_subagent else "transcript_path")
    read, in_transcript = progress.advance(event.harness, subject, path)
    if "interactive" not in event.payload and read.session:
        event.is_headless = not read.session.interactive
    session = Session(subject, event.harness, cwd=event.cwd or None)
    if is_subagent:
        session.parent_id, session.relation = event.session_id, "subagent"
    tally = read.fold.tally
    answered = blocks.from_reply(event.text("last_assistant_message"), session, clock.now())
    if retro := answered or next(reversed(in_transcript), None):
        retro.session_id, retro.cwd, retro.parent_id = subject, session.cwd, session.parent_id
        _post(blocks.vouch(retro, progress.tool_outputs(event.harness, subject, path)))
        event.record("retro", subject=subject, counts=_counts(tally))
        return None
    may_ask = settings.retro_subagents == "continue" if is_subagent else not event.is_headless
    if settings.retro_mode == "ask" and may_ask and _should_ask(event, subject, tally):
        # Some harnesses have no loop cap. If the count cannot be written, this raises and nothing is asked.
        event.record("asked", subject=subject, counts=_counts(tally))
        return event.proceed(_reason(tally, is_subagent=is_subagent))
    if tally.calls and (is_subagent or event.payload.get("stop_hook_active") or not may_ask):
        _post(heuristic_retro(session, tally, clock.now()))
    return None


def _post(retro: Retro) -> None:
    journal.post_retro(retro.session_id, msgspec.json.encode(retro))


def _counts(tally: Tally) -> dict[str, int]:
    return {name: getattr(tally, name) for name in _COUNTS}


def _should_ask(event: Event, subject: str, tally: Tally) -> bool:
    is_ours = event.text("agent_type") == "retro-reviewer" or os.environ.get("AX_STARTED")
    is_question = event.text("last_assistant_message").rstrip(" \n*_)`").endswith(("?", "\uff1f"))
    if event.payload.get("stop_hook_active") or event.payload.get("background_tasks") or is_ours or is_question:
        return False
    own = [entry for entry in journal.events(event.session_id) if entry.get("subject") == subject]
    asks = [entry for entry in own if entry["kind"] == "asked"]
    if len(asks) >= _MOST_ASKS or (asks and tally.calls - asks[-1]["counts"]["calls"] < _CALLS_BETWEEN_ASKS):
        return False
    before = own[-1]["counts"] if own else {}
    gained = {name: count - before.get(name, 0) for name, count in _counts(tally).items()}
    is_long = gained["calls"] >= _CALLS_WORTH_A_RETRO and gained["edits"] > 0
    return is_long or any(gained[name] >= least for name, least in _WORTH_A_RETRO.items())


def _reason(tally: Tally, *, is_subagent: bool) -> str:
    failures = [f"`{one_line(name, 60)}` ({counted(count, 'time')})" for name, _, count in tally.top_failures()]
    seen = f" ax saw these fail: {', '.join(failures)}." if failures else ""
    opening = "Repeat your whole report first, unchanged, then end it with" if is_subagent else "Reply with only"
    return f"ax asks for a short retro.{seen} {opening} {_REQUEST}"
