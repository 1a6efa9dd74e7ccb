"""The harnesses, configured in the scratch home to talk to the scripted model."""

import json
import os
import re
import subprocess
import time
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path

from harnesses.model import Call
from harnesses.terminal import Terminal, wait_for


def _write(name, content):
    path = Path.home() / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2) + "\n")
    return path


def _switches(names):
    return dict.fromkeys(names.split(), "1")


class Agent:
    def __init__(self, packages, model, repo):
        self.packages, self.model, self.repo = packages, model, repo
        self.variables = {}
        self.settings_files = self.configure()

    def options(self):
        return {
            "cwd": self.repo,
            "env": os.environ | self.variables | {"TERM": "xterm-256color", "PWD": str(self.repo)},
        }

    def run(self, *steps, flags=()):
        """Play a script in a headless run. Gives its output, and the requests that the model got."""
        prompt = self.model.script(*steps)
        return self.start(prompt, flags), self.model.requests(prompt)

    def start(self, prompt, flags):
        *program, last = self.headless()
        # Some take the prompt as the value of `-p`.
        command = [*program, *flags, last, prompt] if last == "-p" else [*program, last, *flags, prompt]
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120, **self.options()
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    def approve_hooks(self):
        pass

    def wait_until_ready(self, terminal):
        terminal.expect("shop")

    def install_plugin(self, marketplace, verb="install"):
        for arguments in (["marketplace", "add", marketplace], [verb, "ax@ax"]):
            subprocess.run(
                [self.headless()[0], "plugin", *arguments], check=True, capture_output=True, **self.options()
            )

    def shell(self, command):
        return Call("bash", {"command": command, "description": "Run it"})

    def write(self, name, text):
        """Create a file in the repository, with the harness's own editing tool."""
        return Call("write", {"filePath": str(self.repo / name), "content": text})


