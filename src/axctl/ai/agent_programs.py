"""How each coding agent's program is asked one question: with no tools, hooks, instruction files or transcript."""

import glob
import json
import os
import shutil
import subprocess
import uuid
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Launch:
    arguments: list[str]
    variables: Mapping[str, str] = field(default_factory=dict)
    # Whether the system prompt goes before the question, for want of a way to replace the program's own.
    joins_prompts: bool = False
    # Globs for what the program saves although nobody wants it.
    leftovers: tuple[str, ...] = ()

    def remove_leftovers(self) -> None:
        for path in (found for pattern in self.leftovers for found in glob.glob(pattern)):
            shutil.rmtree(path, ignore_errors=True)


class Failed(Exception):
    """The program's output reports a failure, whatever its exit code."""


@dataclass(frozen=True)
class Program:
    label: str
    # From an empty working folder, and the file that holds the system prompt.
    command: Callable[[Path, Path], Launch]
    login: str
    # The reply, from standard output.
    reply: Callable[[str], str] = str
    # What it says that the question cost, from standard output.
    cost_usd: Callable[[str], float] = lambda output: 0
    # For want of a switch: what of the user's it sends along, and where it keeps the question.
    adds: str | None = None
    keeps: str | None = None


def _objects(output: str) -> list[dict[str, Any]]:
    """The JSON objects that start a line, among whatever else a program prints."""
    found, decoder, offset = [], json.JSONDecoder(), 0
    for line in output.split("\n"):
        if line.startswith("{"):
            with suppress(ValueError):
                found.append(decoder.raw_decode(output, offset)[0])
        offset += len(line) + 1
    return found


def _says(folder: Path, *command: str) -> Any:
    """The JSON that a program prints; None from a version that does not know the command."""
    with suppress(OSError, ValueError, subprocess.TimeoutExpired):
        return json.loads(subprocess.run(command, cwd=folder, input=b"", capture_output=True, timeout=60).stdout)
    return None


def _write_json(path: Path, content: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content))


def _in_home(variable: str, default: str, *parts: str) -> str:
    return os.path.join(glob.escape(os.environ.get(variable) or os.path.expanduser(default)), *parts)


