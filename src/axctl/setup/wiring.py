"""What install, setup and uninstall change."""

import os
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from axctl.base import data_files, paths
from axctl.harnesses import own_hooks
from axctl.harnesses.declaration import Harness
from axctl.harnesses.settings import wirable
from axctl.setup import bundled, entries, hook_lines, program, service
from axctl.setup.plan import SetupPlan
from axctl.store import database
from axctl.userfiles import files, settings


def _link(name: str) -> str:
    return paths.home(".local", "bin", name)


def install(chosen: Sequence[Harness], *, with_hooks: bool, with_daemon: bool, skills: Sequence[str] = ()) -> SetupPlan:
    plan = SetupPlan()
    if not os.path.exists(paths.store_file()):
        plan.add("create", paths.store_file(), "the store", lambda: database.writing().connection.close())
    _add_links(plan)
    for harness in chosen:
        if with_hooks:
            _add_hooks(plan, harness)
        _add_server(plan, harness)
    if with_daemon and not service.running_pid():
        path = service.manager().file or paths.data(service.LOCK)
        plan.add("create", path, "the background ingest", service.start)
    return add_skills(plan, chosen, skills)


def _add_hooks(plan: SetupPlan, harness: Harness) -> None:
    wiring = harness.wiring
    if plugin := bundled.plugin(harness):
        plan.add_file(*plugin)
    if path := wiring.hooks_file:
        is_changed = plan.add_entries(path, f"{harness.label} hooks", partial(entries.add_hooks, harness))
        if wiring.approval and (
            is_changed or wiring.unapproved_events(own_hooks.in_settings(harness, settings.load(path)))
        ):
            plan.note(wiring.approval)


def _add_server(plan: SetupPlan, harness: Harness) -> None:
    if not (path := harness.wiring.server_file):
        return
    if entries.is_server_name_taken(harness, settings.load(path)):
        plan.note(f"{path} has another MCP server named ax, so ax's was not added.")
    else:
        plan.add_entries(path, f"{harness.label} MCP server", partial(entries.add_server, harness))


def _add_links(plan: SetupPlan) -> None:
    if not (script := program.script()):
        return
    for name in program.NAMES:
        # An active virtual environment is on PATH only in this shell.
        found = shutil.which(name)
        is_reachable = found and not found.startswith(os.environ.get("VIRTUAL_ENV") or "\0")
        if not (found and is_reachable and os.path.dirname(os.path.realpath(found)) == os.path.dirname(script)):
            plan.add_link(_link(name), script)


def skills_of(plan: SetupPlan, harness: Harness, names: Sequence[str] = ()) -> list[bundled.File]:
    """The files that a harness should have. With no names, the default skills and those installed before."""
    wanted, found = bundled.skill_names(names or ["default"]), []
    for name in bundled.skill_names():
        places = bundled.skill_files(harness, name)
        installed = [file for file in places if plan.was_written(file.path)]
        found += (installed or places[:1]) if name in wanted else [] if names else installed
    return [*found, *filter(None, [bundled.reviewer(harness)])]


def _every_skill(harness: Harness) -> list[bundled.File]:
    return [file for name in bundled.skill_names() for file in bundled.skill_files(harness, name)]


def add_skills(plan: SetupPlan, chosen: Sequence[Harness], names: Sequence[str] = ()) -> SetupPlan:
    """Naming skills also removes ax's others."""
    for harness in chosen:
        wanted = skills_of(plan, harness, names)
        for file in wanted:
            plan.add_file(*file)
        for file in _every_skill(harness) if names else ():
            if file not in wanted:
                plan.remove_file(*file)
    return plan


def _names_ax(path: str) -> bool:
    """A broken file that ax never wrote to should not stop an uninstall."""
    return bool(re.search(r"\bax(ctl)?\b", files.read_text(path)))


def _remove_hooks(plan: SetupPlan, harness: Harness) -> None:
    if not (path := harness.wiring.hooks_file) or not _names_ax(path):
        return
    plan.remove_entries(path, "hooks", partial(entries.remove_hooks, harness))
    document = settings.load(path)
    for written in filter(hook_lines.is_edited, (hook.command for hook in entries.installed_hooks(harness, document))):
        plan.note(f"This hook in {path} was edited, and goes too: {written}")
    if harness.wiring.approval and entries.precede_others(harness, document):
        plan.note(f"Your other hooks will change position, so {harness.label} will ask you to approve them again.")


def uninstall() -> SetupPlan:
    plan = SetupPlan()
    installed = service.installed()
    if installed or service.running_pid():
        path = (installed and installed.file) or paths.data(service.LOCK)
        plan.add("remove", path, "the background ingest", service.remove)
    for harness in wirable():
        _remove_hooks(plan, harness)
        for path in filter(_names_ax, harness.wiring.server_files()):
            plan.remove_entries(path, "MCP server", partial(entries.remove_server, harness))
        for file in filter(None, [bundled.plugin(harness), bundled.reviewer(harness), *_every_skill(harness)]):
            plan.remove_file(*file)
    for name in program.NAMES:
        plan.remove_link(_link(name))
    return plan


def purge() -> list[str]:
    """Delete ax's data, and give what is left. A directory that the user chose may hold other things too."""
    is_chosen = bool(os.environ.get("AX_DATA_DIR"))
    for entry in list(os.scandir(paths.data())) if os.path.isdir(paths.data()) else ():
        if not is_chosen or data_files.entry_of(entry.name):
            (shutil.rmtree if entry.is_dir(follow_symlinks=False) else os.remove)(entry.path)
    with suppress(OSError):
        os.rmdir(paths.data())
    return sorted(os.listdir(paths.data())) if os.path.isdir(paths.data()) else []
