"""What led to an edit: the request with the reason, and what the agent said about it."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from axctl.base import search
from axctl.base.text import one_line
from axctl.memory.passages import passage, stem, with_opening
from axctl.store.database import Store

_REQUEST_ROOM, _PROPOSAL_ROOM, _REMARK_ROOM = 700, 350, 200
# Words that tell an agent to go on, or point at what it offered, without saying what the work is.
_GOING_ON = frozenset(
    """absolutely add address agree agreed ahead alright apply approach approve approved attachment awesome carry change
    changes comment comments commit continue cool correct create definitely execute few fine first fix fixes good great
    hi idea image implement implementation issue issues item items keep last latter lets lgtm looks nice next ok okay
    open option part perfect phase plan please pls point points pr proceed push recommendation recommended remaining
    rest resume retry right second sense sounds start step suggested suggestion suggestions sure task thank thanks third
    three try two update use work works yea yeah yep yes yup makes""".split()
)
_WORD = re.compile(r"[^\W\d_]+")
_POINTS_BACK = re.compile(r"(?i)\b(?:this|that|these|those|it|them|both|above|yes|yeah|ok|\d+)\b")
_CODE_WORD = re.compile(r"[^\W\d]\w{3,}")
_HUMP = re.compile(r"_|(?<=[a-z0-9])(?=[A-Z])")
_LONGEST_GO_AHEAD = 120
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
    request: str | None
    # The person's last words before the edit, when those were not the request.
    go_ahead: str | None
    # The plan or message that the person's words answer, the request that they broke into,
    # or what a subagent was told to do.
    context: str | None
    # The agent's words just before the edit, and at the end of its turn.
    said: str | None
    concluded: str | None


def _is_go_ahead(prompt: Prompt) -> bool:
    """As "yes, the second one". One word of its own may be a verb before a number, or another language's yes."""
    if prompt.kind != "human" or len(prompt.text) > _LONGEST_GO_AHEAD or prompt.text.startswith("/"):
        return False
    words = [word.lower() for word in search.telling_terms(["ok", *search.terms(prompt.text)])]
    own = [part for word in words for part in _WORD.findall(word) if part not in _GOING_ON and len(part) > 1]
    return not own or (len(own) == 1 and (len(own[0]) < 4 or any(map(str.isdigit, words))))


def code_words(file: str, lines: Iterable[str]) -> dict[str, float]:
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
        return next((prompt for prompt in own if not _is_go_ahead(prompt)), own[0] if own else None)

    def _last_words(self, session_id: str, after: int, through: int) -> str:
        return self._store.value(_LAST_WORDS, (session_id, after, through)) or ""

    def _interrupted_by(self, prompt: Prompt) -> Prompt | None:
        """The request that the agent was still at work on."""
        last_call = self._store.value(_LAST_CALL, (prompt.session_id, prompt.seq))
        earlier = self.request(prompt.session_id, prompt.seq - 1)
        if not earlier or not last_call or last_call < earlier.seq:
            return None
        return None if self._last_words(prompt.session_id, last_call, prompt.seq) else earlier

    def reasons(self, session_id: str, turn_seq: int, weights: dict[str, float]) -> Reasons:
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
            elif len(request.text) <= _LONGEST_GO_AHEAD and _POINTS_BACK.search(request.text):
                plan = plan or self._last_words(session_id, 0, since)
        said = self._last_words(session_id, since, turn_seq)
        # An agent that was interrupted concluded nothing.
        concluded = self._last_words(session_id, self._store.value(_LAST_CALL, (session_id, until)) or turn_seq, until)
        return Reasons(
            request=with_opening(request.text, weights, _REQUEST_ROOM) if request else None,
            go_ahead=go_ahead,
            context=passage(plan, weights, _PROPOSAL_ROOM) or None,
            said=passage(said, weights, _REMARK_ROOM) or None,
            concluded=passage(concluded, weights, _PROPOSAL_ROOM) or None,
        )
