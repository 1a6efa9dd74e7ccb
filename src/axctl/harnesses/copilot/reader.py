"""Copilot CLI: one file of events per session, its subagents' among them."""

import os
from collections.abc import Iterator
from functools import partial
from glob import escape, glob
from typing import Any, Self

import msgspec

from axctl.base.patterns import lazy_pattern
from axctl.base.records import CallStatus, HookRun, Session, Usage, content_id
from axctl.harnesses.copilot.wiring import home
from axctl.harnesses.reading import tools
from axctl.harnesses.reading.lines import LineParser, json_line, json_object, read_lines
from axctl.harnesses.reading.recorder import Recorder, label, text_of, whole_number
from axctl.harnesses.reading.source import Source, Unit, file_unit
from axctl.harnesses.reading.tools import objects

_MAIN = ""
_EXIT_CODE = lazy_pattern(r"<[^<>\n]{0,60}with exit code (-?\d{1,9})>\s*$")
_NOT_FAILURES: dict[object, CallStatus] = {"rejected": "rejected", "denied": "denied", "cancelled": "cancelled"}
_TOTALS = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens", "reasoningTokens")
_KNOWN_FAMILIES = frozenset(
    """agent assistant auto_mode_switch capabilities command commands elicitation exit_plan_mode external_tool hook
    human_response mcp mcp_app model pending_messages permission prompt_cache_break sampling sandbox
    session_limits_exhausted skill subagent system tool tool_search ui user user_input workflow""".split()
)
_MOST_REQUESTS = 10_000


def _shares(total: int, count: int) -> list[int]:
    each, rest = divmod(max(0, total), count)
    return [each + (index < rest) for index in range(count)]


