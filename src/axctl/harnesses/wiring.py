"""Where a harness keeps its hooks, MCP servers, skills and agents. Hooks load this, so it imports nothing slow.

A declared path starts with `{home}` for the harness's own folder or `~` for the user's. Any other is in a checkout.
"""

import os

from axctl.base import paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence
    from typing import Any

    from axctl.userfiles.definitions import Root
    from axctl.userfiles.hook_entries import HookEntry, HookFile

# Several harnesses load this one, so a skill need be there only once.
SHARED_SKILLS = ("~/.agents/skills", ".agents/skills")
SESSION_EVENTS: "dict[str, str | None]" = dict.fromkeys(
    ("SessionStart", "SubagentStart", "UserPromptSubmit", "Stop", "SubagentStop", "SessionEnd")
)


class Home:
    """A harness's own folder: `inside` the directory that a variable names, or else the default under `~`."""

    def __init__(self, variable: str | None, default: str, inside: str = "") -> None:
        self.variable, self._default, self._inside = variable, default, inside

    def __call__(self, *parts: str) -> str:
        above = paths.from_env(self.variable, self._default) if self.variable else paths.home(self._default)
        return os.path.join(above, *filter(None, [self._inside]), *parts)


class Configured:
    """An MCP server or a plugin that the user's settings turn on."""

    def __init__(self, name: str, scope: str, path: str) -> None:
        # The scope is user, project or local.
        self.name, self.scope, self.path = name, scope, path


class Wiring:
    """A harness overrides what it has. ax adds its own things to the first of each list."""

    home = Home(None, "")
    # Other names that `--agents` takes.
    aliases: "Sequence[str]" = ()
    # Besides the home's, the variables that move its transcripts. The relative ones are passed on as they are.
    variables: "Sequence[str]" = ()
    relative_variables: "Sequence[str]" = ()

    skills: "Sequence[str]" = ()
    agents: "Sequence[str]" = ()

    # Each is a scope (global, project or local) and a path, which may be a glob.
    hook_settings: "Sequence[tuple[str, str]]" = ()
    events: "Sequence[str]" = ()
    # The events that ax registers for, each with the tools that it is limited to.
    own_events: "Mapping[str, str | None]" = SESSION_EVENTS | dict.fromkeys(("PreToolUse", "PostToolUse"))
    # Whether an event lists groups of a `matcher` and `hooks`, or the handlers themselves.
    has_groups = True
    handler_type: str | None = "command"
    # What the `version` of a file of hooks must be.
    hooks_version: int | None = None
    timeout_key, timeout_units_per_second = "timeout", 1
    # A harness may allow less at the end of a session.
    timeout_seconds = end_timeout_seconds = 10
    # Whether a hook that cannot start denies the call.
    fails_closed = False
    # What the user must do before a new or changed hook runs.
    approval: str | None = None
    # Where hooks are code: the file that ax writes, from the `plugin.js` beside the declaration.
    script: str | None = None
    script_folders: "Sequence[str]" = ()

    # Of the user's files, ax uses the first that exists.
    server_settings: "Sequence[str]" = ()
    servers_key = "mcpServers"
    server_type: str | None = None
    # Commands that take a name.
    remove_server: str | None = None
    disable_plugin: str | None = None

    def resolved(self, declared: "Iterable[str]", root: str | None = None) -> list[str]:
        """The user's paths, or with a root, that checkout's."""
        if root:
            return [os.path.join(root, path) for path in declared if not _is_users(path)]
        return [os.path.expanduser(path).replace("{home}", self.home(), 1) for path in declared if _is_users(path)]

    def environment(self) -> dict[str, str]:
        """The variables that are set, for a process that will not inherit them."""
        names = [name for name in (self.home.variable, *self.variables) if name and os.environ.get(name)]
        relative = {name: os.environ[name] for name in self.relative_variables if os.environ.get(name)}
        return {name: paths.from_env(name) for name in names} | relative

    def skill_folders(self, root: str | None = None) -> list[str]:
        return self.resolved(self.skills, root)

    def agent_folders(self, root: str | None = None) -> list[str]:
        return self.resolved(self.agents, root)

    def server_files(self, root: str | None = None) -> list[str]:
        return self.resolved(self.server_settings, root)

    @property
    def server_file(self) -> str | None:
        return next(iter([*filter(os.path.exists, self.server_files()), *self.server_files()]), None)

    @property
    def hooks_file(self) -> str | None:
        return next(iter(self.resolved(path for _, path in self.hook_settings)), None)

    def hook_files(self, name: str, root: str | None) -> "list[HookFile]":
        """The user's, then the checkout's."""
        from glob import glob

        from axctl.userfiles.hook_entries import HookFile

        found = {}
        for scope, declared in self.hook_settings:
            for pattern in self.resolved([declared], None if scope == "global" else root):
                folder, file = os.path.split(pattern)
                for one in sorted(glob(file, root_dir=folder)) if "*" in file else [file]:
                    path = os.path.join(folder, one)
                    found[path] = HookFile(name, scope, path, tuple(self.events), self.hooks_version)
        return list(found.values())

    def has_own_hooks(self) -> bool:
        """Whether `ax install` has wired it. Hooks ask this, so it only glances at the file."""
        if self.script:
            return os.path.exists(self.resolved([self.script])[0])
        try:
            with open(self.hooks_file or "", "rb") as file:
                return b" hook fire" in file.read()
        except OSError:
            return False

    def unapproved_events(self, hooks: "Sequence[HookEntry]") -> list[str]:
        return []

    def server_entry(self, command: list[str], variables: dict[str, str]) -> "dict[str, Any]":
        kind = {"type": self.server_type} if self.server_type else {}
        return {**kind, "command": command[0], "args": command[1:], **({"env": variables} if variables else {})}

    def agent_file(self, fields: dict[str, str], body: str) -> tuple[str, str]:
        """The name and text of a subagent's file. `fields` has `name`, `description` and `tools`."""
        return f"{fields['name']}.md", with_header({key: fields[key] for key in ("name", "description")}, body)

    def mcp_servers(self, root: str | None = None) -> list[Configured]:
        """Those that a session in this checkout starts with."""
        places = {"user": self.server_files(), "project": self.server_files(root) if root else []}
        return [
            Configured(name, scope, path)
            for scope, files in places.items()
            for path in files
            for name, server in setting(path, self.servers_key).items()
            if isinstance(server, dict) and server.get("enabled", True) and not server.get("disabled")
        ]

    def plugins(self, root: str | None = None) -> list[Configured]:
        return []

    def definition_roots(self, name: str, kind: str, root: str | None) -> "list[Root]":
        """Where `ax skills` and `ax agents` look: the user's folders, or with a root, that checkout's."""
        from axctl.userfiles.definitions import Root

        folders = self.skill_folders(root) if kind == "skill" else []
        if root:
            return [Root(kind, "project", "project", path, root) for path in folders]
        shared = self.resolved(SHARED_SKILLS)
        return [Root(kind, "agents-shared" if path in shared else name, "user", path) for path in folders]


def _is_users(path: str) -> bool:
    return path.startswith(("~", "{home}"))


def with_header(fields: dict[str, str], body: str) -> str:
    return "\n".join(["---", *(f"{key}: {value}" for key, value in fields.items()), "---", body])


def setting(path: str, *keys: str) -> "dict[str, Any]":
    """The table under these nested keys. A harness loads nothing from a file that it cannot read, either."""
    from axctl.base.errors import AxError
    from axctl.userfiles import settings

    try:
        value: Any = settings.load(path)
    except (AxError, OSError):
        return {}
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}
