"""Derive proposals from lessons."""

import zlib

from axctl.store import marks
from axctl.store.stages import Context, Counts, Stage

VERSION = 2
# A mining, a file that retires or causes a lesson, a lesson from outside, a decision.
_INPUTS = """
    SELECT id, text, sessions, retired_reason, blame_path, blame_line, blame_text FROM lesson ORDER BY id;
    SELECT * FROM lesson_decision ORDER BY 1, 2, 3;
    SELECT revision FROM stage_mark WHERE stage = 'lessons'"""


def run(context: Context) -> Counts:
    store = context.store
    version = zlib.crc32(repr([VERSION, store.rows(_INPUTS)]).encode())
    if not store.value("SELECT 1 FROM stage_mark WHERE stage = 'proposals' AND version = ?", (version,)):
        with marks.changed_sessions(store, "proposals", version):
            from axctl.improve import proposals
            from axctl.improve.patterns import lessons

            proposals.level(store, lessons.PATTERNS, lessons.found(store))
    return {"open": store.value("SELECT count(*) FROM proposal WHERE status = 'open'")}


STAGE = Stage("proposals", run)
