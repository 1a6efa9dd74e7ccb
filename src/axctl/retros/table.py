"""The retro table, merged with what hooks have posted since the last ingest."""

import json
from collections.abc import Iterable
from contextlib import suppress

import msgspec

from axctl.base.records import Retro
from axctl.base.search import indexed_text
from axctl.briefing import journal
from axctl.briefing.notes import RETRO_FIELDS
from axctl.store.database import Store

_JSON_FIELDS = ("proposals", "facts", "deliverable")
_FIELDS = Retro.__struct_fields__
# A retro is about the stretch that it ends, even when the checkout has since gone back to the default branch.
_BRANCH = """
    SELECT branch FROM stretch WHERE session_id = coalesce((SELECT root_id FROM session WHERE id = ?1), ?2)
    ORDER BY started_at > ?3, first_seq DESC LIMIT 1"""
_SAVE = f"""
    INSERT INTO retro ({", ".join(_FIELDS)}) VALUES (:{", :".join(_FIELDS)})
    ON CONFLICT DO UPDATE SET ({", ".join(_FIELDS)}) = (:{", :".join(_FIELDS)}) RETURNING row"""


def text(retro: Retro) -> str:
    return " | ".join(filter(None, (getattr(retro, name) for name in RETRO_FIELDS)))


def replaces(new: Retro, old: Retro | None) -> bool:
    """A newer retro replaces an older one, but a heuristic one never replaces an authored one."""
    if old is None:
        return True
    if (new.source == "heuristic") != (old.source == "heuristic"):
        return old.source == "heuristic"
    # An agent that is asked twice and has nothing to add does not take back its first answer.
    if new.source == "stop_hook" and new.created_at > old.created_at and old.deliverable and not new.deliverable:
        return False
    return new.source == "heuristic" or new.created_at >= old.created_at


def _select(store: Store, condition: str = "true", parameters: tuple[str, ...] = ()) -> list[Retro]:
    rows = store.dicts(f"SELECT {', '.join(_FIELDS)} FROM retro WHERE {condition}", parameters)
    return [Retro(**row | {name: json.loads(row[name]) for name in _JSON_FIELDS}) for row in rows]


def save(store: Store, retro: Retro) -> bool:
    """False when the session's current retro stands."""
    with store.transaction():
        is_forgotten = store.value("SELECT 1 FROM forgotten WHERE id = ?", (retro.session_id,))
        if is_forgotten or not replaces(retro, stored(store, retro.session_id)):
            return False
        row = msgspec.structs.asdict(retro) | {name: json.dumps(getattr(retro, name)) for name in _JSON_FIELDS}
        indexed = (store.value(_SAVE, row), indexed_text(text(retro)))
        store.run("INSERT OR REPLACE INTO retro_search (rowid, text) VALUES (?, ?)", indexed)
    return True


def stored(store: Store, session_id: str) -> Retro | None:
    return next(iter(_select(store, "session_id = ?", (session_id,))), None)


def _posted() -> dict[str, Retro]:
    found = {}
    for path, content in journal.inbox().items():
        with suppress(msgspec.ValidationError):
            found[path] = msgspec.convert(content, Retro)
    return found


def _latest(retros: Iterable[Retro]) -> dict[str, Retro]:
    found: dict[str, Retro] = {}
    for retro in retros:
        if replaces(retro, found.get(retro.session_id)):
            found[retro.session_id] = retro
    return found


def current(store: Store, session_id: str) -> Retro | None:
    posted = list(_posted().values())
    return _latest([*filter(None, [stored(store, session_id)]), *posted]).get(session_id)


def awaiting_ingest(store: Store) -> list[Retro]:
    """Posted retros that stand in for their sessions' stored ones."""
    return [one for one in _latest(_posted().values()).values() if replaces(one, stored(store, one.session_id))]


def all_current(store: Store, *, authored_only: bool = False) -> list[Retro]:
    """Each session's retro, newest first."""
    # The inbox is read first: an ingest stores a retro before it removes the file.
    posted = [retro for retro in _posted().values() if not (authored_only and retro.source == "heuristic")]
    found = _latest([*_select(store, "source != 'heuristic'" if authored_only else "true"), *posted])
    return sorted(found.values(), key=lambda retro: (retro.created_at, retro.session_id), reverse=True)


def deliverable_since(store: Store, oldest: str) -> list[Retro]:
    """Recent retros with something to tell: authored ones, and those of subagents, for their siblings."""
    wanted = "created_at >= ? AND deliverable != '[]' AND (source != 'heuristic' OR parent_id NOT NULL)"
    found = _select(store, f"{wanted} ORDER BY created_at DESC LIMIT 500", (oldest,))
    for retro in found:
        retro.facts["branch"] = store.value(
            _BRANCH, (retro.session_id, retro.parent_id, retro.created_at)
        ) or retro.facts.get("branch")
    return found


def store_posted(store: Store) -> list[str]:
    """Store the inbox, and give the files that may go once the briefing holds them."""
    posted = _posted()
    for retro in posted.values():
        # Ingest's own heuristic retro also knows the commits, so a hook's stands in only while it is ahead.
        old = stored(store, retro.session_id) if retro.source == "heuristic" else None
        if not old or old.facts.get("calls") != retro.facts.get("calls"):
            save(store, retro)
    return list(posted)
