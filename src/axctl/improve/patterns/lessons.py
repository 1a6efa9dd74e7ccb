"""A lesson becomes guidance, or a correction of the instruction that causes it; one that was ignored, a guard."""

import os
import shlex
from collections import defaultdict
from dataclasses import replace

from axctl.base import proposal_forms
from axctl.base.text import counted, one_line
from axctl.improve import model
from axctl.improve.model import Evidence, Proposal
from axctl.improve.patterns.common import Root, Seen, proposed, seen
from axctl.lessons import table
from axctl.lessons.model import Lesson, home_of
from axctl.lessons.policy import Policy, Standing
from axctl.shell.commands import PATH_PROGRAMS, word_set, working_segments
from axctl.store.database import Store

PATTERNS = ("lesson", "escalation")
_HITS = """
    SELECT lesson_id, hit.root_id, hit.repository_id, source, hit.ts, cites, ref, quote, error, fix
    FROM lesson_hit AS hit
    LEFT JOIN mistake ON mistake.id = mistake_id AND mistake.session_id = hit.session_id
    LEFT JOIN session ON session.id = hit.session_id WHERE lesson_id = ifnull(?, lesson_id)"""
_UNCITED = "It was added with no session cited."
_STEPS_FOR_A_SKILL = 3
_ONLY_LOOKS = PATH_PROGRAMS | word_set("echo pwd which git true sleep")
_CALLS_UP_TO_FIX = """
    SELECT hit.root_id, call.command FROM lesson_hit AS hit
    JOIN mistake ON mistake.id = mistake_id AND mistake.session_id = hit.session_id
    JOIN tool_call AS failed ON failed.id = call_id AND failed.session_id = hit.session_id
    JOIN tool_call AS fixed ON fixed.id = fix_call_id AND fixed.session_id = hit.session_id
    JOIN tool_call AS call ON call.session_id = hit.session_id AND call.seq > failed.seq AND call.seq <= fixed.seq
    WHERE lesson_id = ? AND call.status = 'ok' AND call.command NOT NULL ORDER BY hit.ts, hit.root_id, call.seq"""
# An ignored lesson still fires when it did in one of this many latest sessions.
_RECENT_SESSIONS = 10
_IGNORED = """
    SELECT experiment.id FROM experiment JOIN proposal ON proposal.id = proposal_id
    WHERE trigger = 'lesson:' || :lesson AND form = 'guidance' AND mode != 'guard' AND locked_verdict = 'ignored'
        AND EXISTS (SELECT 1 FROM lesson_hit WHERE lesson_id = :lesson AND ts > applied_at AND root_id IN (
            SELECT id FROM session WHERE is_top_level AND tool_calls > 0
                AND (:scope IS NULL OR repository_id = :scope) ORDER BY started_at DESC LIMIT :recent))"""


def can_guard(lesson: Lesson) -> bool:
    """A guard must recognise the call before it runs."""
    return lesson.kind in ("command", "path") and bool({"words", "path"} & set(lesson.trigger))


def found(store: Store, lesson_id: str | None = None) -> list[Proposal]:
    """With an id, those of that lesson alone."""
    hits: dict[str, list[Seen]] = defaultdict(list)
    for owner, root_id, repository_id, harness, ts, cites, ref, said, error, fix in store.rows(_HITS, (lesson_id,)):
        quote = f'`{one_line(said, 90)}` failed: "{one_line(error, 100)}"' if error else said
        quote += f"; then `{one_line(fix, 90)}` worked" if fix else ""
        hits[owner].append(seen(Root(root_id, repository_id, harness, ts), cites, quote, ts, ref))
    drafts, policy = [], Policy(store)
    for lesson in table.where(store, "id = ifnull(?, id)", (lesson_id,)):
        if (standing := policy.standing(lesson)).status == "retired":
            continue
        drafts.append(_proposal(store, lesson, standing, hits[lesson.id]))
        if (can_guard(lesson) or standing.check) and (guard := _escalation(store, lesson, drafts[-1])):
            drafts.append(guard)
    return drafts


