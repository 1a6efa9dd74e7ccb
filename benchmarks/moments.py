"""Do moments drafted from the first half of a history come before the restatements in its second half?

    python benchmarks/moments.py STORE WISHES FOLDER

STORE is an ingested ax.db, of which the largest repository is used; it is only read. WISHES is JSON: `wishes`, each
with `text`, the `session_ids` in which it was said, and `keywords`, a pattern that finds the turn. The first run writes
the request of `ax learn` to FOLDER. Have a model answer it in NAME.answer.json, and run this again for the figures.
The model sees each wish's text and the first half, and neither the keywords nor the second half.
"""

import json
import os
import re
import statistics
import sys
import tempfile

import apsw

from axctl.feedback.pasted import without_pasted
from axctl.lessons import adding, moments
from axctl.lessons.learning import moments as step
from axctl.lessons.learning.packets import Packets
from axctl.lessons.learning.rounds import Inquiry
from axctl.lessons.learning.step import AnswerCounts, Project
from axctl.lessons.model import Candidate, Evidence
from axctl.store import database

LARGEST = "SELECT repository_id FROM session WHERE is_top_level GROUP BY 1 ORDER BY count(*) DESC LIMIT 1"
EARLIER_REPLY = "SELECT 1 FROM turn WHERE session_id = ? AND seq < ? AND kind = 'assistant' LIMIT 1"
HUMAN = "SELECT id, seq, ts, text FROM turn WHERE session_id = ? AND kind = 'human' ORDER BY seq"


def copy_of(path, home):
    os.environ["HOME"] = os.environ["AX_DATA_DIR"] = home
    source = apsw.Connection(path, flags=apsw.SQLITE_OPEN_READONLY)
    with apsw.Connection(os.path.join(home, "ax.db")).backup("main", source, "main") as backup:
        backup.step()
    return database.writing()


def said_in(store, wish, repository_id, root_ids):
    """The first turn of each listed session that the keywords find."""
    for root_id in filter(wish["session_ids"].__contains__, root_ids):
        for turn_id, seq, ts, text in store.rows(HUMAN, (root_id,)):
            if re.search(wish["keywords"], without_pasted(text), re.IGNORECASE):
                yield Evidence(
                    turn_id, root_id, root_id, repository_id, "", ts, cites="turn", ref=turn_id, turn_seq=seq
                )
                break


def drafted(store, wishes, repository_id, first_half, folder):
    """The moments that the step keeps, by the wish's number. None while a request has no answer."""
    store.run("DELETE FROM session WHERE root_id NOT IN (SELECT value FROM json_each(?))", (json.dumps(first_half),))
    store.run("DELETE FROM lesson")
    numbers = {}
    for number, wish in enumerate(wishes):
        if evidence := list(said_in(store, wish, repository_id, first_half)):
            fields = {"kind": "wish", "author": "model", "repository_id": repository_id, "evidence": evidence}
            numbers[adding.add(store, Candidate(text=wish["text"], **fields)).id] = number
    project, timing, packets = (
        Project(store, repository_id, "", None, 80_000, AnswerCounts()),
        step.Timing(),
        Packets(folder),
    )
    for index, subject in enumerate(timing.subjects(project)):
        request = Inquiry(project, timing, subject, f"moments-{index}")
        if (answer := packets.answer(request)) is None:
            print("Answer", packets.write(request))
            return None
        timing.apply(project, subject, answer)
        print(
            f"{len(subject['wishes'])} wishes were said in the first half, and the model gave {len(answer)} a moment."
        )
    return {numbers[lesson.id]: lesson.moment for lesson, _ in project.lessons() if lesson.moment}


def report(store, wishes, kept, repository_id, second_half):
    given = moments.reminders(store, kept, second_half)
    total = after = at_once = opening = 0
    for number, moment in kept.items():
        evidence = said_in(store, wishes[number], repository_id, second_half)
        said = [moments.TurnPlace(one.session_id, one.turn_seq) for one in evidence]
        own = [one for one in given if one.key == number]
        preceded = moments.preceded(said, own)
        total, after = total + len(said), after + len(preceded)
        at_once += len({one.turn for one in own}.intersection(said).difference(preceded))
        opening += sum(not store.value(EARLIER_REPLY, turn) for turn in said)
        reached = len({one.root_id for one in own})
        print(f"{len(preceded):3} of {len(said):<3} in {reached:3} sessions  {wishes[number]['text'][:60]}  {moment}")
    tokens = step.tokens_by_session(given, {number: wishes[number]["text"] for number in kept}, second_half)
    print(f"{len(kept)} moments kept. {after} of {total} restatements came after theirs; {at_once} more set it off.")
    print(f"{opening} of the restatements opened their session, where no moment can come first.")
    print(f"Over {len(second_half)} sessions: median {statistics.median(tokens):.0f} tokens, most {max(tokens):.0f}.")


def main(path, wishes_file, folder):
    with open(wishes_file) as file:
        wishes = json.load(file)["wishes"]
    with tempfile.TemporaryDirectory() as half, tempfile.TemporaryDirectory() as whole:
        with copy_of(path, half) as store:
            repository_id = store.value(LARGEST)
            roots = moments.sessions_of(store, repository_id)
            kept = drafted(store, wishes, repository_id, roots[: len(roots) // 2], folder)
        if kept is not None:
            with copy_of(path, whole) as store:
                report(store, wishes, kept, repository_id, roots[len(roots) // 2 :])


if __name__ == "__main__":
    main(*sys.argv[1:])
