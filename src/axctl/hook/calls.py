"""The tool call that an event is about, whichever harness made it."""

import os

from axctl.harnesses.dialect import text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from axctl.base.records import CallKind

_PATH_FIELDS = ("file_path", "filePath", "notebook_path", "path", "absolute_path", "target_file", "dir_path")
_NAME_FIELDS = ("skill", "subagent_type", "agent_type", "name")
_DIRECTORY_FIELDS = ("workdir", "working_directory", "dir_path", "cwd")
_OLD_FIELDS = ("old_string", "oldString", "oldText", "old_str")
_NEW_FIELDS = ("new_string", "newString", "newText", "new_str", "new_source")
_WHOLE_FIELDS = ("content", "contents", "file_text")
_PATCH_START = "*** Begin Patch"
_LARGEST_OLD_TEXT = 2**20


class Edit:
    """A change to one file. `old` and `new` are the text that goes and the text that comes."""

    def __init__(self, path: str, old: str, new: str, *, creates: bool = False, is_whole: bool = False) -> None:
        self.path, self.old, self.new, self.creates, self.is_whole = path, old, new, creates, is_whole


class Result:
    def __init__(self, output: str, has_failed: bool | None) -> None:
        self.output = output
        # None when the harness does not say.
        self.has_failed = has_failed


class Call:
    def __init__(self, payload: "dict[str, Any]", kind: "CallKind", cwd: str, *, has_run: bool) -> None:
        given = payload.get("tool_input")
        self._arguments = given if isinstance(given, dict) else {"input": given}
        self._response, self._has_run = payload.get("tool_response"), has_run
        self.id, self.tool, self.kind = text_at(payload, "tool_use_id"), text_at(payload, "tool_name"), kind
        is_shell = kind == "shell"
        self.command = (text_at(self._arguments, "command") or None) if is_shell else None
        # Where it runs.
        self.cwd = os.path.join(cwd, own) if is_shell and (own := _first(given, _DIRECTORY_FIELDS)) else cwd
        self._path = None if is_shell else _first(given, _PATH_FIELDS)
        # The path as it was written, or the skill or agent that is asked for.
        self.target = self._path or (_first(given, _NAME_FIELDS) if kind in ("skill", "spawn") else None)

    @property
    def paths(self) -> list[str]:
        """The files that it reads, searches or changes. They are absolute."""
        if patch := self._patch():
            return [edit.path for edit in self._patched(patch)]
        return [self._absolute(self._path)] if self._path else []

    @property
    def edits(self) -> list[Edit]:
        if patch := self._patch():
            return self._patched(patch)
        if self.kind != "edit" or not self._path:
            return []
        path = self._absolute(self._path)
        if (whole := _first(self._arguments, _WHOLE_FIELDS, may_be_empty=True)) is not None:
            return [self._written(path, whole)]
        listed = self._arguments.get("edits")
        parts = listed if isinstance(listed, list) else [self._arguments]
        old, new = ("\n".join(_first(part, fields) or "" for part in parts) for fields in (_OLD_FIELDS, _NEW_FIELDS))
        return [Edit(path, old, new, creates=not (old or self._has_run or os.path.lexists(path)))]

    def _absolute(self, path: str) -> str:
        return os.path.normpath(os.path.join(self.cwd, os.path.expanduser(path)))

    def _written(self, path: str, text: str) -> Edit:
        """Before the call, the file says what it held. Afterwards only some harnesses do."""
        if self._has_run:
            is_new = text_at(self._response, "type") == "create"
            return Edit(path, text_at(self._response, "originalFile"), text, creates=is_new, is_whole=True)
        if not os.path.isfile(path):
            return Edit(path, "", text, creates=True, is_whole=True)
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return Edit(path, file.read(_LARGEST_OLD_TEXT), text, is_whole=True)

    def _patch(self) -> str | None:
        if self.kind != "edit" or self._path:
            return None
        return next((one for one in self._arguments.values() if isinstance(one, str) and _PATCH_START in one), None)

    def _patched(self, patch: str) -> list[Edit]:
        """The patch format of OpenAI's models. A moved file is two edits: one leaves, and one is created."""
        files: list[tuple[str, bool, list[str]]] = []
        for line in patch.split("\n"):
            heading, _, path = line.partition(": ")
            if heading in ("*** Add File", "*** Update File", "*** Delete File", "*** Move to"):
                files.append((self._absolute(path.strip()), heading in ("*** Add File", "*** Move to"), []))
            elif files:
                files[-1][2].append(line)
        return [Edit(path, _signed(lines, "-"), _signed(lines, "+"), creates=is_new) for path, is_new, lines in files]


def _signed(lines: list[str], sign: str) -> str:
    return "\n".join(line[1:] for line in lines if line.startswith(sign))


def _first(arguments: object, fields: tuple[str, ...], *, may_be_empty: bool = False) -> str | None:
    values = map(arguments.get, fields) if isinstance(arguments, dict) else ()
    return next((value for value in values if isinstance(value, str) and (value or may_be_empty)), None)


def output_of(payload: "dict[str, Any]") -> str:
    response = payload.get("tool_response")
    parts = (text_at(payload, "error"), text_at(response), text_at(response, "stdout"), text_at(response, "stderr"))
    return "\n".join(filter(None, parts))
