"""Codex: one rollout file per thread."""

import os
import re
from collections.abc import Iterator
from functools import partial
from typing import Any, Self

import msgspec
from msgspec import Raw, Struct

from axctl import paths
from axctl.records import Session, TurnKind, content_id
from axctl.rules.remotes import normalized_remote
from axctl.sources.base import Source, Unit, file_unit, walk_files
from axctl.sources.codex_tools import CodexTools, content_text
from axctl.sources.lines import LineParser, decode, json_object, read_lines
from axctl.sources.recorder import Recorder, label, text_of

_THREAD_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_OWN_WORDS_HEADING = "## My request for Codex:"
_SKILL = re.compile(r"<skill>\s*<name>([^<]+)</name>\s*(?:<path>([^<]+)</path>)?")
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


_LINE = msgspec.json.Decoder(_Line)


def _uuid_time(identifier: object) -> str | None:
    """The milliseconds at the start of a version 7 UUID, as text that sorts."""
    is_version_7 = isinstance(identifier, str) and _THREAD_ID.fullmatch(identifier) and identifier[14] == "7"
    return str(identifier)[:13] if is_version_7 else None


class CodexParser(LineParser, kw_only=True):
    tools: CodexTools = msgspec.field(default_factory=CodexTools)
    has_header: bool = False
    # A fork may open with a copy of its parent's history, restamped with the time of the fork.
    first_own_ordinal: int | None = None
    is_inherited: bool = False
    may_inherit: bool = False
    previous_total: dict[str, int] | None = None
    turn_has_usage_records: bool = False
    has_user_events: bool = False
    # A prompt seen as a response item, which its event may repeat.
    prompt_awaiting_event: str | None = None
    is_priority: bool = False

    @classmethod
    def begin(cls, unit: Unit) -> Self:
        name = os.path.basename(unit.path)
        thread = match[0] if (match := _THREAD_ID.search(name)) else name.partition(".")[0]
        return cls(recorders={"": Recorder.of(Session(thread, "codex", unit.path))})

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
            self.is_priority = payload.get("service_tier") == "priority"
        if self.is_inherited:
            if payload.get("type") == "token_count" and payload.get("info"):
                self.previous_total = _counts(payload["info"].get("total_token_usage"))
            return
        recorder.at(line.timestamp, cwd=text_of(payload.get("cwd")) if kind == "turn_context" else None)
        key = recorder.local(f"{line.timestamp}/{line.ordinal or recorder.turn_seq}")
        if kind == "response_item":
            self._response_item(recorder, payload, key)
        elif kind == "event_msg":
            self._event(recorder, payload, key)
        elif kind == "compacted":
            recorder.compaction(key, summary=text_of(payload.get("message")) or "")
        elif kind == "token_usage_record" and payload.get("thread_id") in (None, recorder.session.id):
            self.turn_has_usage_records = True
            self._usage(
                recorder, payload.get("response_id") or key, _counts(payload.get("usage")), payload.get("model")
            )

    def _header(self, recorder: Recorder, payload: dict[str, Any], time: object) -> None:
        session = recorder.session
        if self.has_header:
            self.is_inherited |= self.may_inherit and payload.get("id") != session.id
            return
        self.has_header = True
        git, origin = json_object(payload.get("git")), payload.get("source")
        session.id = text_of(payload.get("id")) or session.id
        session.version = text_of(payload.get("cli_version"))
        session.remote_url = normalized_remote(text_of(git.get("repository_url")) or "")
        session.interactive = origin in ("cli", "vscode")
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
        if isinstance(ordinal := payload.get("subagent_history_start_ordinal"), int):
            self.first_own_ordinal = ordinal
        self.may_inherit = bool(forked_from) and not payload.get("history_base")

    def _note_inheritance(self, recorder: Recorder, line: _Line, payload: dict[str, Any]) -> None:
        if self.first_own_ordinal is not None and line.ordinal is not None:
            self.is_inherited = line.ordinal < self.first_own_ordinal
        elif self.may_inherit and (line.type == "turn_context" or payload.get("type") == "task_started"):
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
        if not self.has_user_events and (text := "\n".join(filter(None, typed))):
            self._prompt(recorder, key, text)
            self.prompt_awaiting_event = key

    def _prompt(self, recorder: Recorder, key: str, text: str) -> None:
        kind: TurnKind = "subagent_task" if recorder.session.relation == "subagent" else "human"
        if text.startswith("<hook_prompt"):
            kind = "system_context"
        recorder.turn(key, kind, text.rpartition(_OWN_WORDS_HEADING)[2].strip())
        self.tools.end_reply()

    def _user_event(self, recorder: Recorder, key: str, text: str) -> None:
        if not self.prompt_awaiting_event:
            self._prompt(recorder, key, text)
        self.has_user_events, self.prompt_awaiting_event = True, None

    def _event(self, recorder: Recorder, event: dict[str, Any], key: str) -> None:
        kind, item = event.get("type"), json_object(event.get("item"))
        if kind == "token_count":
            self._token_count(recorder, json_object(event.get("info")), key)
        elif kind == "user_message":
            self._user_event(recorder, key, text_of(event.get("message")) or "[attachment]")
        elif item.get("type") == "UserMessage":
            self._user_event(recorder, key, content_text(item.get("content")) or "[attachment]")
        elif item.get("type") == "Plan":
            recorder.plan(key, [], item.get("text"))
        elif kind == "task_started":
            self.turn_has_usage_records = False
            if isinstance(window := event.get("model_context_window"), int):
                recorder.session.context_window = window
        elif kind == "turn_aborted" and event.get("reason") == "interrupted":
            recorder.turn(key, "interruption", "Interrupted by the user.")
        elif kind == "thread_name_updated":
            recorder.session.title = label(event.get("thread_name"))
        else:
            self.tools.structured_result(recorder, item or event, key)

    def _token_count(self, recorder: Recorder, info: dict[str, Any], key: str) -> None:
        total, previous = _counts(info.get("total_token_usage")), self.previous_total or {}
        if not info or (total and total == previous):
            return
        self.previous_total = total
        if not self.turn_has_usage_records:
            gained = {name: max(0, count - previous.get(name, 0)) for name, count in total.items()}
            self._usage(recorder, f"{key}/{content_id(total)}", _counts(info.get("last_token_usage")) or gained)

    def _usage(self, recorder: Recorder, key: str, counts: dict[str, int], model: object = None) -> None:
        read, written = counts.get("cached_input_tokens", 0), counts.get("cache_write_input_tokens", 0)
        recorder.usage(
            key,
            fresh=counts.get("input_tokens", 0) - read - written,
            output=counts.get("output_tokens", 0),
            cache_read=read,
            cache_write=written,
            reasoning=counts.get("reasoning_output_tokens", 0),
            priority=self.is_priority,
            model=text_of(model),
        )


def _counts(usage: object) -> dict[str, int]:
    return {name: count for name, count in sorted(json_object(usage).items()) if isinstance(count, int)}


def discover() -> Iterator[Unit]:
    found: dict[str, str] = {}
    for folder in ("sessions", "archived_sessions"):
        for path in walk_files(paths.codex_home(folder)):
            key = os.path.basename(path).removesuffix(".zst")
            if key.endswith(".jsonl") and (key not in found or found[key].endswith(".zst")):
                found[key] = path
    return filter(None, (file_unit("codex", key, path) for key, path in found.items()))


SOURCE = Source("codex", 1, discover, partial(read_lines, CodexParser))
