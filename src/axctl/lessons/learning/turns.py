"""The person's turns, each with the little around it that gives it a meaning."""

import json
import os
from collections.abc import Iterable
from pathlib import PurePath
from typing import NamedTuple

from axctl import harnesses
from axctl.base.edits import changes_in
from axctl.base.redaction import redact
from axctl.base.text import head_and_tail, one_line
from axctl.feedback.pasted import without_pasted
from axctl.lessons.learning import quotes
from axctl.lessons.model import Evidence
from axctl.store.database import Store

# Of the folders in which `axctl.ai` asks an agent. A program that was killed may leave its transcript behind.
NOT_OUR_OWN = "coalesce(session.cwd, '') NOT GLOB '*/ax-ask-????????????'"

_LONGEST_TURN = 1_200
# A long turn explains itself, and a single word is an assent or an order.
_NEEDS_CONTEXT = range(12, 240)
_CONTEXT = 130
_LONGEST_EDIT = 500
_HUMAN = f"""
    SELECT turn.id FROM session JOIN turn ON session_id = session.id
    WHERE repository_id = ? AND kind = 'human' AND {NOT_OUR_OWN} ORDER BY started_at, session.id, seq"""
# Beyond this a turn is a plan or a paste, which only a model can tell from the person's own words.
_LONGEST_SAYING = 4_000
_SAID = f"""{quotes.TURNS}, text AS quote FROM session JOIN turn ON session_id = session.id
    WHERE kind = 'human' AND repository_id NOT NULL AND length(text) <= {_LONGEST_SAYING} AND {NOT_OUR_OWN}
    ORDER BY ts, turn.id"""
_TURNS = f"""
    SELECT turn.id, session_id, substr(coalesce(turn.ts, started_at, ''), 1, 10), turn.text,
        (SELECT substr(text, -{2 * _CONTEXT}) FROM turn_row AS reply WHERE reply.session_id = turn.session_id
            AND reply.seq < turn.seq AND reply.kind = 'assistant' AND reply.text != '' ORDER BY seq DESC LIMIT 1),
        (SELECT name || ' ' || coalesce(command, target, '') FROM tool_call
            WHERE tool_call.session_id = turn.session_id AND tool_call.id = replies_to AND status = 'rejected')
    FROM json_each(?) AS chosen CROSS JOIN turn ON turn.id = chosen.value JOIN session ON session.id = session_id
    ORDER BY chosen.key"""
_MARKDOWN_EDITS = """
    SELECT (SELECT id FROM turn WHERE turn.session_id = call.session_id AND seq <= turn_seq AND turn.kind = 'human'
            ORDER BY seq DESC LIMIT 1), input
    FROM tool_call AS call WHERE session_id = ? AND kind = 'edit' AND status = 'ok' AND id IN (
        SELECT call_id FROM file_use WHERE session_id = ?1 AND relation = 'edited' AND path GLOB '*.md*')
    ORDER BY seq"""


class PersonsTurn(NamedTuple):
    id: str
    session_id: str
    day: str
    text: str
    # The end of the message, or the rejected call, that it answers.
    answers: str | None
    rejects: str | None


class Written(NamedTuple):
    """Lines that the agent added to an instruction file."""

    path: str
    lines: list[str]


def human_turns(store: Store) -> list[Evidence]:
    """For the kinds of lesson that need no model. Oldest first, each quoted whole."""
    return store.all(Evidence, _SAID)


def ids(store: Store, repository_id: str) -> list[str]:
    """Session by session, oldest first."""
    return store.column(_HUMAN, (repository_id,))


def load(store: Store, turn_ids: Iterable[str]) -> list[PersonsTurn]:
    return [PersonsTurn(*row) for row in store.rows(_TURNS, (json.dumps(list(turn_ids)),))]


def _is_instruction_file(path: str) -> bool:
    names = (name for one in harnesses.every() for group in one.instruction_files.project for name in group)
    patterns = {*names, "SKILL.md", "memory/*.md"}
    return any(PurePath(path).match(pattern) for pattern in patterns)


def written_after(store: Store, session_id: str) -> dict[str, Written]:
    """By the id of the person's turn that came last before the edit."""
    found: dict[str, Written] = {}
    for turn_id, arguments in store.rows(_MARKDOWN_EDITS, (session_id,)):
        for change in changes_in(json.loads(arguments)):
            if turn_id and _is_instruction_file(change.path):
                added = (line[1:].strip() for line in change.diff() if line.startswith("+"))
                found.setdefault(turn_id, Written(change.path, [])).lines.extend(filter(None, added))
    return {turn_id: written for turn_id, written in found.items() if written.lines}


def shown(turn: PersonsTurn, written: Written | None = None) -> str:
    """One line. What the person typed comes last, after `USER:`."""
    words = " ".join(head_and_tail(redact(without_pasted(turn.text)), _LONGEST_TURN).split())
    parts = []
    if turn.rejects:
        parts.append(f"(rejects {one_line(redact(turn.rejects), _CONTEXT)})")
    elif turn.answers and len(words) in _NEEDS_CONTEXT:
        parts.append(f"(…{' '.join(redact(turn.answers).split())[-_CONTEXT:].partition(' ')[2]})")
    if written:
        added = one_line(redact(" ".join(written.lines)), _LONGEST_EDIT)
        parts.append(f"(led to this in {os.path.basename(written.path)}: {added})")
    return " ".join([*parts, f"USER: {words}"])
