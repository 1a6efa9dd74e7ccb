"""Derive proposals from authored retros."""

import zlib

from axctl.store import marks
from axctl.store.stages import Context, Counts, Stage

VERSION = 1
_AUTHORED = "SELECT session_id, created_at FROM retro WHERE source != 'heuristic' ORDER BY 1"
_DERIVED = "SELECT count(*) FROM proposal WHERE pattern IN ('retro', 'retro_entry') AND status = 'open'"


def run(context: Context) -> Counts:
    store = context.store
    if (authored := store.rows(_AUTHORED)) or store.value(_DERIVED):
        version = zlib.crc32(repr([VERSION, authored]).encode())
        with marks.changed_sessions(store, "retro-proposals", version) as changed:
            if changed:
                from axctl.improve.derivation import from_retros

                from_retros(store)
    return {"open": store.value(_DERIVED)}


STAGE = Stage("retro-proposals", run)
