"""A harness takes one file and its name in the registry, and no other file names one."""

import ast
import json
import shutil
import subprocess
import sys
from pathlib import Path

from support import loop

import axctl
from axctl.harnesses import HARNESSES


def test_a_harness_in_one_file_is_read_and_wired(home, repo, tmp_path):
    package = tmp_path / "copy/axctl"
    shutil.copytree(Path(axctl.__file__).parent, package)
    for name in ("skills", "agents"):
        shutil.copytree(Path(axctl.__file__).parents[2] / name, package / "setup/shipped" / name)
    shutil.copy(Path(__file__).with_name("toy.py"), package / "harnesses")
    registry = package / "harnesses/__init__.py"
    registry.write_text(registry.read_text().replace('"copilot"]', '"copilot", "toy"]'))

    def ax(*arguments, **event):
        command = [sys.executable, "-m", "axctl", *arguments]
        done = subprocess.run(command, cwd=package.parent, input=json.dumps(event), capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout)

    home.ax("improve", "accept", loop.proposed(home, repo), "--guard")
    (home.path / ".toy/sessions").mkdir(parents=True)
    (home.path / ".toy/sessions/first").write_text("Count the pelicans\n")
    checks = {check["name"]: check["status"] for check in ax("install", "--agents=toy", "--json")["checks"]}
    assert [checks[f"toy {part}"] for part in ("hooks", "mcp", "skills", "history")] == ["ok"] * 4
    assert [hit["source"] for hit in ax("recall", "pelicans", "--scope=all", "--json")["hits"]] == ["toy"]

    fire, common = ("hook", "fire", "--harness=toy"), {"session_id": "second", "cwd": str(repo)}
    assert "uv run pytest" in ax(*fire, **common, hook_event_name="hello")["say"]
    call = {"tool_name": "do", "tool_input": {"command": "pytest -q"}}
    assert "uv run pytest" in ax(*fire, **common, **call, hook_event_name="about")["no"]
    ax("uninstall", "--json")
    assert [path.name for path in (home.path / ".toy").iterdir()] == ["sessions"]


def test_no_other_code_compares_with_a_harnesss_name():
    package, found = Path(axctl.__file__).parent, set()
    for path in package.rglob("*.py"):
        constants = (node.value for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.Constant))
        if any(value in HARNESSES for value in constants):
            found.add(str(path.relative_to(package)))
    # `--format=claude` and `--with-agent`, which runs `claude -p`, were released that way.
    released = {"cli/commands/hook.py", "improve/skill_writer.py"}
    assert {name for name in found if not name.startswith(("harnesses/", "ai/"))} <= released