def _shared_steps(store: Store, lesson: Lesson) -> list[str]:
    """What every session ran between a failure and its prerequisite. The lesson itself names only the last step."""
    by_session: dict[str, list[str]] = defaultdict(list)
    for root_id, line in store.rows(_CALLS_UP_TO_FIX, (lesson.id,)):
        by_session[root_id] += [
            shlex.join(one.words) for one in working_segments(line) if one.words[0] not in _ONLY_LOOKS
        ]
    runs = list(by_session.values())
    shared = [step for step in dict.fromkeys(runs[-1]) if all(step in run for run in runs)] if len(runs) > 1 else []
    return shared[: shared.index(lesson.fix) + 1] if lesson.fix and lesson.fix in shared else []


def _proposal(store: Store, lesson: Lesson, standing: Standing, hits: list[Seen]) -> Proposal:
    times, payload, title, form = counted(lesson.occurrences, "time"), {}, None, "guidance"
    hypothesis = f"Agents made this mistake {times} in {counted(lesson.sessions, 'session')}"
    text = standing.text
    if not lesson.mistake:
        payload = {"rule": lesson.fix} if lesson.fix and not standing.is_edited else {}
        hypothesis = f"It came up {times} in {counted(lesson.sessions, 'session')}." if lesson.sessions else _UNCITED
    elif lesson.blame_path:
        payload = _blame(lesson)
        title = f"Correct {os.path.basename(lesson.blame_path)}:{lesson.blame_line}: {text}"
        hypothesis += f", and line {lesson.blame_line} of {lesson.blame_path} tells them to."
    else:
        hypothesis += "; told beforehand, they should avoid it."
        is_as_mined = lesson.kind == "prerequisite" and text == lesson.text
        if is_as_mined and len(steps := _shared_steps(store, lesson)) >= _STEPS_FOR_A_SKILL:
            form, title = "skill", f"Prepare for {' '.join(lesson.mistake.split()[:3])}"
            commands = [*steps, lesson.mistake]
            text = "\n".join(f"{number}. Run `{one_line(step, 200)}`." for number, step in enumerate(commands, 1))
            payload = {
                "trigger_pattern": f"Use before running `{one_line(lesson.mistake, 100)}`.",
                "expected_impact": "The command passes at the first try.",
            }
    draft = proposed(
        hits,
        pattern="lesson",
        form=form,
        scope=home_of(lesson),
        trigger=f"lesson:{lesson.id}",
        title=title,
        text=text,
        hypothesis=hypothesis,
        confidence=proposal_forms.confidence(lesson.sessions, lesson.fix_pairs),
        payload=payload | ({"warning": lesson.warning} if lesson.warning else {}),
    )
    if standing.status == "muted":
        draft.status, draft.reject_reason = "rejected", standing.reason
    # A lesson from the team has sessions that this machine never saw.
    return replace(draft, frequency=lesson.sessions, first_seen=lesson.first_seen, last_seen=lesson.last_seen)


def _blame(lesson: Lesson) -> dict[str, str]:
    from axctl.instructions.rewording import corrected_line

    payload = {name: str(getattr(lesson, name)) for name in ("blame_path", "blame_line", "blame_text")}
    fix = lesson.fix if lesson.kind != "prerequisite" else None
    line = fix and corrected_line(payload["blame_text"], lesson.mistake, fix)
    return payload | ({"corrected_line": line} if line else {})


def _escalation(store: Store, lesson: Lesson, guidance: Proposal) -> Proposal | None:
    known = {"lesson": lesson.id, "scope": guidance.repository_id, "recent": _RECENT_SESSIONS}
    if guidance.status == "rejected" or not (ignored := store.value(_IGNORED, known)):
        return None
    [experiment] = model.experiments_where(store, "id = ?", (ignored,))
    quote = f"The guidance {experiment.proposal_id} was locked as ignored."
    return replace(
        guidance,
        id="",
        form="hook",
        pattern="escalation",
        title=one_line(f"Guard: {lesson.text}", proposal_forms.LONGEST_TITLE),
        hypothesis="Agents were told and still make this mistake. A guard stops the call once and gives the fix.",
        payload={name: value for name, value in guidance.payload.items() if name == "warning"},
        evidence=[Evidence("experiment", quote, None, experiment.locked_at, ignored), *guidance.evidence],
    )
