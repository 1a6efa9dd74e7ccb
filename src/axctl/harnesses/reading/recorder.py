"""Turns what a harness says into records. Numbering, ids, size limits and redaction happen here, once."""

import os
import posixpath
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from contextvars import ContextVar
from functools import lru_cache
from itertools import chain
from typing import Any, Literal, Self

import msgspec
from msgspec import Struct

from axctl.base import clock, edits
from axctl.base.records import (
    CallKind,
    CallStatus,
    Compaction,
    Facts,
    FileUse,
    Plan,
    Session,
    SkillUse,
    ToolCall,
    Turn,
    TurnKind,
    Usage,
    content_id,
    text_id,
)
from axctl.base.redaction import may_hold_secret, storable
from axctl.harnesses.reading import speech
from axctl.shell.commands import check_kind
from axctl.shell.failure_names import lost_lines

COMMAND_LIMIT = 8_000
INPUT_LIMIT = 4_000
# An edit is kept whole up to here, so that its diff is true and a check can search it.
EDIT_LIMIT = 200_000
OUTPUT_LIMIT = 2_000
FAILED_OUTPUT_LIMIT = 6_000
REPORT_LIMIT = 200_000
INJECTED_TEXT_LIMIT = 8_000
LABEL_LIMIT = 500
_CUT = "\n[…]\n"
_MOST_TOKENS = 2**40
_MOST_DOLLARS = 1e6
# No harness is older.
_EARLIEST = "2020"
# Bounds on what a parser carries from one reading to the next.
_MOST_OPEN_CALLS = 500
_MOST_OPEN_REPLIES = 4
_MOST_CALL_KEYS = 32

# Whoever sets this is shown each tool's output whole, before it is cut for the store.
OUTPUT_WATCHER: ContextVar[Callable[[ToolCall, str], object] | None] = ContextVar("output_watcher", default=None)

# Lines added and removed.
LineCounts = tuple[int, int]


def text_of(value: object) -> str | None:
    """A field that should be text, when it is."""
    return value if isinstance(value, str) and value else None


def whole_number(value: object, below: int = 2**40) -> int | None:
    """A field that should be a count, when it is one that can be stored."""
    return int(value) if isinstance(value, int | float) and abs(value) < below else None


def dollars(value: object) -> float | None:
    """A field that should be a cost. Zero is none: it is what a harness writes when it knows no price."""
    return float(value) if value and isinstance(value, int | float) and 0 < value < _MOST_DOLLARS else None


def label(value: object) -> str | None:
    """A short text field, fit to store."""
    if not (isinstance(value, str) and value):
        return None
    return _short_label(value) if len(value) <= LABEL_LIMIT else storable(value, LABEL_LIMIT)


@lru_cache(maxsize=1024)
def _short_label(text: str) -> str:
    """Names of tools, files, hooks and arguments repeat."""
    return storable(text, LABEL_LIMIT)


def _storable_value(value: Any, limit: int) -> Any:
    if isinstance(value, str):
        return storable(value, limit)
    if isinstance(value, dict):
        return {label(key) or "": _storable_member(key, inner, limit) for key, inner in value.items()}
    if isinstance(value, list):
        return [_storable_value(inner, limit) for inner in value[:100]]
    return value


def _storable_member(key: str, value: Any, limit: int) -> Any:
    """A member's name can be what marks its value as a secret, so the two are redacted together."""
    if isinstance(value, str) and "\n" not in value and '"' not in value and len(value) <= limit:
        return storable(f'{key}: "{value}').partition(': "')[2]
    return _storable_value(value, limit)


def storable_json(value: Any, limit: int = INPUT_LIMIT) -> str:
    """JSON whose strings are each redacted and cut, so that it stays valid."""
    whole = msgspec.json.encode(value).decode()
    if len(whole) <= limit and "\\u0000" not in whole and not may_hold_secret(whole):
        return whole
    return msgspec.json.encode(_storable_value(value, limit)).decode()


def _with_failure_names(output: str, cut: str) -> str:
    """The lines that name what failed are kept from the middle too, so that every later rule can read them."""
    lost = lost_lines(output, cut)
    return cut.replace(_CUT, f"{_CUT}{storable(lost)}{_CUT}", 1) if lost else cut


