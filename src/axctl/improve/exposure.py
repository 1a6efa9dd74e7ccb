"""Reading a trigger against sessions: which could have had the problem, and how often each did."""

from collections import Counter
from typing import NamedTuple

from axctl.base import clock
from axctl.base.file_kinds import is_documentation
from axctl.improve.members import Sessions
from axctl.lessons import measuring
from axctl.store.database import Store

IDLE_MINUTES = 30
# A commit counts once this long has passed without, or with, a fix.
FIX_DAYS = 14
_DEFAULT_BRANCHES = "('main', 'master', 'trunk')"
# The harness reports the end a moment after the last line, or now and then a moment before it.
HAS_ENDED = """EXISTS (SELECT 1 FROM journal_event WHERE session_id = session.id AND kind = 'ended'
    AND julianday(ts) >= julianday(session.ended_at) - 5.0 / 86400)"""
IS_STARTED_BY_AX = "EXISTS (SELECT 1 FROM journal_event WHERE session_id = session.id AND kind = 'started_by_ax')"
_EDITS = "FROM member JOIN file_use ON file_use.session_id = member.id AND relation = 'edited'"
_CALLS = "FROM member JOIN tool_call AS call ON call.session_id = member.id"
# Of each session that edited files: the branch that it was on, and whether that is the default one.
EDIT_BRANCHES = f"""
    SELECT DISTINCT member.root_id, edit_branch.branch,
        coalesce(edit_branch.branch = default_branch, edit_branch.branch IN {_DEFAULT_BRANCHES})
    FROM member JOIN edit_branch ON session_id = member.id JOIN session ON session.id = member.id
    JOIN repository ON repository.id = repository_id"""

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


class Exposure(NamedTuple):
    exposed: set[str]
    occurrences: Counter[str]


def idle_since(minutes: int = IDLE_MINUTES) -> str:
    return clock.days_ago(minutes / 1440)


def observe(store: Store, trigger: str | None, roots: list[str]) -> Exposure:
    kind, _, detail = (trigger or "").partition(":")
    exposed, hits = _READERS[kind](Sessions(store, roots), detail)
    return Exposure({*exposed, *hits}, hits)


def is_measurable(store: Store, trigger: str | None) -> bool:
    """False too for a lesson whose problem can no longer be recognised, since finding none would then prove nothing."""
    kind, _, detail = (trigger or "").partition(":")
    return measuring.measure(store, detail, []) is not None if kind == "lesson" else bool(kind)


_Reading = tuple[Counter[str], Counter[str]]


def _unmeasured(sessions: Sessions, _: str) -> _Reading:
    return sessions.counted("FROM member JOIN session ON session.id = member.id WHERE tool_calls > 0"), Counter()


def _lesson(sessions: Sessions, lesson_id: str) -> _Reading:
    found = measuring.measure(sessions.store, lesson_id, sessions.roots)
    return (Counter(found.exposed), found.occurrences) if found else _unmeasured(sessions, "")


def _failure(sessions: Sessions, detail: str) -> _Reading:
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
    return (
        Counter(root for root, ran, _ in calls if ran == name or ran in replacements),
        Counter(root for root, ran, failure in calls if ran == name and failure is not None and error in failure),
    )


def _correction(sessions: Sessions, detail: str) -> _Reading:
    from axctl.improve.directions import key_of, said_in
    from axctl.shell.similarity import is_similar

    target, _, words = detail.partition(":")
    key = key_of(words)
    said = [one for one in said_in(sessions) if target in one.targets]
    return (
        sessions.counted("FROM member JOIN session ON session.id = member.id WHERE user_turns >= 2"),
        Counter(one.root_id for one in said if not words or any(is_similar(form, one.stems) for form in key)),
    )


def _verification_gap(sessions: Sessions, _: str) -> _Reading:
    gaps = set(sessions.store.column("SELECT session_id FROM verification_gap"))
    return _code_editors(sessions), Counter(gaps.intersection(sessions.roots))


def _code_editors(sessions: Sessions) -> Counter[str]:
    edited = sessions.rows(f"SELECT DISTINCT root_id, path {_EDITS}")
    return Counter(root for root, path in edited if not is_documentation(path))


def _fix_chain(sessions: Sessions, directory: str) -> _Reading:
    commits = f"""FROM ({_COMMITTED_FILES}) AS member WHERE ts <= :ripe AND iif(:directory = '.',
        NOT instr(file, '/'), substr(file, 1, length(:directory) + 1) = :directory || '/')"""
    fixed = f"{commits} AND sha IN (SELECT feature_sha FROM fix_chain) GROUP BY root_id, sha"
    known = {"ripe": clock.days_ago(FIX_DAYS), "directory": directory.rstrip("/")}
    return sessions.counted(commits, **known), sessions.counted(fixed, **known)


def _default_branch_edit(sessions: Sessions, _: str) -> _Reading:
    edits = sessions.rows(EDIT_BRANCHES)
    return Counter(row[0] for row in edits), Counter(root for root, _, is_default in edits if is_default)


_READERS = {
    "": _unmeasured,
    "lesson": _lesson,
    "failure": _failure,
    "correction": _correction,
    "verification-gap": _verification_gap,
    "fix-chain": _fix_chain,
    "default-branch-edit": _default_branch_edit,
}