class Claude(Agent):
    def configure(self):
        self.variables = {"ANTHROPIC_BASE_URL": self.model.url, "ANTHROPIC_API_KEY": "dummy"} | _switches(
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC DISABLE_TELEMETRY DISABLE_AUTOUPDATER DISABLE_ERROR_REPORTING"
        )
        # Without these answers, the interactive interface wants the network.
        state = {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": ["dummy"]}}
        _write(".claude.json", state | {"projects": {str(self.repo): {"hasTrustDialogAccepted": True}}})
        permissions = {"defaultMode": "default", "allow": ["Bash", "Write", "Edit", "Agent", "mcp__ax"]}
        return [_write(".claude/settings.json", {"permissions": permissions})]

    def headless(self):
        return [next(self.packages.glob("@anthropic-ai/claude-code-linux-*/claude")), "-p"]

    def interactive(self):
        return Terminal(self.headless()[:1], **self.options())

    def shell(self, command):
        return Call("Bash", {"command": command})

    def write(self, name, text):
        return Call("Write", {"file_path": str(self.repo / name), "content": text})

    def delegate(self, prompt):
        task = {"description": "Help", "prompt": prompt, "subagent_type": "general-purpose", "run_in_background": False}
        return [Call("Agent", task)]

    def recall(self, words):
        # The server connects in the background, and the search waits for it.
        return [Call("ToolSearch", {"query": "select:mcp__ax__recall"}), Call("mcp__ax__recall", {"q": words})]


class Codex(Agent):
    def configure(self):
        self.variables = {"MOCK_API_KEY": "dummy"}
        config = f"""# The user's own comment.
model_provider = "mock"
check_for_update_on_startup = false
# Codex does not wait for a slow server, and the scripted model answers at once.
mcp_optional_startup_grace_ms = 30000

[model_providers.mock]
name = "mock"
base_url = "{self.model.url}/v1"
env_key = "MOCK_API_KEY"
wire_api = "responses"

[analytics]
enabled = false

[features]
plugins = false
apps = false
daemon_auto_start = false

[projects."{self.repo}"]
trust_level = "trusted"
"""
        return [_write(".codex/config.toml", config)]

    def headless(self):
        return [self.packages / ".bin/codex", "exec"]

    def interactive(self):
        return Terminal([self.packages / ".bin/codex", "--no-daemon"], **self.options())

    def approve_hooks(self):
        """As the user does it: in Codex's own dialog."""
        before = self.settings_files[0].read_text()
        with self.interactive() as terminal:
            terminal.expect("without trusting")
            terminal.enter("2")
            wait_for(lambda: self.settings_files[0].read_text().count("trusted_hash") > before.count("trusted_hash"))

    def install_plugin(self, marketplace):
        config = self.settings_files[0]
        config.write_text(config.read_text().replace("plugins = false", "plugins = true"))
        super().install_plugin(marketplace, "add")
        self.approve_hooks()

    def through_app_server(self, prompt):
        """The last message of one turn, as a program gets it."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([self.headless()[0], "app-server"], **pipes, **self.options()) as server:
            messages = map(json.loads, server.stdout)

            def ask(method, **parameters):
                print(json.dumps({"id": method, "method": method, "params": parameters}), file=server.stdin, flush=True)
                return next(message for message in messages if message.get("id") == method)["result"]

            ask("initialize", clientInfo={"name": "nightly", "version": "1"})
            print(json.dumps({"method": "initialized"}), file=server.stdin, flush=True)
            thread = ask("thread/start", cwd=str(self.repo))["thread"]["id"]
            ask("turn/start", threadId=thread, input=[{"type": "text", "text": prompt}])
            turn = takewhile(lambda message: message.get("method") != "turn/completed", messages)
            items = [message["params"]["item"] for message in turn if message.get("method") == "item/completed"]
            server.terminate()
        return [item["text"] for item in items if item["type"] == "agentMessage"][-1]

    def _code(self, tool, arguments):
        return Call("exec", f"text(await tools.{tool}({json.dumps(arguments)}))")

    def shell(self, command):
        return self._code("exec_command", {"cmd": command})

    def write(self, name, text):
        added = "".join(f"+{line}\n" for line in text.splitlines())
        return self._code("apply_patch", f"*** Begin Patch\n*** Add File: {name}\n{added}*** End Patch")

    def delegate(self, prompt):
        task = {"task_name": "help", "message": prompt, "fork_turns": "none"}
        return [Call("spawn_agent", task, "collaboration"), Call("wait_agent", {"timeout_ms": 60000}, "collaboration")]

    def recall(self, words):
        return [self._code("mcp__ax__recall", {"q": words})]


class OpenCode(Agent):
    def configure(self):
        names = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
        self.variables = {f"OPENCODE_DISABLE_{name}": "1" for name in names}
        # With a plugin present it waits for an npm install of its own, which offline retries for over a minute.
        self.variables["npm_config_offline"] = "true"
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.model.url}/v1", "apiKey": "dummy"},
            "models": {"m": {"limit": {"context": 200000, "output": 8000}}},
        }
        config = {"share": "disabled", "enabled_providers": ["mock"], "model": "mock/m", "provider": {"mock": provider}}
        return [_write(".config/opencode/opencode.json", {"$schema": "https://opencode.ai/config.json", **config})]

    def headless(self):
        return [min(self.packages.glob("opencode-linux-*/bin/opencode")), "run"]

    def interactive(self):
        return Terminal(self.headless()[:1], **self.options())

    def wait_until_ready(self, terminal):
        terminal.expect("Ask anything")
        time.sleep(2)

    @contextmanager
    def server(self):
        with Terminal([self.headless()[0], "serve", "--hostname=127.0.0.1"], **self.options()) as terminal:
            yield wait_for(lambda: re.search(r"(http://127\.0\.0\.1:\d+)\s", terminal.text()), terminal.text)[1]

    def delegate(self, prompt):
        return [Call("task", {"description": "Help", "prompt": prompt, "subagent_type": "general"})]

    def recall(self, words):
        return [Call("ax_recall", {"q": words})]


class Pi(Agent):
    def configure(self):
        self.variables = _switches("PI_OFFLINE PI_SKIP_VERSION_CHECK") | {"PI_TELEMETRY": "0"}
        provider = {"baseUrl": f"{self.model.url}/v1", "api": "openai-completions", "apiKey": "dummy"}
        provider["models"] = [{"id": "m", "contextWindow": 200000}]
        _write(".pi/agent/settings.json", {"defaultProvider": "mock", "defaultModel": "m"})
        return [_write(".pi/agent/models.json", {"providers": {"mock": provider}})]

    def headless(self):
        return [self.packages / ".bin/pi", "-p"]

    def interactive(self):
        return Terminal([self.packages / ".bin/pi"], **self.options())

    def shell(self, command):
        return Call("bash", {"command": command})

    def write(self, name, text):
        return Call("write", {"path": name, "content": text})

    def recall(self, words):
        return [Call("codemode", {"code": f"return await tools.mcp__ax__recall({json.dumps({'q': words})})"})]


class Gemini(Agent):
    def configure(self):
        self.variables = {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": self.model.url}
        self.variables["GEMINI_CLI_TRUST_WORKSPACE"] = "true"
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
        }
        return [_write(".gemini/settings.json", settings)]

    def headless(self):
        return [self.packages / ".bin/gemini", "--yolo", "-m", "gemini-2.5-pro", "-p"]

    def interactive(self):
        return Terminal(self.headless()[:-1], **self.options())

    def wait_until_ready(self, terminal):
        terminal.expect("Type your message")
        time.sleep(3)

    def shell(self, command):
        return Call("run_shell_command", {"command": command})

    def write(self, name, text):
        return Call("write_file", {"file_path": str(self.repo / name), "content": text})

    def recall(self, words):
        return [Call("mcp_ax_recall", {"q": words})]


class Copilot(Agent):
    def configure(self):
        self.variables = {"COPILOT_PROVIDER_BASE_URL": f"{self.model.url}/v1", "COPILOT_MODEL": "gpt-4.1"}
        self.variables |= {"COPILOT_OFFLINE": "true", "COPILOT_AUTO_UPDATE": "false"}
        _write(".copilot/config.json", {"trustedFolders": [str(self.repo)]})
        return [_write(".copilot/mcp-config.json", {"mcpServers": {}})]

    def headless(self):
        return [next(self.packages.glob("@github/copilot-linux-*/copilot")), "--allow-all-tools", "-s", "-p"]

    def interactive(self):
        return Terminal(self.headless()[:2], **self.options())

    def wait_until_ready(self, terminal):
        """It takes keys while it is still loading its hooks, and shows this line afterwards."""
        terminal.expect("? help")

    def write(self, name, text):
        return Call("create", {"path": str(self.repo / name), "file_text": text})

    def delegate(self, prompt):
        return [
            Call("task", {"agent_type": "general-purpose", "name": "help", "description": "Help", "prompt": prompt})
        ]

    def recall(self, words):
        # The server connects in the background, and nothing waits for it.
        return [self.shell("sleep 5"), Call("ax-recall", {"q": words})]


AGENTS = {"claude": Claude, "codex": Codex, "opencode": OpenCode, "pi": Pi, "gemini": Gemini, "copilot": Copilot}
