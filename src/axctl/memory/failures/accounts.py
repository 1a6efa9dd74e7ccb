"""What the sessions that met a failure said of it, and what they did before it passed."""

import json
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass

from axctl.base import safety
from axctl.base.patterns import lazy_pattern, prose_pattern
from axctl.base.text import one_line
from axctl.briefing.known_failures import is_file, own_name
from axctl.lessons import table
from axctl.lessons.policy import Policy
from axctl.memory.failures.history import Course, Encounter, Pass
from axctl.memory.failures.hits import Edits
from axctl.retros.vetting import Vetting
from axctl.sessions.calls import LEAVES_SANDBOX
from axctl.shell import commands, harmless
from axctl.shell.summaries import reported
from axctl.shell.tokens import Segment
from axctl.store.database import Store
from axctl.store.short_ids import short_id

_SHORTEST_QUOTE, LONGEST_QUOTE = 25, 170
_SOON = 3
_MOST_SESSIONS_READ = 8
_MOST_TURNS_READ = 40
_REPLIES = """
    SELECT seq, ts, kind, text FROM turn WHERE session_id = ? AND seq > ? AND kind IN ('assistant', 'human')
    AND text != '' AND coalesce(ts < ?, true) ORDER BY seq LIMIT ?"""
_OUTPUT = "SELECT output FROM tool_call_row WHERE session_id = ? AND id = ?"
_OUTPUTS = "SELECT output FROM tool_call WHERE session_id = ? AND turn_seq < ?"
_BETWEEN = """
    SELECT command FROM tool_call WHERE session_id = ? AND ts > ? AND ts <= ? AND status = 'ok' AND command NOT NULL
    ORDER BY seq"""
_DONE_BETWEEN = """
    SELECT kind, command FROM session JOIN tool_call ON session_id = session.id
    WHERE (root_id = ?1 OR session.id = ?1) AND ts > ?2 AND ts <= ?3 AND (kind = 'edit' OR command NOT NULL)"""
_NEXT_COMMAND = "SELECT command FROM tool_call WHERE session_id = ? AND turn_seq > ? ORDER BY seq LIMIT 1"
_INPUTS = "SELECT input FROM tool_call WHERE session_id = ? AND turn_seq = ? AND command NOT NULL"
_PROMPTED_BETWEEN = "SELECT 1 FROM turn WHERE session_id = ? AND seq > ? AND seq <= ? AND kind = 'human'"
_NEXT_COMMIT = "SELECT sha FROM reported_commit WHERE session_id = ? AND ts >= ? AND subject NOT NULL ORDER BY ts"
_LESSONS_ABOUT = """
    SELECT DISTINCT lesson_id FROM lesson_hit
    WHERE root_id IN (SELECT value FROM json_each(?)) AND ref IN (SELECT value FROM json_each(?))"""

_SENTENCE_END = lazy_pattern(r"(?<=[.!?])\s+(?=[A-Z`*])|\n+")
_CODE_BLOCK = lazy_pattern(r"(?s)```.*?(?:```|\Z)")
# ax never passes on that a failure is someone else's, or does not matter.
_DISMISSES = prose_pattern(
    r"(?i)pre-?\s?exist|\bun-?related|\bnot (?:\w+ )?(?:related|caused|from|introduced|due|mine|ours|me)\b|\bignor"
    r"|n't (?:related|caused|touch|matter|change|modif)|nothing to do with|\b(?:my|our)\b|\bskip|\bsafe(?:ly)? to\b"
    r"|out of scope|\b(?:is|are|as|that's) (?:\w+ )?expected\b|expected to|\(expected"
    r"|\bexisting (?:\w+ )?(?:issue|fail|error)|\bonly (?:\w+ )?(?:fail|error)|false positive|harmless|\bfine\b"
    r"|\bnot (?:a |an )?(?:real|actual|blocker|regression|problem|code|project)"
)
_PLANS = lazy_pattern(r"(?i)\b(?:let me|let.s|i|we need|want me)\b|[:?]$|^(?:now|next|need|replaced|added|\w+ing)\b")
_EXPLAINS = prose_pattern(
    r"(?i)\b(?:because|cause[ds]?|due to|since|(?:issue|problem) (?:is|was)|missing|needs?|requires?|expects?|stale"
    r"|(?:not|n't) (?:been )?(?:installed|built|set|exist|available|running)|no longer|still (?:has|uses)|flaky|race"
    r"|(?:are|is|comes?) (?:all )?(?:from|in)|fail(?:s|ing)? (?:with|when)|removed|renamed|leftover|pick(?:s|ing) up)\b"
)
_OF_ALL_FAILURES = lazy_pattern(r"(?i)^(?:the|these|those|all|both) (?:[\w-]+ )?(?:failures|errors|tests|hook)\b")
_AFTER_A_DASH = lazy_pattern(r" ?\u2014.*| [\u2013-] .*")
_REPORTS_A_RESULT = lazy_pattern(r"(?i)\bpass(?:e[sd]|ing)?\b|\bfixed\b|\bgreen\b|\b(?:done|good|great|perfect)\b")
_WORD = lazy_pattern(r"[\w@/.-]*\w")
_QUOTED = lazy_pattern(r"`([^`\s]{3,})`|\"([^\"]{3,})\"")
_SAYS_ONLY_THAT_IT_FAILED = commands.word_set(
    "the and are was were not that this these those which with for from about being been has have all both its there "
    "they when because since due still also just same here into test fail error issue probl cause requi need missi "
    "expec found find resol set run"
)
_FEWEST_NEW_WORDS = 2
_IS_CODE = lazy_pattern(r"[_@/]|[a-z][A-Z]|\w[.-]\w")


