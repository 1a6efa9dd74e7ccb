"""Derive proposals from lessons and from the habits of recent sessions."""

import json
import zlib

from axctl.store import marks
from axctl.store.stages import Context, Counts, Stage

VERSION = 1
# What can change with no new session: a file that retires or causes a lesson, a commit, a review of a label.
_OTHER_INPUTS = """
    SELECT id, text, retired_reason, blame_path, blame_line, blame_text FROM lesson ORDER BY id;
    SELECT * FROM lesson_decision ORDER BY 1, 2, 3;
    SELECT id, fix_chain_count FROM skill_candidate ORDER BY id;
    SELECT turn_id, status, target FROM label_review ORDER BY 1;
    SELECT count(*) FROM session; SELECT count(*) FROM rule_result; SELECT count(*) FROM verification_gap"""
_GIVEN = "(SELECT value FROM json_each(:ids))"
_EDIT_BRANCHES = f"""
    DELETE FROM edit_branch WHERE session_id IN {_GIVEN};
    INSERT OR IGNORE INTO edit_branch
    SELECT session.id, coalesce(turn.branch, session.branch) FROM session
    CROSS JOIN file_use AS use ON use.session_id = session.id AND use.relation = 'edited'
        AND +use.repository_id = session.repository_id
    CROSS JOIN tool_call_row AS call ON call.id = call_id AND call.session_id = session.id
    LEFT JOIN turn_row AS turn ON turn.session_id = session.id AND turn.seq = call.turn_seq
    WHERE session.id IN {_GIVEN} AND coalesce(turn.branch, session.branch) NOT NULL"""


def run(context: Context) -> Counts:
    store = context.store
    with marks.changed_sessions(store, "edit-branches", VERSION) as changed, store.transaction():
        store.run(_EDIT_BRANCHES, {"ids": json.dumps(changed)})
    version = zlib.crc32(repr([VERSION, store.rows(_OTHER_INPUTS)]).encode())
    with marks.changed_sessions(store, "proposals", version) as changed:
        if changed:
            from axctl.improve.derivation import from_evidence

            from_evidence(store)
    return {"open": store.value("SELECT count(*) FROM proposal WHERE status = 'open'")}


STAGE = Stage("proposals", run)
