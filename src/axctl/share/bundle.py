"""The files that `ax share` publishes."""

import json
import os
from dataclasses import asdict, dataclass
from typing import Any

from axctl.base import paths
from axctl.base.home_paths import homes_of
from axctl.base.text import head_and_tail
from axctl.briefing.journal import file_name
from axctl.costs.summary import session_spend
from axctl.sessions.listing import with_subagents
from axctl.share.markdown import readable
from axctl.share.scrub import Scrubber
from axctl.store import lookup as common
from axctl.store.database import Store

SCHEMA_VERSION = 1
_LONGEST_CALL_TEXT = 2000
_LONGEST_SUMMARY = 200

_SESSION = """
    SELECT session.id, source, iif(relation = 'subagent', parent_id, NULL) AS parent_id, agent_type, model,
        repository.name AS project, branch, cwd, started_at, ended_at, coalesce(title, description) AS summary
    FROM session LEFT JOIN repository ON repository.id = repository_id WHERE session.id = ?"""
# A fork is shared with the history that it copied. What the harness injected, such as instruction files, is not.
_RECORDS = {
    "turns": """SELECT seq, ts, role, kind, model, text FROM turn_row
        WHERE session_id = ? AND kind NOT IN ('system_context', 'skill_context') ORDER BY seq""",
    "tool_calls": """SELECT turn_seq, ts, name, status, exit_code, duration_ms, command, target, input, output
        FROM tool_call_row WHERE session_id = ? ORDER BY seq""",
    "files": """SELECT coalesce(file, path) AS path, relation, sum(additions) AS additions, sum(deletions) AS deletions
        FROM file_use_row WHERE session_id = ? GROUP BY 1, 2 ORDER BY 1, 2""",
}


@dataclass(frozen=True)
class Bundle:
    session_id: str
    turns: int
    tool_calls: int
    subagents: int
    size_bytes: int
    # The redaction rules that fired.
    rules: list[str]
    files: dict[str, str]


def _usage(store: Store, session_ids: list[str]) -> dict[str, Any] | None:
    return asdict(spend) if (spend := session_spend(store, session_ids)) else None


def _document(store: Store, session: dict[str, Any], homes: set[str]) -> dict[str, Any]:
    records = {name: store.dicts(sql, (session["id"],)) for name, sql in _RECORDS.items()}
    scrubber = Scrubber(homes)
    document: dict[str, Any] = scrubber.value({"session": session, **records, "usage": _usage(store, [session["id"]])})
    # Text is cut only now that it is redacted.
    for call in document["tool_calls"]:
        call |= {name: head_and_tail(call[name], _LONGEST_CALL_TEXT) for name in ("input", "output")}
    tasks = (turn["text"] for turn in document["turns"] if turn["kind"] in ("human", "subagent_task"))
    document["session"]["summary"] = (document["session"]["summary"] or next(tasks, ""))[:_LONGEST_SUMMARY]
    redactions = {"applied": bool(scrubber.rules), "rules": sorted(scrubber.rules)}
    return {"schema_version": SCHEMA_VERSION, **document, "redactions": redactions}


def build(store: Store, prefix: str) -> Bundle:
    family = with_subagents(store, [common.session_id(store, prefix)])
    sessions = [store.dicts(_SESSION, (session_id,))[0] for session_id in family]
    home = paths.home().rstrip("/")
    homes = {home, os.path.realpath(home or "/")}.union(*(homes_of(session["cwd"] or "") for session in sessions))
    main, *children = documents = [_document(store, session, homes) for session in sessions]
    subagents = {f"subagent-{file_name(child['session']['id'])}.json": child for child in children}
    counts = {name: sum(len(document[name]) for document in documents) for name in ("turns", "tool_calls")}
    rules = sorted({rule for document in documents for rule in document["redactions"]["rules"]})
    index = {
        "schema_version": SCHEMA_VERSION,
        "session": main["session"],
        "totals": {**counts, "subagents": len(children), "usage": _usage(store, family)},
        "subagents": [child["session"] | {"file": name} for name, child in subagents.items()],
        "redactions": {"applied": bool(rules), "rules": rules},
    }
    files = {
        name: json.dumps(content, indent=2, ensure_ascii=False) + "\n"
        for name, content in {"index.json": index, "session.json": main, **subagents}.items()
    }
    files["session.md"] = readable(documents)
    size = sum(len(content.encode()) for content in files.values())
    return Bundle(main["session"]["id"], counts["turns"], counts["tool_calls"], len(children), size, rules, files)
