"""Changing the skills and agents on disk, and keeping the graph's record of them true.

A name is only ever compared with what a scan has just found; no path is built from it.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from axctl.base.errors import NotFoundError, RefusedError
from axctl.skills import catalog
from axctl.skills.catalog import Definition
from axctl.skills.taste import skill_name
from axctl.store.database import Store
from axctl.userfiles import files, frontmatter, moves
from axctl.userfiles.definitions import DefinitionPath


@dataclass(frozen=True)
class Choice:
    """What the user named."""

    # skill or agent.
    table: str
    name: str
    directory: str
    source: str | None = None
    scope: str | None = None


@dataclass(frozen=True)
class Moved:
    name: str
    # parked, unparked, removed or unchanged.
    outcome: str
    path: str


@dataclass(frozen=True)
class Scoped:
    agent: str
    # updated or unchanged.
    outcome: str
    skills: list[str]
    path: str


@dataclass(frozen=True)
class Skipped:
    scope: str
    # empty, incomplete or implausible.
    reason: str
    missing: list[str]


@dataclass(frozen=True)
class Reconciled:
    dry_run: bool
    tombstoned: int
    resurrected: int
    touched: int
    skipped: list[Skipped]


def _find(store: Store, choice: Choice, *, parked: bool = False) -> tuple[DefinitionPath, Definition]:
    """The one entry meant. Those that are `parked`, or else those that are live, come first."""
    surveyed = catalog.survey(store, catalog.KINDS[choice.table], choice.directory)
    catalog.save(store, surveyed)
    nearby = (None, catalog.checkout_at(choice.directory))
    visible = [
        (entry, row)
        for entry, row in surveyed.entries
        if row.checkout in nearby and choice.source in (None, row.source) and choice.scope in (None, row.scope)
    ]
    named = [(entry, row) for entry, row in visible if row.name == choice.name]
    named = named or [(entry, row) for entry, row in visible if row.name == f"{entry.root.plugin}:{choice.name}"]
    matches = [(entry, row) for entry, row in named if entry.is_parked == parked] or named
    if not matches:
        search = ", and `ax skills search <words>` finds one" if choice.table == "skill" else ""
        listing = f"`ax {choice.table}s config` lists them{search}"
        raise NotFoundError(f"No {choice.table} named {choice.name} is installed here. {listing}.")
    if len(matches) > 1:
        flag = "--source={0.source} --scope={0.scope}" if choice.table == "skill" else "--scope={0.scope}"
        places = "".join(f"\n  {flag.format(row)}  {entry.path}" for entry, row in matches)
        raise RefusedError(f"{choice.name} is in more than one place. Pick one:{places}")
    return matches[0]


def set_parked(store: Store, choice: Choice, is_parked: bool) -> Moved:
    entry, row = _find(store, choice, parked=not is_parked)
    moves.check_movable(entry)
    if entry.is_parked == is_parked:
        return Moved(row.name, "unchanged", entry.path)
    moved = moves.toggle(entry)
    catalog.refresh(store, choice.table, choice.directory)
    return Moved(row.name, "parked" if is_parked else "unparked", moved.path)


def remove(store: Store, choice: Choice, confirm: Callable[[str], bool]) -> Moved:
    """`confirm` is given the path that would be deleted."""
    entry, row = _find(store, choice)
    moves.check_movable(entry)
    if not confirm(entry.path):
        return Moved(row.name, "unchanged", entry.path)
    moves.delete(entry)
    catalog.mark_deleted(store, choice.table, [row.id])
    catalog.refresh(store, choice.table, choice.directory)
    return Moved(row.name, "removed", entry.path)


def set_scope(store: Store, agent: Choice, skill: str, *, is_listed: bool) -> Scoped:
    """Add a skill to an agent's `skills:`, or take it out. One that is no longer installed can be taken out."""
    entry, row = _find(store, agent)
    catalog.refresh(store, "skill", agent.directory)
    text = files.read_text(entry.file)
    document = frontmatter.parse(text)
    if document.error:
        raise RefusedError(f"{entry.file} was left alone: {document.error}")
    if not isinstance(value := document.fields.get("skills"), str | None) and not (
        isinstance(value, list) and all(isinstance(item, str) for item in value)
    ):
        raise RefusedError(f"{entry.file} was left alone: `skills` is not a list of names")
    before = document.names("skills")
    name = skill if skill in before else skill_name(store, skill)
    if (name in before) == is_listed:
        return Scoped(row.name, "unchanged", before, entry.file)
    after = sorted({*before} ^ {name})
    files.write_text(entry.file, frontmatter.with_field(text, "skills", after))
    catalog.refresh(store, "agent", agent.directory)
    return Scoped(row.name, "updated", after, entry.file)


def reconcile(store: Store, table: str, directory: str, *, dry_run: bool = False) -> Reconciled:
    """Mark what is gone as deleted, unless a scan looks too wrong to trust."""
    surveyed, nearby = catalog.survey(store, catalog.KINDS[table], directory), (None, catalog.checkout_at(directory))
    on_disk = [row for _, row in surveyed.entries if row.checkout in nearby]
    missing = {row.id for row in surveyed.missing()}
    recorded = defaultdict(list)
    for row in surveyed.stored.values():
        if row.checkout in nearby and not row.deleted_at:
            recorded[row.source, row.scope].append(row)
    doomed: list[str] = []
    skipped = []
    for (source, scope), rows in sorted(recorded.items()):
        if not (gone := [row for row in rows if row.id in missing]):
            continue
        if any(row.root in surveyed.failures for row in rows):
            reason = "incomplete"
        elif not any((row.source, row.scope) == (source, scope) for row in on_disk):
            reason = "empty"
        elif 2 * len(gone) > len(rows):
            reason = "implausible"
        else:
            doomed += [row.id for row in gone]
            continue
        skipped.append(
            Skipped(scope if scope == source else f"{scope} ({source})", reason, sorted(r.name for r in gone))
        )
    present = [row for row in surveyed.found.values() if row.checkout in nearby]
    returned = sum(row.id in surveyed.stored and surveyed.stored[row.id].status == "orphan" for row in present)
    if not dry_run:
        with store.transaction():
            catalog.save(store, surveyed)
            catalog.mark_deleted(store, table, doomed)
    return Reconciled(dry_run, len(doomed), returned, len(present) - returned, skipped)
