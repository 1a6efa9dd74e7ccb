"""Forgetting sessions, and all that was derived from them."""

import json
from dataclasses import dataclass, field

from msgspec.structs import asdict, replace

from axctl.base.errors import NotFoundError, RefusedError
from axctl.improve.file_edits import Changes
from axctl.ingest import pipeline
from axctl.ingest.stage_list import STAGES
from axctl.lessons import refreshing, table
from axctl.lessons.delivery import refresh_briefing
from axctl.lessons.learning.step import REPLACED
from axctl.lessons.model import Lesson, totals
from axctl.lessons.policy import Policy
from axctl.store import database, forgetting
from axctl.store import lookup as common
from axctl.store.database import Store
from axctl.store.stages import Request

_CHOSEN = "session_id IN (SELECT value FROM json_each(?1))"
# One that mining no longer finds has lost its evidence, and is known only by the words that it quotes.
_CAME_FROM = f"""
    id IN (SELECT lesson_id FROM lesson_hit WHERE {_CHOSEN} UNION SELECT lesson_id FROM lesson_retro WHERE {_CHOSEN})
    OR kind = 'wish' AND mined_by NOT NULL AND id NOT IN (SELECT lesson_id FROM lesson_hit) AND EXISTS (
        SELECT 1 FROM turn WHERE {_CHOSEN} AND turn.kind = 'human'
        AND instr(turn.text, rtrim(substr(lesson.text, instr(lesson.text, '"') + 1), '"…')))"""
# These are drafted again from the retros that are left.
_IN_ONE_RETROS_WORDS = ("retro", "retro_entry")
_IS_SUPPORTED = "SELECT 1 FROM lesson_hit WHERE lesson_id = ? AND (session_id != '' OR cites = 'line')"
_REWORD = """
    UPDATE decision SET entry = json_set(entry, '$.text', :new) WHERE lesson_id = :id AND entry ->> 'text' = :old;
    UPDATE decision SET entry = json_set(entry, '$.artifact.title', :new, '$.artifact.body', :new,
        '$.artifact.hypothesis', '', '$.artifact.payload', json('{}'))
    WHERE lesson_id = :id AND entry ->> 'verb' = 'write';
    UPDATE wish_link SET text = :new WHERE other_id = :id"""
_DECISIONS = "SELECT id FROM decision WHERE lesson_id = :id"
_ERASE = f"""
    DELETE FROM experiment WHERE id IN ({_DECISIONS});
    DELETE FROM decision WHERE entry ->> 'reason' = :replaced || :id;
    DELETE FROM wish_link WHERE :id IN (lesson_id, other_id);
    DELETE FROM wish_restatement WHERE lesson_id = :id;
    DELETE FROM learn_done WHERE key = :id;
    UPDATE learn_request SET subject = json_set(subject, '$.drafts', (
        SELECT json_group_array(json(value)) FROM json_each(subject, '$.drafts') WHERE NOT instr(value, :id)))
    WHERE subject -> 'drafts' NOT NULL;
    DELETE FROM learn_request WHERE json_array_length(subject, '$.drafts') = 0"""


@dataclass(frozen=True)
class KeptLesson:
    id: str
    text: str


@dataclass(frozen=True)
class Forgotten:
    sessions: list[str] = field(default_factory=list)
    # Forks and originals that hold their own copy of some of the same turns.
    sharing_history: list[str] = field(default_factory=list)
    lessons_removed: list[str] = field(default_factory=list)
    # They came from these sessions, and stay because the user has put them in force.
    lessons_kept: list[KeptLesson] = field(default_factory=list)
    # Of ax's own backups: those that were rewritten, and those that still hold a forgotten session.
    backups_cleaned: list[str] = field(default_factory=list)
    backups_holding: list[str] = field(default_factory=list)
    # Of a file that was left as it is.
    notes: list[str] = field(default_factory=list)


def chosen_sessions(prefixes: tuple[str, ...], project: str | None) -> list[str]:
    """The sessions named, with their subagents."""
    with database.reading() as store:
        found = [common.session_id(store, prefix) for prefix in prefixes]
        if project:
            sql = "SELECT id FROM session WHERE repository_id IN (SELECT value FROM json_each(?))"
            found += store.column(sql, (json.dumps(common.project_repositories(store, project)),))
        if not found:
            raise NotFoundError(f"The project {project} has no sessions")
        return forgetting.with_subagents(store, found)


