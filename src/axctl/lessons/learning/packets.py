"""Requests as files, for a model that ax cannot call."""

import json
import os
from pathlib import Path

from axctl.ai import InvalidOutput, make_ai
from axctl.base import paths
from axctl.lessons.learning.rounds import Inquiry

_LARGEST_ANSWER = 2**22


class Packets:
    def __init__(self, folder: str) -> None:
        self.folder = Path(folder).absolute()

    def _path(self, request: Inquiry, ending: str) -> Path:
        return self.folder / f"{request.name}.{ending}"

    def write(self, request: Inquiry) -> str:
        """Gives the path of the request. Beside it goes the same in short lines, for an agent that reads files."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        packet, path = request.packet, self._path(request, "request.json")
        readable = json.dumps(json.loads(packet["user"]), indent=0, ensure_ascii=False).replace("\\n", "\\n\n")
        text = f"{packet['system']}\n\nThe user's message:\n{readable}\n"
        paths.replace_file(str(path), json.dumps(packet, indent=1, ensure_ascii=False).encode())
        paths.replace_file(str(self._path(request, "request.txt")), text.encode())
        return str(path)

    def answer(self, request: Inquiry) -> object | None:
        """None while there is none. Raises `InvalidOutput`."""
        if not (path := self._path(request, "answer.json")).exists():
            return None
        if path.stat().st_size > _LARGEST_ANSWER:
            raise InvalidOutput(f"{path} is larger than 4 MB")
        text = path.read_text(encoding="utf-8-sig", errors="replace")
        try:
            found: object = request.function(make_ai(chat=lambda *_: text, retries=0))(**request.arguments)
        except InvalidOutput as error:
            raise InvalidOutput(f"{path}: {error}") from error
        return found

    def put_away(self, request: Inquiry) -> None:
        """A request quotes sessions, and has served."""
        for ending in ("request.json", "request.txt"):
            paths.remove(os.fspath(self._path(request, ending)))
