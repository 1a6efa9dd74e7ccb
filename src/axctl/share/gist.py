"""Publishing files through the user's own `gh`."""

import os
import re
import subprocess
import tempfile

from axctl.base.errors import AxError, RefusedError
from axctl.base.redaction import redact
from axctl.base.text import one_line

# GitHub lists no more of a gist's files than this.
MOST_FILES = 300
_TIMEOUT_SECONDS = 300


def _gh(*arguments: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            ["gh", *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_TIMEOUT_SECONDS,
        )
    except FileNotFoundError:
        raise AxError("Sharing needs `gh`. Install it from https://cli.github.com, then run `gh auth login`") from None
    except subprocess.TimeoutExpired:
        raise AxError(f"`gh` gave no answer in {_TIMEOUT_SECONDS} s. See `gh gist list` before trying again") from None


def publish(files: dict[str, str], description: str, *, is_public: bool) -> str:
    """Gives the URL of the new gist."""
    if len(files) > MOST_FILES:
        raise RefusedError(f"A gist holds {MOST_FILES} files, and this bundle has {len(files)}. Share one subagent")
    with tempfile.TemporaryDirectory(prefix="ax-share-") as folder:
        paths = [os.path.join(folder, name) for name in files]
        for path, content in zip(paths, files.values(), strict=True):
            with open(path, "wb") as file:
                file.write(content.encode())
        done = _gh("gist", "create", "--desc", description, *["--public"] * is_public, *paths)
    if not done.returncode and (urls := re.findall(r"https?://\S+", done.stdout)):
        return str(urls[-1])
    # Asked only now: `gh auth status` also fails for a stale login to some other host.
    fix = " It may be logged out: run `gh auth login`." if _gh("auth", "status").returncode else ""
    raise AxError(f"`gh` made no gist.{fix} It said: {one_line(redact(done.stderr), 400) or 'nothing'}")
