"""What led to an edit: the request with the reason, and what the agent said about it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import islice
from typing import NamedTuple

from axctl.base import search
from axctl.base.text import one_line
from axctl.memory.passages import passage, stem, with_opening
from axctl.sessions.naming import is_filler, without_marks
from axctl.store.database import Store

_REQUEST_ROOM, _PROPOSAL_ROOM, _SUBJECT_ROOM, _REMARK_ROOM = 700, 350, 300, 200
_POINTS_BACK = re.compile(r"(?i)\b(?:this|that|these|those|it|them|both|above|yes|yeah|ok|too|also|again|same|\d)\b")
_CODE_WORD = re.compile(r"[^\W\d]\w{3,}")
_HUMP = re.compile(r"_|(?<=[a-z0-9])(?=[A-Z])")
_WORD = re.compile(r"[^\W\d_]{2,}")
_LONGEST_ANSWER, _LONGEST_FOLLOW_UP = 120, 300
# In words other than filler. A prompt with so few seldom says what the work is, and one with fewer never does.
_FEW_WORDS, _TOO_FEW_WORDS = 8, 3
_OPENING = 600
_MOST_EARLIER, _LEAST_SHARED, _MOST_SUBJECTS = 12, 2, 2
# What each prompt in between does to an earlier one's score, and what an edit of the same file does.
_FADING, _SAME_FILE = 0.9, 1.5
_MOST_CODE_WORDS = 60
_PROMPTS = """
    SELECT seq, ts, kind, coalesce(nullif(turn_words.text, ''), turn_row.text)
    FROM turn_row JOIN turn_words USING (row)
    WHERE session_id = ?1
        AND (kind IN ('human', 'subagent_task') OR (kind = 'wrapper_instruction' AND turn_words.text != ''))
    UNION ALL
    SELECT turn_seq, ts, 'command', '/' || name FROM skill_use_row AS use
    WHERE session_id = ?1 AND invoked_by = 'user' AND evidence = 'slash_command'
        AND name NOT IN (SELECT name FROM builtin_command WHERE is_housekeeping)
        AND (SELECT kind FROM turn_row WHERE session_id = ?1 AND seq = use.turn_seq) = 'control'
    ORDER BY 1"""
_LAST_WORDS = """
    SELECT text FROM turn_row WHERE session_id = ? AND seq > ? AND seq <= ? AND role = 'assistant' AND text != ''
    ORDER BY seq DESC LIMIT 1"""
_LAST_PLAN = """
    SELECT text FROM plan_row WHERE session_id = ? AND turn_seq > ? AND turn_seq <= ? AND text NOT NULL
    ORDER BY turn_seq DESC LIMIT 1"""
_LAST_CALL = "SELECT max(turn_seq) FROM tool_call_row WHERE session_id = ? AND turn_seq < ? AND kind != 'plan'"
_EDITING_TURNS = """
    SELECT turn_seq FROM file_use AS use
    CROSS JOIN tool_call_row AS call ON call.id = call_id AND call.session_id = use.session_id
    WHERE use.session_id = ? AND file = ? AND relation = 'edited'"""
_PARENT = "SELECT parent_id, started_at FROM session WHERE id = ? AND NOT is_top_level"
_MOST_ANCESTORS = 8
_NO_END = 2**40


class Prompt(NamedTuple):
    session_id: str
    seq: int
    ts: str | None
    kind: str
    text: str


class Reasons(NamedTuple):
    # A follow-up comes with the earlier prompt that has its subject.
    request: str | None
    # The person's last words before the edit, when those were not the request.
    go_ahead: str | None
    # The plan or message that the person's words answer, the request that they broke into,
    # or what a subagent was told to do.
    context: str | None
    # The agent's words just before the edit, and at the end of its turn.
    said: str | None
    concluded: str | None


@lru_cache(maxsize=10_000)
def _word_stems(word: str) -> tuple[str, ...]:
    """None for filler, and several for a sentence in a script without spaces."""
    return tuple(stem(term) for term in search.telling_terms(["ok", word]) if not is_filler(term))


def _stems(text: str) -> set[str]:
    """Of the words that can say what some work is about."""
    return {one for word in _WORD.findall(_HUMP.sub(" ", without_marks(text))) for one in _word_stems(word)}


def _is_follow_up(prompt: Prompt) -> bool:
    """As "is there no test for this?", which leaves its subject to an earlier turn."""
    if prompt.kind != "human" or len(prompt.text) > _LONGEST_FOLLOW_UP:
        return False
    return bool(_POINTS_BACK.search(prompt.text)) or len(_stems(prompt.text)) <= _FEW_WORDS


def _code_words(file: str, lines: Iterable[str]) -> dict[str, float]:
    """The stems by which prose would refer to some code. Names count more than their parts."""
    counts = Counter(word for line in lines for word in _CODE_WORD.findall(line))
    names = [word for word, _ in counts.most_common(_MOST_CODE_WORDS)]
    parts = search.telling_terms([part for name in names for part in _HUMP.split(name) if len(part) > 3])
    weights = dict.fromkeys(map(stem, parts), 1.0)
    return weights | {search.folded(name): 3.0 for name in (*filter(_HUMP.search, names), file.rpartition("/")[2])}


class Conversations:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._prompts = cache(lambda one: [Prompt(one, *row) for row in store.rows(_PROMPTS, (one,))])
        self._before = cache(self._prompts_before)

    def _prompts_before(self, session_id: str, turn_seq: int) -> list[Prompt]:
        """The latest first. Those of a subagent go on in its parent."""
        found = [prompt for prompt in reversed(self._prompts(session_id)) if prompt.seq <= turn_seq]
        for _ in range(_MOST_ANCESTORS):
            if not (parents := self._store.rows(_PARENT, (session_id,))):
                break
            [(session_id, started_at)] = parents
            found += [one for one in reversed(self._prompts(session_id)) if (one.ts or "") <= (started_at or "~")]
        return found

    def request(self, session_id: str, turn_seq: int) -> Prompt | None:
        prompts = self._before(session_id, turn_seq)
        own = [prompt for prompt in prompts if prompt.kind != "subagent_task"] or prompts
        return next((prompt for prompt in own if not is_filler(prompt.text)), own[0] if own else None)

    def _last_words(self, session_id: str, after: int, through: int) -> str:
        return self._store.value(_LAST_WORDS, (session_id, after, through)) or ""

    def _interrupted_by(self, prompt: Prompt) -> Prompt | None:
        """The request that the agent was still at work on."""
        last_call = self._store.value(_LAST_CALL, (prompt.session_id, prompt.seq))
        earlier = self.request(prompt.session_id, prompt.seq - 1)
        if not earlier or not last_call or last_call < earlier.seq:
            return None
        return None if self._last_words(prompt.session_id, last_call, prompt.seq) else earlier

    def _subject_of(self, follow_up: Prompt, file: str, work: set[str]) -> Prompt | None:
        """The prompt that a follow-up goes on from: a recent one that has most in common with the work."""
        session_id, own = follow_up.session_id, _stems(follow_up.text)
        prompts = self._before(session_id, follow_up.seq - 1)
        earlier = [one for one in prompts if one.kind != "subagent_task" and not is_filler(one.text)][:_MOST_EARLIER]
        editing = {self.request(session_id, seq) for seq in self._store.column(_EDITING_TURNS, (session_id, file))}
        best, most = None, 0.0
        for distance, prompt in enumerate(earlier):
            stems = _stems(prompt.text[:_OPENING])
            shared = len(stems & work - own)
            # A long prompt shares words by chance.
            score = shared / (len(stems) + _FEW_WORDS) ** 0.5 * _FADING**distance * _SAME_FILE ** (prompt in editing)
            if shared >= _LEAST_SHARED and score > most:
                best, most = prompt, score
        return best or (earlier[0] if earlier and len(own) < _TOO_FEW_WORDS else None)

    def _subjects(self, request: Prompt, file: str, work: str) -> Iterator[Prompt]:
        """The latest first, since the prompt that a follow-up goes on from may be one too."""
        prompt: Prompt | None = request
        while prompt and _is_follow_up(prompt) and (prompt := self._subject_of(prompt, file, _stems(work))):
            yield prompt

    def reasons(self, session_id: str, turn_seq: int, file: str, lines: Iterable[str]) -> Reasons:
        weights = _code_words(file, lines)
        request = self.request(session_id, turn_seq)
        latest = next(iter(self._before(session_id, turn_seq)), None)
        since = latest.seq if latest and latest.session_id == session_id else 0
        until = next((prompt.seq for prompt in self._prompts(session_id) if prompt.seq > turn_seq), _NO_END)
        go_ahead, plan = None, ""
        if latest and request:
            first = request.seq if request.session_id == session_id else 0
            plan = self._store.value(_LAST_PLAN, (session_id, first, turn_seq)) or ""
            if latest.kind == "subagent_task" and latest != request:
                plan = latest.text
            elif latest != request:
                go_ahead = one_line(latest.text, _REMARK_ROOM)
                plan = plan or self._last_words(session_id, first, since)
            elif interrupted := self._interrupted_by(request):
                plan = plan or interrupted.text
            elif len(request.text) <= _LONGEST_ANSWER and _POINTS_BACK.search(request.text):
                plan = plan or self._last_words(session_id, 0, since)
        said = self._last_words(session_id, since, turn_seq)
        # An agent that was interrupted concluded nothing.
        concluded = self._last_words(session_id, self._store.value(_LAST_CALL, (session_id, until)) or turn_seq, until)
        asked = with_opening(request.text, weights, _REQUEST_ROOM) if request else None
        work = " ".join((*weights, said[:_OPENING], concluded[: 2 * _OPENING]))
        for subject in islice(self._subjects(request, file, work), _MOST_SUBJECTS) if request else ():
            asked = f"{asked} [Earlier: {with_opening(subject.text, weights, _SUBJECT_ROOM)}]"
            plan = "" if plan == subject.text else plan
        return Reasons(
            request=asked,
            go_ahead=go_ahead,
            context=passage(plan, weights, _PROPOSAL_ROOM) or None,
            said=passage(said, weights, _REMARK_ROOM) or None,
            concluded=passage(concluded, weights, _PROPOSAL_ROOM) or None,
        )
