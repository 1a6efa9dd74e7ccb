"""Which errors lie behind a row of the `tools` insight, and in which sessions?"""

from dataclasses import dataclass

from axctl.store.database import Store
from axctl.store.scope import EVERYTHING, Scope, in_scope


@dataclass(frozen=True)
class FailedCall:
    session_id: str
    turn_seq: int
    ts: str | None
    subject: str | None
    exit_code: int | None
    output: str


@dataclass(frozen=True)
class ErrorGroup:
    signature: str | None
    count: int
    sessions: int
    latest: list[FailedCall]


_MOST_EXAMPLES = 5
# A failed call's first named failure. A red check with none has only counts and a runner's last words to offer.
ERROR = """coalesce(
    (SELECT min(name) FROM failure_hit WHERE session_id = tool_call.session_id AND call_id = tool_call.id),
    iif(check_result = 'red', NULL, signature))"""
_FAILED = f"""
    SELECT {ERROR} AS signature, session_id, turn_seq, ts, coalesce(command, target) AS subject, exit_code, output
    FROM tool_call
    WHERE is_failure AND {in_scope("tool_call")}
        AND command_norm IS :command AND (:command NOT NULL OR name = :name)
        AND (:exit_code IS NULL OR exit_code = :exit_code) ORDER BY ts DESC, id"""


def count(store: Store, scope: Scope = EVERYTHING) -> int:
    return int(
        store.value(f"SELECT count(*) FROM tool_call WHERE is_failure AND {in_scope('tool_call')}", scope.parameters)
    )


def errors_of(
    store: Store,
    name: str,
    command: str | None,
    exit_code: int | None,
    scope: Scope = EVERYTHING,
    *,
    limit: int = 50,
) -> list[ErrorGroup]:
    """The commonest error first. A command's are those of every tool that ran it, with any exit code unless given."""
    calls: dict[str | None, list[FailedCall]] = {}
    for row in store.dicts(_FAILED, scope.parameters | {"name": name, "command": command, "exit_code": exit_code}):
        signature = row.pop("signature")
        calls.setdefault(signature, []).append(FailedCall(**row))
    groups = [
        ErrorGroup(signature, len(found), len({call.session_id for call in found}), found[:_MOST_EXAMPLES])
        for signature, found in calls.items()
    ]
    return sorted(groups, key=lambda group: -group.count)[:limit]
