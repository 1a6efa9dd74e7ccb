"""The files in which a project says what its tasks and its git hooks run, as a model is shown them."""

import os

from axctl.base.redaction import redact
from axctl.harnesses.instruction_files import text_of
from axctl.lessons import tasks

_LONGEST = 5_000
# A model also reads those that ax cannot parse.
_NAMES = (*tasks.FILES, "Taskfile.yml", "tox.ini")


def _tasks(path: str) -> str:
    text = text_of(path)
    if path.endswith(".json"):
        text = text[max(text.find('"scripts"'), 0) :].partition("\n  }")[0]
    return redact(text)[:_LONGEST]


def shown(root: str | None) -> dict[str, str]:
    files = {name: _tasks(os.path.join(root, name)) for name in _NAMES} if root else {}
    return {name: text for name, text in files.items() if text}
