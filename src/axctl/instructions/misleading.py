"""Lines that send agents to what is not there, or to a command that fails."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from axctl.base import output
from axctl.base.redaction import redact
from axctl.base.text import counted
from axctl.instructions import named_paths
from axctl.instructions.conditions import is_ordered
from axctl.instructions.findings import RawFinding, correcting
from axctl.instructions.inventory import Checkout, File
from axctl.instructions.named_paths import Mention, Removal
from axctl.instructions.prose import Document, Passage
from axctl.instructions.rates import BeforeAfter, compared
from axctl.instructions.rewording import corrected_line
from axctl.instructions.stating import key_token, likeness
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


class _Absent(NamedTuple):
    file: File
    mention: Mention
    removal: Removal | None
    failures: list[_Failure]
    lessons: list[Lesson]

    @property
    def path(self) -> str:
        return self.removal.path if self.removal else self.failures[0].what


def _lessons(checkout: Checkout) -> list[Lesson]:
    ours = "retired_reason IS NULL AND mined_by NOT NULL AND (scope != 'repository' OR repository_id = ?)"
    return sorted(table.where(checkout.store, ours, (checkout.repository_id,)), key=lambda lesson: -lesson.sessions)


def _failures_of(checkout: Checkout, lesson: Lesson) -> list[_Failure]:
    return [
        _Failure(one.root_id, one.session_id, one.turn_seq or 0, one.ts, lesson.mistake)
        for one in table.evidence(checkout.store, lesson.id)
        if one.root_id in checkout.harness_of
    ]


def failing_commands(checkout: Checkout) -> Iterator[RawFinding]:
    for lesson in _lessons(checkout):
        if not lesson.blame_text or "path" in lesson.trigger or not (failures := _failures_of(checkout, lesson)):
            continue
        for file in filter(checkout.is_read, checkout.files):
            for number, line in enumerate(file.document.lines, 1):
                is_blamed = line.strip()[:1] == lesson.blame_text[0] and redact(line.strip()) == lesson.blame_text
                if is_blamed and (passage := _recommending(file, number)):
                    yield _failing(checkout, file, number, passage, lesson, failures)


def _recommending(file: File, number: int) -> Passage | None:
    """The line alone may read as advice, when the "do not" is on the line before or above its list."""
    own = (one for one in file.document.passages if one.number <= number <= one.last_number)
    named = (one for one in own if one.language is not None or "`" in one.text or "/" in one.text)
    return next((one for one in named if is_ordered(one) and not named_paths.denies(one.text)), None)


def _failing(
    checkout: Checkout, file: File, number: int, passage: Passage, lesson: Lesson, failures: list[_Failure]
) -> RawFinding:
    line, sessions = file.document.lines[number - 1], _count(failures)
    corrected = lesson.fix and not lesson.warning and corrected_line(line, lesson.mistake, lesson.fix)
    text = f"It recommends what failed in {counted(sessions, 'session')}. {lesson.text}"
    token = key_token(passage, None) or passage.text
    alike = likeness(passage, token)
    rates = _rates(checkout, file, token, lambda document: any(alike(document)), failures)
    mend, subject = correcting(file, number, corrected or None), f"{lesson.id} {passage.text}"
    return RawFinding(
        "causes_failures", file, number, text, mend, subject, sessions, _examples(checkout, failures), rates
    )


def _names(path: str) -> list[str]:
    """The mentions that would mean this path. A bare name does only at the top."""
    return [part for part, place in named_paths.parts(path).items() if "/" in part or part == place]


def missing_paths(checkout: Checkout) -> Iterator[RawFinding]:
    locate = locator(checkout.store, checkout.repository_id)
    missed, taught = defaultdict(list), defaultdict(list)
    for root_id, session_id, turn_seq, ts, path in checkout.store.rows(_MISSED, checkout.scope.parameters):
        for name in _names(place[1]) if (place := locate(path)) else ():
            missed[name].append(_Failure(root_id, session_id, turn_seq, ts, place[1] if place else path))
    for lesson in (lesson for lesson in _lessons(checkout) if "path" in lesson.trigger):
        for name in _names(lesson.trigger["path"]):
            taught[name].append(lesson)
    absent = []
    for file in (file for file in checkout.files if file.owner == "project"):
        for mention in checkout.absent_paths(file):
            failures, lessons = (missed[mention.path], taught[mention.path]) if checkout.is_read(file) else ([], [])
            failures = [*failures, *(one for lesson in lessons for one in _failures_of(checkout, lesson))]
            if (removal := checkout.tree.removal(mention, posixpath.dirname(file.name))) or failures:
                absent.append(_Absent(file, mention, removal, failures, lessons))
    # What git ignores is made on each machine, and may well be missing from this one.
    ignored = checkout.tree.ignored(one.path for one in absent)
    return (_missing(checkout, one) for one in absent if one.path not in ignored)


def _missing(checkout: Checkout, absent: _Absent) -> RawFinding:
    file, mention, removal, failures, lessons = absent
    was, now = next(_moves(checkout, absent), ("", None))
    sessions = _count(failures)
    facts = [
        f"`{mention.path}` does not exist",
        f": commit {removal.commit[:7]} removed it on {output.day(removal.ts)}." if removal else ".",
        f" {counted(sessions, 'session')} looked for it and failed." if failures else "",
        f" What is there is `{now}`." if now else "",
    ]
    number = file.line_with(mention.passage, mention.written)
    new = now and _as_written(mention, was, now, posixpath.dirname(file.name))
    is_harmful = bool(lessons) and sessions >= _FEWEST_SESSIONS_MISLED
    return RawFinding(
        "causes_failures" if is_harmful else "stale",
        file,
        number,
        "".join(facts),
        correcting(file, number, _swapped(file.document.lines[number - 1], mention, new) if new else None),
        f"{mention.path} {mention.passage.text}",
        sessions,
        _examples(checkout, failures),
        _rates(checkout, file, mention.path, lambda one: bool(_whole(mention).search(one.text)), failures)
        if is_harmful
        else None,
        is_gone=True,
    )


def _moves(checkout: Checkout, absent: _Absent) -> Iterator[tuple[str, str]]:
    """Its whole path, and where git saw it go or sessions then found it."""
    if absent.removal and (place := checkout.tree.moved_to(absent.removal)):
        yield absent.removal.path, place
    for one in absent.lessons:
        is_it = f"/{one.trigger['path']}".endswith(f"/{absent.mention.path}")
        if is_it and one.fix and os.path.lexists(os.path.join(checkout.root, one.fix)):
            yield one.trigger["path"], one.fix


def _as_written(mention: Mention, was: str, now: str, folder: str) -> str | None:
    """From the same folder as the old path. None when that is a list's own folder, and the file has left it."""
    start = was.removesuffix(mention.path)
    if mention.path.startswith("../") or (folder and start == f"{folder}/"):
        return posixpath.relpath(now, folder)
    return now.removeprefix(start) if now.startswith(start) else None


