"""Claude Code: one JSON Lines file per session or subagent."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from glob import escape, glob
from typing import Any, Self

import msgspec

from axctl.base import clock, edits, paths
from axctl.base.patterns import lazy_pattern
from axctl.base.records import CallStatus, Facts, PullRequest, Session, ToolCall, TurnKind, content_id
from axctl.harnesses.claude import HARNESS
from axctl.harnesses.claude import reports as claude_insights
from axctl.harnesses.claude.hook_runs import ClaudeHooks
from axctl.harnesses.claude.queue import PromptQueue
from axctl.harnesses.claude.shapes import LINE, Block, Line, Message, Outcome, ProgressData, plain_text
from axctl.harnesses.claude.usage import Responses, record_costs, record_usage
from axctl.harnesses.claude.wiring import home
from axctl.harnesses.reading import speech
from axctl.harnesses.reading.lines import LineParser, decode_what_fits, json_object, json_value, read_lines
from axctl.harnesses.reading.recorder import LineCounts, Recorder, label, text_of
from axctl.harnesses.reading.source import Cursor, Reading, Source, Unit, file_unit, walk_files
from axctl.harnesses.reading.tools import content_text

_SIDE_CALLS_FILE = "calls.jsonl.record"
_INTERACTIVE_ENTRYPOINTS = ("cli", "claude-vscode", "claude-jetbrains", "claude-desktop")
# The types that ax reads in part, and those that are bookkeeping.
_KNOWN_TYPES = frozenset(
    """user assistant system attachment summary custom-title ai-title pr-link file-history-snapshot file-history-delta
    queue-operation last-prompt permission-mode mode agent-name bridge-session progress worktree-state tools-used
    call-started api-request api-request-route api-request-shape api-request-blob atis-latch agent-color agent-setting
    tag""".split()
)
_SHORTEST_UNIQUE_CALL_ID = 12
_TARGET_FIELDS = ("notebook_path", "path", "skill")
_NOT_FAILURES: tuple[tuple[CallStatus, re.Pattern[str]], ...] = (
    ("rejected", lazy_pattern(r"The user doesn't want to (?:proceed|take this action)")),
    ("denied", lazy_pattern(r"Permission (?:to (?:use|read|edit)|for this \w+(?: use)? (?:was|has been) denied)")),
    ("denied", lazy_pattern(r"Claude requested permissions|User (?:denied|refused) permission")),
    # The harness's own words. What a command printed comes after its exit code.
    ("denied", lazy_pattern(r"(?!Exit code).*(?:requires? approval|was blocked\. For security|denied by your)")),
    ("cancelled", lazy_pattern(r"Sibling tool call errored|Cancelled: parallel tool call|\[Request interrupted")),
    ("cancelled", lazy_pattern(r"Exit code \d+\n\[Request interrupted by user")),
    ("blocked", lazy_pattern(r"PreToolUse(?::\S+)? hook (?:blocking )?error|Hook PreToolUse\S* denied")),
)
_EXIT_CODE = lazy_pattern(r"Exit code (\d{1,3})\b")
_NO_DETAILS = Outcome()
_PROGRESS = b',"type":"progress","data":{"'
_ENVELOPE_BYTES = 600
_CREATED = "File created"
_MARKS = {"image": speech.IMAGE, "document": speech.ATTACHMENT}


def _status(text: str) -> CallStatus:
    opening = text[:500].removeprefix("<tool_use_error>").removeprefix("Error: ")
    return next((status for status, pattern in _NOT_FAILURES if pattern.match(opening)), "error")


def _is_passing_progress(data: bytes) -> bool:
    """A fifth of the lines of some releases only repeat output as it arrives. A whole one needs no decoding."""
    return data.endswith(b"}\n") and b'"hook_progress"' not in data and b'}{"' not in data


def _content_key(recorder: Recorder, data: bytes) -> str:
    return recorder.local(content_id(json_object(data)))


def _author(line: Line) -> TurnKind:
    """Who a user record is from, by its fields alone."""
    if line.is_meta:
        return "system_context"
    if line.is_sidechain:
        return "subagent_task"
    is_injected = json_object(line.origin).get("kind", "human") != "human" or line.prompt_source == "system"
    return "system_context" if is_injected else "human"


class ClaudeParser(LineParser, kw_only=True):
    session_id: str
    hooks: ClaudeHooks = msgspec.field(default_factory=ClaudeHooks)
    queue: PromptQueue = msgspec.field(default_factory=PromptQueue)
    has_custom_title: bool = False
    responses: Responses = msgspec.field(default_factory=Responses)
    # A boundary waiting for its summary: key, trigger and tokens before.
    boundary: tuple[str, str | None, int | None] | None = None
    tasks: dict[str, tuple[str, str]] = msgspec.field(default_factory=dict)
    # Releases before 2.0 wrote subagents inline: the latest record of each chain, and its session.
    inline_chains: dict[str, str] = msgspec.field(default_factory=dict)

    @classmethod
    def begin(cls, unit: Unit) -> Self:
        name = os.path.basename(unit.path).removesuffix(".jsonl")
        owner, is_nested, _ = unit.path.rpartition(f"{os.sep}subagents{os.sep}")
        session = Session(name.removeprefix("agent-"), "claude", unit.path)
        if name == _SIDE_CALLS_FILE:
            session = Session(os.path.basename(owner), "claude")
        elif name.startswith("agent-"):
            session.relation, session.parent_id = "subagent", os.path.basename(owner) if is_nested else None
            with suppress(OSError), open(unit.path.removesuffix(".jsonl") + ".meta.json", "rb") as file:
                meta = json_object(file.read())
                session.agent_type, session.description = label(meta.get("agentType")), label(meta.get("description"))
                session.spawn_call_id = text_of(meta.get("toolUseId"))
                session.parent_id = text_of(meta.get("parentAgentId")) or session.parent_id
        return cls(session_id=session.id, recorders={session.id: Recorder.of(session)})

    def feed(self, data: bytes) -> None:
        if data.find(_PROGRESS, 0, _ENVELOPE_BYTES) >= 0 and _is_passing_progress(data):
            return
        recorder = self.recorders[self.session_id]
        line = decode_what_fits(LINE, data, recorder.faults)
        message = line.message
        if (
            not isinstance(message, Message)
            or line.type not in ("user", "assistant")
            or not recorder.facts.session.path
        ):
            self._other_record(recorder, line, data)
            return
        key = line.uuid or _content_key(recorder, data)
        if line.type == "user":
            self._user(self._place(line, key), line, message, key)
        else:
            self._assistant(self._place(line, key), line, message, key)

    def _other_record(self, recorder: Recorder, line: Line, data: bytes) -> None:
        is_event = line.message or line.subtype or len(line.attachment) or line.type == "progress"
        key = line.uuid or (_content_key(recorder, data) if is_event else "")
        if recorder.session.path is None:
            self._side_call(recorder, line, key)
        elif line.type == "progress":
            if isinstance(line.data, ProgressData) and line.data.type == "hook_progress":
                self.hooks.started(self._place(line, key), key, line.tool_use_id, line.data)
        elif line.type == "attachment" and b'"queued_command"' in data:
            self._queued_prompt(line, key)
        elif line.type == "queue-operation":
            content = json_object(data).get("content")
            self.queue.note(line.operation, content_text(content), line.timestamp)
        elif line.type == "attachment" and b'"hook_' in data:
            if str((record := json_object(line.attachment)).get("type")).startswith("hook_"):
                self.hooks.report(self._place(line, key), key, record.get("toolUseID"), record)
        elif line.subtype == "stop_hook_summary":
            self.hooks.stop_summary(self._place(line, key), key, json_object(data))
        elif line.subtype == "compact_boundary":
            metadata = line.compact_metadata or {}
            self.boundary = (key, metadata.get("trigger"), metadata.get("preTokens"))
            self._place(line, key).compaction(*self.boundary)
        else:
            self._about_session(recorder, line, data)

    def _about_session(self, recorder: Recorder, line: Line, data: bytes) -> None:
        if line.custom_title or (line.ai_title and not self.has_custom_title):
            recorder.session.title = label(line.custom_title or line.ai_title)
            self.has_custom_title = bool(line.custom_title)
        elif line.type == "summary" and line.leaf_uuid and (title := label(line.summary)):
            self.titles[line.leaf_uuid] = max(title, self.titles.get(line.leaf_uuid, ""))
        elif line.pr_number:
            link_id = recorder.id_of("pr", recorder.local(line.pr_number))
            link = PullRequest(link_id, clock.normalize(line.timestamp), line.pr_number, label(line.pr_url))
            recorder.facts.pull_requests.setdefault(link_id, link)
        elif line.type == "cost-state":
            record_costs(recorder, json_object(data))
        elif line.type not in _KNOWN_TYPES:
            self.unknown_records += 1

    def _place(self, line: Line, key: str) -> Recorder:
        """The recorder of the session that a line belongs to, moved to the line's time and place."""
        recorder = self.recorders[self.session_id]
        session = recorder.facts.session
        if session.relation == "subagent":
            session.parent_id = session.parent_id or line.session_id
        elif line.is_sidechain:
            child = self.inline_chains.get(line.parent_uuid or "") or line.agent_id or key
            self.inline_chains[key] = child
            if child not in self.recorders:
                session = Session(child, "claude", recorder.session.path, self.session_id, "subagent")
                self.recorders[child] = Recorder.of(session)
            recorder = self.recorders[child]
            session = recorder.session
        elif line.forked_from and line.forked_from.session_id not in (None, self.session_id):
            session.parent_id, session.relation = line.forked_from.session_id, "fork"
        elif line.request_session_id and line.request_session_id not in (self.session_id, line.session_id):
            session.parent_id, session.relation = line.request_session_id, "fork"
        recorder.at(line.timestamp, cwd=line.cwd, branch=line.git_branch)
        session.version = line.version or session.version
        if line.entrypoint:
            session.interactive = line.entrypoint in _INTERACTIVE_ENTRYPOINTS
        if line.session_kind == "bg":
            session.background = True
        return recorder

    def _side_call(self, recorder: Recorder, line: Line, key: str) -> None:
        """Requests such as compaction are logged beside the transcript: first what was sent, then what came."""
        attachment = json_object(line.attachment)
        recorder.model = text_of(json_object(attachment.get("sent")).get("model")) or recorder.model
        if usage := json_object(attachment.get("came")).get("usage"):
            recorder.at(line.timestamp)
            record_usage(recorder, key, json_object(usage))

    def _queued_prompt(self, line: Line, key: str) -> None:
        attachment = json_object(line.attachment)
        if attachment.get("type") == "queued_command" and attachment.get("commandMode") == "prompt":
            prompt = msgspec.convert(attachment.get("prompt"), str | list[Block] | None)
            line.origin, line.is_meta = attachment.get("origin"), bool(attachment.get("isMeta"))
            self._user(self._place(line, key), line, Message(content=prompt), key)

    def _assistant(self, recorder: Recorder, line: Line, message: Message, key: str) -> None:
        if message.model == "<synthetic>":
            recorder.turn(key, "system_context", plain_text(message.content)).native_id = line.uuid
            return
        blocks = message.content if isinstance(message.content, list) else []
        is_only_a_call = bool(blocks) and blocks[0].type == "tool_use"
        key, has_news = self.responses.of_line(
            recorder, message.id or key, bytes(message.usage), is_only_a_call=is_only_a_call
        )
        if self.queue.removed and key not in recorder.open_replies and not line.is_sidechain:
            self.queue.flush(recorder)
        recorder.model = message.model or recorder.model
        turn = recorder.reply(key, plain_text(message.content))
        turn.native_id = line.uuid
        recorder.facts.turns[turn.id] = turn
        if has_news:
            record_usage(recorder, key, json_object(message.usage), cost=line.cost_usd)
        for block in blocks:
            if block.type == "tool_use" and block.id and block.name:
                self._tool_use(recorder, block.id, block.name, json_object(block.input)).turn_seq = turn.seq

    def _tool_use(self, recorder: Recorder, key: str, name: str, arguments: dict[str, Any]) -> ToolCall:
        kind = HARNESS.kind_of(name)
        target = arguments.get("file_path") or edits.first_text(arguments, _TARGET_FIELDS)
        command = arguments.get("command") if kind == "shell" else None
        # A short id, such as `call_0`, is unique only within its response.
        scope = "" if len(key) >= _SHORTEST_UNIQUE_CALL_ID else f"{recorder.ts}/"
        call = recorder.call(key, name, kind, arguments, scope=scope, command=command, target=target)
        if name == "TodoWrite" and isinstance(todos := arguments.get("todos"), list):
            recorder.plan(scope + key, [(todo.get("content"), todo.get("status")) for todo in map(json_object, todos)])
        elif kind == "plan" and arguments.get("plan"):
            recorder.plan(scope + key, [], arguments["plan"])
        elif kind == "skill" and call.target:
            recorder.skill(key, call.target, "model", "tool", call=call)
        return call

    def _user(self, recorder: Recorder, line: Line, message: Message, key: str) -> None:
        blocks = message.content if isinstance(message.content, list) else []
        if results := [block for block in blocks if block.type == "tool_result"]:
            for block in results:
                details = line.tool_use_result
                self._tool_result(recorder, block, details if isinstance(details, Outcome) else _NO_DETAILS)
            return
        text, author = plain_text(message.content).strip(), _author(line)
        if self.queue.is_recorded(text, is_from_queue=line.type == "attachment"):
            return
        if self.queue.removed and author == "human" and line.type == "user" and not self.queue.waiting:
            self.queue.flush(recorder)
        if line.is_compact_summary:
            turn = recorder.turn(key, "wrapper_instruction", text)
            recorder.compaction(*(self.boundary or (key, None, None)), summary=text)
            self.boundary = None
        elif line.plan_content:
            turn = recorder.turn(key, "wrapper_instruction", text)
            recorder.plan(turn.id, [], line.plan_content)
        else:
            turn = recorder.prompt(key, text, [_MARKS[block.type] for block in blocks if block.type in _MARKS], author)
        turn.native_id = line.uuid
        self.responses.prompts += line.type == "user" and turn.kind == "human"
        if command := speech.command_name(text):
            recorder.skill(key, command, "user", "slash_command")

    def _tool_result(self, recorder: Recorder, block: Block, details: Outcome) -> None:
        key, text = block.tool_use_id or "", plain_text(block.content)
        if not text and isinstance(block.content, list):
            text = " ".join(_MARKS[part.type] for part in block.content if part.type in _MARKS)
        status = _status(text) if block.is_error else "ok"
        if not (call := recorder.result(key, status, text)):
            return
        if status == "blocked":
            self.hooks.blocked_call(recorder, key, text)
        if call.kind == "shell":
            code = _EXIT_CODE.match(text) if status == "error" else None
            call.exit_code = int(code[1]) if code else 0 if status == "ok" else None
        elif call.kind == "skill" and call.target:
            recorder.skill(key, call.target, "model", "tool", call=call)
        elif status == "ok" and call.kind == "edit" and call.target:
            _note_edit(recorder, call, details)
        elif status == "ok" and call.name in ("TaskCreate", "TaskUpdate"):
            self._task_change(recorder, call, json_object(details.task))

    def _task_change(self, recorder: Recorder, call: ToolCall, task: dict[str, Any]) -> None:
        arguments = json_object(call.input)
        task_id = str(arguments.get("taskId") or task.get("id") or len(self.tasks) + 1)
        subject, status = self.tasks.get(task_id, ("", "pending"))
        self.tasks[task_id] = (str(arguments.get("subject") or subject), str(arguments.get("status") or status))
        recorder.plan(call.native_id, [one for one in self.tasks.values() if one[1] != "deleted"])


