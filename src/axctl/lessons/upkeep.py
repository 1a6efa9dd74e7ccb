"""What the checkouts say about lessons now: which have ended, and which an instruction causes."""

import json
import os
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from axctl.base.patterns import lazy_pattern, prose_pattern
from axctl.base.redaction import redact
from axctl.briefing import triggers
from axctl.harnesses import instruction_files
from axctl.store.database import Store

_SESSIONS_TO_RETIRE = 3
_PATH_EXISTS = "the path exists now"
_CODE_SPAN = lazy_pattern(r"`([^`]+)`")
_PATH_LIKE = lazy_pattern(r"[\w.@-]+(?:/[\w.@-]+)*")
_WARNS = prose_pattern(r"(?i)\b(?:not|never|don't|avoid|instead|without|no longer)\b|<!--ax:")
_FOR_ALL = lazy_pattern(r"(?i)\b(?:always|every|all|any|prefix)\b")
_SENTENCE_END = lazy_pattern(r"(?<=[.!?])[*_]*\s")
_LATEST_CHECKOUTS = """
    SELECT path FROM checkout WHERE repository_id = ?
    ORDER BY (SELECT max(ended_at) FROM session WHERE checkout_id = checkout.id) DESC, path"""
_SKILL_FILES = (
    "SELECT path FROM skill WHERE status = 'live' AND (repository_id IS NULL OR repository_id = ?) ORDER BY 1"
)


def why_ended(store: Store, trigger: dict[str, Any], repository_id: str | None, last_seen: str) -> str | None:
    """Following a lesson does not end it; the failing form has to work."""
    from axctl.lessons.dry_run import Matcher, working_calls

    sessions = set()
    for call in working_calls(store, Matcher([trigger], steps=trigger.get("unless", ())), repository_id, last_seen):
        sessions.add(call.root_id)
        if len(sessions) >= _SESSIONS_TO_RETIRE:
            return f"the failing form has since worked in {_SESSIONS_TO_RETIRE} sessions"
    return None


def check_files(store: Store) -> None:
    """Files change with no new session, so this runs in every ingest."""
    checkout = cache(lambda owner: next(filter(os.path.isdir, store.column(_LATEST_CHECKOUTS, (owner,))), None))
    files = cache(lambda owner: _instruction_files(store, owner, checkout(owner)))
    read = cache(lambda path: instruction_files.text_of(path).split("\n"))
    sql = """SELECT id, repository_id, trigger, retired_reason, blame_path, blame_line, blame_text FROM lesson
        WHERE mined_by NOT NULL"""
    for lesson_id, owner, encoded, *stored in store.rows(sql):
        trigger, root = json.loads(encoded), checkout(owner)
        reason = None if stored[0] == _PATH_EXISTS else stored[0]
        if root and "path" in trigger and os.path.exists(os.path.join(root, os.path.expanduser(trigger["path"]))):
            reason = reason or _PATH_EXISTS
        blamed = (
            (path, number, redact(line.strip()))
            for path in files(owner)
            for find in (_demanding_the_wrapper, _recommending)
            for number, line in find(read(path), trigger, root)
        )
        if (current := [reason, *next(blamed, (None, None, None))]) != stored:
            update = "UPDATE lesson SET retired_reason = ?, blame_path = ?, blame_line = ?, blame_text = ? WHERE id = ?"
            store.run(update, (*current, lesson_id))


def _instruction_files(store: Store, repository_id: str, root: str | None) -> list[str]:
    """The repository's own come first."""
    loaded = sorted(instruction_files.loaders(root), key=lambda path: not path.startswith(f"{root}/"))
    return [*loaded, *store.column(_SKILL_FILES, (repository_id,))]


def _demanding_the_wrapper(lines: list[str], trigger: dict[str, Any], _root: str | None) -> Iterator[tuple[int, str]]:
    """The lines that want a wrapper before every command, and so before the one that it breaks."""
    wrapper = f"`{trigger['wrapper']}`" if "wrapper" in trigger else None
    for number, line in enumerate(lines if wrapper else (), 1):
        about_it = [said for said in _SENTENCE_END.split(line) if wrapper and wrapper in said]
        if "<!--ax:" not in line and any(_FOR_ALL.search(said) and not _WARNS.search(said) for said in about_it):
            yield number, line


def _recommending(lines: list[str], trigger: dict[str, Any], root: str | None) -> Iterator[tuple[int, str]]:
    """The lines that tell an agent to use the failing form. A form that only lacks something is not blamed."""
    needle = os.path.basename(trigger.get("path", "")) or trigger.get("name") or trigger.get("words", [""])[-1]
    needle = needle.strip("*")
    is_fenced = False
    for number, line in enumerate(lines if needle and not trigger.get("unless") else (), 1):
        is_fenced ^= line.lstrip().startswith("```")
        if needle not in line or _WARNS.search(line):
            continue
        is_named: object
        if "path" in trigger:
            is_named = any(_stands_for(said.rstrip("."), trigger["path"], root) for said in _PATH_LIKE.findall(line))
        elif "name" in trigger:
            is_named = re.search(
                rf"(?<![\w/])/{re.escape(needle)}(?![\w/-])|`{re.escape(needle)}` (?:skill|agent|tool)", line
            )
        else:
            code = [line.strip().removeprefix("$ ")] if is_fenced else _CODE_SPAN.findall(line)
            is_named = any(triggers.is_attempted(trigger, command, None, None, None) for command in code)
        if is_named:
            yield number, line


def _stands_for(said: str, missing: str, root: str | None) -> bool:
    """Instructions often give only the end of a path. A bare name could be any file's, so it has to be the whole."""
    said = said.removeprefix("./")
    is_its_end = "/" in said and missing.endswith(f"/{said}") and not (root and os.path.exists(f"{root}/{said}"))
    return said == missing or is_its_end
