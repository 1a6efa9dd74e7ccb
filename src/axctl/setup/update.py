"""Updating from the source that ax was installed from. ax is on no package index, so its name is never asked for."""

import filecmp
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import axctl
from axctl.base.errors import AxError
from axctl.base.redaction import redact

_DISTRIBUTION = "ax-retro"
_LOOKUP_SECONDS = 20
_SHORT = 10


@dataclass(frozen=True)
class Release:
    current: str
    latest: str
    update_available: bool


def _recorded(name: str) -> str:
    try:
        return metadata.distribution(_DISTRIBUTION).read_text(name) or ""
    except metadata.PackageNotFoundError:
        return ""


def _origin() -> dict[str, Any]:
    """What the installer recorded (PEP 610)."""
    origin: dict[str, Any] = json.loads(_recorded("direct_url.json") or "{}")
    if "vcs_info" not in origin and "dir_info" not in origin:
        raise AxError("ax was not installed from a git URL or a folder. Install the newer one as you did this one.")
    return origin


def _folder(origin: dict[str, Any]) -> Path:
    return Path(unquote(urlsplit(origin["url"]).path))


def _is_editable(origin: dict[str, Any]) -> bool:
    return bool(origin.get("dir_info", {}).get("editable"))


def _git(*arguments: str) -> subprocess.CompletedProcess[str]:
    environment = os.environ | {"GIT_TERMINAL_PROMPT": "0"}
    try:
        return subprocess.run(
            ["git", *arguments],
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=_LOOKUP_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return subprocess.CompletedProcess(arguments, 1, "", str(error))


def _remote_commit(url: str, revision: str, folder: str = ".") -> str | None:
    """None when the revision is no branch or tag, as with a pinned commit."""
    done = _git("-C", folder, "ls-remote", "--", url, revision, f"{revision}^{{}}")
    if done.returncode:
        raise AxError(redact(f"Could not reach {url}. Are you offline? git said: {done.stderr.strip()}"))
    commits = {name: sha for sha, name in map(str.split, done.stdout.splitlines())}
    names = (f"refs/heads/{revision}", f"refs/tags/{revision}^{{}}", f"refs/tags/{revision}", revision)
    return next(filter(None, map(commits.get, names)), None)


def _by_commit(current: str, latest: str, *, is_behind: bool) -> Release:
    return Release(f"{axctl.__version__} ({current[:_SHORT]})", latest[:_SHORT], is_behind)


def _check_checkout(folder: str) -> Release:
    def said(*arguments: str) -> str:
        return _git("-C", folder, *arguments).stdout.strip()

    branch, current = said("branch", "--show-current"), said("rev-parse", "HEAD")
    if not (remote := said("config", f"branch.{branch}.remote")):
        return Release(axctl.__version__, axctl.__version__, False)
    latest = _remote_commit(remote, said("config", f"branch.{branch}.merge"), folder) or current
    is_behind = bool(_git("-C", folder, "merge-base", "--is-ancestor", latest, current).returncode)
    return _by_commit(current, latest, is_behind=is_behind)


def _check_folder(folder: Path) -> Release:
    source, installed = folder / "src" / "axctl", Path(axctl.__file__).parent
    if not (source / "__init__.py").exists():
        raise AxError(f"ax was installed from {folder}, which is no longer there.")
    version = re.search(r'__version__ = "(.*)"', (source / "__init__.py").read_text("utf-8"))
    names = [str(path.relative_to(source)) for path in source.rglob("*.*") if path.suffix != ".pyc"]
    _, different, missing = filecmp.cmpfiles(source, installed, names, shallow=False)
    return Release(axctl.__version__, version[1] if version else "unknown", bool(different or missing))


def check() -> Release:
    origin = _origin()
    if vcs := origin.get("vcs_info"):
        current = vcs["commit_id"]
        latest = _remote_commit(origin["url"], vcs.get("requested_revision") or "HEAD") or current
        return _by_commit(current, latest, is_behind=latest != current)
    return _check_checkout(str(_folder(origin))) if _is_editable(origin) else _check_folder(_folder(origin))


def commands() -> list[list[str]]:
    origin = _origin()
    if _is_editable(origin):
        return [["git", "-C", str(_folder(origin)), "pull", "--ff-only"]]
    # These two remember the source and the extras themselves.
    if Path(sys.prefix, "uv-receipt.toml").exists():
        return [["uv", "tool", "upgrade", "--reinstall", _DISTRIBUTION]]
    if Path(sys.prefix, "pipx_metadata.json").exists():
        return [["pipx", "reinstall", _DISTRIBUTION]]
    source = str(_folder(origin))
    if vcs := origin.get("vcs_info"):
        source = "@".join(filter(None, (f"git+{origin['url']}", vcs.get("requested_revision"))))
    if _recorded("INSTALLER").strip() == "uv":
        return [["uv", "pip", "install", "--python", sys.executable, "--reinstall-package", _DISTRIBUTION, source]]
    # pip keeps what is there when the version is the same, and the first command leaves new dependencies out.
    pip = [sys.executable, "-m", "pip", "install", "--quiet"]
    return [[*pip, "--force-reinstall", "--no-deps", source], [*pip, source]]


def upgrade() -> str:
    """Say what was done, or what to run."""
    if not (release := check()).update_available:
        return f"ax {release.current} is up to date."
    steps = commands()
    if _is_editable(_origin()) or not shutil.which(steps[0][0]):
        return redact(f"To update, run: {' && '.join(map(shlex.join, steps))}")
    for step in steps:
        if subprocess.run(step, stdin=subprocess.DEVNULL, stdout=sys.__stderr__).returncode:
            raise AxError(redact(f"`{shlex.join(step)}` failed."))
    return f"Updated ax to {release.latest}. Run `ax install` to refresh its plugins and skills."
