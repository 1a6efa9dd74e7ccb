"""Writing made-up Claude Code transcripts, for the demo and for tests."""

import json
import os
import uuid
from datetime import timedelta
from typing import Any, Self

from axctl.base import clock


class Transcript:
    """Each method appends to the file at once, as the harness would."""

    def __init__(self, home: str, cwd: str, session_id: str, started_at: str, **fields: object) -> None:
        self.id, self.cwd = session_id, cwd
        self.path = os.path.join(home, ".claude", "projects", cwd.replace(os.sep, "-"), f"{session_id}.jsonl")
        self.model = "claude-sonnet-4-5"
        self.fields = {"sessionId": session_id, "cwd": cwd, "gitBranch": "main", "entrypoint": "cli", **fields}
        self._time, self._count = clock.parse(started_at), 0

    def _key(self) -> str:
        self._count += 1
        return str(uuid.uuid5(uuid.NAMESPACE_URL, f"{self.id}/{self._count}"))

    def line(self, **record: object) -> Self:
        self._time += timedelta(seconds=4)
        os.makedirs(os.path.dirname(self.path), exist_ok=True)
        with open(self.path, "a", encoding="utf-8") as file:
            print(
                json.dumps({**self.fields, "uuid": self._key(), "timestamp": clock.stamp(self._time), **record}),
                file=file,
            )
        return self

    def user(self, text: str, **fields: object) -> Self:
        return self.line(type="user", message={"role": "user", "content": text}, **fields)

    def _reply(self, block: dict[str, Any]) -> Self:
        usage = {"input_tokens": 10, "output_tokens": 200, "cache_read_input_tokens": 30_000}
        usage["cache_creation_input_tokens"] = 1_000
        message = {"id": f"msg_{self._key()}", "model": self.model, "content": [block], "usage": usage}
        return self.line(type="assistant", message=message)

    def say(self, text: str) -> Self:
        return self._reply({"type": "text", "text": text})

    def tool(self, name: str, arguments: dict[str, Any], output: str = "", *, failed: bool = False) -> Self:
        key = f"toolu_{self._key()}"
        self._reply({"type": "tool_use", "id": key, "name": name, "input": arguments})
        result = {"type": "tool_result", "tool_use_id": key, "content": output, "is_error": failed}
        return self.line(type="user", message={"role": "user", "content": [result]})

    def run(self, command: str, output: str = "", exit_code: int = 0) -> Self:
        text = f"Exit code {exit_code}\n{output}" if exit_code else output
        return self.tool("Bash", {"command": command}, text, failed=bool(exit_code))

    def read(self, path: str, content: str | None = "text") -> Self:
        """With no content, the file does not exist."""
        arguments = {"file_path": os.path.join(self.cwd, path)}
        return self.tool("Read", arguments, content or "File does not exist.", failed=content is None)

    def edit(self, path: str, old: str = "old", new: str = "new") -> Self:
        arguments = {"file_path": os.path.join(self.cwd, path), "old_string": old, "new_string": new}
        return self.tool("Edit", arguments, "The file has been updated.")
