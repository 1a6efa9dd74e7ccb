"""Codex: one rollout file per thread."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Self
from zlib import crc32

import msgspec
from msgspec import Raw, Struct

from axctl.base.patterns import lazy_pattern
from axctl.base.records import Session, TurnKind
from axctl.base.remotes import normalized_remote
from axctl.harnesses.codex.tools import CodexTools
from axctl.harnesses.codex.wiring import home
from axctl.harnesses.reading import speech
from axctl.harnesses.reading.lines import LineParser, decode, feed_lines, json_line, json_object, read_lines
from axctl.harnesses.reading.recorder import Recorder, label, text_of, whole_number
from axctl.harnesses.reading.source import Cursor, Reading, Source, Unit, file_unit, walk_files
from axctl.harnesses.reading.tools import attachment_marks, content_text

_THREAD_ID = lazy_pattern(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_NUMBERS_PER_FILE = 1_000_000
_KNOWN_TYPES = ("turn_context", "token_usage_record", "world_state", "inter_agent_communication_metadata")
_INTERFACES = ("codex_tui", "codex_cli_rs", "codex_vscode", "codex_desktop", "codex_work_desktop")
# The desktop app can copy the sessions of other agents, whose own transcripts ax reads.
_IMPORTED_TURN = "external-import-turn-"
_FAST_TIERS = ("priority", "fast")
_OWN_WORDS_HEADING = "## My request for Codex:"
_SKILL = lazy_pattern(r"<skill>\s*<name>([^<]+)</name>\s*(?:<path>([^<]+)</path>)?")
_INJECTED: tuple[tuple[str | tuple[str, ...], TurnKind | None], ...] = (
    ("<skill>", "skill_context"),
    ("<subagent_notification>", "subagent_notification"),
    ("<hook_prompt", "system_context"),
    (("# AGENTS.md instructions", "<environment_context>", "<user_instructions>", "<INSTRUCTIONS>"), None),
    (("<turn_aborted>", "<user_action>", "<recommended_plugins>", "<user_shell_command>"), None),
)


class _Line(Struct, gc=False):
    timestamp: str | float | None = None
    type: str = ""
    ordinal: int | None = None
    payload: Raw = Raw()


_LINE = msgspec.json.Decoder(_Line, strict=False)


def _uuid_time(identifier: object) -> str | None:
    """The milliseconds at the start of a version 7 UUID, as text that sorts."""
    is_version_7 = isinstance(identifier, str) and _THREAD_ID.fullmatch(identifier) and identifier[14] == "7"
    return str(identifier)[:13] if is_version_7 else None


def _has_a_person(origin: object, originator: str | None) -> bool:
    """Every client of the app server has the source `vscode`, so only its name tells an interface from a program."""
    if origin == "vscode" and originator:
        return originator.lower().replace("-", "_").replace(" ", "_") in _INTERFACES
    return origin in ("cli", "vscode")


class CodexParser(LineParser, kw_only=True):
    tools: CodexTools = msgspec.field(default_factory=CodexTools)
    has_header: bool = False
    # A fork may open with a copy of its parent's history, restamped with the time of the fork.
    first_own_ordinal: int | None = None
    is_inherited: bool = False
    was_imported: bool = False
    may_inherit: bool = False
    # Where times cannot tell, a copy is known by its key: the first thread of the line, the turn, and the place in it.
    first_thread: str = ""
    turn_id: str = ""
    turn_start: int = 0
    previous_total: dict[str, int] | None = None
    turn_has_usage_records: bool = False
    has_user_events: bool = False
    # A prompt seen as a response item, which its event may repeat.
    prompt_awaiting_event: str | None = None
    tier: str | None = None
    last_response_id: str | None = None
    # During a review, prompts are those that Codex wrote for the reviewer.
    is_reviewing: bool = False

    @classmethod
    def begin(cls, unit: Unit) -> Self:
        name = os.path.basename(unit.path)
        thread = match[0] if (match := _THREAD_ID.search(name)) else name.partition(".")[0]
        recorder = Recorder.of(Session(thread, "codex", unit.path))
        # A reverted thread goes on in a new file, whose records are numbered after those of the last.
        recorder.turn_seq = recorder.call_seq = recorder.finish_seq = int(unit.hints.get("file", 0)) * _NUMBERS_PER_FILE
        if recorder.turn_seq:
            recorder.session.path = None
        return cls(recorders={"": recorder}, first_thread=thread)

    def feed(self, data: bytes) -> None:
        line, recorder = decode(_LINE, data), self.recorders[""]
        kind, payload = line.type, json_object(line.payload if len(line.payload) else data)
        if not len(line.payload):  # Rollouts of 2025 have no envelope.
            kind = "response_item" if kind else "session_meta" if "id" in payload else ""
        if kind == "session_meta":
            self._header(recorder, payload, line.timestamp)
            return
        self._note_inheritance(recorder, line, payload)
        if kind == "turn_context":
            recorder.model = text_of(payload.get("model")) or recorder.model
            self.tier = text_of(payload["service_tier"]) if "service_tier" in payload else self.tier
        if self.is_inherited:
            if payload.get("type") == "token_count" and payload.get("info"):
                self.previous_total = _counts(recorder, payload["info"].get("total_token_usage"))
            return
        recorder.at(line.timestamp, cwd=text_of(payload.get("cwd")) if kind == "turn_context" else None)
        self.tools.scope = f"{self.first_thread}/{self.turn_id}/"
        key = f"{self.tools.scope}{recorder.turn_seq - self.turn_start}/{crc32(line.payload or data)}"
        if kind == "response_item":
            self._response_item(recorder, payload, key)
        elif kind == "event_msg":
            self._event(recorder, payload, key)
        elif kind == "compacted":
            recorder.compaction(key, summary=text_of(payload.get("message")) or "")
        elif kind == "token_usage_record" and payload.get("thread_id") in (None, recorder.session.id):
            self.turn_has_usage_records = True
            # Some proxies give every response one id.
            response_id, previous = text_of(payload.get("response_id")), self.last_response_id
            self.last_response_id, key = response_id, response_id if response_id and response_id != previous else key
            self._usage(recorder, key, _counts(recorder, payload.get("usage")), payload.get("model"))
        elif kind not in _KNOWN_TYPES:
            self.unknown_records += 1

    def _header(self, recorder: Recorder, payload: dict[str, Any], time: object) -> None:
        session = recorder.session
        if self.has_header:
            if self.may_inherit and payload.get("id") != session.id:
                self.first_thread = text_of(payload.get("forked_from_id") or payload.get("id")) or self.first_thread
            return
        self.has_header = True
        git, origin = json_object(payload.get("git")), payload.get("source")
        session.id = text_of(payload.get("id")) or session.id
        session.version = text_of(payload.get("cli_version"))
        session.remote_url = normalized_remote(text_of(git.get("repository_url")) or "")
        session.interactive = _has_a_person(origin, text_of(payload.get("originator")))
        recorder.at(time, cwd=text_of(payload.get("cwd")), branch=text_of(git.get("branch")))
        forked_from = text_of(payload.get("forked_from_id"))
        if subagent := json_object(origin).get("subagent"):
            spawn = json_object(json_object(subagent).get("thread_spawn"))
            session.relation = "subagent"
            session.parent_id = text_of(spawn.get("parent_thread_id") or payload.get("parent_thread_id")) or forked_from
            session.agent_type = label(subagent) or label(spawn.get("agent_role"))
            session.description = label(spawn.get("agent_path") or spawn.get("agent_nickname"))
        elif forked_from:
            session.relation, session.parent_id = "fork", forked_from
        self.first_own_ordinal = whole_number(payload.get("subagent_history_start_ordinal"))
        self.may_inherit = bool(forked_from) and not payload.get("history_base")
        self.first_thread = forked_from if forked_from and self.may_inherit else session.id
        self.tools.reports_commands = payload.get("history_mode") == "paginated"

    def _note_inheritance(self, recorder: Recorder, line: _Line, payload: dict[str, Any]) -> None:
        opens_turn = line.type == "turn_context" or payload.get("type") == "task_started"
        if opens_turn and (turn_id := text_of(payload.get("turn_id"))) and turn_id != self.turn_id:
            self.turn_id, self.turn_start = turn_id, recorder.turn_seq
        if self.turn_id.startswith(_IMPORTED_TURN) or self.was_imported:
            self.is_inherited = self.was_imported = self.turn_id.startswith(_IMPORTED_TURN)
        elif self.first_own_ordinal is not None and line.ordinal is not None:
            self.is_inherited = line.ordinal < self.first_own_ordinal
        elif self.may_inherit and opens_turn:
            turn_time, own_time = _uuid_time(payload.get("turn_id")), _uuid_time(recorder.session.id)
            self.is_inherited = self.may_inherit = bool(turn_time and own_time and turn_time < own_time)

    def _response_item(self, recorder: Recorder, item: dict[str, Any], key: str) -> None:
        if item.get("type") != "message":
            self.tools.response_item(recorder, item, key)
        elif item.get("role") == "assistant":
            self.prompt_awaiting_event = None
            self.tools.reply(recorder, key, content_text(item.get("content")))
        elif item.get("role") == "user":
            self._user_item(recorder, item.get("content"), key)

    def _user_item(self, recorder: Recorder, content: object, key: str) -> None:
        typed = []
        for index, block in enumerate(content if isinstance(content, list) else [content]):
            text = content_text([block] if isinstance(block, dict) else block).strip()
            kind: TurnKind | None = next((kind for prefix, kind in _INJECTED if text.startswith(prefix)), "human")
            if kind == "human":
                typed.append(text)
            elif kind:
                recorder.turn(f"{key}/{index}", kind, text)
            if skill := _SKILL.match(text):
                recorder.skill(f"{key}/{index}", skill[1], "user", "injected", path=skill[2])
        text, marks = "\n".join(filter(None, typed)), attachment_marks(content)
        if not self.has_user_events and (text or marks):
            self._prompt(recorder, key, text, marks)
            self.prompt_awaiting_event = key

    def _prompt(self, recorder: Recorder, key: str, text: str, marks: list[str]) -> None:
        recorder.prompt(key, text.rpartition(_OWN_WORDS_HEADING)[2], marks)
        self.tools.end_reply()

    def _user_event(self, recorder: Recorder, key: str, text: str, marks: list[str]) -> None:
        if not (self.prompt_awaiting_event or self.is_reviewing):
            self._prompt(recorder, key, text, marks)
        self.has_user_events, self.prompt_awaiting_event = True, None

    def _event(self, recorder: Recorder, event: dict[str, Any], key: str) -> None:
        kind, item = event.get("type"), json_object(event.get("item"))
        self.is_reviewing &= kind not in ("task_complete", "turn_aborted")
        if kind == "token_count":
            self._token_count(recorder, json_object(event.get("info")), key)
        elif kind == "user_message":
            marks = [speech.IMAGE] if event.get("images") or event.get("local_images") else []
            self._user_event(recorder, key, text_of(event.get("message")) or "", marks)
        elif item.get("type") == "UserMessage":
            self._user_event(recorder, key, content_text(item.get("content")), attachment_marks(item.get("content")))
        elif item.get("type") == "Plan":
            recorder.plan(key, [], item.get("text"))
        elif kind == "task_started":
            self.turn_has_usage_records = False
            if window := whole_number(event.get("model_context_window")):
                recorder.session.context_window = window
        elif kind == "turn_aborted" and event.get("reason") == "interrupted":
            self.tools.abandon_scripts(recorder)
            recorder.interruption(key)
        elif kind in ("entered_review_mode", "exited_review_mode"):
            self.is_reviewing = kind == "entered_review_mode"
            if self.is_reviewing:
                recorder.turn(key, "control", f"/review {text_of(event.get('user_facing_hint')) or ''}".strip())
        elif kind == "thread_name_updated":
            recorder.session.title = label(event.get("thread_name"))
        elif kind == "thread_settings_applied":
            self.tier = text_of(json_object(event.get("thread_settings")).get("service_tier"))
        else:
            self.tools.structured_result(recorder, item or event, key)

    def _token_count(self, recorder: Recorder, info: dict[str, Any], key: str) -> None:
        total, previous = _counts(recorder, info.get("total_token_usage")), self.previous_total or {}
        if not info or (total and total == previous):
            return
        self.previous_total = total
        if not self.turn_has_usage_records:
            gained = {name: max(0, count - previous.get(name, 0)) for name, count in total.items()}
            self._usage(recorder, key, _counts(recorder, info.get("last_token_usage")) or gained)

    def _usage(self, recorder: Recorder, key: str, counts: dict[str, int], model: object = None) -> None:
        read, written = counts.get("cached_input_tokens", 0), counts.get("cache_write_input_tokens", 0)
        request = recorder.usage(
            key,
            fresh=max(0, counts.get("input_tokens", 0) - read - written),
            output=counts.get("output_tokens", 0),
            cache_read=read,
            cache_write=written,
            reasoning=counts.get("reasoning_output_tokens", 0),
            priority=self.tier in _FAST_TIERS,
            model=text_of(model),
        )
        if request and self.tier not in (*_FAST_TIERS, "default", "auto"):
            request.tier = label(self.tier)


def _counts(recorder: Recorder, usage: object) -> dict[str, int]:
    return {name: recorder.count(count) for name, count in json_object(usage).items() if name.endswith("_tokens")}


def _titles() -> dict[object, str]:
    entries: list[dict[str, Any]] = []
    with suppress(OSError):
        feed_lines(lambda line: entries.append(json_line(line)), home("session_index.jsonl"), Cursor())
    return {text_of(entry.get("id")): name for entry in entries if (name := text_of(entry.get("thread_name")))}


def discover() -> Iterator[Unit]:
    found: dict[str, str] = {}
    for folder in ("sessions", "archived_sessions"):
        for path in walk_files(home(folder)):
            key = os.path.basename(path).removesuffix(".zst")
            if key.endswith(".jsonl") and (key not in found or found[key].endswith(".zst")):
                found[key] = path
    titles, reverts = _titles(), Counter[str]()
    for key, path in sorted(found.items()):
        if unit := file_unit("codex", key, path):
            thread = match[0] if (match := _THREAD_ID.search(key)) else key
            if f"{thread}_" in key:
                reverts[thread] += 1
                unit.hints["file"] = str(reverts[thread])
            if title := titles.get(thread):
                unit.hints["title"] = title
                unit.stamp += f"/{crc32(title.encode())}"
            yield unit


def read(unit: Unit, cursor: Cursor | None) -> Reading:
    reading = read_lines(CodexParser, unit, cursor)
    for facts in reading.sessions:
        facts.session.title = label(unit.hints.get("title")) or facts.session.title
    return reading


SOURCE = Source("codex", 4, discover, read)