@dataclass(frozen=True)
class Account:
    text: str
    session_id: str
    turn_seq: int
    ts: str | None
    # Opens the turn.
    command: str
    # The files, packages and strings that it took from that run's output. It is no account of a run without them.
    about: list[str]


@dataclass(frozen=True)
class Mending:
    ts: str
    session_id: str
    turn_seq: int
    # The command that passed.
    passed: str
    # What the session that saw both the failure and the pass did in between.
    edited: list[str]
    ran: list[str]
    commit: str | None
    # It did nothing but look.
    is_rerun: bool
    # The run that passed had left the agent's sandbox, and the one that failed had not.
    left_sandbox: bool

    @property
    def is_explained(self) -> bool:
        return bool(self.edited or self.ran or self.is_rerun or self.left_sandbox)


def output_of(store: Store, session_id: str, call_id: str) -> str:
    return str(store.value(_OUTPUT, (session_id, call_id)))


def _marks(course: Course) -> list[str]:
    """The words by which a sentence can be known to be about this failure."""
    if course.kind == "test":
        return [own_name(course.name), *([posixpath.basename(course.file)] if course.file else [])]
    words = _WORD.findall(course.name.partition(": ")[2] or course.name)
    quoted = re.findall(r"[`'(](\w{4,})[`')]", course.name)
    return [word for word in words if _IS_CODE.search(word) and len(word) > 4] + quoted


def _sentences(text: str) -> Iterator[str]:
    for sentence in _SENTENCE_END.split(_CODE_BLOCK.sub("\n", text)):
        sentence = sentence.replace("**", "").lstrip("-*#> ").strip()
        if "|" not in sentence and len(sentence) >= _SHORTEST_QUOTE:
            yield sentence


def _quotable(sentence: str) -> str | None:
    """All of it, or else what comes before a dash."""
    for words in (sentence, _AFTER_A_DASH.sub("\u2026", sentence)):
        if _SHORTEST_QUOTE <= len(words) <= LONGEST_QUOTE and not (_DISMISSES.search(words) or _PLANS.search(words)):
            return words
    return None


def _stems(text: str) -> set[str]:
    return {re.sub(r"(?<=\w{3})(?:s|ed|ning|ing|ures?)$", "", word)[:5] for word in re.findall(r"[a-z]\w{2,}", text)}


def _restates(sentence: str, name: str) -> bool:
    known = _stems(f"{name.lower()} {' '.join(_SAYS_ONLY_THAT_IT_FAILED)}")
    return len(_stems(sentence.lower()) - known) < _FEWEST_NEW_WORDS


def _taken_from(output: str, sentence: str) -> list[str]:
    words = [word for word in _WORD.findall(sentence) if _IS_CODE.search(word)]
    return sorted({word for word in (*words, *map("".join, _QUOTED.findall(sentence))) if word in output})


def _candidates(store: Store, course: Course, hit: Encounter) -> Iterator[tuple[int, str, int, str]]:
    """Each with its worth. One that does not name the failure must follow the run, and be about all that failed."""
    marks, is_soon = _marks(course), True
    asked = (hit.session_id, hit.turn_seq, course.until, _MOST_TURNS_READ)
    is_alone = hit.names == 1 and (
        course.kind != "error" or not reported(output_of(store, hit.session_id, hit.call_id)).failed_tests
    )
    for seq, ts, kind, text in store.rows(_REPLIES, asked):
        is_soon = is_soon and kind == "assistant" and seq <= min(hit.until_seq, hit.turn_seq + _SOON)
        is_next = is_soon and is_alone and seq <= hit.turn_seq + 1
        if kind != "assistant" or not (is_soon or any(mark in text for mark in marks)):
            continue
        for words in filter(None, map(_quotable, _sentences(text))):
            is_named = any(mark in words for mark in marks)
            if _EXPLAINS.search(words):
                if is_named or is_next or (is_soon and _OF_ALL_FAILURES.search(words)):
                    yield 1 + 2 * is_named + ("`" in words), ts, seq, words
            elif is_next and course.kind == "test" and text.startswith(words) and not _REPORTS_A_RESULT.search(words):
                yield 0, ts, seq, words


