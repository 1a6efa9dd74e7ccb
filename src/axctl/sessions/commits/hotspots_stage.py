"""Find the directories where a checklist in the agent's setup would prevent repeat fixes."""

import json

from axctl.base.records import content_id
from axctl.store import marks
from axctl.store.database import Store
from axctl.store.stages import Context, Counts, Stage

VERSION = 1
_REPOSITORIES = "SELECT id, name FROM repository WHERE id IN (SELECT repository_id FROM fix_chain)"
_CHAINS = """SELECT fix_sha, feature_sha, ts, days_between, confidence, overlap_files FROM fix_chain
    WHERE repository_id = ?"""


def _refresh(store: Store) -> int:
    from axctl.sessions.commits.fix_chains import Chain, skill_candidates

    rows = []
    for repository_id, name in store.rows(_REPOSITORIES):
        chains = [Chain._make((*chain, json.loads(files))) for *chain, files in store.rows(_CHAINS, (repository_id,))]
        for *described, files, shas, last_seen in skill_candidates(name, chains):
            identity = (content_id(repository_id, described[0]), repository_id)
            rows.append((*identity, *described, len(shas), json.dumps(files), json.dumps(shas), last_seen))
    with store.transaction():
        store.run("DELETE FROM skill_candidate")
        store.run_many(f"INSERT INTO skill_candidate VALUES (?{', ?' * 12})", rows)
    return len(rows)


def run(context: Context) -> Counts:
    store = context.store
    is_current = store.value("SELECT 1 FROM stage_mark WHERE stage = 'harness' AND version = ?", (VERSION,))
    with marks.changed_sessions(store, "harness", VERSION):
        return {"skill_candidates": 0 if is_current else _refresh(store)}


STAGE = Stage("harness", run)
