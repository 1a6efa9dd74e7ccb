"""Replay a store's failed runs in time order, and show each hint that the failure hook would have given.

    AX_DATA_DIR=/path/to/data python benchmarks/failure_hints.py [--hints]

A run is told only what had happened before it. With `--hints`, each is printed as one line of JSON.
"""

import argparse
import json
import os
import sys
from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from axctl.base import clock
from axctl.base.period import Period
from axctl.briefing.known_failures import DAYS, FEWEST_SESSIONS, KnownFailure, hint_text, worth_telling
from axctl.memory.failures import serving
from axctl.memory.handoff import threads
from axctl.store import database
from axctl.store.database import Store
from axctl.store.scope import Scope

_RED = """
    SELECT count(*), total(EXISTS (SELECT 1 FROM failure_hit WHERE session_id = call.session_id AND call_id = call.id))
    FROM tool_call AS call WHERE check_result = 'red'"""
_RUNS = """
    SELECT hit.session_id, root_id, repository_id, call_id, hit.ts, hit.turn_seq, json_group_array(hit.name)
    FROM failure_hit AS hit JOIN session ON session.id = hit.session_id GROUP BY 1, call_id ORDER BY hit.ts"""
_OUTPUT = "SELECT output FROM tool_call WHERE session_id = ? AND id = ?"
_IS_OWN_WORK = "SELECT is_own_work FROM failure_hit WHERE session_id = ? AND call_id = ? AND name = ?"


def hints(store: Store) -> Iterator[dict[str, Any]]:
    met: dict[str, set[str]] = defaultdict(set)
    told: dict[str, set[str]] = defaultdict(set)
    for session_id, root_id, place, call_id, ts, turn_seq, names in store.rows(_RUNS):
        fresh = set(json.loads(names)) - told[session_id]
        for name in fresh:
            met[name].add(root_id)
        if not any(len(met[name]) > FEWEST_SESSIONS for name in fresh):
            continue
        oldest = clock.stamp(clock.parse(ts) - timedelta(days=DAYS))
        served = serving.served(store, Scope(Period(oldest, ts), (place,))).get(place, {})
        known = [KnownFailure(fields) for fields in served.get("failures", ())]
        own = {root_id, threads.thread_of(store, root_id)}
        output = store.value(_OUTPUT, (session_id, call_id))
        if found := worth_telling(known, output, own, oldest, told[session_id]):
            told[session_id] |= {one.name for one in found}
            is_own = bool(store.value(_IS_OWN_WORK, (session_id, call_id, found[0].name)))
            hint = hint_text(found, output, root_id, oldest)
            where = {"session_id": session_id, "call_id": call_id, "turn_seq": turn_seq, "ts": ts}
            yield where | {"name": found[0].name, "is_own_work": is_own, "hint": hint}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hints", action="store_true")
    arguments = parser.parse_args()
    if not os.environ.get("AX_DATA_DIR"):
        sys.exit("Set AX_DATA_DIR to the store to replay.")
    with database.reading() as store:
        [(red, named)], found = store.rows(_RED), list(hints(store))
    for hint in found if arguments.hints else ():
        print(json.dumps(hint))
    own = sum(hint["is_own_work"] for hint in found)
    print(f"{named:.0f} of {red} red runs named; {len(found)} hints, {own} on the session's own work", file=sys.stderr)


if __name__ == "__main__":
    main()
