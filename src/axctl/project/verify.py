"""Running a project's checks."""

import os
import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from threading import Thread

from axctl.base import clock, paths
from axctl.base.errors import RefusedError
from axctl.base.redaction import redact
from axctl.base.text import printable
from axctl.project.changes import git_state
from axctl.project.checks import DueCheck, all_checks, checks_for

_TAIL_BYTES = 4_000


@dataclass(frozen=True)
class Verification:
    kind: str
    generated_at: str
    root: str
    dry_run: bool
    # False when a required check failed or timed out.
    ok: bool
    checks: list[DueCheck]


def root_of(directory: str) -> str:
    if not (root := paths.checkout_root(directory)):
        raise RefusedError(f"{directory} is not inside a git repository")
    return root


def verify(
    directory: str, *, everything: bool, dry_run: bool, timeout: int, on_start: Callable[[str], object]
) -> Verification:
    root = root_of(directory)
    checks = all_checks(root) if everything else checks_for(root, [one.path for one in git_state(root).changes])
    for check in () if dry_run else checks:
        check.status = "skipped"
        if check.command:
            on_start(check.command)
            _run(check, check.command, root, timeout)
    is_ok = not any(check.severity == "required" and check.status in ("failed", "timeout") for check in checks)
    return Verification("ax.project.verify", clock.now(), root, dry_run, is_ok, checks)


def _run(check: DueCheck, command: str, root: str, timeout: int) -> None:
    started, tail = time.monotonic(), bytearray()
    reading, writing = os.pipe()

    def keep_tail() -> None:
        with open(reading, "rb", buffering=0) as output:
            while chunk := output.read(2**16):
                tail[:] = (tail + chunk)[-_TAIL_BYTES:]

    reader = Thread(target=keep_tail, daemon=True)
    reader.start()
    # With no terminal, test runners do not go into watch mode.
    process = subprocess.Popen(
        command, shell=True, cwd=root, stdin=subprocess.DEVNULL, stdout=writing, stderr=writing, start_new_session=True
    )
    os.close(writing)
    try:
        check.exit_code = process.wait(timeout)
        check.status = "failed" if check.exit_code else "passed"
    except subprocess.TimeoutExpired:
        check.status = "timeout"
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
    check.duration_ms = round((time.monotonic() - started) * 1000)
    # A server that the check left running may hold the pipe open.
    reader.join(1)
    check.output_tail = redact(printable(tail.decode(errors="replace"))).strip()
