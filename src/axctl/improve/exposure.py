"""Reading a trigger against sessions: which could have had the problem, and how often each did."""

from collections import Counter
from collections.abc import Callable, Iterable

from axctl.base import clock
from axctl.base.file_kinds import is_documentation
from axctl.improve.verdicts import FIX_DAYS
from axctl.lessons import directions, measuring, moments
from axctl.lessons.members import Sessions
from axctl.lessons.model import Measure
from axctl.store.database import Store

# The harness reports the end a moment after the last line, or now and then a moment before it.
HAS_ENDED = """EXISTS (SELECT 1 FROM journal_event WHERE session_id = session.id AND kind = 'ended'
    AND julianday(ts) >= julianday(session.ended_at) - 5.0 / 86400)"""
IS_STARTED_BY_AX = "EXISTS (SELECT 1 FROM journal_event WHERE session_id = session.id AND kind = 'started_by_ax')"
_CALLS = "FROM member JOIN tool_call AS call ON call.session_id = member.id"

# A commit that git no longer has is taken to hold what its session had edited by then.
_COMMITTED_FILES = """
    SELECT root_id, sha, ts, file FROM member JOIN produced ON session_id = member.id AND confidence != 'low'
    JOIN git_commit USING (repository_id, sha) JOIN commit_file USING (repository_id, sha)
    UNION ALL
    SELECT member.root_id, made.sha, made.ts, iif(is_workspace, substr(file, length(root_path) + 2), file)
    FROM member JOIN reported_commit AS made ON made.session_id = member.id AND subject NOT NULL
    JOIN session ON session.id = member.id JOIN repository ON repository.id = session.repository_id
    JOIN file_use AS use ON use.session_id = member.id AND use.relation = 'edited' AND use.ts <= made.ts
    WHERE NOT EXISTS (SELECT 1 FROM git_commit WHERE repository_id = repository.id)"""
_EDITS_BY_BRANCH = """
    SELECT DISTINCT root_id, coalesce(branch = default_branch, branch IN ('main', 'master', 'trunk')) FROM (
        SELECT member.root_id, coalesce(turn.branch, session.branch) AS branch, default_branch
        FROM member JOIN session ON session.id = member.id JOIN repository ON repository.id = session.repository_id
        CROSS JOIN file_use AS use ON use.session_id = member.id AND use.relation = 'edited'
            AND +use.repository_id = session.repository_id
        CROSS JOIN tool_call AS call ON call.id = call_id AND call.session_id = member.id
        LEFT JOIN turn ON turn.session_id = member.id AND turn.seq = call.turn_seq)
    WHERE branch NOT NULL"""


def observe(store: Store, trigger: str | None, roots: list[str]) -> Measure:
    kind, _, detail = (trigger or "").partition(":")
    return _READERS[kind](Sessions(store, roots), detail)


def is_measurable(store: Store, trigger: str | None) -> bool:
    """False too for a lesson whose problem can no longer be recognised, since finding none would then prove nothing."""
    kind, _, detail = (trigger or "").partition(":")
    return measuring.measure(store, detail, []) is not None if kind == "lesson" else bool(kind)


def _measure(exposed: Iterable[str], hits: Counter[str]) -> Measure:
    return Measure({*exposed, *hits}, hits)


def _unmeasured(sessions: Sessions, _: str) -> Measure:
    return _measure(
        sessions.counted("FROM member JOIN session ON session.id = member.id WHERE tool_calls > 0"), Counter()
    )


def _lesson(sessions: Sessions, lesson_id: str) -> Measure:
    return measuring.measure(sessions.store, lesson_id, sessions.roots) or _unmeasured(sessions, "")


def _failure(sessions: Sessions, detail: str) -> Measure:
    from axctl.base.signatures import masked
    from axctl.shell.commands import command_norm

    calls = sessions.rows(
        f"""SELECT root_id, coalesce(command_norm, name), iif(is_failure
            AND outcome NOT IN ('guardrail', 'search_miss'), coalesce(signature, ''), NULL) {_CALLS}"""
    )
    # A command may itself hold a colon, as `npm run test:unit` does, so the longest one that ran wins.
    names = {name for _, name, _ in calls if f"{detail}:".startswith(f"{name}:")}
    written = max(names, key=len, default=detail.partition(":")[0])
    name, error = written if names else command_norm(written), masked(detail[len(written) + 1 :])
    replacements = sessions.store.column(
        """SELECT DISTINCT fixed.command_norm FROM mistake
        JOIN tool_call AS failed ON failed.id = call_id AND failed.session_id = mistake.session_id
        JOIN tool_call AS fixed ON fixed.id = fix_call_id AND fixed.session_id = mistake.session_id
        WHERE failed.command_norm = ?""",
        (name,),
    )
    return _measure(
        (root for root, ran, _ in calls if ran == name or ran in replacements),
        Counter(root for root, ran, failure in calls if ran == name and failure is not None and error in failure),
    )


def _fix_chain(sessions: Sessions, directory: str) -> Measure:
    commits = f"""FROM ({_COMMITTED_FILES}) AS member WHERE ts <= :ripe AND iif(:directory = '.',
        NOT instr(file, '/'), substr(file, 1, length(:directory) + 1) = :directory || '/')"""
    fixed = f"{commits} AND sha IN (SELECT feature_sha FROM fix_chain) GROUP BY root_id, sha"
    known = {"ripe": clock.days_ago(FIX_DAYS), "directory": directory.rstrip("/")}
    return _measure(sessions.counted(commits, **known), sessions.counted(fixed, **known))


def _unchecked_edits(sessions: Sessions, _: str) -> Measure:
    edited = sessions.rows(
        "SELECT DISTINCT root_id, path FROM member JOIN file_use ON session_id = member.id AND relation = 'edited'"
    )
    unchecked = sessions.store.column("SELECT session_id FROM verification_gap WHERE gap != 'last_check_red'")
    editors = (root for root, path in edited if not is_documentation(path))
    return _measure(editors, Counter(set(unchecked).intersection(sessions.roots)))


def _default_branch_edits(sessions: Sessions, _: str) -> Measure:
    edits = sessions.rows(_EDITS_BY_BRANCH)
    return _measure((root for root, _ in edits), Counter(root for root, is_default in edits if is_default))


_READERS: dict[str, Callable[[Sessions, str], Measure]] = {
    "": _unmeasured,
    "lesson": _lesson,
    "restated": lambda sessions, lesson_id: moments.measure(sessions.store, lesson_id, sessions.roots),
    "failure": _failure,
    "correction": directions.repeats,
    "verification-gap": _unchecked_edits,
    "fix-chain": _fix_chain,
    "default-branch-edit": _default_branch_edits,
}
