"""Derive proposals from lessons and from the habits of recent sessions."""

import zlib

from axctl.ingest.request import Context, Counts, Stage
from axctl.store import marks

VERSION = 1
# What can change with no new session: a file that retires or causes a lesson, a commit, a review of a label.
_OTHER_INPUTS = """
    SELECT id, text, retired_reason, blame_path, blame_line, blame_text FROM lesson ORDER BY id;
    SELECT id, fix_chain_count FROM skill_candidate ORDER BY id;
    SELECT turn_id, status, target FROM label_review ORDER BY 1;
    SELECT count(*) FROM session; SELECT count(*) FROM rule_result; SELECT count(*) FROM verification_gap"""


def run(context: Context) -> Counts:
    store = context.store
    version = zlib.crc32(repr([VERSION, store.rows(_OTHER_INPUTS)]).encode())
    with marks.changed_sessions(store, "proposals", version) as changed:
        if changed:
            from axctl.loop.derivation import from_evidence

            from_evidence(store)
    return {"open": store.value("SELECT count(*) FROM proposal WHERE status = 'open'")}


STAGE = Stage(
    "proposals",
    run,
    after=("lessons", "git", "signals", "outcomes", "classifiers", "reaction-events", "closure", "harness"),
)