class CopilotParser(LineParser, kw_only=True):
    # Per model, the requests since the last shutdown, each with the name of its recorder.
    requests: dict[str, list[tuple[str, Usage]]] = msgspec.field(default_factory=dict)
    # Per start time and model, what the last shutdown reported.
    reported: dict[str, list[int]] = msgspec.field(default_factory=dict)
    # The skills that the model has called since the last prompt; their loads are already recorded.
    skills_called: list[str] = msgspec.field(default_factory=list)
    # The models whose requests have had records of their own since the last shutdown.
    recorded_models: set[str] = msgspec.field(default_factory=set)
    # Per recorder, a request whose message is still to come.
    recorded: dict[str, Usage] = msgspec.field(default_factory=dict)
    # The key of the latest message that came with no record, by the id that a later record would share.
    unrecorded: dict[str, str] = msgspec.field(default_factory=dict)

    @classmethod
    def begin(cls, unit: Unit) -> Self:
        return cls(recorders={_MAIN: Recorder.of(Session(unit.key, "copilot", unit.path))})

    def feed(self, line: bytes) -> None:
        event = json_line(line)
        kind, data = str(event.get("type")), json_object(event.get("data"))
        agent = text_of(event.get("agentId") or data.get("parentToolCallId")) or _MAIN
        recorder, key = self._recorder(agent), content_id(event.get("id"), event.get("timestamp"), kind)
        place = json_object(data.get("context")) or (data if kind == "session.context_changed" else {})
        recorder.at(event.get("timestamp"), cwd=text_of(place.get("cwd")), branch=text_of(place.get("branch")))
        if kind == "user.message":
            is_injected = agent == _MAIN and (
                data.get("source") not in (None, "user") or data.get("isAutopilotContinuation")
            )
            self.skills_called = self.skills_called if is_injected else []
            text, marks = text_of(data.get("content")) or "", tools.attachment_marks(data.get("attachments"))
            recorder.prompt(key, text, marks, "system_context" if is_injected else None)
        elif kind == "assistant.message":
            self._assistant(agent, key, data)
        elif kind == "session.usage_record":
            self._usage_record(agent, key, json_object(data.get("usage")))
        elif kind == "tool.execution_start" and str(data.get("toolCallId")) not in recorder.open_calls:
            tools.open_call(recorder, key, str(data.get("toolCallId")), data.get("toolName"), data.get("arguments"))
        elif kind == "tool.execution_complete":
            _tool_result(recorder, data)
        elif kind == "subagent.started" and agent != _MAIN:
            recorder.session.agent_type = label(data.get("agentName"))
        elif kind == "skill.invoked" and (name := text_of(data.get("name"))):
            if name not in self.skills_called:
                recorder.skill(key, name, "user", "injected", path=text_of(data.get("path")))
        elif kind in ("hook.start", "hook.end"):
            _hook(recorder, data, is_over=kind == "hook.end")
        elif kind == "abort":
            if data.get("reason") not in ("subagent_cancelled", "autopilot_credit_limit"):
                recorder.interruption(key)
        elif kind.startswith("session."):
            self._session_event(recorder, kind.removeprefix("session."), key, data)
        elif kind.partition(".")[0] not in _KNOWN_FAMILIES:
            self.unknown_records += 1

    def _recorder(self, agent: str) -> Recorder:
        if agent not in self.recorders:
            main = self.recorders[_MAIN]
            session = Session(content_id(main.session.id, agent), "copilot", main.session.path)
            session.relation, session.parent_id, session.spawn_call_id = "subagent", main.session.id, agent
            recorder = self.recorders[agent] = Recorder.of(session)
            recorder.at(main.ts, cwd=main.cwd, branch=main.branch)
            arguments = json_object(call.input) if (call := main.open_calls.get(agent)) else {}
            session.description = label(arguments.get("description"))
            if prompt := text_of(arguments.get("prompt")):
                recorder.turn(recorder.local("task"), "subagent_task", prompt)
        return self.recorders[agent]

    def _session_event(self, recorder: Recorder, kind: str, key: str, data: dict[str, Any]) -> None:
        if kind == "start":
            recorder.session.version = label(data.get("copilotVersion"))
            recorder.model = label(data.get("selectedModel"))
        elif kind == "model_change" and data.get("newModel") != "auto":
            recorder.model = label(data.get("newModel"))
        elif kind == "title_changed":
            recorder.session.title = label(data.get("title"))
        elif kind == "compaction_complete" and data.get("success") is not False:
            recorder.compaction(key, None, data.get("preCompactionTokens"), text_of(data.get("summaryContent")) or "")
        elif kind == "shutdown":
            for model, metrics in json_object(data.get("modelMetrics")).items():
                self._spread(key, model, json_object(metrics), f"{data.get('sessionStartTime')}/{model}")
            self.requests.clear()
            self.recorded_models.clear()

    def _assistant(self, agent: str, key: str, data: dict[str, Any]) -> None:
        recorder = self.recorders[agent]
        recorder.model = label(data.get("model")) or recorder.model
        recorder.reply(key, text_of(data.get("content")) or "")
        if exact := self.recorded.pop(agent, None):
            exact.turn_seq = recorder.turn_seq
            recorder.facts.usage[exact.id] = exact
        elif not self.recorded_models and (usage := recorder.usage(key, fresh=0, output=data.get("outputTokens"))):
            self.requests.setdefault(recorder.model or "", []).append((agent, usage))
            self.unrecorded = {str(data.get("apiCallId")): key} if data.get("apiCallId") else {}
        for request in objects(data.get("toolRequests")):
            native_id = str(request.get("toolCallId"))
            call = tools.open_call(recorder, key, native_id, request.get("name"), request.get("arguments"))
            if call.kind == "skill" and call.target:
                self.skills_called.append(call.target)

    def _usage_record(self, agent: str, key: str, usage: dict[str, Any]) -> None:
        recorder = self.recorders[agent]
        prompt, output, read, written, reasoning = (recorder.count(usage.get(name)) for name in _TOTALS)
        model, message_key = label(usage.get("model")), self.unrecorded.pop(str(usage.get("apiCallId")), None)
        request = recorder.usage(
            message_key or key,
            fresh=max(0, prompt - read - written),
            output=output,
            cache_read=read,
            cache_write=written,
            reasoning=reasoning,
            model=model,
        )
        if request:
            self.recorded_models.add(request.model or "")
            if not message_key:
                self.recorded[agent] = request

    def _spread(self, key: str, model: str, metrics: dict[str, Any], run: str) -> None:
        """Input is reported only as a sum. It is shared evenly among the requests, as prices go by each one's size."""
        usage, main = json_object(metrics.get("usage")), self.recorders[_MAIN]
        totals = [main.count(usage.get(name)) for name in _TOTALS]
        totals.append(whole_number(json_object(metrics.get("requests")).get("count")) or 0)
        before, self.reported[run] = self.reported.get(run), totals
        if before and all(now >= then for now, then in zip(totals, before, strict=True)):
            totals = [now - then for now, then in zip(totals, before, strict=True)]
        prompt, output, read, written, reasoning, count = totals
        if not (prompt or output) or model in self.recorded_models:
            return
        requests = self.requests.pop(model, None) or self.requests.pop("", [])
        for index in range(len(requests), min(max(count, 1), _MOST_REQUESTS)):
            unseen = Usage(main.id_of("usage", f"{key}/{model}/{index}"), main.ts, main.turn_seq, model)
            requests.append((_MAIN, unseen))
        sums = (
            prompt - read - written,
            output - sum(one.output_tokens for _, one in requests),
            read,
            written,
            reasoning,
        )
        for (agent, request), *shares in zip(requests, *(_shares(total, len(requests)) for total in sums), strict=True):
            request.model, request.input_tokens = label(model), shares[0]
            request.output_tokens += shares[1]
            request.cache_read_tokens, request.cache_write_5m_tokens, request.reasoning_tokens = shares[2:]
            self.recorders[agent].facts.usage[request.id] = request