def _note_edit(recorder: Recorder, call: ToolCall, change: Outcome) -> None:
    lines: LineCounts | None = None
    if change.structured_patch:
        lines = edits.line_counts([line for hunk in change.structured_patch for line in hunk.lines])
    if change.type == "create" or call.output.startswith(_CREATED):
        recorder.edited(call, created=True)
    elif change.type == "update":
        recorder.edited(call, lines, created=False, former=json_value(change.original_file))
    else:
        recorder.edited(call, lines, created='"old_string":""' in call.input)


def _roots() -> list[str]:
    """The desktop app keeps a folder like Claude Code's own inside each of its local agent sessions."""
    desktop = [
        root
        for folder in (paths.home("Library", "Application Support"), paths.config_home())
        for depth in ("*/*/*", "*/*/*/*")
        for root in sorted(glob(f"{escape(folder)}/Claude/local-agent-mode-sessions/{depth}/.claude/projects"))
    ]
    return list(dict.fromkeys((home("projects"), paths.config_home("claude", "projects"), *desktop)))


def discover() -> Iterator[Unit]:
    reports = claude_insights.report_stamps()
    for root in _roots():
        for path in walk_files(root):
            name = path.rpartition("/")[2]
            is_transcript = name.endswith(".jsonl") and name != "journal.jsonl" and "/tool-results/" not in path
            if not (is_transcript or name == _SIDE_CALLS_FILE):
                continue
            if unit := file_unit("claude", path, path, is_subagent=name.startswith("agent-")):
                if reports and (stamp := reports.get(session_id := name.removesuffix(".jsonl"))):
                    unit.hints["report"] = claude_insights.report_path(session_id)
                    unit.stamp += f"/{stamp}"
                yield unit


def read(unit: Unit, cursor: Cursor | None) -> Reading:
    reading = read_lines(ClaudeParser, unit, cursor)
    if reading.sessions and (report := unit.hints.get("report")):
        reading.sessions[0].insight = claude_insights.read_report(report)
    return reading


def mend(facts: Facts) -> None:
    for call in facts.calls.values():
        call.status = _status(call.output) if call.status == "error" else call.status
    for use in facts.files.values():
        if use.relation == "edited" and use.created is None and (edit := facts.calls.get(use.call_id)):
            use.created = edit.output.startswith(_CREATED)


SOURCE = Source("claude", 4, discover, read, mend)
