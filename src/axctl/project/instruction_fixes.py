"""Mending a finding of the instruction audit, and taking that back."""

import difflib
import json
import operator
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from axctl.base import clock, paths
from axctl.base.errors import NotFoundError, RefusedError
from axctl.base.steps import NextStep, step
from axctl.checks.language import CheckData
from axctl.checks.wording import describe
from axctl.improve import lesson_actions
from axctl.instructions.audit import checkout_at, examine
from axctl.instructions.findings import Finding, Found, Mend
from axctl.instructions.inventory import Checkout
from axctl.lessons import adding, decisions, table
from axctl.lessons.model import Candidate, Evidence
from axctl.lessons.policy import Policy
from axctl.store.database import Store
from axctl.userfiles import files

_LATEST = """
    SELECT row, finding_id, description, edits, lesson_id, was_accepted FROM instruction_fix
    WHERE root = ? AND finding_id = ifnull(?, finding_id) ORDER BY row DESC"""


@dataclass(frozen=True)
class Fix:
    finding: Finding
    description: str
    diff: str
    # The check that it enforces.
    check: CheckData | None
    enforces: str
    is_made: bool = False
    lesson_id: str | None = None
    undo: NextStep | None = None


@dataclass(frozen=True)
class Undone:
    finding_id: str
    description: str
    paths: list[str]
    lesson_id: str | None


@dataclass(frozen=True)
class Made:
    finding_id: str
    description: str
    made_at: str


def made(store: Store, root: str) -> list[Made]:
    """The latest fixes in a checkout."""
    sql = "SELECT finding_id, description, made_at FROM instruction_fix WHERE root = ? ORDER BY row DESC LIMIT 5"
    return store.all(Made, sql, (root,))


def _diff(name: str, before: str, after: str) -> str:
    lines = (text.removesuffix("\n").split("\n") if text else [] for text in (before, after))
    return "\n".join(difflib.unified_diff(next(lines), next(lines), name, name, n=2, lineterm=""))


def _prepared(store: Store, directory: str, finding_id: str, agents: Sequence[str]) -> tuple[Checkout, Found, Mend]:
    checkout = checkout_at(store, directory, agents)
    if not (found := next((one for one in examine(checkout)[1] if one.id == finding_id), None)):
        raise NotFoundError(f"No finding here has the id {finding_id}. `ax instructions` lists them")
    if not found.mend:
        raise RefusedError(f"ax cannot mend this by itself. Try `{found.shown().fix.command}`")
    # The audit reads what it can of any file. Only one that it read whole and as it is may be rewritten.
    for file in (file for file in checkout.files if any(one.path == file.path for one in found.mend.rewrites)):
        if files.read_text(file.path) != file.text:
            raise RefusedError(f"{file.path} is too large or has unusual line ends, so it was left alone")
        if file.owner == "user" and found.file.owner == "project":
            raise RefusedError(f"{file.path} is outside this checkout, so it was left alone")
    return checkout, found, found.mend


def _shown(checkout: Checkout, found: Found, mend: Mend) -> Fix:
    diffs = (_diff(checkout.name_of(one.path), files.read_text(one.path), one.text) for one in mend.rewrites)
    enforces = f"{describe(mend.check)}\nA breach is denied once; a repeated call gets through." if mend.check else ""
    return Fix(found.shown(), mend.description, "\n".join(diffs), mend.check, enforces)


def preview(store: Store, directory: str, finding_id: str, agents: Sequence[str] = ()) -> Fix:
    return _shown(*_prepared(store, directory, finding_id, agents))