def _tool_result(recorder: Recorder, data: dict[str, Any]) -> None:
    native_id, result, error = (
        str(data.get("toolCallId")),
        json_object(data.get("result")),
        json_object(data.get("error")),
    )
    output = text_of(error.get("message") or result.get("content")) or ""
    status: CallStatus = _NOT_FAILURES.get(error.get("code"), "error") if data.get("success") is False else "ok"
    call = recorder.open_calls.get(native_id)
    code = _EXIT_CODE.search(output[-200:]) if call and call.kind == "shell" else None
    created = True if call and call.name == "create" else None
    lines = None if created else tools.diff_counts(result.get("detailedContent"))
    exit_code = whole_number(json_object(data.get("shellExecution")).get("exitCode"))
    exit_code = int(code[1]) if code and exit_code is None else exit_code
    tools.close_call(recorder, native_id, status, output, exit_code=exit_code, lines=lines, created=created)


def _hook(recorder: Recorder, data: dict[str, Any], *, is_over: bool) -> None:
    event = label(data.get("hookType")) or "?"
    run_id = recorder.id_of("hook", recorder.local(data.get("hookInvocationId")))
    run = HookRun(run_id, recorder.ts, recorder.turn_seq, event[0].upper() + event[1:], event)
    if is_over:
        run.status = "error" if data.get("success") is False else "success"
        run.detail = label(json_object(data.get("error")).get("message"))
    recorder.facts.hooks[run.id] = run


def discover() -> Iterator[Unit]:
    root = home("session-state")
    found = {
        os.path.relpath(path, root).partition(os.sep)[0].removesuffix(".jsonl"): path
        for pattern in ("*.jsonl", "*/events.jsonl")
        for path in sorted(glob(os.path.join(escape(root), pattern)))
    }
    return filter(None, (file_unit("copilot", key, path) for key, path in found.items()))


SOURCE = Source("copilot", 3, discover, partial(read_lines, CopilotParser))
