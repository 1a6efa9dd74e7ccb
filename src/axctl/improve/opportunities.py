"""The sessions that count for each running experiment, on either side of the comparison."""

import json
from collections import Counter
from datetime import timedelta
from itertools import takewhile
from typing import NamedTuple

from axctl.base import clock
from axctl.improve import experiments, exposure, proposals
from axctl.improve.experiments import Experiment
from axctl.improve.exposure import HAS_ENDED, IS_STARTED_BY_AX
from axctl.improve.proposals import Proposal
from axctl.improve.verdicts import BASELINE_DAYS, BASELINE_SESSIONS, CHECKPOINTS, FIX_DAYS, idle_since
from axctl.lessons.members import Sessions
from axctl.lessons.policy import Policy
from axctl.store.database import Store

_COLUMNS = f"session.id, started_at, coalesce(ended_at, started_at) <= :idle OR {HAS_ENDED} AS is_finished"
_IN_SCOPE = f"""
    SELECT {_COLUMNS} FROM session
    WHERE is_top_level AND started_at BETWEEN :oldest AND :now
        AND (:repository IS NULL OR repository_id = :repository)
        AND (:readers = '[]' OR source IN (SELECT value FROM json_each(:readers))) AND NOT {IS_STARTED_BY_AX}
    ORDER BY started_at, id"""
_IN_ARM = f"""
    SELECT {_COLUMNS} FROM trial_assignment JOIN session ON session.id = session_id
    WHERE experiment_id = :experiment AND arm = :arm AND started_at NOT NULL AND NOT {IS_STARTED_BY_AX}
    ORDER BY started_at, session.id"""


class Opportunity(NamedTuple):
    session_id: str
    side: str
    started_at: str
    occurrences: int
    delivered: bool


class _Candidate(NamedTuple):
    id: str
    started_at: str
    is_finished: bool


def stored(store: Store, experiment_id: str, side: str) -> list[Opportunity]:
    sql = f"""SELECT {", ".join(Opportunity._fields)} FROM opportunity WHERE experiment_id = ? AND side = ?
        ORDER BY started_at, session_id"""
    return store.all(Opportunity, sql, (experiment_id, side))


def refresh(store: Store, lesson_id: str | None = None, *, force: bool = False) -> int:
    """Without `force`, an experiment past its last checkpoint is left alone, and a baseline once used stays."""
    total = 0
    for experiment in experiments.running(store, lesson_id):
        done = [] if force else store.column("SELECT size FROM checkpoint WHERE experiment_id = ?", (experiment.id,))
        if CHECKPOINTS[-1] in done:
            continue
        proposal = proposals.of_experiment(store, experiment)
        found = (_arms if experiment.mode == "trial" else _before_and_after)(store, proposal, experiment)
        if done and experiment.mode != "trial":
            found = stored(store, experiment.id, "baseline") + [one for one in found if one.side == "after"]
        with store.transaction():
            store.run("DELETE FROM opportunity WHERE experiment_id = ?", (experiment.id,))
            rows = [(experiment.id, *one) for one in found]
            store.run_many("INSERT OR IGNORE INTO opportunity VALUES (?, ?, ?, ?, ?, ?)", rows)
        total += len(found)
    return total


def _in_scope(store: Store, proposal: Proposal, experiment: Experiment, oldest: str) -> list[_Candidate]:
    own_harness = [experiment.lesson.harness] if experiment.lesson.harness else []
    known = {"oldest": oldest, "now": clock.now(), "idle": idle_since()}
    known["readers"] = json.dumps(own_harness or experiment.readers)
    return store.all(_Candidate, _IN_SCOPE, known | {"repository": proposal.repository_id})


def has_recent_session(store: Store, proposal: Proposal, experiment: Experiment) -> bool:
    recent = _in_scope(store, proposal, experiment, clock.days_ago(BASELINE_DAYS))
    return bool(exposure.observe(store, proposal.trigger, [one.id for one in recent]).exposed)


def _settled(candidates: list[_Candidate]) -> list[_Candidate]:
    """Those before the first that is still running, so that a window is the same whenever it is computed."""
    return list(takewhile(lambda one: one.is_finished, candidates))