def forget(session_ids: list[str]) -> Forgotten:
    with database.writing() as store:
        done = remove(store, session_ids)
        forgetting.remove_beside_the_store(store, session_ids)
    redone = tuple(stage.name for stage in STAGES if stage.name not in pipeline.FROM_THE_FOLD)
    pipeline.ingest(Request(derive_only=True, reparse=redone, label="forget"))
    with database.writing() as store:
        forgetting.erase_traces(store)
    return done


def remove(store: Store, session_ids: list[str]) -> Forgotten:
    """From one store, which may be a backup. A lesson goes with the last session that supports it."""
    with store.transaction():
        policy, touched = Policy(store), table.where(store, _CAME_FROM, (json.dumps(session_ids),))
        in_force = {one.id for one in touched if _is_in_force(policy, one)}
        done = Forgotten(session_ids, forgetting.remove(store, session_ids))
        # The stages see only sessions that changed, and there may be none left.
        refreshing.refresh(store, has_new_evidence=True)
        for old in touched:
            new = table.get(store, old.id)
            is_supported = bool(new and store.value(_IS_SUPPORTED, (new.id,)))
            if new:
                _recount(store, old, new, is_supported=is_supported)
            if new and old.id in in_force:
                text = Policy(store).standing(new).text
                if not _is_typed_by_user(old) and (not is_supported or text == old.text != new.text):
                    done.lessons_kept.append(KeptLesson(new.id, text))
            elif new and ((is_supported and old.kind not in _IN_ONE_RETROS_WORDS) or _is_typed_by_user(old)):
                if new.text != old.text:
                    store.run(_REWORD, {"id": new.id, "old": old.text, "new": new.text})
            else:
                _erase(store, old.id)
                done.lessons_removed.append(old.id)
    return done


def _is_in_force(policy: Policy, lesson: Lesson) -> bool:
    standings = policy.standings(lesson).values()
    return any(one.written or (one.status == "told" and (one.is_accepted or one.trying)) for one in standings)


def _is_typed_by_user(lesson: Lesson) -> bool:
    return lesson.author == "user" and not lesson.mined_by


def _recount(store: Store, old: Lesson, new: Lesson, *, is_supported: bool) -> None:
    """Mining counts the lessons that it still finds, but keeps their former keys, which may be a session's words."""
    if new.mined_by and not is_supported:
        table.save(store, replace(new, former_keys=(), **asdict(totals([]))))
    elif not new.mined_by:
        counts = totals(table.evidence(store, new.id))
        names = ("sessions", "occurrences", "first_seen", "last_seen")
        table.save(store, replace(new, **{name: getattr(counts, name) for name in names}))
    elif new.key != old.key:
        table.save(store, replace(new, former_keys=()))


def _erase(store: Store, lesson_id: str) -> None:
    store.run(_ERASE, {"id": lesson_id, "replaced": REPLACED})
    table.remove(store, lesson_id)


def chosen_lesson(prefix: str) -> KeptLesson:
    with database.reading() as store:
        lesson = table.find(store, prefix)
        if lesson.mined_by and store.value(_IS_SUPPORTED, (lesson.id,)):
            raise RefusedError(
                f"Sessions still show this lesson, so it would come back. Try `ax lessons mute {prefix}`"
            )
        return KeptLesson(lesson.id, Policy(store).standing(lesson).text)


def forget_lesson(lesson_id: str) -> Forgotten:
    """With every decision on it, and whatever those wrote into a file."""
    with database.writing() as store:
        with store.transaction():
            changes = Changes(store)
            for decision_id in store.column(f"{_DECISIONS} ORDER BY seq DESC", {"id": lesson_id}):
                changes.take_back(decision_id)
            changes.commit()
            _erase(store, lesson_id)
        refresh_briefing(store)
        forgetting.erase_traces(store)
    return Forgotten(lessons_removed=[lesson_id], notes=changes.notes)
