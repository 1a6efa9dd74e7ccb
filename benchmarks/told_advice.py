"""Count, over the whole record, what speaks for and against each piece of advice that is told unasked.

    python benchmarks/told_advice.py [--samples] DATA_DIR...

Each argument is the data directory of an ingested history, which is only read. `--samples` adds what a reader needs to
judge the advice: some of its evidence, the matching calls that worked, and a plain text search for each thing that it
names, which owes nothing to its matcher. It exits 1 if the record contradicts an order that is told.
"""

import argparse
import os
import random
import sys
from collections import Counter

from axctl.base.text import one_line
from axctl.lessons import kinds
from axctl.lessons.dry_run import working_calls
from axctl.lessons.gate import Advice, Gate, are_few
from axctl.lessons.model import History, home_of
from axctl.store import database

SAMPLES = 4
CALL = "SELECT ts, coalesce(command, target, name), output FROM tool_call WHERE {}"
FIX = "SELECT error, fix, fix_call_id FROM mistake WHERE id = ? AND session_id = ?"
HOLDING = """
    SELECT call.row, root_id, iif(status = 'ok' AND NOT is_failure, 'exited well', 'failed or refused')
    FROM tool_call AS call JOIN session ON session.id = session_id
    WHERE instr(coalesce(command, target, ''), ?1) OR name = ?1 ORDER BY call.ts"""


def shown(store, condition, *parameters):
    [(ts, call, output), *_] = store.rows(CALL.format(condition), parameters)
    text = " ".join(output.split())
    cut = f"{text[:110]} [...] {text[-110:]}" if len(text) > 230 else text
    return f"{(ts or '')[:10]} {one_line(call, 190)}  =>  {cut}"


def some(items):
    return [items[at] for at in sorted(random.Random(0).sample(range(len(items)), min(SAMPLES, len(items))))]


def print_samples(store, advice, worked):
    print("\n  Failures that it cites:")
    for hit in some(advice.evidence):
        print("   -", shown(store, "id = ? AND session_id = ?", hit.ref, hit.session_id))
        for error, fix, call_id in store.rows(FIX, (hit.id, hit.session_id)):
            print(f"     error line: {error}")
            if fix and call_id:
                print("     then:", shown(store, "id = ? AND session_id = ?", call_id, hit.session_id))
    print(f"  Calls of the same form that worked, without its fix: {len(worked)}")
    for call in some(worked):
        print("   -", shown(store, "row = ?", call.row))
    for name in dict.fromkeys(advice.text.split("`")[1::2]):
        found = store.rows(HOLDING, (name.partition("*")[0] or name,))
        print(f"  Every call whose text holds `{name}`: {len(found)}")
        for result in sorted({row[2] for row in found}):
            own = [row for row in found if row[2] == result]
            print(f"    {result}: {len(own)} in {len({row[1] for row in own})} sessions, such as")
            for row in some(own)[:2]:
                print("     -", shown(store, "row = ?", row[0]))
    print()


def count(store, *, with_samples):
    """How many are told, held back, and told though contradicted."""
    gate, totals = Gate(store), Counter()
    for _, advice in kinds.mined(kinds.observed(History(store))):
        if not isinstance(advice, Advice):
            continue
        is_told = gate.judged(advice).is_harmless
        totals["told" if is_told else "held back"] += 1
        if not is_told:
            continue
        worked = list(working_calls(store, advice.matcher, home_of(advice)))
        since = sum(call.ts > advice.evidence[0].ts for call in worked)
        failed, sessions = len(advice.evidence), len({one.root_id for one in advice.evidence})
        totals["contradicted"] += not advice.only_reports and not are_few(since, failed)
        print(f"* {advice.text}")
        print(
            f"  {'report' if advice.only_reports else 'order'}: failed {failed} times in {sessions} sessions, "
            f"{advice.evidence[0].ts[:10]} to {advice.evidence[-1].ts[:10]}; "
            f"the form worked {len(worked)} times, {since} of them since the first failure"
        )
        if with_samples:
            print_samples(store, advice, worked)
    return totals


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("directories", nargs="+", metavar="DATA_DIR")
    parser.add_argument("--samples", action="store_true")
    arguments, totals = parser.parse_args(), Counter()
    for directory in arguments.directories:
        if not os.path.isfile(os.path.join(directory, "ax.db")):
            sys.exit(f"{directory} holds no store. Ingest with AX_DATA_DIR set to it first.")
        os.environ["AX_DATA_DIR"] = directory
        with database.reading() as store:
            sql = "SELECT count(*), date(min(started_at)), date(max(started_at)) FROM session WHERE is_top_level"
            print("\n## {}: {} sessions, {} to {}\n".format(os.path.basename(directory), *store.rows(sql)[0]))
            totals.update(count(store, with_samples=arguments.samples))
    print("\n" + ", ".join(f"{totals[name]} {name}" for name in ("told", "held back", "contradicted")))
    sys.exit(bool(totals["contradicted"]))


if __name__ == "__main__":
    main()
