"""The tool call that an event is about, whichever harness made it."""

import os

from axctl.base.edits import PATH_FIELDS, Change, changes_in, first_text
from axctl.harnesses.dialect import text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from axctl.base.records import CallKind

_PATH_FIELDS = (*PATH_FIELDS, "dir_path")
_NAME_FIELDS = ("skill", "subagent_type", "agent_type", "name")
_DIRECTORY_FIELDS = ("workdir", "working_directory", "dir_path", "cwd")
_LARGEST_OLD_TEXT = 2**20


class CallResult:
    def __init__(self, output: str, has_failed: bool | None) -> None:
        self.output = output
        # None when the harness does not say.
        self.has_failed = has_failed


class HookCall:
    def __init__(self, payload: "dict[str, Any]", kind: "CallKind", cwd: str, *, has_run: bool) -> None:
        given = payload.get("tool_input")
        self._arguments = given if isinstance(given, dict) else {"input": given}
        self._response, self._has_run = payload.get("tool_response"), has_run
        self.id, self.tool, self.kind = text_at(payload, "tool_use_id"), text_at(payload, "tool_name"), kind
        is_shell = kind == "shell"
        self.command = (text_at(self._arguments, "command") or None) if is_shell else None
        # Where it runs.
        self.cwd = (
            os.path.join(cwd, own) if is_shell and (own := first_text(self._arguments, _DIRECTORY_FIELDS)) else cwd
        )
        self._path = None if is_shell else first_text(self._arguments, _PATH_FIELDS)
        # The path as it was written, or the skill or agent that is asked for.
        self.target = self._path or (first_text(self._arguments, _NAME_FIELDS) if kind in ("skill", "spawn") else None)

    @property
    def paths(self) -> list[str]:
        """The files that it reads, searches or changes. They are absolute."""
        if self._path or self.kind != "edit":
            return [self._absolute(self._path)] if self._path else []
        return list(dict.fromkeys(change.path for change in self.edits))

    @property
    def edits(self) -> list[Change]:
        """With absolute paths. `creates` is None only after the call, where the harness does not say."""
        changes = changes_in(self._arguments) if self.kind == "edit" else []
        for change in changes:
            change.path = self._absolute(change.path)
            if change.creates is None:
                self._look_back(change)
        return changes

    def _absolute(self, path: str) -> str:
        return os.path.normpath(os.path.join(self.cwd, os.path.expanduser(path)))

    def _look_back(self, change: Change) -> None:
        """Before the call, the file says what it held. Afterwards only some harnesses do."""
        if self._has_run:
            change.creates = {"create": True, "update": False}.get(text_at(self._response, "type"))
            change.old = text_at(self._response, "originalFile") if change.is_whole_file else change.old
            return
        change.creates = not os.path.lexists(change.path)
        if change.is_whole_file and os.path.isfile(change.path) and os.access(change.path, os.R_OK):
            with open(change.path, encoding="utf-8-sig", errors="replace") as file:
                change.old = file.read(_LARGEST_OLD_TEXT)


def output_of(payload: "dict[str, Any]") -> str:
    response = payload.get("tool_response")
    parts = (text_at(payload, "error"), text_at(response), text_at(response, "stdout"), text_at(response, "stderr"))
    return "\n".join(filter(None, parts))
