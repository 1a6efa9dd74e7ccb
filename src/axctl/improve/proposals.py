"""A proposal is a view of a lesson: the form that it would take in the user's files. None is stored."""

import os
import shlex
from collections import Counter, defaultdict
from dataclasses import dataclass, replace

from axctl.base import proposal_forms
from axctl.base.text import counted, one_line
from axctl.improve.experiments import Experiment
from axctl.lessons.decisions import EVERYWHERE, Write
from axctl.lessons.model import Artifact, Lesson, home_of
from axctl.lessons.policy import Policy, Standing
from axctl.shell.commands import PATH_PROGRAMS, word_set, working_segments
from axctl.store.database import Store

# The kinds of lesson that come from an agent's retros or plans.
DRAFTED_KINDS = ("retro", "retro_entry", "plan")
_MOST_CITED = 10
_LONGEST_QUOTE = 300
_HITS = """
    SELECT hit.root_id, source, hit.ts, cites, ref, quote, error, fix FROM lesson_hit AS hit
    LEFT JOIN mistake ON mistake.id = mistake_id AND mistake.session_id = hit.session_id
    LEFT JOIN session ON session.id = hit.session_id WHERE lesson_id = ? ORDER BY hit.ts DESC, hit.root_id, ref"""
_RETROS = """
    SELECT 'retro', quote, coalesce(root_id, session_id), ts, session_id FROM lesson_retro
    LEFT JOIN session ON session.id = session_id WHERE lesson_id = ? ORDER BY ts DESC"""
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
_IS_STILL_HIT = """
    SELECT 1 FROM lesson_hit WHERE lesson_id = :lesson
    AND ts > (SELECT applied_at FROM experiment WHERE id = :experiment) AND root_id IN (
        SELECT id FROM session WHERE is_top_level AND tool_calls > 0
            AND (:scope IS NULL OR repository_id = :scope) ORDER BY started_at DESC LIMIT :recent)"""


@dataclass(frozen=True)
class Cited:
    # call, turn, retro, session, commit or experiment.
    kind: str
    quote: str
    session_id: str | None = None
    ts: str | None = None
    # The id of the call, turn, commit or experiment.
    ref: str | None = None


@dataclass(frozen=True, kw_only=True)
class Proposal:
    # The lesson's, and its marker in a file.
    id: str
    form: str
    status: str
    title: str
    text: str
    hypothesis: str
    # lesson, escalation, or one of `DRAFTED_KINDS`.
    pattern: str
    repository_id: str | None
    trigger: str | None
    frequency: int
    confidence: str
    first_seen: str | None
    last_seen: str | None
    reject_reason: str | None
    payload: dict[str, str]
    harnesses: list[str]
    evidence: list[Cited]

    @property
    def slug(self) -> str:
        return proposal_forms.slug(self.payload.get("slug", self.title)) or proposal_forms.slug(self.id)

    @property
    def artifact(self) -> Artifact:
        return Artifact(self.form, self.title, self.hypothesis, self.text, self.confidence, self.payload)


def place_in_view(policy: Policy, lesson: Lesson) -> str:
    """Its own, unless it is for all repositories and was decided on in one alone."""
    standings = policy.standings(lesson)
    decided = (place for place, one in standings.items() if one.proposal_status in ("accepted", "rejected"))
    return next(decided, home_of(lesson) or EVERYWHERE)


def trigger_of(lesson: Lesson, standing: Standing) -> str | None:
    """What `exposure` counts for it."""
    if standing.reminder_trial and lesson.kind == "wish" and not standing.check:
        return f"restated:{lesson.id}"
    if lesson.measured_by and not standing.check:
        return lesson.measured_by
    return f"lesson:{lesson.id}" if standing.check or lesson.kind not in DRAFTED_KINDS else None


def of_lesson(store: Store, lesson: Lesson, standing: Standing, place: str, held: Artifact | None = None) -> Proposal:
    """What is written down keeps the form in which it was. `held` names another that it had."""
    if not held and standing.written and isinstance(standing.written.entry, Write):
        held = standing.written.entry.artifact
    artifact = held or lesson.artifact or _usual_artifact(store, lesson, standing)
    is_sentence = artifact.form == "guidance"
    is_retitled = is_sentence and standing.is_edited and artifact.body.startswith(artifact.title.rstrip("…"))
    evidence, harnesses = _cited(store, lesson)
    return Proposal(
        id=lesson.id,
        form=artifact.form,
        status=standing.proposal_status,
        title=one_line(standing.text if is_retitled else artifact.title, proposal_forms.LONGEST_TITLE),
        text=standing.text if is_sentence else artifact.body,
        hypothesis=artifact.hypothesis,
        pattern=lesson.kind if lesson.kind in DRAFTED_KINDS else "lesson",
        repository_id=home_of(lesson) or place or None,
        trigger=trigger_of(lesson, standing),
        frequency=lesson.sessions,
        confidence=artifact.confidence,
        first_seen=lesson.first_seen,
        last_seen=lesson.last_seen,
        reject_reason=standing.reason if standing.status == "muted" else None,
        payload=artifact.payload | ({"warning": lesson.warning} if lesson.warning else {}),
        harnesses=harnesses,
        evidence=evidence,
    )


