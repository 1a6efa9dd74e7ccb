"""Stop and SubagentStop: collect a retro, and ask for one when that costs nobody their answer."""

import os
import shlex

import msgspec

from axctl.base import branches, clock, config, error_log
from axctl.base.records import Retro, Session
from axctl.briefing import journal
from axctl.harnesses.dialect import text_at
from axctl.hook import guards, handoff, progress
from axctl.hook.event import Event
from axctl.retros import blocks, news
from axctl.retros.tally import Tally, heuristic_retro
from axctl.retros.vetting import Vetting, notes_of, vouched

TYPE_CHECKING = False
if TYPE_CHECKING:
    from axctl.hook.event import Answer

_MOST_ASKS = 2
_CALLS_BETWEEN_ASKS = 50
# A dev server or a watcher may run for the whole session. Other background work ends, and the agent then goes on.
_ENDLESS_TASKS = ("shell", "monitor")


def handle(event: Event) -> "Answer | None":
    if answer := guards.at_stop(event):
        return answer
    settings, is_subagent = config.load(event.cwd), event.name == "SubagentStop"
    keeps_cards = handoff.is_on(settings) and not is_subagent
    # A compaction may be reported as a subagent with no type.
    is_typeless = is_subagent and not (event.agent_id and event.text("agent_type"))
    if is_typeless or (settings.retro_mode == "off" and not keeps_cards):
        return None
    session = Session(event.agent_id if is_subagent else event.session_id, event.harness, cwd=event.cwd or None)
    if journal.is_forgotten(event.session_id) or journal.is_forgotten(session.id):
        return None
    if is_subagent:
        session.parent_id, session.relation = event.session_id, "subagent"
    path = event.text("agent_transcript_path" if is_subagent else "transcript_path")
    read, in_transcript = progress.advance(event.harness, session.id, path)
    answer = None if settings.retro_mode == "off" else _retro(event, settings, session, path, read, in_transcript)
    if keeps_cards:
        try:
            progress.write_cards(read, event.cwd, event.text("last_assistant_message"))
        except Exception:  # The answer must still go out.
            error_log.record("hooks")
    return answer or (None if is_subagent else _offer_to_remember(event, read))


def _offer_to_remember(event: Event, read: progress.Progress) -> "Answer | None":
    """Once, and to the person alone."""
    if not read.wish or any(one.get("turn") == read.wish[0] for one in event.history("wish_offered")):
        return None
    turn_id, sentence = read.wish
    event.record("wish_offered", turn=turn_id)
    return event.notice(f"ax: to have every later session told, run: ax remember -- {shlex.quote(sentence)}") or None


def _retro(
    event: Event,
    settings: config.Settings,
    session: Session,
    path: str,
    read: progress.Progress,
    in_transcript: list[Retro],
) -> "Answer | None":
    tally, is_subagent = read.fold.tally, session.relation == "subagent"
    answered = blocks.from_reply(event.text("last_assistant_message"), session, clock.now())
    if retro := answered or next(reversed(in_transcript), None):
        retro.session_id, retro.cwd, retro.parent_id = session.id, session.cwd, session.parent_id
        _post(_vetted(event, retro, path, tally))
        event.record("retro", subject=session.id, counts=news.counts(tally))
        return None
    if is_subagent:
        may_ask = settings.retro_subagents == "continue"
    else:
        event.note_audience(read.session.interactive if read.session else None)
        may_ask = not event.is_headless and event.keeps_answer_in_view
    if settings.retro_mode == "ask" and may_ask and (reason := _reason_to_ask(event, session.id, read)):
        # Some harnesses have no loop cap. If the count cannot be written, this raises and nothing is asked.
        event.record("asked", subject=session.id, counts=news.counts(tally))
        opening = "Repeat your whole report first, unchanged, then end it with" if is_subagent else "Reply with only"
        return event.proceed(f"ax asks for a short retro, because {reason}. {opening} {blocks.FORM}")
    if tally.calls and (is_subagent or event.is_continued or not may_ask):
        _post(heuristic_retro(session, tally, clock.now()))
    return None


def _post(retro: Retro) -> None:
    retro.facts = retro.facts | {"branch": branches.current(retro.cwd) if retro.cwd else None}
    journal.post_retro(retro.session_id, msgspec.json.encode(retro))


def _vetted(event: Event, retro: Retro, path: str, tally: Tally) -> Retro:
    """Where a transcript has calls but not their output, nothing can be vouched for."""
    vetting = Vetting(notes_of(retro))
    # Some harnesses keep a subagent's records in its parent's file.
    has_output = vetting.see_transcript(event.harness, retro.session_id, path or event.text("transcript_path"))
    return vouched(retro, vetting.passed()) if has_output or not tally.calls else retro


def _is_bad_moment(event: Event, read: progress.Progress) -> bool:
    last_words = event.text("last_assistant_message") or read.fold.previous_reply or ""
    is_question = last_words.rstrip(" \n*_)`").endswith(("?", "\uff1f"))
    is_waiting = any(
        text_at(task, "type") not in _ENDLESS_TASKS for task in event.payload.get("background_tasks") or ()
    )
    return event.is_continued or is_question or is_waiting


def _reason_to_ask(event: Event, subject: str, read: progress.Progress) -> str | None:
    is_ours = event.text("agent_type") == "retro-reviewer" or os.environ.get("AX_STARTED")
    if is_ours or _is_bad_moment(event, read):
        return None
    tally = read.fold.tally
    own = [entry for entry in journal.events(event.session_id) if entry.get("subject") == subject]
    asks = [entry for entry in own if entry["kind"] == "asked"]
    if len(asks) >= _MOST_ASKS or (asks and tally.calls - asks[-1]["counts"]["calls"] < _CALLS_BETWEEN_ASKS):
        return None
    return news.reason_to_ask(subject, tally, read.mistakes.values(), own[-1]["counts"] if own else {})