def said_of(store: Store, course: Course) -> Account | None:
    """The sentence that best explains it, and of equals the latest. It passes the tests of a retro's note."""
    firsts = course.firsts[-_MOST_SESSIONS_READ:]
    found = [
        (*one, hit) for hit in firsts for one in _candidates(store, course, hit) if not _restates(one[3], course.name)
    ]
    for _, ts, seq, sentence, hit in sorted(found, key=lambda one: (one[0], one[1] or ""), reverse=True)[:5]:
        vetting, session_id = Vetting([sentence]), hit.session_id
        vetting.see(output for (output,) in store.each(_OUTPUTS, (session_id, seq)))
        if vetting.passed():
            opening = f"ax sessions show {short_id(store, session_id)} --turn={seq}"
            about = _taken_from(output_of(store, session_id, hit.call_id), sentence)
            return Account(one_line(sentence.replace('"', "'"), LONGEST_QUOTE), session_id, seq, ts, opening, about)
    return None


def last_mending(store: Store, course: Course) -> Mending | None:
    """The latest for which the record shows what was done, or else the one since it last failed."""
    found = [_mending(store, course, hit, passed) for hit, passed in course.mendings[::-1][:_MOST_SESSIONS_READ]]
    return next((one for one in found if one.is_explained), found[0] if course.passed else None)


def _mending(store: Store, course: Course, hit: Encounter, passed: Pass) -> Mending:
    edited, ran, commit = list[str](), list[str](), None
    if passed.root_id == hit.root_id and not hit.is_slip:
        paths = [path for ts, path in Edits(store, hit.root_id).rows if hit.ts < ts < passed.ts]
        if course.kind == "diagnostic":
            paths = [path for path in paths if is_file(path, course.file or "")]
        edited = list(dict.fromkeys(map(posixpath.basename, paths)))
        lines = store.column(_BETWEEN, (passed.session_id, hit.ts, passed.ts))
        ran = list(dict.fromkeys(step for line in lines for step in _preparations(line) if step != passed.run.text))
        # Of the two, the one that usually mends this kind.
        edited, ran = ([], ran) if ran and (course.kind == "error" or not edited) else (edited, [])
        commit = store.value(_NEXT_COMMIT, (passed.session_id, passed.ts)) if edited else None
    is_same = _is_rerun(store, hit, passed)
    left_sandbox = is_same and _has_left_sandbox(store, passed) and not _has_left_sandbox(store, hit)
    how = (edited, ran, commit, is_same and course.kind == "test" and not left_sandbox, left_sandbox)
    return Mending(passed.ts, passed.session_id, passed.turn_seq, passed.run.text, *how)


def explains_itself(store: Store, course: Course) -> bool:
    """Whether each session that met an error answered with the install or build that mended it, as its next command."""
    if course.kind != "error":
        return False
    passes = dict(course.mendings)
    for hit in course.firsts:
        if not (passed := passes.get(hit)) or passed.session_id != hit.session_id:
            return False
        following = store.value(_NEXT_COMMAND, (hit.session_id, hit.turn_seq))
        if not any(_preparations(following or "")):
            return False
    return True


def _has_left_sandbox(store: Store, run: Encounter | Pass) -> bool:
    return any(map(LEAVES_SANDBOX.search, store.column(_INPUTS, (run.session_id, run.turn_seq))))


def _is_rerun(store: Store, hit: Encounter, passed: Pass) -> bool:
    """The very same command, with no other work before it and no pause in which a person could have done some."""
    if passed.session_id != hit.session_id or passed.run not in hit.failed_runs:
        return False
    if store.value(_PROMPTED_BETWEEN, (hit.session_id, hit.turn_seq, passed.turn_seq)):
        return False
    return all(
        kind != "edit" and all(map(_changes_nothing, commands.working_segments(line)))
        for kind, line in store.rows(_DONE_BETWEEN, (hit.root_id, hit.ts, passed.ts))
    )


def _changes_nothing(part: Segment) -> bool:
    return harmless.looks(part.words) or commands.check_kind_of(part.words) == "test"


def _preparations(line: str) -> Iterator[str]:
    """Only well-known steps are named, since a later agent may well repeat them."""
    for part in commands.working_segments(line):
        words, text = part.words, " ".join(part.raw)
        is_step = harmless.installs_dependencies(words) or harmless.generates(words)
        if (is_step or commands.check_kind_of(words) == "build") and not safety.risk(text):
            yield one_line(text, 60)


def is_withheld(store: Store, policy: Policy, course: Course) -> bool:
    """A lesson about it is muted or on trial, so agents must not learn the same by this route."""
    cited = (json.dumps([hit.root_id for hit in course.firsts]), json.dumps([hit.call_id for hit in course.hits]))
    lessons = filter(None, (table.get(store, lesson_id) for lesson_id in store.column(_LESSONS_ABOUT, cited)))
    standings = (policy.standing(lesson, course.repository_id) for lesson in lessons)
    return any(standing.trial or standing.status == "muted" for standing in standings)
