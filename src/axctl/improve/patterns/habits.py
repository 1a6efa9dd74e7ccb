"""Habits that show across sessions: unchecked edits, edits on the default branch, and code that needs fixing soon."""

import json
from collections import defaultdict
from functools import cache, partial

from axctl.base.safety import risk
from axctl.base.text import counted
from axctl.improve import exposure
from axctl.improve.members import Sessions
from axctl.improve.model import Proposal
from axctl.improve.patterns.common import GLOBAL_REPOSITORIES, Root, Seen, by_repository, proposed, seen
from axctl.shell.commands import check_kind_of, working_segments
from axctl.store.database import Store

_LEAST_SESSIONS = 3
_LEAST_GAP_SHARE = 0.3
_LEAST_FIX_COMMITS = 3
_LONGEST_COMMAND = 100
_GAPS = {"never": "ran no check", "not_after_last_edit": "ran no check after the last one"}
_PASSED_CHECKS = """
    SELECT DISTINCT root_id, command FROM session JOIN tool_call ON session_id = session.id
    WHERE repository_id = ? AND check_kind NOT NULL AND status = 'ok' ORDER BY started_at DESC LIMIT 60"""
_FIXES = """
    SELECT fix.sha, fix.ts, fix.subject, (SELECT min(root_id) FROM session WHERE id IN (
        SELECT session_id FROM produced WHERE repository_id = ?1 AND sha = feature_sha AND confidence != 'low'
        UNION SELECT session_id FROM reported_commit WHERE sha = feature_sha AND subject NOT NULL))
    FROM commit_kind AS fix JOIN fix_chain ON fix_chain.repository_id = fix.repository_id AND fix_sha = fix.sha
    WHERE fix.repository_id = ?1 AND fix.sha IN (SELECT value FROM json_each(?2))
        AND (?3 IS NULL OR fix.ts >= ?3)"""


def check_command(store: Store, repository_id: str | None) -> str | None:
    """The check that passed in the most recent sessions of a repository, as they typed it. Tests come first."""
    import shlex

    runs: dict[tuple[bool, str], set[str]] = defaultdict(set)
    for root_id, line in store.rows(_PASSED_CHECKS, (repository_id,)):
        for segment in working_segments(line):
            command = shlex.join(segment.words)
            if (kind := check_kind_of(segment.words)) and len(command) <= _LONGEST_COMMAND and not risk(command):
                runs[kind == "test", command].add(root_id)
    ranked = sorted(runs, key=lambda run: (not run[0], -len(runs[run]), len(run[1]), run[1]))
    return ranked[0][1] if ranked else None


def verification_text(command: str | None) -> str:
    check = f"`{command}`" if command else "the project's tests"
    return f"After your last edit to code, run {check} and fix what fails before you say that the work is done."


def verification_gaps(store: Store, window: dict[str, Root]) -> list[Proposal]:
    """Each repository has its own check command, so these are never global."""
    gaps = [
        seen(window[session_id], "session", f"Made {counted(edits, 'edit')} to code and {_GAPS[gap]}.")
        for session_id, edits, gap in store.rows("SELECT session_id, edits, gap FROM verification_gap")
        if session_id in window and gap in _GAPS
    ]
    drafts = []
    for scope, own in by_repository(gaps).items():
        if len(own) < _LEAST_SESSIONS:
            continue
        roots = [root.id for root in window.values() if root.repository_id == scope]
        editors = len(exposure.observe(store, "verification-gap", roots).exposed)
        if len(own) / editors >= _LEAST_GAP_SHARE and (command := check_command(store, scope)):
            drafts.append(
                proposed(
                    own,
                    pattern="verification_gap",
                    scope=scope,
                    trigger="verification-gap",
                    title=f"Run `{command}` after the last edit",
                    text=verification_text(command),
                    hypothesis=f"{len(own)} of the {editors} sessions that edited code did not check it afterwards.",
                )
            )
    return drafts


