"""What install, setup and uninstall change."""

import os
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatch
from functools import partial

from axctl.base import paths
from axctl.harnesses import wiring
from axctl.harnesses.wiring import Harness
from axctl.setup import bundled, entries, program, service
from axctl.setup.plan import RECEIPT, Plan
from axctl.store import database
from axctl.userfiles import files, settings

_DATA_NAMES = f"ax.db* {RECEIPT} ingest.lock daemon.* briefing journal inbox progress streams queue logs backups"


def _link(name: str) -> str:
    return paths.home(".local", "bin", name)


def install(chosen: Sequence[Harness], *, with_hooks: bool, with_daemon: bool) -> Plan:
    plan = Plan()
    if not os.path.exists(paths.store_file()):
        plan.add("create", paths.store_file(), "the store", lambda: database.writing().connection.close())
    _add_links(plan)
    for harness in chosen:
        if with_hooks and harness.hooks_file:
            plan.add_entries(harness.hooks_file, f"{harness.label} hooks", partial(entries.add_hooks, harness))
        if with_hooks and (plugin := bundled.plugin(harness)):
            plan.add_file(*plugin)
        if harness.mcp_file and entries.is_server_name_taken(harness, settings.load(harness.mcp_file)):
            plan.note(f"{harness.mcp_file} has another MCP server named ax, so ax's was not added.")
        elif harness.mcp_file:
            plan.add_entries(harness.mcp_file, f"{harness.label} MCP server", partial(entries.add_server, harness))
    if with_daemon and not service.running_pid():
        path = service.manager().file or paths.data(service.LOCK)
        plan.add("create", path, "the background ingest", service.start)
    return add_skills(plan, chosen)


def _add_links(plan: Plan) -> None:
    if not (script := program.script()):
        return
    for name in program.NAMES:
        # An active virtual environment is on PATH only in this shell.
        found = shutil.which(name)
        is_reachable = found and not found.startswith(os.environ.get("VIRTUAL_ENV") or "\0")
        if not (found and is_reachable and os.path.dirname(os.path.realpath(found)) == os.path.dirname(script)):
            plan.add_link(_link(name), script)


def add_skills(plan: Plan, chosen: Sequence[Harness]) -> Plan:
    for harness in chosen:
        for file in bundled.skills(harness):
            plan.add_file(*file)
    return plan


def _names_ax(path: str) -> bool:
    """A broken file that ax never wrote to should not stop an uninstall."""
    return bool(re.search(r"\bax(ctl)?\b", files.read_text(path)))


def uninstall() -> Plan:
    plan = Plan()
    installed = service.installed()
    if installed or service.running_pid():
        path = (installed and installed.file) or paths.data(service.LOCK)
        plan.add("remove", path, "the background ingest", service.remove)
    for harness in wiring.known():
        if harness.hooks_file and _names_ax(harness.hooks_file):
            plan.remove_entries(harness.hooks_file, "hooks", entries.remove_hooks)
            if harness.name == "codex" and entries.precede_others(settings.load(harness.hooks_file)):
                plan.note("Your other Codex hooks will change position, so Codex will ask you to approve them again.")
        for path in filter(_names_ax, harness.mcp_files):
            plan.remove_entries(path, "MCP server", partial(entries.remove_server, harness))
        for file in filter(None, [bundled.plugin(harness), *bundled.skills(harness)]):
            plan.remove_file(*file)
    for name in program.NAMES:
        plan.remove_link(_link(name))
    return plan


def purge() -> list[str]:
    """Delete ax's data, and give what is left. A directory that the user chose may hold other things too."""
    is_chosen = bool(os.environ.get("AX_DATA_DIR"))
    for entry in list(os.scandir(paths.data())) if os.path.isdir(paths.data()) else ():
        if not is_chosen or any(fnmatch(entry.name, pattern) for pattern in _DATA_NAMES.split()):
            (shutil.rmtree if entry.is_dir(follow_symlinks=False) else os.remove)(entry.path)
    with suppress(OSError):
        os.rmdir(paths.data())
    return sorted(os.listdir(paths.data())) if os.path.isdir(paths.data()) else []
