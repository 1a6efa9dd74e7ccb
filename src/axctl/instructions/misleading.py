"""Lines that send agents to what is not there, or to a command that fails."""

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from axctl.base import output
from axctl.base.redaction import redact
from axctl.base.text import counted
from axctl.instructions import named_paths
from axctl.instructions.findings import Found, Mend, Rewrite
from axctl.instructions.inventory import Checkout, File
from axctl.instructions.named_paths import Mention, holds
from axctl.instructions.prose import Line, sentences
from axctl.instructions.rates import BeforeAfter, compared
from axctl.instructions.rewording import corrected_line
from axctl.lessons import table
from axctl.lessons.model import Lesson
from axctl.lessons.occasions import locator
from axctl.lessons.replay import Example, example
from axctl.store.scope import SESSION_IN_SCOPE

_MISSED = f"""
    SELECT root_id, session.id, turn_seq, ts, substr(subject, 6) FROM mistake JOIN session ON session.id = session_id
    WHERE subject GLOB 'path:*' AND {SESSION_IN_SCOPE}"""
_EXAMPLES = 3
_FEWEST_SESSIONS_MISLED = 2


class _Failure(NamedTuple):
    root_id: str
    session_id: str
    turn_seq: int
    ts: str | None
    what: str


def _lessons(checkout: Checkout) -> list[Lesson]:
    ours = "retired_reason IS NULL AND mined_by NOT NULL AND (scope != 'repository' OR repository_id = ?)"
    return sorted(table.where(checkout.store, ours, (checkout.repository_id,)), key=lambda lesson: -lesson.sessions)


def _failures_of(checkout: Checkout, lesson: Lesson) -> list[_Failure]:
    return [
        _Failure(one.root_id, one.session_id, one.turn_seq or 0, one.ts, lesson.mistake)
        for one in table.evidence(checkout.store, lesson.id)
        if one.root_id in checkout.harness_of
    ]


def failing_commands(checkout: Checkout) -> Iterator[Found]:
    for lesson in _lessons(checkout):
        if not lesson.blame_text or "path" in lesson.trigger or not (failures := _failures_of(checkout, lesson)):
            continue
        for file in filter(checkout.is_read, checkout.files):
            for line in (line for line in file.lines if redact(line.text.strip()) == lesson.blame_text):
                corrected = lesson.fix and not lesson.warning and corrected_line(line.text, lesson.mistake, lesson.fix)
                mend = _replacing(file, line, corrected or _without(line, lesson.mistake.split()[0]))
                sessions, rates = _count(failures), _rates(checkout, file, line.words, failures)
                text = f"It recommends what failed in {counted(sessions, 'session')}. {lesson.text}"
                yield Found(
                    "causes_failures", file, line, text, mend, lesson.id, sessions, _examples(checkout, failures), rates
                )


def missing_paths(checkout: Checkout) -> Iterator[Found]:
    absent = [
        (file, mention)
        for file in checkout.files
        if file.owner == "project"
        for line in file.lines
        for mention in named_paths.mentions(line, checkout.root)
        if not checkout.tree.has(mention.path, posixpath.dirname(file.name))
    ]
    locate = locator(checkout.store, checkout.repository_id)
    missed = [
        _Failure(root_id, session_id, turn_seq, ts, place[1])
        for root_id, session_id, turn_seq, ts, path in checkout.store.rows(_MISSED, checkout.scope.parameters)
        if (place := locate(path))
    ]
    lessons = [lesson for lesson in _lessons(checkout) if "path" in lesson.trigger]
    for file, mention in absent:
        if found := _missing(checkout, file, mention, missed, lessons):
            yield found


def _missing(
    checkout: Checkout, file: File, mention: Mention, missed: list[_Failure], lessons: list[Lesson]
) -> Found | None:
    def is_named(path: str) -> bool:
        return holds(path, mention.path) if "/" in mention.path else path.partition("/")[0] == mention.path

    is_read = checkout.is_read(file)
    taught = [lesson for lesson in lessons if is_read and is_named(lesson.trigger["path"])]
    failures = [one for one in missed if is_read and is_named(one.what)]
    failures += [one for lesson in taught for one in _failures_of(checkout, lesson)]
    removal = checkout.tree.removal(mention, posixpath.dirname(file.name))
    # What git ignores is made on each machine, and may well be missing from this one.
    if not (removal or failures) or checkout.tree.is_ignored(removal.path if removal else failures[0].what):
        return None
    now = (checkout.tree.moved_to(removal) if removal else None) or _taught_place(checkout, mention, taught)
    sessions = _count(failures)
    facts = [
        f"`{mention.path}` does not exist",
        f": commit {removal.commit[:7]} removed it on {output.day(removal.ts)}." if removal else ".",
        f" {counted(sessions, 'session')} looked for it and failed." if failures else "",
        f" What is there is `{now}`." if now else "",
    ]
    line = mention.line
    text = _swapped(line.text, mention.written, now) if now else _without(line, mention.written)
    is_harmful = bool(taught) and sessions >= _FEWEST_SESSIONS_MISLED
    return Found(
        "causes_failures" if is_harmful else "stale",
        file,
        line,
        "".join(facts),
        _replacing(file, line, text),
        mention.path,
        sessions,
        _examples(checkout, failures),
        _rates(checkout, file, mention.written.rstrip("/"), failures) if is_harmful else None,
        is_gone=True,
    )


def _taught_place(checkout: Checkout, mention: Mention, lessons: list[Lesson]) -> str | None:
    """Where sessions then found it."""
    fixes = (one.fix for one in lessons if one.fix and f"/{one.trigger['path']}".endswith(f"/{mention.path}"))
    return next((fix for fix in fixes if os.path.lexists(os.path.join(checkout.root, fix))), None)


def _swapped(text: str, old: str, new: str) -> str:
    return re.sub(rf"(?<![\w./-]){re.escape(old.rstrip('/'))}(?![\w-]|\.\w)", lambda _: new, text)


def _without(line: Line, words: str) -> str | None:
    """The line less the sentence that has these words. None when nothing is left."""
    kept = [one for one in sentences(line.words) if words not in one]
    is_about_it = line.is_item and words in sentences(line.words)[0]
    if not kept or is_about_it or line.language is not None or line.words.startswith("|"):
        return None
    return line.text.replace(line.words, " ".join(kept))


def _replacing(file: File, line: Line, text: str | None) -> Mend:
    lines = file.text.split("\n")
    # A line has been read without its comments, which stay.
    whole = lines[line.number - 1]
    lines[line.number - 1 : line.number] = [] if text is None else [whole.replace(line.text, text)]
    return Mend("Remove the line" if text is None else "Correct the line", [Rewrite(file.path, "\n".join(lines))])


def _count(failures: Sequence[_Failure]) -> int:
    return len({one.root_id for one in failures})


def _rates(checkout: Checkout, file: File, token: str, failures: Sequence[_Failure]) -> BeforeAfter:
    """The share of sessions that failed so."""
    failed = {one.root_id for one in failures}
    seen = ((session, ts, session in failed) for session, ts in checkout.started.items())
    return compared(seen, checkout.history.dates(file.path, lambda text: token in text))


def _examples(checkout: Checkout, failures: Sequence[_Failure]) -> list[Example]:
    newest = {one.root_id: one for one in sorted(failures, key=lambda one: one.ts or "")}
    chosen = sorted(newest.values(), key=lambda one: one.ts or "", reverse=True)[:_EXAMPLES]
    return [example(checkout.store, one.session_id, one.turn_seq, one.ts, one.what) for one in chosen]