def fix(store: Store, directory: str, finding_id: str, agents: Sequence[str] = (), shown: str | None = None) -> Fix:
    """`shown` is the diff that the user agreed to."""
    checkout, found, mend = _prepared(store, directory, finding_id, agents)
    planned = _shown(checkout, found, mend)
    if shown not in (None, planned.diff):
        raise RefusedError("The file has changed since that diff was shown. Look at it again")
    edits = [(one.path, *_stretches(one.path, one.text)) for one in mend.rewrites]
    lesson_id, was_accepted = _enforce(checkout, found, mend) if mend.check else (None, False)
    what = f"{planned.finding.path}:{planned.finding.line}: {mend.description}"
    with store.transaction():
        row = (found.id, checkout.root, clock.now(), what, json.dumps(edits), lesson_id, was_accepted)
        store.run("INSERT INTO instruction_fix VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", row)
        # New files first, so that no text is ever in neither.
        for one in sorted(mend.rewrites, key=lambda one: os.path.exists(one.path)):
            files.write_text(one.path, one.text)
    undo_step = step("Undo this", "instructions undo", found.id)
    return replace(planned, is_made=True, lesson_id=lesson_id, undo=undo_step)


def _enforce(checkout: Checkout, found: Found, mend: Mend) -> tuple[str, bool]:
    store, place = checkout.store, found.shown()
    if not (lesson := table.get(store, mend.lesson_id)):
        ref = f"{found.file.path}:{place.line}"
        line = Evidence(ref, "", "", checkout.repository_id, "", "", cites="line", ref=ref, quote=place.line_text)
        rule = Candidate(
            text=mend.lesson_text,
            kind="rule",
            author="instructions",
            repository_id=checkout.repository_id,
            check=mend.check,
            evidence=[line],
        )
        lesson = adding.add(store, rule)
    standing = Policy(store).standing(lesson)
    if not standing.check:
        lesson_actions.edit_check(store, lesson.id, mend.check)
    lesson_actions.enforce(store, lesson.id)
    return lesson.id, standing.is_accepted


def _stretches(path: str, after: str) -> tuple[str | None, str]:
    """The lines that change, before and after, with one on each side to find them again by."""
    if not os.path.exists(path):
        return None, after
    old, new = files.read_text(path).splitlines(keepends=True), after.splitlines(keepends=True)
    head = _shared(old, new)
    tail = _shared(old[head:][::-1], new[head:][::-1])
    for context in (1, 3, len(new)):
        start, end = max(head - context, 0), max(tail - context, 0)
        was, became = "".join(old[start : len(old) - end]), "".join(new[start : len(new) - end])
        if after.count(became) == 1:
            break
    return was, became


def _shared(old: list[str], new: list[str]) -> int:
    return sum(takewhile(bool, map(operator.eq, old, new)))


def undo(store: Store, directory: str, finding_id: str | None = None) -> Undone:
    """The latest fix in this checkout, or that of one finding. Other changes to the file are kept."""
    if not (rows := store.rows(_LATEST, (paths.current_root(directory), finding_id))):
        raise NotFoundError(f"No fix {f'of {finding_id} ' if finding_id else ''}has been made here")
    row, finding_id, description, edits, lesson_id, was_accepted = rows[0]
    restored = {path: _restored(path, was, became) for path, was, became in json.loads(edits)}
    for path, text in sorted(restored.items(), key=lambda pair: pair[1] is None):
        if text is None:
            paths.remove(path)
        else:
            files.write_text(path, text)
    if lesson := table.get(store, lesson_id):
        if not was_accepted:
            decisions.withdraw(store, lesson, "accepted")
        lesson_actions.enforce(store, lesson.id, on=False)
    store.run("DELETE FROM instruction_fix WHERE row = ?", (row,))
    return Undone(finding_id or "", description, list(restored), lesson_id)


def _restored(path: str, was: str | None, became: str) -> str | None:
    """None for a file that the fix made."""
    text = files.read_text(path)
    if text.count(became) != 1:
        copy = "".join(f" ax's copy from before its last change is {one}." for one in files.copies_of(path)[-1:])
        raise RefusedError(f"Those lines of {path} have changed since the fix, so nothing was undone.{copy}")
    return None if was is None and text == became else text.replace(became, was or "")
