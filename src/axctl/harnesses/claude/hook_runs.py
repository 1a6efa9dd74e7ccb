"""Hook runs in a Claude Code transcript. One run can leave several records, and a silent one may leave none."""

from typing import Any

from msgspec import Struct

from axctl.base.patterns import lazy_pattern
from axctl.base.records import HookRun
from axctl.harnesses.claude.shapes import ProgressData
from axctl.harnesses.reading.lines import json_object
from axctl.harnesses.reading.recorder import Recorder, label, text_of, whole_number
from axctl.harnesses.reading.tools import objects

_MOST_RECENT_RUNS = 32
# A shorter `toolUseID` is a word such as `SessionStart`, which many runs share.
_SHORTEST_UNIQUE_ID = 20
# What Claude Code calls its own built-in handlers.
_BUILT_IN = "callback"
_BLOCK_IN_RESULT = lazy_pattern(r"(PreToolUse(?::\S+)?) hook (?:blocking )?error: (?:\[([^\n]{1,2000}?)\]: )?")


class ClaudeHooks(Struct):
    # Each run with the `toolUseID` that it was reported under, oldest first.
    recent: list[tuple[str, HookRun]] = []

    def _run(self, recorder: Recorder, trigger: str, name: str, command: object) -> HookRun:
        """The run that a record is about. One that names no command joins the latest run of its event."""
        event, command = name.partition(":")[0], label(command)
        for known_trigger, run in reversed(self.recent):
            is_same = known_trigger == trigger and event.removeprefix("Subagent") == run.event.removeprefix("Subagent")
            if is_same and (run.command in (command, None) or not command):
                run.command = run.command or command
                break
        else:
            run_id = recorder.id_of("hook", f"{trigger}/{event}/{command}")
            run = HookRun(run_id, recorder.ts, recorder.turn_seq, event, name, command)
            run.call_id = recorder.id_of("call", trigger) if "ToolUse" in event else None
            self.recent = [*self.recent[1 - _MOST_RECENT_RUNS :], (trigger, run)]
        recorder.facts.hooks[run.id] = run
        return run

    def started(self, recorder: Recorder, line_key: str, trigger: str | None, progress: ProgressData) -> None:
        if progress.command != _BUILT_IN and (name := label(progress.hook_name or progress.hook_event)):
            is_unique = len(trigger or "") >= _SHORTEST_UNIQUE_ID
            self._run(recorder, trigger if trigger and is_unique else line_key, name, progress.command)

    def report(self, recorder: Recorder, line_key: str, trigger: object, record: dict[str, Any]) -> None:
        """An attachment."""
        kind, name = record.get("type"), label(record.get("hookName") or record.get("hookEvent"))
        if not name or record.get("command") == _BUILT_IN:
            return
        is_output = kind in ("hook_additional_context", "hook_system_message")
        if len(trigger := text_of(trigger) or "") < _SHORTEST_UNIQUE_ID:
            earlier = (known for known, run in reversed(self.recent) if is_output and run.event == name)
            trigger = next(earlier, line_key) if self.recent and self.recent[-1][1].event == name else line_key
        block = json_object(record.get("blockingError"))
        run = self._run(recorder, trigger, name, record.get("command") or block.get("command"))
        if is_output:
            content = record.get("content")
            run.status = "success" if run.status == "progress" else run.status
            if run.effect in ("unknown", "no_op", "allowed"):
                run.effect = "injected_context" if kind == "hook_additional_context" else "notified"
            run.detail = run.detail or label("\n".join(map(str, content)) if isinstance(content, list) else content)
        elif kind == "hook_blocking_error":
            _blocked(run, block.get("blockingError") or record.get("blockingError"))
        elif kind in ("hook_success", "hook_non_blocking_error", "hook_cancelled", "hook_error_during_execution"):
            run.exit_code, run.duration_ms = (
                whole_number(record.get("exitCode")),
                whole_number(record.get("durationMs")),
            )
            run.detail = label(record.get("stderr") or record.get("stdout") or record.get("content"))
            run.status = "success" if kind == "hook_success" else "error"
            if run.status == "success":
                _note_effect(run, text_of(record.get("stdout")) or "")

    def blocked_call(self, recorder: Recorder, call_key: str, text: str) -> None:
        if match := _BLOCK_IN_RESULT.search(text[:2500]):
            _blocked(self._run(recorder, call_key, match[1], match[2]), text[match.end() :])

    def stop_summary(self, recorder: Recorder, line_key: str, summary: dict[str, Any]) -> None:
        hooks = [hook for hook in objects(summary.get("hookInfos")) if hook.get("command") != _BUILT_IN]
        errors = [str(error) for error in summary.get("hookErrors") or ()]
        runs = [
            self._run(recorder, text_of(summary.get("toolUseID")) or line_key, "Stop", one.get("command"))
            for one in hooks
        ]
        unexplained = len(errors) - sum(run.status in ("error", "blocking_error") for run in runs)
        for hook, run in zip(hooks, runs, strict=True):
            run.duration_ms = whole_number(hook.get("durationMs")) or run.duration_ms
            if run.status != "progress":
                continue
            error = next((error for error in errors if len(runs) == 1 or f"[{hook.get('command')}]" in error), None)
            if error and "non-blocking" in error:
                run.status, run.detail = "error", label(error)
            elif error:
                _blocked(run, error)
            elif unexplained <= 0:
                run.status, run.effect = "success", "blocked" if summary.get("preventedContinuation") else "allowed"


def _blocked(run: HookRun, reason: object) -> None:
    run.status, run.effect, run.detail = "blocking_error", "blocked", label(reason)


def _note_effect(run: HookRun, printed: str) -> None:
    answer = json_object(printed)
    specific = json_object(answer.get("hookSpecificOutput"))
    decision = specific.get("permissionDecision") or answer.get("decision")
    is_plain_context = not answer and printed.strip() and run.event in ("SessionStart", "UserPromptSubmit")
    if decision in ("deny", "block") or answer.get("continue") is False:
        run.effect = "blocked"
    elif specific.get("updatedInput"):
        run.effect = "modified_input"
    elif specific.get("additionalContext") or is_plain_context:
        run.effect = "injected_context"
    elif answer.get("systemMessage"):
        run.effect = "notified"
    else:
        run.effect = "allowed" if decision in ("allow", "approve") else "no_op"