def _unpaused(store: Store, experiment: Experiment, candidates: list[_Candidate]) -> list[_Candidate]:
    """A session that began while the lesson was muted says nothing about it."""
    policy, lesson, place = Policy(store), experiment.lesson, experiment.decision.place
    if all(one.lesson_id != lesson.id or one.made_at <= experiment.decision.made_at for one in policy.log):
        return candidates
    return [
        one
        for one in candidates
        if experiment.id in policy.as_of(one.started_at, lesson.id).standing(lesson, place).measured
    ]


def _first_exposed(
    store: Store, proposal: Proposal, candidates: list[_Candidate], wanted: int, occurrences: Counter[str]
) -> list[_Candidate]:
    """It reads no more of a long history than it must, and adds what it finds to `occurrences`."""
    found: list[_Candidate] = []
    for start in range(0, len(candidates), 2 * wanted):
        some = candidates[start : start + 2 * wanted]
        measure = exposure.observe(store, proposal.trigger, [one.id for one in some])
        occurrences.update(measure.occurrences)
        if len(found := found + [one for one in some if one.id in measure.exposed]) >= wanted:
            break
    return found[:wanted]


def _before_and_after(store: Store, proposal: Proposal, experiment: Experiment) -> list[Opportunity]:
    applied_at = experiment.applied_at or experiment.decision.made_at
    oldest = clock.stamp(clock.parse(applied_at) - timedelta(days=BASELINE_DAYS))
    candidates = _in_scope(store, proposal, experiment, oldest)
    earlier = [one for one in reversed(candidates) if one.started_at < applied_at and one.is_finished]
    later = _unpaused(store, experiment, _settled([one for one in candidates if one.started_at >= applied_at]))
    occurrences: Counter[str] = Counter()
    before = _first_exposed(store, proposal, earlier, BASELINE_SESSIONS, occurrences)[::-1]
    after = _first_exposed(store, proposal, later, CHECKPOINTS[-1], occurrences)
    reached = _reached(Sessions(store, [one.id for one in after]), proposal, experiment)
    return [
        Opportunity(one.id, side, one.started_at, occurrences[one.id], one.id in reached)
        for side, members in (("baseline", before), ("after", after))
        for one in members
    ]


def _arms(store: Store, proposal: Proposal, experiment: Experiment) -> list[Opportunity]:
    """Every assigned session counts, exposed or not: advice that works stops the command being run at all."""
    found, route = [], "moment" if experiment.standing.reminder_trial else None
    for side, arm in (("baseline", "withheld"), ("after", "given")):
        known = {"experiment": experiment.id, "arm": arm, "idle": idle_since()}
        members = _settled(store.all(_Candidate, _IN_ARM, known))
        if (proposal.trigger or "").startswith("fix-chain:"):
            members = [one for one in members if one.started_at <= clock.days_ago(FIX_DAYS)]
        members = members[: CHECKPOINTS[-1]]
        if (proposal.trigger or "").startswith("restated:"):
            read = exposure.observe(store, proposal.trigger, [one.id for one in members]).exposed
            members = _settled([one._replace(is_finished=one.id in read) for one in members])
        roots = [one.id for one in members]
        occurrences = exposure.observe(store, proposal.trigger, roots).occurrences
        reached = told_by_hooks(Sessions(store, roots), experiment.lesson.id, route)
        found += [Opportunity(one.id, side, one.started_at, occurrences[one.id], one.id in reached) for one in members]
    return found


def told_by_hooks(sessions: Sessions, lesson_id: str, route: str | None = None) -> set[str]:
    source = (
        "FROM member JOIN delivery ON session_id = member.id WHERE route = ifnull(:route, route) AND (item_id = :lesson"
    )
    source += " OR item_id IN (SELECT id FROM lesson_alias WHERE lesson_id = :lesson))"
    return set(sessions.counted(source, lesson=lesson_id, route=route))


def _reached(sessions: Sessions, proposal: Proposal, experiment: Experiment) -> set[str]:
    """A skill or subagent reaches only the sessions that use it. Any other change reaches all, while it is there."""
    sources = {
        "skill": "FROM member JOIN skill_invocation ON session_id = member.id AND NOT failed WHERE name",
        "subagent": "FROM member JOIN session ON session.id = member.id WHERE agent_type",
    }
    if proposal.form not in sources:
        return set(sessions.roots)
    parts = (experiment.artifact_path or "").split("/")
    name = parts[-2] if parts[-1] == "SKILL.md" else parts[-1].removesuffix(".md")
    return set(sessions.counted(f"{sources[proposal.form]} IN (:slug, :name)", slug=proposal.slug, name=name))
