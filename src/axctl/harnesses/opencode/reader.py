"""OpenCode: messages made of parts, which hold each call together with its result."""

import re
from typing import Any

from axctl.base import clock
from axctl.base.patterns import lazy_pattern
from axctl.base.records import CallStatus, Session, content_id
from axctl.harnesses.opencode import stores
from axctl.harnesses.reading import tools
from axctl.harnesses.reading.lines import json_line, json_object
from axctl.harnesses.reading.recorder import Recorder, label, text_of, whole_number
from axctl.harnesses.reading.snapshots import Snapshot
from axctl.harnesses.reading.source import Cursor, Reading, Source, Unit
from axctl.harnesses.reading.tools import content_text, objects

# From this release on, `output` leaves out the reasoning.
_REASONING_APART_SINCE = (1, 4)
_UNNAMED = ("New session - ", "Child session - ")
_AGENT_IN_TITLE = lazy_pattern(r"\(@(\S+) subagent\)$")
_FORK_TITLE = lazy_pattern(r"\(fork #\d+\)$")
_ERRORS: tuple[tuple[CallStatus, re.Pattern[str]], ...] = (
    ("rejected", lazy_pattern(r"(?:Error: )?The user (?:rejected|dismissed)")),
    ("denied", lazy_pattern(r"(?:Error: )?The user has specified a rule")),
    ("cancelled", lazy_pattern(r"Tool execution (?:aborted|interrupted)")),
    ("error", lazy_pattern(r".{0,200}(?:invalid arguments|Invalid timeout|ENOENT|EACCES|NotFound|spawn)")),
)


def _session(unit: Unit, stored: dict[str, Any]) -> Session:
    session = Session(unit.key, "opencode", unit.path, version=label(stored.get("version")))
    title = label(stored.get("title")) or ""
    session.title = None if title.startswith(_UNNAMED) else title or None
    if parent := label(stored.get("parent_id")):
        session.relation, session.parent_id = "subagent", parent
        session.agent_type = agent[1] if (agent := _AGENT_IN_TITLE.search(title)) else None
    elif (parent := label(stored.get("fork_session_id"))) or _FORK_TITLE.search(title):
        session.relation, session.parent_id = "fork", parent
        session.forked_at = clock.normalize(stored.get("time_created"))
    # `opencode run` has nobody to answer a question, and forbids them.
    rules = objects(json_object(f'{{"rules": {text_of(stored.get("permission")) or "null"}}}').get("rules"))
    if any((rule.get("permission"), rule.get("action")) == ("question", "deny") for rule in rules):
        session.interactive = False
    return session


