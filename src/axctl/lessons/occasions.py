"""Running checks over stored sessions, call by call, as the hooks would have."""

import heapq
import json
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

from axctl.base import paths
from axctl.base.edits import Change, changes_in
from axctl.checks import actions
from axctl.checks.engine import Check, Fold, Verdict
from axctl.checks.working_tree import WorkingTree
from axctl.sessions.projects.folders import worktree_around
from axctl.shell.directories import resolved
from axctl.store.database import Store
from axctl.store.scope import EVERYTHING, SESSION_IN_SCOPE, Scope

_FAMILIES = f"""
    SELECT session.id, session.repository_id, member.id, member.is_top_level, coalesce(member.cwd, session.cwd, '')
    FROM session JOIN session AS member ON member.root_id = session.id
    WHERE {SESSION_IN_SCOPE} AND (:roots IS NULL OR session.id IN (SELECT value FROM json_each(:roots)))
    ORDER BY session.started_at, session.id, member.id"""
_CALLS = """
    SELECT turn_seq, seq, ts, ended_at, row, status = 'error', command, target, cwd FROM tool_call
    WHERE session_id = :session AND status IN ('ok', 'error') AND kind != 'edit' AND command NOT NULL"""
_EDITS = """
    SELECT turn_seq, seq, call.ts, ended_at, call.id, cwd, iif(:with_text, input, NULL),
        json_group_array(json_array(path, created))
    FROM file_use JOIN tool_call AS call ON call.id = call_id AND call.session_id = file_use.session_id
    WHERE file_use.session_id = :session AND relation = 'edited' GROUP BY call.id"""
# A reply with no call is final unless the agent goes on by itself, as when a hook sends it back, or is interrupted.
_STOPS = """
    SELECT seq, ts FROM (
        SELECT seq, ts, kind, lead(kind) OVER (ORDER BY seq) AS following FROM turn
        WHERE session_id = :session AND kind NOT IN ('system_context', 'skill_context'))
    WHERE kind = 'assistant' AND coalesce(following, '') NOT IN ('assistant', 'interruption')
        AND seq NOT IN (SELECT turn_seq FROM tool_call WHERE session_id = :session)"""


class Occasion(NamedTuple):
    # The name that the caller gave the check.
    key: str
    root_id: str
    session_id: str
    turn_seq: int
    ts: str | None
    is_breach: bool
    verdict: Verdict


class _Step(NamedTuple):
    session_id: str
    turn_seq: int
    seq: int
    ts: str | None
    ended_at: str | None
    actions: list[actions.Action]
    ending: actions.Ending = actions.Ending()


def occasions(
    store: Store, checks: Mapping[str, Check], scope: Scope = EVERYTHING, root_ids: Sequence[str] | None = None
) -> list[Occasion]:
    """Every occasion of each check, oldest session first. A subagent's calls count for its root."""
    families: dict[tuple[str, str], list[Any]] = defaultdict(list)
    roots = None if root_ids is None else json.dumps(list(root_ids))
    for root_id, repository_id, *member in store.rows(_FAMILIES, scope.parameters | {"roots": roots}) if checks else ():
        families[root_id, repository_id].append(member)
    reader, found = _Reader(store, list(checks.values())), []
    for (root_id, repository_id), members in families.items():
        folds: dict[str, Fold] = {}
        timelines = [_timed(reader.steps(repository_id, *member)) for member in members]
        for _, step in heapq.merge(*timelines, key=lambda timed: timed[0]):
            is_stop = step.actions == [actions.STOP]
            for root, own in (
                dict.fromkeys(folds, step.actions) if is_stop else actions.by_checkout(step.actions)
            ).items():
                if root not in folds:
                    folds[root] = Fold(checks, ignored=partial(reader.ignored, repository_id))
                found += [
                    Occasion(verdict.key, root_id, step.session_id, step.turn_seq, step.ts, verdict.is_breach, verdict)
                    for verdict in folds[root].judge(own)
                    if scope.period.holds(step.ts)
                ]
                folds[root].add(own, step.ending)
    return found


