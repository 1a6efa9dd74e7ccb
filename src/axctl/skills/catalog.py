"""The graph's record of the skills, commands and agents on disk."""

import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from axctl.base import clock, paths
from axctl.base.records import content_id
from axctl.harnesses.settings import definition_roots
from axctl.skills.scoring import is_role
from axctl.store.database import Store
from axctl.userfiles import definitions, frontmatter
from axctl.userfiles.definitions import DefinitionPath

# The kinds of file in each table.
KINDS = {"skill": ("skill", "command"), "agent": ("agent",)}
LARGEST_FILE = 2_000_000
_LONGEST_BODY = 100_000


@dataclass(frozen=True)
class Definition:
    """A row of `skill` or `agent`."""

    id: str
    name: str
    source: str
    scope: str
    repository_id: str | None
    path: str
    status: str
    kind: str
    root: str
    checkout: str | None
    stamp: str
    description: str = ""
    deleted_at: str | None = None
    model: str | None = None
    listed: str = "[]"
    problem: str | None = None
    # None while the stored one is current.
    body: str | None = None


_FIELDS = list(Definition.__dataclass_fields__)


@dataclass
class Survey:
    """One kind of file as stored, and as it is on disk now."""

    table: str
    stored: dict[str, Definition]
    found: dict[str, Definition] = field(default_factory=dict)
    # Every way to reach a definition; `found` has one per directory.
    entries: list[tuple[DefinitionPath, Definition]] = field(default_factory=list)
    # By the key of the root.
    failures: dict[str, OSError] = field(default_factory=dict)
    unreachable: set[str] = field(default_factory=set)

    def missing(self) -> list[Definition]:
        """The records that are gone from a place that could be looked at."""
        reached = {definition.id for _, definition in self.entries}
        gone = (known for known in self.stored.values() if known.id not in reached)
        return [known for known in gone if known.checkout not in self.unreachable]

    def current(self) -> dict[str, Definition]:
        """The records as the disk has them now."""
        duplicates = {definition.id for _, definition in self.entries}
        kept = {key: known for key, known in self.stored.items() if key not in duplicates}
        gone = (known for known in self.missing() if known.root not in self.failures)
        return kept | {known.id: replace(known, status="orphan") for known in gone} | self.found


def table_of(kind: str) -> str:
    return "agent" if kind == "agent" else "skill"


def checkout_at(directory: str) -> str:
    return paths.checkout_root(directory) or os.path.realpath(directory)


def _read(definition: Definition, size: int) -> Definition:
    from axctl.base.redaction import storable

    try:
        if size > LARGEST_FILE:
            raise ValueError(f"the file is larger than {LARGEST_FILE:,} bytes")
        with open(definition.path, encoding="utf-8-sig") as file:
            document = frontmatter.parse(file.read())
    except OSError as error:
        # A blank stamp has the next scan try again.
        return replace(definition, body="", stamp="", problem=error.strerror)
    except ValueError as error:
        reason = "the file is not UTF-8 text" if isinstance(error, UnicodeError) else str(error)
        return replace(definition, body="", problem=reason)
    body, problem = document.body.strip(), document.error
    description = document.text("description") or body.partition("\n")[0].lstrip("# ")
    if definition.kind == "agent":
        name, listed = storable(document.text("name"), 200) or definition.name, document.names("skills")
    else:
        name, roles = definition.name, [role.lower() for role in document.names("role")]
        listed = list(filter(is_role, roles))
        problem = problem or next((f"{role!r} is not a role" for role in roles if not is_role(role)), None)
    return replace(
        definition,
        name=name,
        description=storable(" ".join(description.split()), 4_000),
        model=storable(document.text("model"), 200) or None,
        listed=json.dumps(listed),
        problem=problem and storable(problem, 500),
        body=storable(body, _LONGEST_BODY),
    )


def _definition(entry: DefinitionPath, repository_id: str | None, stored: dict[str, Definition]) -> Definition:
    root, stat = entry.root, os.stat(entry.file)
    key, stamp = content_id(root.kind, root.key, entry.relative), f"{stat.st_mtime_ns}:{stat.st_size}"
    status = "parked" if entry.is_parked else "live"
    if (known := stored.get(key)) and (known.stamp, known.path) == (stamp, entry.file):
        return replace(known, status=status, deleted_at=None, repository_id=repository_id)
    place = (repository_id, entry.file, status, root.kind, root.key, root.checkout, stamp)
    return _read(Definition(key, entry.name, root.source, root.scope, *place), stat.st_size)


def survey(store: Store, kinds: Sequence[str], directory: str | None = None) -> Survey:
    """Scan the user's directories, and those of every known checkout and of `directory`. It writes nothing."""
    table = table_of(kinds[0])
    sql = f"SELECT {', '.join(_FIELDS[:-1])} FROM {table} WHERE kind IN (SELECT value FROM json_each(?))"
    result = Survey(table, {known.id: known for known in store.all(Definition, sql, (json.dumps(kinds),))})
    owners = dict(store.rows("SELECT path, repository_id FROM checkout"))
    here = [checkout_at(directory)] if directory else []
    places = dict.fromkeys(
        [*here, *sorted(owners), *filter(None, (known.checkout for known in result.stored.values()))]
    )
    checkouts = [path for path in places if os.path.isdir(path)]
    # A worktree that was removed takes its copies with it; a disk that is not mounted says nothing.
    result.unreachable = {path for path in places.keys() - checkouts if not os.path.isdir(os.path.dirname(path))}
    seen = set()
    for root in (root for kind in kinds for root in definition_roots(kind, checkouts)):
        entries, failures = definitions.scan(root)
        for entry in entries:
            try:
                definition = _definition(entry, owners.get(root.checkout), result.stored)
            except OSError as error:
                failures.append(error)
                continue
            result.entries.append((entry, definition))
            if (identity := (os.path.realpath(entry.file), entry.is_parked)) not in seen:
                seen.add(identity)
                result.found.setdefault(definition.id, definition)
        if failures:
            result.failures[root.key] = failures[0]
    return result


def save(store: Store, surveyed: Survey) -> list[Definition]:
    """Make the records match the disk, and give those that changed."""
    current = surveyed.current()
    changed = [row for key, row in current.items() if replace(row, body=None) != surveyed.stored.get(key)]
    duplicates = surveyed.stored.keys() - current.keys()
    if changed or duplicates:
        table = surveyed.table
        with store.transaction():
            store.run_many(
                f"""INSERT OR REPLACE INTO {table} ({", ".join(_FIELDS)})
                VALUES ({", ".join(f":{name}" for name in _FIELDS[:-1])},
                    coalesce(:body, (SELECT body FROM {table} WHERE id = :id), ''))""",
                map(vars, changed),
            )
            store.run_many(f"DELETE FROM {table} WHERE id = ?", [(key,) for key in duplicates])
    return changed


def refresh(store: Store, table: str, directory: str | None = None) -> None:
    save(store, survey(store, KINDS[table], directory))


def mark_deleted(store: Store, table: str, ids: Iterable[str]) -> None:
    sql = f"UPDATE {table} SET status = 'orphan', deleted_at = ? WHERE id = ?"
    store.run_many(sql, [(clock.now(), key) for key in ids])