class Recorder(Struct):
    """Collects one session's records.

    A `key` names a record across all files of a harness. Two sessions share a key only when one
    copied the record from the other, so a key that is unique only within its file needs `local()`.
    """

    facts: Facts
    ts: str | None = None
    cwd: str | None = None
    branch: str | None = None
    model: str | None = None
    # The turn that records belong to. Words said about a call are a later turn, but leave this as it is.
    turn_seq: int = 0
    last_seq: int = 0
    call_seq: int = 0
    finish_seq: int = 0
    has_content: bool = False
    open_calls: dict[str, ToolCall] = {}
    open_replies: dict[str, Turn] = {}
    # When each recent key of a call was first used.
    call_times: dict[str, str] = {}
    # Per open edit that was too long to keep whole, the lines that it changes in each file.
    long_edits: dict[str, dict[str, LineCounts]] = {}
    # What was wrong with fields that had to be left out, since the last reading.
    faults: list[str] = []
    has_wrong_clock: bool = False
    is_clock_ahead: bool = False

    @classmethod
    def of(cls, session: Session) -> Self:
        return cls(Facts(session))

    @property
    def session(self) -> Session:
        return self.facts.session

    @property
    def prompt_kind(self) -> TurnKind:
        """A subagent's prompts come from its parent, not from a person."""
        return "subagent_task" if self.session.relation == "subagent" else "human"

    def drain(self) -> Facts | None:
        """The records made since the last call; None while the session has no message."""
        if not self.has_content:
            return None
        if self.has_wrong_clock:
            self._date_undated()
        facts, self.facts = self.facts, Facts(self.session)
        return facts

    def _date_undated(self) -> None:
        """Records from before the first possible time take that time. With none, they take the file's."""
        # A clock that is ahead dates the file too, and the present time would make it the newest session.
        if not self.ts and not self.is_clock_ahead:
            with suppress(OSError):
                self.at(min(os.path.getmtime(self.session.path or ""), clock.moment().timestamp()))
        tables = (one.values() for one in msgspec.structs.astuple(self.facts) if isinstance(one, dict))
        for row in chain.from_iterable(tables):
            row.ts = row.ts or self.session.started_at

    def take_faults(self) -> list[str]:
        faults, self.faults = self.faults, []
        return list(dict.fromkeys(faults))

    def count(self, value: object) -> int:
        """A number of tokens; zero when it is missing. Anything else that is no count is reported too."""
        if not value:
            return 0
        try:
            count = value if type(value) is int else msgspec.convert(value, int, strict=False)
        except msgspec.ValidationError:
            count = -1
        if 0 <= count < _MOST_TOKENS:
            return count
        self.faults.append("a token count is not a plausible whole number")
        return 0

    def id_of(self, kind: str, key: str) -> str:
        return text_id(f"{self.facts.session.source}\x1f{kind}\x1f{key}")

    def local(self, key: object) -> str:
        return f"{self.session.id}/{key}"

    def at(self, time: object, *, cwd: str | None = None, branch: str | None = None) -> None:
        """Set the time and place of the records that follow."""
        session = self.facts.session
        if time != self.ts and (ts := clock.normalize(time)):
            is_same_day = self.ts and ts[:10] == self.ts[:10]
            if is_same_day or (ts >= _EARLIEST and not clock.is_far_ahead(ts)):
                self.ts = ts
                if not session.started_at or ts < session.started_at:
                    session.started_at = ts
                if not session.ended_at or ts > session.ended_at:
                    session.ended_at = ts
            else:
                self.has_wrong_clock, self.is_clock_ahead = True, ts >= _EARLIEST
        if cwd and cwd != self.cwd:
            # Windows writes a drive's letter in either case.
            self.cwd = (cwd[0].upper() + cwd[1:] if cwd[1:2] == ":" else cwd).replace("\0", "")
            session.cwd = session.cwd or self.cwd
        if branch and branch != "HEAD":
            self.branch = session.branch = branch

    def turn(self, key: str, kind: TurnKind, text: str) -> Turn:
        """A message that is not a model response."""
        is_whole = kind in ("human", "subagent_task", "subagent_notification", "wrapper_instruction")
        stored = storable(text, None if is_whole else INJECTED_TEXT_LIMIT)
        return self._add_turn(key, "system" if kind == "system_context" else "user", kind, stored)

    def prompt(self, key: str, text: str, attachments: Sequence[str] = (), kind: TurnKind | None = None) -> Turn:
        """A message saved as the user's. `kind` is what it is when its text does not show another author."""
        found, words = speech.spoken(text, attachments)
        turn = self.turn(key, (kind or self.prompt_kind) if found == "human" else found, words)
        if plan := speech.approved_plan(words):
            self.plan(turn.id, [], plan)
        return turn

    def _note_words(self, call: ToolCall, output: str) -> None:
        if words := speech.words_in_result(call, output):
            current = self.turn_seq
            self.turn(call.id, "human", words).replies_to = call.id
            self.turn_seq = current

    def interruption(self, key: str) -> None:
        self.turn(key, "interruption", "Interrupted by the user.")

    def reply(self, key: str, text: str = "") -> Turn:
        """A model response, or one more part of a recent one."""
        stored = text and storable(text)
        if turn := self.open_replies.get(key):
            if stored and stored not in turn.text:
                turn.text = f"{turn.text}\n\n{stored}" if turn.text else stored
                self.facts.turns[turn.id] = turn
            return turn
        turn = self.open_replies[key] = self._add_turn(key, "assistant", "assistant", stored)
        turn.model = self.model
        if len(self.open_replies) > _MOST_OPEN_REPLIES:
            del self.open_replies[next(iter(self.open_replies))]
        return turn

    def _add_turn(self, key: str, role: Literal["user", "assistant", "system"], kind: TurnKind, text: str) -> Turn:
        self.turn_seq = self.last_seq = max(self.turn_seq, self.last_seq) + 1
        self.has_content = True
        turn = Turn(self.id_of("turn", key), self.ts, self.turn_seq, role, kind, text, branch=self.branch)
        self.facts.turns[turn.id] = turn
        return turn

    def call(
        self,
        key: str,
        name: str,
        kind: CallKind,
        arguments: Any,
        *,
        scope: str = "",
        command: object = None,
        target: object = None,
        cwd: object = None,
    ) -> ToolCall:
        """A tool call in the latest turn. It stays open until `result`. `scope` makes a key unique that is not."""
        call_id = self.id_of("call", self._unrepeated(scope + key, is_open=key in self.open_calls))
        if (call := self.open_calls.get(key)) and call.id == call_id:
            return call
        self.call_seq += 1
        call = ToolCall(call_id, self.ts, self.turn_seq, self.call_seq, key, label(name) or "?", kind)
        call.target, call.cwd = label(target), self.resolve(text_of(cwd) or ".") if cwd else self.cwd
        if isinstance(command, str):
            call.command = storable(command, COMMAND_LIMIT)
            if isinstance(arguments, dict):
                arguments = {name: value for name, value in arguments.items() if value is not command}
        call.input = storable_json(arguments, EDIT_LIMIT if kind == "edit" else INPUT_LIMIT) if arguments else ""
        if kind == "edit" and len(call.input) > EDIT_LIMIT:
            self.long_edits[call.id] = edits.lines_by_file(edits.changes_in(arguments))
        self.facts.calls[call.id] = self.open_calls[key] = call
        if len(self.open_calls) > _MOST_OPEN_CALLS:
            del self.open_calls[next(iter(self.open_calls))]
        return call

    def _unrepeated(self, key: str, *, is_open: bool) -> str:
        """Some proxies give every call one id. A record that is only written again keeps its time."""
        now = self.ts or ""
        first = self.call_times[key] = self.call_times.pop(key, now)
        if len(self.call_times) > _MOST_CALL_KEYS:
            del self.call_times[next(iter(self.call_times))]
        return key if now <= first or is_open else f"{key}/{now}"

    def result(
        self, key: str, status: CallStatus, output: str, *, exit_code: int | None = None, duration_ms: int | None = None
    ) -> ToolCall | None:
        """Finish an open call; None when there is no such call."""
        if not (call := self.open_calls.pop(key, None)):
            return None
        self.finish_seq += 1
        call.status, call.exit_code, call.finish_seq, call.ended_at = status, exit_code, self.finish_seq, self.ts
        self.keep_output(call, status, output)
        if duration_ms is None and call.ts and self.ts:
            duration_ms = max(0, round(clock.seconds_between(call.ts, self.ts) * 1000))
        call.duration_ms = duration_ms
        if call.kind == "other" or status != "ok":
            self._note_words(call, output)
        return call

    def keep_output(self, call: ToolCall, status: CallStatus, output: str) -> None:
        limit = REPORT_LIMIT if speech.is_report(call.kind, output) else OUTPUT_LIMIT
        call.output = storable(output, limit if status == "ok" else FAILED_OUTPUT_LIMIT)
        call.output_length = len(output)
        if call.command and _CUT in call.output and (status == "error" or check_kind(call.command)):
            call.output = _with_failure_names(output, call.output)
        if watcher := OUTPUT_WATCHER.get():
            watcher(call, output)
        self.facts.calls[call.id] = call

    def resolve(self, path: str, cwd: str | None = None) -> str:
        return posixpath.normpath(posixpath.join(cwd or self.cwd or "", path.replace("\0", "")))

    def edited(
        self, call: ToolCall, lines: LineCounts | None = None, *, created: bool | None = None, former: object = None
    ) -> None:
        """Note the files that a successful edit changed. What the harness says of the edit beats its arguments."""
        counted = self.long_edits.pop(call.id, None)
        if lines and call.target and created is not None and not former:
            self._changed(call, call.target, lines, created, "tool_input")
            return
        arguments = msgspec.json.decode(call.input or "{}")
        changes = edits.changes_in(arguments)
        if isinstance(former, str) and 0 < len(former) <= EDIT_LIMIT and changes and changes[0].is_whole_file:
            arguments[edits.FORMER_CONTENT] = storable(former)
            call.input, changes = msgspec.json.encode(arguments).decode(), edits.changes_in(arguments)
        is_patch = any(change.patch_lines for change in changes)
        lines = None if is_patch else lines
        counted = counted or ({} if lines else edits.lines_by_file(changes))
        firsts: dict[str, edits.Change] = {}
        for change in changes:
            firsts.setdefault(change.path, change)
        for path, first in firsts.items():
            is_new = first.creates if created is None or is_patch else created
            if file := path or call.target:
                self._changed(call, file, lines or counted.get(path), is_new, "patch" if is_patch else "tool_input")

    def _changed(
        self,
        call: ToolCall,
        path: str,
        lines: LineCounts | None,
        created: bool | None,
        evidence: Literal["tool_input", "patch"],
    ) -> None:
        path = self.resolve(path, call.cwd)
        use = FileUse(content_id(call.id, "edited", path), call.ts, call.id, "edited", path, evidence, created=created)
        use.additions, use.deletions = lines or (None, None)
        self.facts.files[use.id] = use

    def usage(
        self,
        key: str,
        *,
        fresh: object,
        output: object,
        cache_read: object = 0,
        cache_write: object = 0,
        cache_write_1h: object = 0,
        reasoning: object = 0,
        priority: bool = False,
        model: str | None = None,
        cost: object = None,
    ) -> Usage | None:
        """One model request. `cache_write` includes its one-hour part. Of repeats, the largest output is kept."""
        count = self.count
        written, produced = count(cache_write), count(output)
        hour = min(count(cache_write_1h), written)
        counts = (count(fresh), produced, count(cache_read), written - hour, hour, count(reasoning))
        request_id = self.id_of("usage", key)
        earlier = self.facts.usage.get(request_id)
        if not any(counts) or (earlier and produced < earlier.output_tokens):
            return None
        self.has_content = True
        ts, turn_seq = (earlier.ts, earlier.turn_seq) if earlier else (self.ts, self.turn_seq)
        request = Usage(request_id, ts, turn_seq, model or self.model, *counts, priority, self.branch)
        request.recorded_cost_usd = dollars(cost)
        self.facts.usage[request_id] = request
        return request

    def plan(self, key: str, items: Iterable[tuple[object, object]], text: object = None) -> None:
        """A snapshot of the to-do list as (content, status) pairs, or a plan in prose."""
        listed = storable_json([{"content": content, "status": status} for content, status in items])
        plan = Plan(self.id_of("plan", key), self.ts, self.turn_seq, listed)
        plan.text = storable(text) if isinstance(text, str) else None
        self.facts.plans[plan.id] = plan

    def compaction(self, key: str, trigger: object = None, tokens_before: object = None, summary: str = "") -> None:
        event = Compaction(self.id_of("compaction", key), self.ts, self.turn_seq, summary=storable(summary) or None)
        event.trigger = "auto" if trigger == "auto" else "manual" if trigger == "manual" else "unknown"
        event.tokens_before = whole_number(tokens_before)
        self.facts.compactions[event.id] = event

    def skill(
        self,
        key: str,
        name: str,
        invoked_by: Literal["model", "user"],
        evidence: Literal["tool", "slash_command", "injected"],
        *,
        call: ToolCall | None = None,
        path: str | None = None,
    ) -> None:
        use = SkillUse(self.id_of("skill", key), self.ts, self.turn_seq, label(name) or "?", invoked_by, evidence)
        use.path = label(path)
        if call:
            use.ts, use.turn_seq, use.call_id = call.ts, call.turn_seq, call.id
            use.failed = call.status not in ("ok", "unknown")
        self.facts.skills[use.id] = use