def of_experiment(store: Store, run: Experiment) -> Proposal:
    """Under the marker that it has in files, which an earlier release may have given it."""
    held = run.decision.entry.artifact if isinstance(run.decision.entry, Write) else None
    return replace(of_lesson(store, run.lesson, run.standing, run.decision.place, held), id=run.marker)


def shown(store: Store, policy: Policy, lesson: Lesson) -> Proposal:
    """One that agents were told and still break is proposed again, as a guard."""
    standing = policy.standing(lesson, place := place_in_view(policy, lesson))
    proposal = of_lesson(store, lesson, standing, place)
    if not standing.ignored or standing.status in ("muted", "retired") or not (lesson.can_guard or standing.check):
        return proposal
    ignored = getattr(standing.ignored.entry, "experiment_id", None)
    known = {"lesson": lesson.id, "experiment": ignored, "scope": proposal.repository_id, "recent": _RECENT_SESSIONS}
    if not store.value(_IS_STILL_HIT, known):
        return proposal
    verdict = Cited("experiment", "The guidance was locked as ignored.", None, standing.ignored.made_at, ignored)
    return replace(
        proposal,
        form="hook",
        status="open",
        pattern="escalation",
        title=one_line(f"Guard: {standing.text}", proposal_forms.LONGEST_TITLE),
        hypothesis="Agents were told and still make this mistake. A guard stops the call once and gives the fix.",
        payload={"warning": lesson.warning} if lesson.warning else {},
        evidence=[verdict, *proposal.evidence],
    )


def _cited(store: Store, lesson: Lesson) -> tuple[list[Cited], list[str]]:
    """One quote per session, which shows that it recurs; and the harnesses, most hit first."""
    latest: dict[str, Cited] = {}
    harnesses: Counter[str] = Counter()
    for root_id, harness, ts, cites, ref, said, error, fix in store.rows(_HITS, (lesson.id,)):
        if (root_id or ref) not in latest:
            quote = f'`{one_line(said, 90)}` failed: "{one_line(error, 100)}"' if error else said
            quote += f"; then `{one_line(fix, 90)}` worked" if fix else ""
            latest[root_id or ref] = Cited(cites, one_line(quote, _LONGEST_QUOTE), root_id or None, ts or None, ref)
            harnesses.update(filter(None, [harness]))
    retros = [Cited(*row) for row in store.rows(_RETROS, (lesson.id,))]
    return [*list(latest.values())[:_MOST_CITED], *retros[:_MOST_CITED]], [name for name, _ in harnesses.most_common()]


def _usual_artifact(store: Store, lesson: Lesson, standing: Standing) -> Artifact:
    """Its sentence; or the correction of the line that causes it; or a skill, when it takes several steps."""
    text, times = standing.text, f"{counted(lesson.occurrences, 'time')} in {counted(lesson.sessions, 'session')}"
    confidence = proposal_forms.confidence(lesson.sessions, lesson.fix_pairs)
    if not lesson.mistake:
        why = f"It came up {times}." if lesson.sessions else "It was added with no session cited."
        rule = {"rule": lesson.fix} if lesson.fix and not standing.is_edited else {}
        return Artifact("guidance", text, why, text, confidence, rule)
    why = f"Agents made this mistake {times}"
    if lesson.blame_path:
        title = f"Correct {os.path.basename(lesson.blame_path)}:{lesson.blame_line}: {text}"
        why += f", and line {lesson.blame_line} of {lesson.blame_path} tells them to."
        return Artifact("guidance", title, why, text, confidence, _blame(lesson))
    why += "; told beforehand, they should avoid it."
    steps = _shared_steps(store, lesson) if lesson.kind == "prerequisite" and text == lesson.text else []
    if len(steps) < _STEPS_FOR_A_SKILL:
        return Artifact("guidance", text, why, text, confidence)
    commands = enumerate([*steps, lesson.mistake], 1)
    body = "\n".join(f"{number}. Run `{one_line(step, 200)}`." for number, step in commands)
    payload = {
        "trigger_pattern": f"Use before running `{one_line(lesson.mistake, 100)}`.",
        "expected_impact": "The command passes at the first try.",
    }
    return Artifact("skill", f"Prepare for {' '.join(lesson.mistake.split()[:3])}", why, body, confidence, payload)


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


def _blame(lesson: Lesson) -> dict[str, str]:
    from axctl.instructions.rewording import corrected_line

    payload = {name: str(getattr(lesson, name)) for name in ("blame_path", "blame_line", "blame_text")}
    fix = lesson.fix if lesson.kind != "prerequisite" else None
    line = fix and corrected_line(payload["blame_text"], lesson.mistake, fix)
    return payload | ({"corrected_line": line} if line else {})