def default_branch_edits(store: Store, window: dict[str, Root]) -> list[Proposal]:
    edits = Sessions(store, list(window)).rows(exposure.EDIT_BRANCHES)
    on_default = {root_id: branch for root_id, branch, is_default in edits if is_default}
    editors = by_repository([seen(window[root_id], "session", "") for root_id in {row[0] for row in edits}])
    strays = by_repository([seen(window[root], "session", f"Edited on `{name}`.") for root, name in on_default.items()])
    # Where most sessions edit on the default branch, that is how the project works.
    breaches = {scope: own for scope, own in strays.items() if _LEAST_SESSIONS <= len(own) < len(editors[scope]) / 2}
    total = {scope: len(editors[scope]) for scope in breaches}
    if len(breaches) >= GLOBAL_REPOSITORIES:
        breaches, total = {None: [one for own in breaches.values() for one in own]}, {None: sum(total.values())}
    drafts = []
    for scope, own in breaches.items():
        branch = f"`{min(on_default[one.root.id] for one in own)}`" if scope else "the default branch"
        drafts.append(
            proposed(
                own,
                pattern="default_branch",
                scope=scope,
                trigger="default-branch-edit",
                title=f"Make a branch before editing on {branch}",
                text=f"Do not edit on {branch}. Before the first edit run `git branch --show-current`, and if you are "
                "on it, run `git switch -c <topic>`.",
                hypothesis=f"{len(own)} of the {total[scope]} sessions that edited did so on {branch}; the rest used "
                "a branch.",
            )
        )
    return drafts


def _fixes(store: Store, window: dict[str, Root], repository_id: str, shas: str) -> list[Seen]:
    """The fix commits since the window began, each with the session that made the commit that it fixed."""
    own = [root.id for root in window.values() if root.repository_id == repository_id]
    is_cut = len(own) < store.value(
        "SELECT count(*) FROM session WHERE is_top_level AND repository_id = ?", (repository_id,)
    )
    sql = "SELECT min(started_at) FROM session WHERE id IN (SELECT value FROM json_each(?))"
    oldest = store.value(sql, (json.dumps(own),)) if is_cut else None
    return [
        seen(window.get(root_id) or Root("", repository_id, "", ts), "commit", f"{sha[:8]} {subject}", ts, sha)
        for sha, ts, subject, root_id in store.rows(_FIXES, (repository_id, shas, oldest))
    ]


def fix_chains(store: Store, window: dict[str, Root]) -> list[Proposal]:
    drafts, checks = [], cache(partial(check_command, store))
    for row in store.dicts("SELECT * FROM skill_candidate WHERE fix_chain_count >= ?", (_LEAST_FIX_COMMITS,)):
        fixes = _fixes(store, window, row["repository_id"], row["fix_shas"])
        if len(fixes) < _LEAST_FIX_COMMITS:
            continue
        command = checks(row["repository_id"])
        place = "the top-level files" if row["directory"] == "." else row["directory"]
        most_fixed = ", ".join(f"`{name}`" for name in json.loads(row["files"]))
        shas = " ".join(
            (one.evidence.ref or "")[:8] for one in sorted(fixes, key=lambda one: one.evidence.ts or "")[-3:]
        )
        steps = (
            f"See what earlier changes here got wrong: `git show --stat {shas}`.",
            f"Read your diff for the same faults, above all in {most_fixed}.",
            f"Run {f'`{command}`' if command else 'the tests that cover those files'} after your last edit.",
        )
        draft = proposed(
            fixes,
            pattern="fix_chain",
            form="skill",
            scope=row["repository_id"],
            trigger=f"fix-chain:{row['directory']}",
            title=f"Checklist for changes in {place}",
            text="\n".join(f"{number}. {step}" for number, step in enumerate(steps, 1)),
            hypothesis=f"{counted(len(fixes), 'commit')} fixed a feature in {place} soon after it landed.",
            confidence=row["confidence"],
            payload={name: row[name] for name in ("suspected_gap", "expected_impact")}
            | {"slug": row["name"], "trigger_pattern": f"Use before finishing a change to {place}."},
        )
        # Fixes that no session is linked to still count.
        draft.frequency = draft.frequency or len(fixes)
        drafts.append(draft)
    return drafts