def _whole(mention: Mention) -> re.Pattern[str]:
    old = re.escape(mention.written.rstrip("/"))
    return re.compile(rf"(?:(?<![\w./-])|(?<=\(\./)){old}(?![\w-]|/?\.\w|/\w)", re.ASCII)


def _swapped(line: str, mention: Mention, new: str) -> str | None:
    old, pattern = mention.written.rstrip("/"), _whole(mention)
    # Another sentence on the line may be about the old path.
    if not old.endswith(mention.path) or len(pattern.findall(line)) > len(pattern.findall(mention.passage.text)):
        return None
    whole = old.removesuffix(mention.path) + new
    swapped = pattern.sub(lambda found: _escaped(whole, line[: found.start()]), line)
    labelled = f"[{posixpath.basename(old)}]("
    return swapped.replace(labelled, f"[{posixpath.basename(new)}](") if line.count(labelled) == 1 else swapped


def _escaped(path: str, before: str) -> str:
    """A space would end an import, or a link's target."""
    opening = before.removesuffix("./")
    return path.replace(" ", "\\ " if opening.endswith("@") else "%20" if opening.endswith("](") else " ")


def _count(failures: Sequence[_Failure]) -> int:
    return len({one.root_id for one in failures})


def _rates(
    checkout: Checkout, file: File, token: str, states: Callable[[Document], bool], failures: Sequence[_Failure]
) -> BeforeAfter:
    """The share of sessions that failed so."""
    failed = {one.root_id for one in failures}
    seen = ((session, ts, session in failed) for session, ts in checkout.started.items())
    return compared(seen, checkout.history.dates(file.path, token, states))


def _examples(checkout: Checkout, failures: Sequence[_Failure]) -> list[Example]:
    newest = {one.root_id: one for one in sorted(failures, key=lambda one: one.ts or "")}
    chosen = sorted(newest.values(), key=lambda one: one.ts or "", reverse=True)[:_EXAMPLES]
    return [example(checkout.store, one.session_id, one.turn_seq, one.ts, one.what) for one in chosen]
