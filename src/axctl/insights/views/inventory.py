"""What the graph holds, and whether it hangs together."""

from axctl.insights.views import graph
from axctl.insights.views.view import Insight
from axctl.store.scope import during, in_repositories, in_scope

_RAN = during("started_at", "ended_at")
_OWN_SESSIONS = f"FROM session WHERE repository_id = repository.id AND {_RAN}"
_OWN_COMMITS = f"WHERE repository_id = repository.id AND {during()}"
_LAST_SEEN = f"""(SELECT max(ts) FROM (
    SELECT ended_at AS ts {_OWN_SESSIONS} UNION ALL SELECT max(ts) FROM git_commit {_OWN_COMMITS}))"""
_WAS_SEEN = "(last_seen NOT NULL OR coalesce(:after, :before) IS NULL)"
# A folder that is gone was a repository if its sessions named a branch.
_WAS_REPOSITORY = "(NOT is_workspace OR repository.id IN (SELECT repository_id FROM session WHERE branch NOT NULL))"
_KNOWN_REPOSITORIES = f"{_WAS_REPOSITORY} AND {in_repositories('repository.id')} AND {_WAS_SEEN}"
_NO_REPOSITORY = "No session ran in a git repository."

_REPOSITORIES = f"""
    SELECT *, {_LAST_SEEN} AS last_seen,
        (SELECT count(*) FROM checkout WHERE repository_id = repository.id) AS checkout_count,
        (SELECT json_group_array(path ORDER BY path) FROM checkout WHERE repository_id = repository.id)
            AS checkout_paths,
        (SELECT json_group_array(DISTINCT branch ORDER BY branch) FROM checkout
            WHERE repository_id = repository.id AND branch NOT NULL) AS checkout_branches
    FROM repository WHERE {_KNOWN_REPOSITORIES} ORDER BY last_seen DESC, id LIMIT :limit"""

_CHECKOUTS = f"""
    WITH own AS MATERIALIZED (SELECT * FROM session WHERE {_RAN}),
    made AS MATERIALIZED (
        SELECT DISTINCT checkout_id, produced.repository_id, sha FROM produced JOIN own ON own.id = session_id
        WHERE confidence != 'low')
    SELECT name AS repository_name, checkout.path, checkout.branch, worktree_name, head_sha, dirty,
        count(own.id) AS session_count, coalesce(sum(turns), 0) AS turn_count,
        coalesce(sum(tool_calls), 0) AS tool_call_count, coalesce(sum(tool_errors), 0) AS tool_failure_count,
        (SELECT count(*) FROM made WHERE checkout_id = checkout.id) AS produced_count,
        (SELECT count(*) FROM made JOIN commit_file USING (repository_id, sha) WHERE checkout_id = checkout.id)
            AS touched_count,
        max(ended_at) AS last_seen
    FROM checkout JOIN repository ON repository.id = checkout.repository_id
        LEFT JOIN own ON own.checkout_id = checkout.id
    WHERE {_WAS_REPOSITORY} AND {in_repositories("repository.id")}
    GROUP BY checkout.id HAVING {_WAS_SEEN}
    ORDER BY session_count DESC, turn_count DESC, produced_count DESC, checkout.id LIMIT :limit"""

_GIT = f"""
    SELECT *, {_LAST_SEEN} AS last_seen,
        (SELECT count(*) FROM checkout WHERE repository_id = repository.id) AS checkout_count,
        (SELECT count(*) {_OWN_SESSIONS}) AS session_count,
        (SELECT count(checkout_id) {_OWN_SESSIONS}) AS checkout_linked_session_count,
        (SELECT count(*) FROM git_commit {_OWN_COMMITS}) AS commit_count,
        (SELECT count(*) FROM git_commit JOIN commit_file USING (repository_id, sha) {_OWN_COMMITS}) AS touched_count,
        (SELECT count(DISTINCT sha) FROM produced JOIN git_commit USING (repository_id, sha) {_OWN_COMMITS}
            AND confidence != 'low') AS produced_count
    FROM repository WHERE {_KNOWN_REPOSITORIES}
    ORDER BY session_count DESC, produced_count DESC, commit_count DESC, id LIMIT :limit"""

_SESSIONS = f"""
    SELECT latest.id, source, name AS project, cwd, model, started_at, ended_at,
        iif(is_workspace, NULL, repository.id) AS repository, iif(is_workspace, NULL, checkout.path) AS checkout,
        tool_calls AS tool_call_count, tool_errors AS tool_failure_count,
        (SELECT count(*) FROM friction WHERE session_id = latest.id) AS friction_event_count,
        (SELECT count(*) FROM plan WHERE session_id = latest.id) AS plan_snapshot_count
    FROM (SELECT * FROM session WHERE {in_repositories()} AND {_RAN}
        ORDER BY ended_at DESC, id LIMIT :limit)
        AS latest
        LEFT JOIN repository ON repository.id = latest.repository_id LEFT JOIN checkout ON checkout.id = checkout_id
    ORDER BY ended_at DESC, latest.id"""

_FILE_EVIDENCE = f"""
    SELECT * FROM (
        SELECT file_use.relation, source, call.name AS tool, evidence, count(*) AS edge_count,
            max(file_use.ts) AS last_seen,
            row_number() OVER (PARTITION BY file_use.relation ORDER BY count(*) DESC, source, call.name, evidence)
                AS place
        FROM file_use JOIN session ON session.id = file_use.session_id
            LEFT JOIN tool_call_row AS call ON call.id = call_id AND call.session_id = file_use.session_id
        WHERE {in_scope("file_use")} GROUP BY 1, 2, 3, 4)
    WHERE place <= :limit ORDER BY edge_count DESC, relation, place"""

VIEWS = (
    Insight("schema", "What does the graph hold?", "table count note", graph.tables, "", is_filtered=False),
    Insight(
        "repositories",
        "Which repositories are known?",
        "id name remote_url root_path* initial_commit default_branch checkout_count checkout_paths[] "
        "checkout_branches[] last_seen",
        _REPOSITORIES,
        _NO_REPOSITORY,
    ),
    Insight(
        "checkouts",
        "In which clones and worktrees does work happen?",
        "repository_name path* branch* worktree_name* head_sha* dirty* session_count turn_count tool_call_count "
        "tool_failure_count produced_count touched_count last_seen",
        _CHECKOUTS,
        _NO_REPOSITORY,
    ),
    Insight(
        "git",
        "How well do sessions connect to git?",
        "name remote_url* root_path* checkout_count session_count checkout_linked_session_count commit_count "
        "touched_count produced_count last_seen",
        _GIT,
        _NO_REPOSITORY,
    ),
    Insight(
        "sessions",
        "How much evidence does each recent session have?",
        "id source project cwd* model* started_at* ended_at repository* checkout* tool_call_count tool_failure_count "
        "friction_event_count plan_snapshot_count",
        _SESSIONS,
        "No session was found.",
    ),
    Insight(
        "file-evidence",
        "Is file activity captured for every harness?",
        "relation source tool evidence edge_count last_seen",
        _FILE_EVIDENCE,
        "No session edited, read or searched a file.",
    ),
    Insight("graph-health", "Is the data consistent?", "check count examples[]", graph.health, "", is_filtered=False),
)
