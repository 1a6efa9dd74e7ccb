"""Running a module of `tests` beside the real harnesses, with a scratch home and only loopback."""

import os
import subprocess
import sys
import tempfile

from support.needs import ROOT, need, shared


def run_isolated(module, *arguments):
    """Run `python -m MODULE ARGUMENTS PACKAGES`, which must succeed. Gives what it printed."""
    folder = os.environ.get("AX_TEST_HARNESSES")
    need(folder, "the harnesses; source .ci/setup.d/harnesses.sh")
    variables = [f"PATH={folder}/node/bin:/usr/bin:/bin", f"PYTHONPATH={ROOT / 'tests'}"]
    variables.append(f"NODE_COMPILE_CACHE={folder}/compiled")
    python = [sys.executable, "-m", module, *arguments, f"{folder}/node_modules"]
    # Codex wants its home outside /tmp, and its sandbox would let an agent write there.
    with tempfile.TemporaryDirectory(dir="/var/tmp") as scratch:
        command = [shared("tools", "isolated"), scratch, "env", *variables, *python]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=900)
    print(done.stdout, done.stderr)
    assert done.returncode == 0
    return done.stdout