def _claude(folder: Path, system: Path) -> Launch:
    # `--bare` would also drop a subscription's login.
    quiet = ["--safe-mode", "--strict-mcp-config", "--disable-slash-commands", "--no-session-persistence"]
    return Launch(
        ["-p", "--output-format=json", "--tools", "", *quiet, "--system-prompt-file", str(system)],
        # It would retry a refused login in silence for minutes.
        {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1", "CLAUDE_CODE_MAX_RETRIES": "3"},
    )


def _claude_reply(output: str) -> str:
    result = (_objects(output) or [{}])[-1]
    if result.get("is_error"):
        raise Failed(result.get("result") or result.get("subtype"))
    return str(result.get("result") or "")


def _claude_cost(output: str) -> float:
    cost = (_objects(output) or [{}])[-1].get("total_cost_usd")
    return cost if isinstance(cost, int | float) else 0


_CODEX_FEATURES = (
    "hooks shell_tool unified_exec code_mode code_mode_only multi_agent multi_agent_v2 apps plugins goals view_image "
    "image_generation browser_use computer_use sleep_tool tool_suggest memories unbounded_connection_retries"
)


# A model's entry in the catalog turns tools on, whatever the features say.
_CODEX_MODEL_WITHOUT_TOOLS: dict[str, object] = {
    "tool_mode": None,
    "multi_agent_version": None,
    "apply_patch_tool_type": None,
    "experimental_supported_tools": [],
    "supports_search_tool": False,
}


def _codex(folder: Path, system: Path) -> Launch:
    # `--disable` refuses a feature that this version lacks, and a setting does not.
    settings = [f"features.{name}=false" for name in _CODEX_FEATURES.split()]
    settings += ['web_search="disabled"', "tools.experimental_request_user_input.enabled=false"]
    settings += ["project_doc_max_bytes=0", f"model_instructions_file={_quoted(system)}"]
    settings += ["notify=[]", 'developer_instructions=""', "skills.include_instructions=false"]
    settings += ["include_permissions_instructions=false", "include_environment_context=false"]
    # A `$name` in the question would send that skill's text.
    roots = _in_home("CODEX_HOME", "~/.codex", "skills"), _in_home("HOME", "~", ".agents", "skills")
    skills = (Path(path) for root in roots for path in glob.glob(f"{root}/**/SKILL.md", recursive=True))
    settings.append(f"skills.config=[{','.join(f'{{path={_quoted(path)},enabled=false}}' for path in skills)}]")
    if servers := _says(folder, "codex", "--config=features.plugins=false", "mcp", "list", "--json"):
        settings += [f"mcp_servers.{server['name']}.enabled=false" for server in servers]
    if catalog := _says(folder, "codex", "debug", "models"):
        models = [model | _CODEX_MODEL_WITHOUT_TOOLS for model in catalog["models"]]
        _write_json(path := system.with_name("models.json"), {"models": models})
        settings.append(f"model_catalog_json={_quoted(path)}")
    flags = ["--ephemeral", "--skip-git-repo-check", "--sandbox=read-only", "--color=never"]
    return Launch(["exec", *flags, *(f"--config={setting}" for setting in settings), "-"])


def _quoted(path: Path) -> str:
    return json.dumps(str(path), ensure_ascii=False)


def _gemini(folder: Path, system: Path) -> Launch:
    settings = {
        "tools": {"core": []},
        "hooksConfig": {"enabled": False},
        "skills": {"enabled": False},
        "experimental": {"enableAgents": False},
        "context": {"includeDirectoryTree": False},
    }
    _write_json(folder / ".gemini/settings.json", settings)
    saved = tuple(_in_home("GEMINI_CLI_HOME", "~", ".gemini", part, folder.name) for part in ("tmp", "history"))
    return Launch(
        ["--output-format=json", "--extensions=none", "--allowed-mcp-server-names=none"],
        {"GEMINI_SYSTEM_MD": str(system), "GEMINI_CLI_TRUST_WORKSPACE": "true"},
        leftovers=saved,
    )


def _gemini_reply(output: str) -> str:
    result = (_objects(output) or [{}])[-1]
    if result.get("error"):
        raise Failed(json.dumps(result["error"]))
    return str(result.get("response") or "")


def _copilot(folder: Path, system: Path) -> Launch:
    session = str(uuid.uuid4())
    quiet = ["--no-custom-instructions", "--disable-builtin-mcps", "--no-ask-user", "--no-auto-update"]
    servers = (_says(folder, "copilot", "--no-auto-update", "mcp", "list", "--json") or {}).get("mcpServers", ())
    quiet += [f"--disable-mcp-server={name}" for name in servers]
    _write_json(folder / ".github/copilot/settings.json", {"disableAllHooks": True})
    return Launch(
        ["--silent", "--no-color", "--available-tools=none", *quiet, "--no-remote-export", f"--session-id={session}"],
        {"GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS": "true"},
        joins_prompts=True,
        leftovers=(_in_home("COPILOT_HOME", "~/.copilot", "session-state", session),),
    )


def _opencode(folder: Path, system: Path) -> Launch:
    agent = {"mode": "primary", "prompt": f"{{file:{system}}}", "permission": {"*": "deny"}}
    servers = (_says(folder, "opencode", "debug", "config", "--pure") or {}).get("mcp", ())
    config = {"agent": {"ax-ask": agent}, "share": "disabled", "snapshot": False}
    config["mcp"] = {name: {"enabled": False} for name in servers}
    return Launch(
        ["run", "--pure", "--format=json", "--agent=ax-ask", "--title=ax"],
        {"OPENCODE_CONFIG_CONTENT": json.dumps(config), "OPENCODE_DB": ":memory:", "OPENCODE_DISABLE_CLAUDE_CODE": "1"},
    )


def _opencode_reply(output: str) -> str:
    events = _objects(output)
    if error := next((event.get("error") for event in events if event.get("type") == "error"), None):
        raise Failed(json.dumps(error))
    return "".join(event.get("part", {}).get("text", "") for event in events if event.get("type") == "text")


def _pi(folder: Path, system: Path) -> Launch:
    quiet = ["--no-session", "--no-tools", "--no-extensions", "--no-skills", "--no-context-files"]
    return Launch(["--print", "--mode", "json", *quiet, "--system-prompt", str(system), "--append-system-prompt", ""])


def _pi_reply(output: str) -> str:
    """As text it prints nothing for a question that is too long, and exits with 0."""
    messages = (event.get("message", {}) for event in _objects(output) if event.get("type") == "message_end")
    if not (replies := [message for message in messages if message.get("role") == "assistant"]):
        return output
    last = replies[-1]
    if last.get("stopReason") in ("error", "aborted"):
        raise Failed(last.get("errorMessage") or last["stopReason"])
    return "".join(part.get("text", "") for part in last.get("content", ()) if part.get("type") == "text")


# By the name of the program.
PROGRAMS = {
    "claude": Program("Claude Code", _claude, "claude auth login", _claude_reply, _claude_cost),
    "codex": Program("Codex", _codex, "codex login", adds="your global AGENTS.md"),
    "gemini": Program("Gemini CLI", _gemini, "gemini", _gemini_reply, adds="your global GEMINI.md"),
    "copilot": Program("Copilot CLI", _copilot, "copilot login", keeps="its own search index, session-store.db"),
    "opencode": Program(
        "OpenCode",
        _opencode,
        "opencode auth login",
        _opencode_reply,
        adds="your global AGENTS.md and any `instructions` in its settings",
    ),
    "pi": Program("Pi", _pi, "pi", _pi_reply),
}
