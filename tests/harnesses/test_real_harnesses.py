"""The real Claude Code, Codex, OpenCode and Pi, each with ax installed. `story.py` holds what is asserted."""

import os
import subprocess
import sys
import tempfile

import pytest
from support.needs import ROOT, need, shared

from harnesses.story import CHAPTERS


@pytest.fixture
def scratch():
    """Codex wants its home outside /tmp, and its sandbox would let an agent write there."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        yield folder


@pytest.mark.parametrize("name", CHAPTERS)
def test_ax_works_inside(name, scratch):
    folder = os.environ.get("AX_TEST_HARNESSES")
    need(folder, "the harnesses; source .ci/setup.d/harnesses.sh")
    variables = [f"PATH={folder}/node/bin:/usr/bin:/bin", f"PYTHONPATH={ROOT / 'tests'}"]
    story = [sys.executable, "-m", "harnesses.story", name, f"{folder}/node_modules"]
    command = [shared("tools", "isolated"), scratch, "env", *variables, *story]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=900)
    print(done.stdout, done.stderr)
    assert done.returncode == 0
    assert done.stdout.count(") passed") == len(CHAPTERS[name])