class _Conversation:
    """A fork copies messages under new ids, so a key is the time and text of a prompt, and a count from there."""

    def __init__(self, session: Session, created: object) -> None:
        self.recorder = Recorder.of(session)
        self._created = clock.normalize(created)
        self._prompt_key, self._since_prompt = session.id, 0
        # A compaction that waits for its summary: key and trigger.
        self._compaction: tuple[str, str] | None = None

    def add(self, message: stores.StoredMessage) -> None:
        recorder, session, data = self.recorder, self.recorder.session, json_line(message.data)
        role, parts = message.type or data.get("role"), [json_line(part) for part in message.parts]
        if message.type:
            parts = objects(data.get("content")) if role == "assistant" else [{**data, "type": "text"}]
        created = clock.normalize(json_object(data.get("time")).get("created") or message.created)
        recorder.at(created, cwd=text_of(json_object(data.get("path")).get("cwd")))
        if created and self._created and created < self._created and not session.relation:
            session.relation, session.forked_at = "fork", self._created
        if role == "user":
            self._prompt_key, self._since_prompt = content_id(created or message.id, _text(parts)), 0
        self._since_prompt += 1
        key = content_id(self._prompt_key, self._since_prompt, created)
        if role == "user":
            self._user(key, data, parts)
        elif role == "assistant":
            self._assistant(key, data, parts)
        elif role in ("synthetic", "system"):
            recorder.turn(key, "system_context", _text(parts))
        elif role == "shell":
            recorder.turn(key, "control", f"!{data.get('command')}\n{text_of(data.get('output')) or ''}".rstrip())
        elif role == "skill" and (name := text_of(data.get("name"))):
            recorder.skill(key, name, "user", "injected")
        elif role == "compaction":
            if data.get("status") in (None, "completed"):
                recorder.compaction(key, data.get("reason"), summary=text_of(data.get("summary")) or "")
            self._usage(key, data)

    def _user(self, key: str, data: dict[str, Any], parts: list[dict[str, Any]]) -> None:
        recorder = self.recorder
        typed = _text([part for part in parts if not part.get("synthetic")])
        marks = tools.attachment_marks(parts) + tools.attachment_marks(data.get("files"))
        if typed or marks or data.get("files"):
            recorder.prompt(key, typed, marks)
        if injected := _text([part for part in parts if part.get("synthetic")]):
            recorder.turn(f"{key}/injected", "system_context", injected)
        for skill in data.get("skills") or ():
            if name := text_of(skill) or text_of(json_object(skill).get("name")):
                recorder.skill(f"{key}/{name}", name, "user", "injected")
        for part in parts:
            if part.get("type") == "compaction":
                self._compaction = (key, "auto" if part.get("auto") else "manual")
                recorder.compaction(*self._compaction)

    def _assistant(self, key: str, data: dict[str, Any], parts: list[dict[str, Any]]) -> None:
        recorder, text = self.recorder, _text(parts)
        recorder.model = label(data.get("modelID") or json_object(data.get("model")).get("id")) or recorder.model
        calls = [part for part in parts if part.get("type") == "tool"]
        if data.get("summary") is True:
            marker, trigger = self._compaction or (key, None)
            recorder.compaction(marker, trigger, summary=text)
            self._compaction = None
        elif text or calls or not data.get("error"):
            recorder.reply(key, text)
        # A message of several steps holds the numbers of only the last.
        steps = [part for part in parts if part.get("type") == "step-finish" and part.get("tokens")]
        for index, step in enumerate(steps[:-1]):
            self._usage(f"{key}/{index}", step)
        self._usage(key, steps[-1] if len(steps) > 1 else data)
        for part in calls:
            self._tool(key, part, json_object(part.get("state")))
        recorder.at(json_object(data.get("time")).get("completed"))
        error = json_object(data.get("error"))
        if error.get("name") == "MessageAbortedError" or error.get("type") == "aborted":
            recorder.interruption(f"{key}/aborted")

    def _usage(self, key: str, holder: dict[str, Any]) -> None:
        tokens, count = json_object(holder.get("tokens")), self.recorder.count
        cache, fresh, reasoning = (
            json_object(tokens.get("cache")),
            count(tokens.get("input")),
            count(tokens.get("reasoning")),
        )
        read, written = count(cache.get("read")), count(cache.get("write"))
        # OpenCode subtracts the reasoning from the output, which can leave less than nothing.
        is_negative = (output := whole_number(tokens.get("output")) or 0) < 0
        output = output if is_negative else count(tokens.get("output"))
        if is_negative:
            is_inside = False
        elif total := count(tokens.get("total")):
            is_inside = total == fresh + output + read + written
        else:
            release = tuple(map(int, re.findall(r"\d{1,6}", self.recorder.session.version or "")[:2]))
            is_inside = (0, 0) < release < _REASONING_APART_SINCE and reasoning <= output
        output += 0 if is_inside else reasoning
        self.recorder.usage(
            key,
            fresh=fresh,
            output=output,
            cache_read=read,
            cache_write=written,
            reasoning=min(reasoning, max(0, output)),
            cost=holder.get("cost"),
        )

    def _tool(self, scope: str, part: dict[str, Any], state: dict[str, Any]) -> None:
        recorder, native_id = self.recorder, str(part.get("callID") or part.get("id"))
        times, metadata = json_object(state.get("time") or part.get("time")), json_object(state.get("metadata"))
        recorder.at(times.get("start") or times.get("created"))
        call = tools.open_call(recorder, scope, native_id, part.get("tool") or part.get("name"), state.get("input"))
        if state.get("status") not in ("completed", "error"):
            return
        recorder.at(times.get("end") or times.get("completed"))
        output = content_text(state.get("output") or state.get("content"))
        status: CallStatus = "error" if call.name == "invalid" else "ok"
        if state["status"] == "error":
            output = text_of(state.get("error")) or text_of(json_object(state.get("error")).get("message")) or output
            # A command that ran is `completed` however it ended, so any other error came from a plugin.
            never_ran = call.kind == "shell" and not metadata and "tool" in part
            status = tools.status_of(output, _ERRORS, "blocked" if never_ran else "error")
        elif call.kind == "shell" and metadata.get("exit") is None:
            is_aborted, is_late = "User aborted the command" in output, "after exceeding timeout" in output
            status = "cancelled" if is_aborted else "error" if is_late else "ok"
        diff = json_object(metadata.get("filediff"))
        added, removed = whole_number(diff.get("additions")), whole_number(diff.get("deletions"))
        tools.close_call(
            recorder,
            native_id,
            status,
            output,
            exit_code=whole_number(metadata.get("exit")),
            lines=None if added is None or removed is None else (added, removed),
            created=not metadata["exists"] if "exists" in metadata else None,
        )


def _text(parts: list[dict[str, Any]]) -> str:
    return content_text([part for part in parts if part.get("type") == "text"]).strip()


def read(unit: Unit, cursor: Cursor | None) -> Reading:
    stored = stores.load(unit)
    conversation = _Conversation(_session(unit, stored.session), stored.session.get("time_created"))
    conversation.recorder.at(stored.session.get("time_created"), cwd=text_of(stored.session.get("directory")))
    snapshot = Snapshot(conversation.recorder, stored.generation)
    for message in stored.messages:
        with snapshot.message(message.id):
            conversation.add(message)
    return snapshot.reading(cursor)


SOURCE = Source("opencode", 3, stores.discover, read)
