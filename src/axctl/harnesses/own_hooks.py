"""ax's own hooks as a harness has them: which lines are ours, and which events would really reach ax."""

import json
import os
import re
from glob import glob
from typing import NamedTuple

from axctl.base.errors import AxError
from axctl.harnesses.declaration import Harness
from axctl.shell.tokens import segments
from axctl.userfiles import files, hook_entries, settings
from axctl.userfiles.hook_entries import HookEntry
from axctl.userfiles.settings import Document

INSTALL = "Run `ax install`."
_FIRES = re.compile(r"""(?<![\w.-])ax(?:ctl)?['"]*[ \t]+hook[ \t]+fire\b""")
# Before checks counted edits, ax asked only for this tool's results.
_FORMER_MATCHER = "Bash"
# Where harnesses keep their copy of the marketplace's plugin.
_PLUGIN_COPIES = ("plugins/cache/ax/ax/*/hooks/hooks.json", "installed-plugins/ax/ax/hooks/hooks.json")
_SCRIPT_EVENTS = ("SessionStart", "UserPromptSubmit", "PreCompact", "PreToolUse", "PostToolUse", "Stop")


class HookState(NamedTuple):
    is_installed: bool
    # The common names of the events that ax needs here and does not get.
    lacking: frozenset[str] = frozenset()
    # Completes "its hooks ...".
    fault: str = ""
    fix: str = INSTALL


def runs_ax(written: str) -> bool:
    return bool(_FIRES.search(written))


def programs(written: str) -> list[str]:
    """The word that names ax in each command that runs its hook."""
    found = []
    for segment in segments(written):
        words = segment.words
        for index in (index for index in range(1, len(words)) if words[index : index + 2] == ["hook", "fire"]):
            is_module = index >= 4 and words[index - 3 : index] == ["-P", "-m", "axctl"]
            found.append(words[index - (4 if is_module else 1)])
    return found


def is_gone(word: str) -> bool:
    return os.path.isabs(path := os.path.expanduser(word)) and not os.access(path, os.X_OK)


def in_settings(harness: Harness, document: Document) -> list[HookEntry]:
    """The hooks that run ax, however the user has changed their lines."""
    file = harness.wiring.hook_files(harness.name, None)[0]
    return [hook for hook in hook_entries.live(file, document) if runs_ax(hook.command)]


def has_former_matcher(harness: Harness, hook: HookEntry) -> bool:
    wanted = harness.wiring.own_events.get(hook.event) or ""
    return hook.matcher == _FORMER_MATCHER and f"{_FORMER_MATCHER}|" in wanted


def state(harness: Harness) -> HookState:
    """It reads files and runs nothing."""
    wiring = harness.wiring
    wanted = frozenset(_SCRIPT_EVENTS if wiring.script else map(harness.dialect.common_name, wiring.own_events))
    try:
        found = _of_script(harness, wanted) if wiring.script else _of_settings(harness, wanted)
    except (AxError, OSError) as error:
        return HookState(wiring.has_own_hooks(), wanted, "are unreadable", f"{error}.")
    return found or HookState(False, wanted, "are not installed")


def _of_script(harness: Harness, wanted: frozenset[str]) -> HookState | None:
    if not harness.wiring.has_own_hooks():
        return None
    text = files.read_text(harness.wiring.resolved([harness.wiring.script or ""])[0])
    if (program := re.search(r'(?m)^const AX = \[("(?:[^"\\]|\\.)*")', text)) and is_gone(json.loads(program[1])):
        return HookState(True, wanted, "are pointed at an ax that is gone")
    return _outdated(frozenset(event for event in wanted if f'"{event}"' not in text))


def _of_settings(harness: Harness, wanted: frozenset[str]) -> HookState | None:
    wiring, common = harness.wiring, harness.dialect.common_name
    document = settings.load(wiring.hooks_file) if wiring.hooks_file else {}
    own = in_settings(harness, document) if wiring.hooks_file else []
    if not own and all(plugin.name != "ax@ax" for plugin in wiring.plugins()):
        return None
    if document.get("disableAllHooks"):
        return HookState(True, wanted, "are all turned off", f"Remove disableAllHooks from {wiring.hooks_file}.")
    if not own:
        copies = [path for pattern in _PLUGIN_COPIES for path in glob(pattern, root_dir=wiring.home())]
        events = {event for path in copies for event in settings.load(wiring.home(path)).get("hooks", ())}
        return _outdated(wanted - events if copies else frozenset(), "Update the plugin ax@ax, or run `ax install`.")
    if gone := {common(hook.event) for hook in own if any(map(is_gone, programs(hook.command)))}:
        return HookState(True, frozenset(gone), "are pointed at an ax that is gone")
    lacking = wanted - {common(hook.event) for hook in own if not has_former_matcher(harness, hook)}
    if wiring.approval and (untrusted := frozenset(map(common, wiring.unapproved_events(own)))):
        fix = f"{INSTALL} {wiring.approval}" if lacking else wiring.approval
        return HookState(True, lacking | untrusted, "are not trusted", fix)
    return _outdated(lacking)


def _outdated(lacking: frozenset[str], fix: str = INSTALL) -> HookState:
    return HookState(True, lacking, "are outdated" if lacking else "", fix)
