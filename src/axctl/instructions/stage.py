"""A rule that has left its file ends, and with it its denials. One that comes back holds again."""

import os
from binascii import crc32
from functools import cache
from typing import NamedTuple

from axctl.harnesses import instruction_files
from axctl.lessons import adding, table
from axctl.lessons.model import Lesson
from axctl.store.database import Store
from axctl.store.stages import Context, Counts, Stage

GONE = "its instruction file no longer says it"
_JUDGED = "SELECT 1 FROM stage_mark WHERE stage = 'rules' AND version = ?"
_MARK = "INSERT OR REPLACE INTO stage_mark (stage, version, revision) VALUES ('rules', ?, 0)"


class _Written(NamedTuple):
    lesson: Lesson
    quotes: list[str]
    # Each file that could state it, with its checkout.
    files: list[tuple[str, str]]


def run(context: Context) -> Counts:
    store, read, changed = context.store, cache(instruction_files.text_of), 0
    lessons = table.where(store, "author = 'instructions' AND ifnull(retired_reason, ?1) = ?1", (GONE,))
    rules = [one for lesson in lessons if (one := _written(store, lesson))]
    # Parsing would double the time of an ingest that finds nothing new.
    digest = crc32(ascii([(one.lesson.id, [read(path) for _, path in one.files]) for one in rules]).encode())
    if rules and not store.value(_JUDGED, (digest,)):
        from axctl.instructions.stating import Statements

        statements = Statements(read)
        for lesson, quotes, files in rules:
            is_stated = any(statements.has(root, path, lesson, quotes) for root, path in files)
            if is_stated == bool(lesson.retired_reason):
                adding.retire(store, lesson, None if is_stated else GONE)
                changed += 1
        store.run(_MARK, (digest,))
    return {"rules": changed}


def _written(store: Store, lesson: Lesson) -> _Written | None:
    """None when there is no checkout to ask."""
    lines = [one for one in table.evidence(store, lesson.id) if one.cites == "line"]
    sources = [(one.ref or "").rpartition(":")[0] for one in lines]
    known = store.column("SELECT path FROM checkout WHERE repository_id = ? ORDER BY 1", (lesson.repository_id,))
    there = list(filter(os.path.isdir, known or [lesson.repository_id or ""]))
    # A side worktree may keep an old copy for months, so it counts only if the rule was read there.
    roots = [root for root in there if any(one.startswith(f"{root}/") for one in sources)]
    files = [
        (root, os.path.join(root, os.path.expanduser(path)))
        for root in dict.fromkeys([*roots, *map(instruction_files.main_checkout, there)])
        for path in (*sources, *instruction_files.loaders(root))
    ]
    return _Written(lesson, [one.quote for one in lines], files) if lines and files else None


STAGE = Stage("rules", run)
