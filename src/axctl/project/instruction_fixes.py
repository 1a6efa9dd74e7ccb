"""Mending a finding of the instruction audit, and taking that back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from axctl.base import paths
from axctl.base.errors import NotFoundError, RefusedError
from axctl.base.steps import NextStep, step
from axctl.checks.language import CheckData
from axctl.checks.wording import describe
from axctl.improve import decisions
from axctl.improve.file_edits import diff_of
from axctl.improve.verbs import Choice
from axctl.instructions.audit import checkout_at, examine
from axctl.instructions.findings import Finding, Mend, RawFinding
from axctl.instructions.inventory import Checkout
from axctl.lessons import adding, table
from axctl.lessons import decisions as log
from axctl.lessons.model import Candidate, Evidence, Lesson, totals
from axctl.lessons.policy import Policy
from axctl.store.database import Store
from axctl.userfiles import files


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


def _mends(store: Store, root: str) -> list[tuple[log.Decision, log.Mend]]:
    """Those that stand in a checkout, newest first."""
    standing = (one for one in reversed(log.load(store)) if not one.undone_at)
    return [(one, one.entry) for one in standing if isinstance(one.entry, log.Mend) and one.entry.root == root]


def made(store: Store, root: str) -> list[Made]:
    """The latest fixes in a checkout."""
    return [Made(entry.finding_id, entry.description, one.made_at) for one, entry in _mends(store, root)[:5]]


def _prepared(
    store: Store, directory: str, finding_id: str, agents: Sequence[str]
) -> tuple[Checkout, RawFinding, Mend]:
    checkout = checkout_at(store, directory, agents)
    if not (found := next((one for one in examine(checkout)[1] if one.id == finding_id), None)):
        raise NotFoundError(f"No finding here has the id {finding_id}. `ax instructions` lists them")
    if not found.mend:
        raise RefusedError(f"ax cannot mend this by itself: {found.shown().text} Try `{found.shown().fix.command}`")
    rewritten = found.mend.rewrites()
    # The audit reads what it can of any file. Only one that it read whole and as it is may be rewritten.
    for file in (file for file in checkout.files if file.path in rewritten):
        if files.read_text(file.path) != file.text:
            raise RefusedError(f"{file.path} is too large or has unusual line ends, so it was left alone")
        if file.owner != "project" and found.file.owner == "project":
            raise RefusedError(f"{file.path} is outside this checkout, so it was left alone")
    return checkout, found, found.mend


def _shown(checkout: Checkout, found: RawFinding, mend: Mend) -> Fix:
    diffs = (diff_of(checkout.name_of(path), files.read_text(path), text, 2) for path, text in mend.rewrites().items())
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
    what = f"{planned.finding.path}:{planned.finding.line}: {mend.description}"
    lesson = _rule(checkout, found, mend) if mend.check else None
    edit = [Choice("edit", check=mend.check)] if lesson and not Policy(store).standing(lesson).check else []
    decisions.mend(store, log.Mend(found.id, checkout.root, what), mend.rewrites(), lesson, [*edit, Choice("enforce")])
    undo_step = step("Undo this", "instructions undo", found.id)
    return replace(planned, is_made=True, lesson_id=lesson.id if lesson else None, undo=undo_step)


def _rule(checkout: Checkout, found: RawFinding, mend: Mend) -> Lesson:
    """The breaches that the finding showed become the evidence of a lesson that only the file gave."""
    store, place = checkout.store, found.shown()
    lesson = table.get(store, mend.lesson_id)
    if lesson and lesson.author != "instructions":
        return lesson
    ref, breaches = f"{found.file.path}:{place.line}", mend.breaches()
    line = Evidence(ref, "", "", checkout.repository_id, "", "", cites="line", ref=ref, quote=place.line_text, calls=0)
    rule = Candidate(
        text=mend.lesson_text,
        kind="rule",
        author="instructions",
        repository_id=checkout.repository_id,
        check=mend.check,
        evidence=breaches if lesson else [line, *breaches],
        totals=totals(breaches),
    )
    return adding.add(store, rule, joins=mend.lesson_id)


def undo(store: Store, directory: str, finding_id: str | None = None) -> Undone:
    """The latest fix in this checkout, or that of one finding. Other changes to the file are kept."""
    for decision, entry in _mends(store, paths.current_root(directory)):
        if finding_id in (None, entry.finding_id):
            changed = decisions.undo_mend(store, decision)
            return Undone(entry.finding_id, entry.description, changed, decision.lesson_id or None)
    raise NotFoundError(f"No fix {f'of {finding_id} ' if finding_id else ''}has been made here")