def _timed(steps: list[_Step]) -> Iterator[tuple[str, _Step]]:
    """In the session's own order, with a time that never goes back, to merge them with its subagents' by."""
    latest = ""
    for step in sorted(steps, key=lambda step: (step.turn_seq, step.seq)):
        latest = max(latest, step.ended_at or step.ts or "")
        yield latest, step


class _Reader:
    """Loads no more of a session than the checks can see."""

    def __init__(self, store: Store, checks: list[Check]) -> None:
        self._store = store
        matches = [match for check in checks for match in actions.matches_in(check.data)]
        self._has_stops = any(check.data.get("when") == "stop" for check in checks)
        self._has_text = any("text" in match and "run" not in match for match in matches)
        self._needles = actions.needles(matches)
        self._has_edits = any(check.steps for check in checks) or any("run" not in match for match in matches)
        self._locator = cache(lambda repository_id: locator(store, repository_id))
        self._tree = cache(partial(_tree_of, store))
        self._edited: dict[str, set[str]] = defaultdict(set)

    def ignored(self, repository_id: str, files: list[str]) -> set[str]:
        """By today's rules. Git is asked about all files that have been read so far, and so seldom."""
        tree = self._tree(repository_id)
        return tree.ignored([*files, *self._edited.pop(repository_id, ())]) if tree else set()

    def _output(self, row: int) -> str:
        return str(self._store.value("SELECT output FROM tool_call_row WHERE row = ?", (row,)))

    def steps(self, repository_id: str, session_id: str, is_top_level: bool, home: str) -> list[_Step]:
        asked = {"session": session_id, "with_text": self._has_text}
        locate, found = self._locator(repository_id), []
        for turn, seq, ts, ended_at, row, has_failed, command, target, cwd in self._store.rows(_CALLS, asked):
            if any(needle in command for needle in self._needles) or (self._has_edits and actions.may_edit(command)):
                own = actions.of_call(command, target, cwd or home, locate)
                ending = actions.Ending(bool(has_failed), partial(self._output, row))
                found.append(_Step(session_id, turn, seq, ts, ended_at, own, ending))
        for turn, seq, ts, ended_at, _, cwd, arguments, files in self._store.rows(_EDITS, asked):
            own = actions.of_changes(_changes(json.loads(files), arguments, cwd or home), locate)
            found.append(_Step(session_id, turn, seq, ts, ended_at, own))
        for turn, ts in self._store.rows(_STOPS, asked) if self._has_stops and is_top_level else ():
            found.append(_Step(session_id, turn, 0, ts, ts, [actions.STOP]))
        self._edited[repository_id] |= {
            one.file for step in found for one in step.actions if isinstance(one, actions.Edit)
        }
        return found


def _tree_of(store: Store, repository_id: str) -> WorkingTree | None:
    roots = store.column("SELECT path FROM checkout WHERE repository_id = ? ORDER BY length(path)", (repository_id,))
    return next((WorkingTree(root, seconds=60) for root in roots if os.path.exists(f"{root}/.git")), None)


def _changes(files: list[tuple[str, bool | None]], arguments: str | None, cwd: str) -> Iterator[Change]:
    given = json.loads(arguments) if arguments else None
    described = changes_in(given) if isinstance(given, dict) else []
    for path, is_created in files:
        own = [change for change in described if len(files) == 1 or resolved(change.path, cwd) == path]
        for change in own or [Change(path, "", "")]:
            yield Change(path, change.old, change.new, creates=bool(is_created))


def locator(store: Store, repository_id: str) -> Callable[[str], tuple[str, str] | None]:
    """Gives the checkout that holds a path, and the path inside it; None outside the repository."""
    roots = set(store.column("SELECT path FROM checkout WHERE repository_id = ?", (repository_id,)))

    def inside(path: str) -> tuple[str, str] | None:
        if not (root := next(filter(roots.__contains__, paths.ancestors(path)), None)):
            return None
        nested = worktree_around(path)
        root = nested.root if nested and len(nested.root) > len(root) else root
        return root, path[len(root) :].lstrip("/")

    return cache(lambda path: inside(path) or inside(os.path.realpath(os.path.expanduser(path))))
