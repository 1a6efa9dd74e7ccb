"""Give each commit a kind, and chain fixes to the features before them."""

import json

from axctl.store import marks
from axctl.store.database import Store
from axctl.store.stages import Context, Counts, Stage

VERSION = 1
_KNOWN, _KINDED = (f"SELECT repository_id, sha FROM {table}" for table in ("known_commit", "commit_kind"))
_CHANGED = f"""SELECT repository_id FROM ({_KNOWN} EXCEPT {_KINDED})
    UNION SELECT repository_id FROM ({_KINDED} EXCEPT {_KNOWN})"""
# A commit known only from a transcript is taken to hold what its session edited since its last commit.
_COMMITS = """
    SELECT sha, ts, subject, body, iif(session_id IS NULL,
        (SELECT json_group_array(file) FROM commit_file WHERE repository_id = ?1 AND sha = own.sha),
        (SELECT json_group_array(DISTINCT iif(is_workspace, substr(file, length(root_path) + 2), file))
        FROM repository CROSS JOIN file_use WHERE repository.id = ?1 AND session_id = own.session_id
            AND relation = 'edited' AND iif(is_workspace, instr(file, root_path || '/') = 1, repository_id = ?1)
            AND ts <= own.ts AND ts > (SELECT coalesce(max(ts), '') FROM reported_commit
                WHERE session_id = own.session_id AND ts < own.ts)))
    FROM known_commit AS own WHERE repository_id = ?1 GROUP BY sha"""


def _refresh(store: Store, repository_id: str) -> int:
    from axctl.sessions.commits.fix_chains import TypedCommit, fix_chains
    from axctl.sessions.commits.kinds import commit_kind

    kinds, commits = [], []
    for sha, ts, subject, body, files in store.rows(_COMMITS, (repository_id,)):
        kind, confidence = commit_kind(subject)
        kinds.append((repository_id, sha, ts, subject, kind, confidence))
        commits.append(TypedCommit(sha, ts, kind, subject, body, json.loads(files)))
    chains = [(repository_id, *chain[:-1], len(chain.files), json.dumps(chain.files)) for chain in fix_chains(commits)]
    with store.transaction():
        for table in ("commit_kind", "fix_chain"):
            store.run(f"DELETE FROM {table} WHERE repository_id = ?", (repository_id,))
        store.run_many("INSERT INTO commit_kind VALUES (?, ?, ?, ?, ?, ?)", kinds)
        store.run_many("INSERT INTO fix_chain VALUES (?, ?, ?, ?, ?, ?, ?, ?)", chains)
        # The chains have changed, whether or not a session has.
        store.run("DELETE FROM stage_mark WHERE stage = 'harness'")
    return len(chains)


def run(context: Context) -> Counts:
    store = context.store
    seen = store.value("SELECT revision FROM stage_mark WHERE stage = 'closure' AND version = ?", (VERSION,))
    if seen == store.value("SELECT value FROM counter WHERE name = 'revision'"):
        return {"fix_chains": 0}
    everything = "SELECT repository_id FROM known_commit UNION SELECT repository_id FROM commit_kind"
    with marks.changed_sessions(store, "closure", VERSION):
        return {
            "fix_chains": sum(_refresh(store, one) for one in store.column(everything if seen is None else _CHANGED))
        }


STAGE = Stage("closure", run)
