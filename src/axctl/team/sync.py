"""A sync: facts go up, and the team's lessons and trials come down into the store and the hooks' briefing."""

from dataclasses import dataclass

import msgspec

from axctl.base import clock
from axctl.lessons import decisions, delivery, team_trials
from axctl.lessons import refreshing as lessons
from axctl.store.database import Store
from axctl.team import facts, local, membership, push, server, trials
from axctl.team import lessons as pooled
from axctl.team.facts import Row
from axctl.team.membership import Membership
from axctl.team.server import Server


@dataclass(frozen=True)
class Preview:
    """Every row that would be sent."""

    sessions: list[Row]
    sightings: list[Row]
    assignments: list[Row]
    trials: list[Row]
    removed_sessions: list[str]


@dataclass(frozen=True)
class Synced:
    server: str
    sent_sessions: int
    removed_sessions: int
    lessons: int
    trials: int


@dataclass(frozen=True)
class Status:
    joined: bool
    machine: str | None = None
    synced_at: str | None = None
    sent_sessions: int = 0
    pending_sessions: int = 0
    pending_removals: int = 0
    lessons: int = 0
    trials: int = 0


@dataclass(frozen=True)
class Left:
    # Null without a purge.
    purged_sessions: int | None


def preview(store: Store, repository_id: str, *, everything: bool = False) -> Preview:
    todo = push.pending(store, repository_id, everything=everything)
    batch, own = todo.facts.batch(todo.changed), facts.own_trials(store, repository_id)
    return Preview(batch.sessions, batch.sightings, batch.assignments, own, list(map(facts.public_id, todo.gone)))


def status(store: Store, repository_id: str) -> Status:
    """From the store alone."""
    if not (member := membership.find(store, repository_id)) or not member.is_joined:
        return Status(False)
    todo = push.pending(store, repository_id)
    sent = len(todo.facts.fingerprints) - len(todo.changed)
    counts = sent, len(todo.changed), len(todo.gone), *_received(store, repository_id)
    return Status(True, member.machine, member.synced_at, *counts)


def sync(store: Store, repository_id: str) -> Synced:
    member = membership.joined(store, repository_id)
    with server.connected() as team:
        member.check(team)
        done = push.push(store, team, repository_id)
        sent = set(done.changed)
        if _pull(store, team, member):
            # A new lesson can show that sessions already sent were hits of it.
            sent.update(push.push(store, team, repository_id).changed)
    store.run("UPDATE team_membership SET synced_at = ? WHERE repository_id = ?", (clock.now(), repository_id))
    return Synced(team.address, len(sent), len(done.gone), *_received(store, repository_id))


def leave(store: Store, repository_id: str, *, purge: bool) -> Left:
    """Opting out needs no server. A purge that fails can be asked for again."""
    member = (membership.find(store, repository_id) if purge else None) or membership.joined(store, repository_id)
    with store.transaction():
        store.run("UPDATE team_membership SET is_joined = 0 WHERE repository_id = ?", (repository_id,))
        _replace(store, repository_id, [], [])
    delivery.refresh_briefing(store)
    if not purge:
        return Left(None)
    with server.connected() as team:
        member.check(team)
        purged = push.purge(team, member)
    membership.forget_sent(store, repository_id)
    return Left(purged)


def _received(store: Store, repository_id: str) -> tuple[int, int]:
    sql = """SELECT (SELECT count(*) FROM team_lesson WHERE repository_id = ?1),
        (SELECT count(*) FROM team_trial WHERE repository_id = ?1 AND is_running)"""
    [(lesson_count, trial_count)] = store.rows(sql, (repository_id,))
    return lesson_count, trial_count


def _pull(store: Store, team: Server, member: Membership) -> bool:
    """Whether there are new lessons."""
    locked = trials.locked_verdicts(team, member)
    found = [(one.found.key, msgspec.json.encode(one).decode()) for one in pooled.fetch(team, member, set(locked))]
    running = [(trial, verdict is None) for trial, verdict in locked.items()]
    with store.transaction():
        sql = "SELECT id FROM team_trial WHERE repository_id = ? AND NOT is_running"
        heard = store.column(sql, (member.repository_id,))
        has_news = _replace(store, member.repository_id, found, running)
        _heed(store, member.repository_id, {trial: verdict for trial, verdict in locked.items() if trial not in heard})
    delivery.refresh_briefing(store)
    return has_news


def _heed(store: Store, repository_id: str, new_verdicts: dict[str, str | None]) -> None:
    """A lesson that lost the team's trial is muted here too, once, so that the user can still restore it."""
    own = {one.id for one in local.own_trials(store, repository_id) if one.locked_verdict}
    for trial, lesson in local.lessons_by_trial(store, repository_id).items():
        if (verdict := new_verdicts.get(trial)) in decisions.VERDICTS_THAT_MUTE and trial not in own:
            decisions.carry(
                store, lesson.id, repository_id, decisions.Mute(f"the team's trial was locked as {verdict}")
            )


def _replace(store: Store, repository_id: str, found: list[tuple[str, str]], running: list[tuple[str, bool]]) -> bool:
    team_trials.replace(store, repository_id, running)
    old = dict(store.rows("SELECT key, data FROM team_lesson WHERE repository_id = ?", (repository_id,)))
    if old != dict(found):
        store.run("DELETE FROM team_lesson WHERE repository_id = ?", (repository_id,))
        store.run_many("INSERT INTO team_lesson VALUES (?, ?, ?)", [(repository_id, *row) for row in found])
        lessons.refresh(store, has_new_evidence=True)
    return any(key not in old for key, _ in found)
