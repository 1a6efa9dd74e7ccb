"""The files that ax ships for harnesses: plugins, skills and the reviewer agent."""

import inspect
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from axctl import harnesses
from axctl.base.errors import RefusedError
from axctl.harnesses.declaration import Harness
from axctl.setup import program

_HERE = Path(__file__).parent
# A wheel has its own copy. In a checkout they are at the top, where `npx skills add` looks.
ROOT = _HERE / "shipped" if (_HERE / "shipped").is_dir() else _HERE.parents[2]
# A skill's description is paid for in every session, so the others are installed only on request.
DEFAULT_SKILLS = ("ax-learn", "ax-memory", "ax-retro")
# An install that has a skill under its former name keeps that name.
_FORMER_NAMES = {f"ax-{name}": name for name in ("retro", "retro-meta", "setup", "release-announcement")}


class File(NamedTuple):
    path: str
    what: str
    text: str


def plugin(harness: Harness) -> File | None:
    if not (script := harness.wiring.script):
        return None
    declared_in = Path(inspect.getfile(type(harness.wiring)))
    parts = [
        "// Written by `ax install`, and removed by `ax uninstall`.",
        f"const AX = {json.dumps(program.hook_command(harness.name))}\n",
        Path(harnesses.__file__).with_name("bridge.js").read_text("utf-8"),
        declared_in.with_name("plugin.js").read_text("utf-8"),
    ]
    return File(harness.wiring.resolved([script])[0], f"{harness.label} plugin", "\n".join(parts))


def skill_names(wanted: Sequence[str] = ("all",)) -> list[str]:
    """`wanted` holds names, `default` or `all`."""
    shipped = sorted(path.parent.name for path in ROOT.glob("skills/*/SKILL.md"))
    groups = {"all": shipped, "default": DEFAULT_SKILLS, **{name: [name] for name in shipped}}
    if unknown := [name for name in wanted if name not in groups]:
        raise RefusedError(f"Unknown skill {', '.join(unknown)}. Choose from: {', '.join(groups)}")
    return [name for name in shipped if any(name in groups[one] for one in wanted)]


def skill_files(harness: Harness, name: str) -> list[File]:
    """Where a new install puts a skill, and then everywhere that an earlier one may have."""
    text = (ROOT / "skills" / name / "SKILL.md").read_text("utf-8")
    return [
        File(os.path.join(folder, one, "SKILL.md"), "skill", text.replace(f"name: {name}\n", f"name: {one}\n", 1))
        for folder in harness.wiring.skill_folders()
        for one in filter(None, (name, _FORMER_NAMES.get(name)))
    ]


def reviewer(harness: Harness) -> File | None:
    if not (folders := harness.wiring.agent_folders()):
        return None
    _, header, body = (ROOT / "agents" / "retro-reviewer.md").read_text("utf-8").split("---\n", 2)
    name, text = harness.wiring.agent_file(dict(line.split(": ", 1) for line in header.splitlines()), body)
    return File(os.path.join(folders[0], name), "reviewer agent", text)
