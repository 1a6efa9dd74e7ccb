"""The files that ax ships for harnesses: plugins, skills and the reviewer agent."""

import json
import os
from pathlib import Path
from typing import NamedTuple

from axctl.harnesses.wiring import Harness
from axctl.setup import program

_HERE = Path(__file__).parent
# A wheel has its own copy. In a checkout they are at the top, where `npx skills add` looks.
ROOT = _HERE / "shipped" if (_HERE / "shipped").is_dir() else _HERE.parents[2]


class File(NamedTuple):
    path: str
    what: str
    text: str


def plugin(harness: Harness) -> File | None:
    if not harness.plugin:
        return None
    parts = [
        "// Written by `ax install`, and removed by `ax uninstall`.",
        f"const AX = {json.dumps(program.hook_command(harness.name))}\n",
        *((_HERE / "plugins" / f"{name}.js").read_text("utf-8") for name in ("bridge", harness.name)),
    ]
    return File(harness.plugin, f"{harness.label} plugin", "\n".join(parts))


def skills(harness: Harness) -> list[File]:
    """The skills, and the reviewer agent where the harness has agents."""
    found = [
        File(os.path.join(harness.skills, path.parent.name, path.name), "skill", path.read_text("utf-8"))
        for path in sorted(ROOT.glob("skills/*/SKILL.md"))
    ]
    if harness.reviewer:
        found.append(File(harness.reviewer, "reviewer agent", _reviewer(harness)))
    return found


def _reviewer(harness: Harness) -> str:
    text = (ROOT / "agents" / "retro-reviewer.md").read_text("utf-8")
    if harness.name == "claude":
        return text
    _, header, body = text.split("---\n", 2)
    fields = dict(line.split(": ", 1) for line in header.splitlines())
    name, description = fields["name"], fields["description"]
    if harness.name == "codex":
        return f"name = \"{name}\"\ndescription = \"{description}\"\ndeveloper_instructions = '''{body}'''\n"
    own = "mode: subagent" if harness.name == "opencode" else f"name: {name}"
    return f"---\n{own}\ndescription: {description}\n---\n{body}"
