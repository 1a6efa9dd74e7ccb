"""The two insights about the graph itself: its tables, and the checks of its consistency."""

import json

from axctl.insights.views.view import Filters, Row
from axctl.store.database import Store

_NOTES = {
    "agent": "Subagent definitions",
    "checkout": "Clones, worktrees and workspaces",
    "checkpoint": "Measurements of experiments",
    "classifier_result": "Labels on human turns",
    "commit_file": "Link: commit to the files that it touched",
    "commit_kind": "Each commit's kind",
    "compaction": "Times that a context was summarized",
    "diagnostic": "Technical findings in failed calls",
    "edited": "Link: session to a file that it changed",
    "experiment": "Accepted proposals under test",
    "fix_chain": "Link: fix to the feature that needed it",
    "friction": "Events that cost a session effort",
    "git_commit": "Commits, without merges",
    "hook_backtest": "What followed each block by a hook",
    "hook_run": "Runs of your hooks, from transcripts",
    "insight": "Claude Code's own reports on sessions",
    "journal_event": "What ax's hooks did",
    "label_review": "Your reviews of classifier labels",
    "lesson": "Mistakes that recur, with their fixes",
    "lesson_hit": "Link: lesson to each time that it happened",
    "decision": "What you decided about each lesson",
    "mistake": "Failures that could teach something",
    "opportunity": "Link: experiment to a session where it could matter",
    "plan": "Snapshots of the agent's to-do list",
    "price": "Prices of the models seen",
    "produced": "Link: session to commit",
    "pull_request": "Pull requests that sessions opened",
    "read_file": "Link: session to a file that it read",
    "repository": "Git projects and workspaces",
    "reported_commit": "Commits that sessions' own git commands printed",
    "retro": "What each session tried and learned",
    "role_tag": "Roles that you gave to skills",
    "searched_file": "Link: session to a path that it searched",
    "session": "Conversations, subagents included",
    "session_health": "Size and strain of each session",
    "skill": "Installed skills and commands",
    "skill_candidate": "Directories where fixes gather",
    "skill_decision": "Your decisions to keep or archive skills",
    "skill_use": "Link: session to a skill that it loaded",
    "spawned": "Link: parent to subagent",
    "team_lesson": "Lessons pooled by your team",
    "team_membership": "Repositories shared with your team",
    "team_trial": "Trials that your team runs",
    "tool_call": "Tool calls with their results",
    "turn": "Messages",
    "turn_analysis": "What turns do and mean",
    "usage": "Token counters of model requests",
    "verification_gap": "Sessions that left changes unchecked",
}
_LINKS = {
    "spawned": "session WHERE relation = 'subagent'",
    **{name: f"file_use WHERE relation = '{name}'" for name in ("edited", "read_file", "searched_file")},
}
_BOOKKEEPING = frozenset(
    """builtin_command call_directory classifier_run clone commit_origin commit_to_link counter directory file_use
    forgotten price_basis project_clue repository_alias repository_move rule_result
    session_load team_sent turn_title unit unit_session""".split()
)
_BOOKKEEPING_ENDS = ("_mark", "_to_index")


def tables(store: Store, _: Filters) -> list[Row]:
    stored = store.column("SELECT name FROM pragma_table_list WHERE type = 'table' AND name NOT LIKE 'sqlite%'")
    names = {name.removesuffix("_row") for name in stored if not name.endswith(_BOOKKEEPING_ENDS)} - _BOOKKEEPING
    return [
        {
            "table": name,
            "count": store.value(f"SELECT count(*) FROM {_LINKS.get(name, name)}"),
            "note": _NOTES.get(name),
        }
        for name in sorted({*names, *_LINKS, "classifier_result", "diagnostic", "session_health"})
    ]


_NO_SESSION = "NOT IN (SELECT id FROM session)"
# Each gives one line per fault.
_CHECKS = {
    "duplicate_file_identity": """
        SELECT path FROM file_use GROUP BY path HAVING count(DISTINCT concat_ws('/', repository_id, file)) > 1""",
    "repository_sibling": """
        SELECT remote_url FROM repository WHERE remote_url NOT NULL GROUP BY 1 HAVING count(*) > 1
        UNION SELECT initial_commit FROM repository WHERE initial_commit NOT NULL GROUP BY 1 HAVING count(*) > 1""",
    "missing_produced_scope": """
        SELECT session_id || ' to ' || sha FROM produced LEFT JOIN git_commit USING (repository_id, sha)
        WHERE ts IS NULL OR repository_id NOT IN (SELECT id FROM repository)""",
    "skill_collision": """
        SELECT name FROM skill WHERE status = 'live' GROUP BY name, source, scope, repository_id
        HAVING count(DISTINCT body) > 1""",
    "duplicate_relation_edges": """
        SELECT relation || ' ' || path FROM file_use
        GROUP BY session_id, call_id, relation, path HAVING count(*) > 1""",
    "provider_event_integrity": f"""
        SELECT 'turns of missing session ' || session_id FROM turn_row WHERE session_id {_NO_SESSION}
        UNION SELECT 'calls of missing session ' || session_id FROM tool_call_row WHERE session_id {_NO_SESSION}
        UNION SELECT 'subagent ' || id || ' has no parent' FROM session
            WHERE relation = 'subagent' AND parent_id {_NO_SESSION}
        UNION SELECT 'no session in ' || path FROM unit
            WHERE (source, key) NOT IN (SELECT source, key FROM unit_session)""",
}
_EXAMPLES = 3


def health(store: Store, _: Filters) -> list[Row]:
    faults = {check: sorted(store.column(sql)) for check, sql in _CHECKS.items()}
    return [
        {"check": check, "count": len(found), "examples": json.dumps(found[:_EXAMPLES])}
        for check, found in faults.items()
    ]
