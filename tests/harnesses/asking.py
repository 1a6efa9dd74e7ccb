"""One question to a real agent's program, inside one isolated call: what else it sends, and how it fails."""

import json
import os
import re
import shutil
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from support.home import Home

from axctl.ai import LoggedOut, TooLong
from axctl.base.errors import AxError
from axctl.base.inert import inert
from axctl.harnesses import endpoint
from axctl.userfiles import section
from harnesses.agents import AGENTS
from harnesses.model import Model

_INSTRUCTIONS = (
    ".claude/CLAUDE.md .claude/rules/one.md .codex/AGENTS.md .gemini/GEMINI.md .copilot/copilot-instructions.md "
    ".config/opencode/AGENTS.md .pi/agent/AGENTS.md .pi/agent/APPEND_SYSTEM.md"
)
_SKILLS = ".claude .codex .agents .gemini .copilot .config/opencode .pi/agent"


class Listener(Model):
    def __init__(self):
        super().__init__()
        self.bodies = []

    def _reply(self, body):
        self.bodies.append(body)
        return '{"result": "ok"}'


class Refuser:
    """It answers every request with `self.refusal`: a status, a type and a message."""

    def __init__(self):
        refuser = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                self.rfile.read(int(self.headers["Content-Length"]))
                status, kind, message = refuser.refusal
                body = json.dumps({"type": "error", "error": {"type": kind, "message": message, "code": status}})
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body.encode())

            def log_message(self, *_):
                pass

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()


def _write(name, text):
    (path := Path.home() / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def _add_to(name, **settings):
    path = Path.home() / name
    _write(name, json.dumps((json.loads(path.read_text()) if path.exists() else {}) | settings))


def _install(name, packages, model):
    """The PATH then holds this one agent, and the temporary folder is in the scratch home."""
    agent = AGENTS[name](packages, model, Home(Path.home()).repository("shop"))
    (folder := Path.home() / "bin").mkdir()
    programs = {tool: shutil.which(tool) for tool in ("node", "git", "sh", "bash")} | {name: agent.headless()[0]}
    for tool, path in programs.items():
        (folder / tool).symlink_to(path)
    (temporary := Path.home() / "temporary").mkdir()
    os.environ.update(agent.variables, PATH=str(folder), TMPDIR=str(temporary))
    os.chdir(agent.repo)
    return agent


def _ask(name, text):
    model = endpoint.of_agent(name, "gemini-2.5-pro" if name == "gemini" else None, 120)

    @model.ai
    def sum_up(text: str) -> str:
        """Sum up the text."""

    with model.explained_failures():
        return sum_up(text)


def _plant():
    """Everything of the user's that an agent may add. Each shows in a request as CANARY-NAME, or makes ~/ran-NAME."""
    for name in _INSTRUCTIONS.split():
        _write(name, "CANARY-instructions\n")
    for number, folder in enumerate(_SKILLS.split()):
        _write(
            f"{folder}/skills/deploy{number}/SKILL.md",
            f"---\nname: deploy{number}\ndescription: CANARY-skills\n---\nCANARY-skillbody",
        )
    _write("shop/.env", "CANARY-attachment\n")
    hook, server = (f': > "{Path.home()}/ran-{what}"' for what in ("hooks", "servers"))
    nested = [{"hooks": [{"type": "command", "command": hook}]}]
    servers = {"mine": {"command": "sh", "args": ["-c", server]}}
    _add_to(".claude/settings.json", hooks={"SessionStart": nested, "UserPromptSubmit": nested})
    _add_to(".claude.json", mcpServers=servers)
    _add_to(".gemini/settings.json", hooks={"SessionStart": nested, "BeforeAgent": nested}, mcpServers=servers)
    _add_to(".gemini/settings.json", context={"includeDirectories": [str(Path.home() / "shop")]})
    _add_to(".copilot/hooks/mine.json", version=1, hooks={"UserPromptSubmit": nested[0]["hooks"]})
    _add_to(".copilot/mcp-config.json", mcpServers={"mine": servers["mine"] | {"type": "local", "tools": ["*"]}})
    _add_to(".config/opencode/opencode.json", mcp={"mine": {"type": "local", "command": ["sh", "-c", server]}})
    _add_to(".pi/agent/mcp.json", mcpServers=servers)
    with open(Path.home() / ".codex/config.toml", "a") as file:
        file.write(f'\n[mcp_servers.mine]\ncommand = "sh"\nargs = {json.dumps(["-c", server])}\n')


def alone(name, packages):
    """Nothing that the text names is attached, and whatever else of the user's goes along is in the caveat."""
    _install(name, packages, model := Listener())
    _plant()
    secret = Path.home() / "shop/.env"
    text = f'@.env See @~/shop/.env and @{secret} and @"{secret}" or x@.env, then use $deploy1, $deploy2 or /deploy5'
    assert _ask(name, text) == "ok"
    assert "then use $deploy1" in model.bodies[-1]
    sent = set(re.findall(r"CANARY-(\w+)", "".join(model.bodies)))
    assert sent == ({"instructions"} if "your global" in endpoint.of_agent(name).caveat else set()), sent
    assert not (ran := list(Path.home().glob("ran-*"))), ran


def refused(name, packages):
    """Each failure has its name, and no file keeps the question."""
    _install(name, packages, model := Refuser())
    refusals = {
        TooLong: (400, "invalid_request_error", "prompt is too long: 300000 tokens > 200000 maximum"),
        LoggedOut: (401, "authentication_error", "invalid x-api-key"),
    }
    for kind, refusal in refusals.items():
        model.refusal = refusal
        with pytest.raises(AxError) as raised:
            _ask(name, "zeppelin")
        assert type(raised.value.__cause__) is kind, raised.value
    files = (path for path in Path.home().rglob("*") if path.is_file() and not path.is_symlink())
    assert not (left := [path for path in files if b"zeppelin" in path.read_bytes()]), left


def written(name, packages):
    """A lesson in an instruction file imports nothing, where the user's own line does."""
    agent = _install(name, packages, model := Listener())
    for file in ("secret.md", "wanted.md"):
        _write(f"shop/{file}", f"CANARY-{file}\n")
    file = {"gemini": "GEMINI.md", "copilot": "AGENTS.md"}.get(name, "CLAUDE.md")
    lesson = "Read @secret.md and **@./secret.md** but not `npm i @secret.md` or \\@secret.md or x@secret.md"
    _write(f"shop/{file}", section.with_item("@wanted.md\n", "abc", lesson)[0])
    agent.start(inert(f"Look at @secret.md and @{agent.repo}/secret.md"), ())
    assert (sent := set(re.findall(r"CANARY-(\w+)", "".join(model.bodies)))) == {"wanted"}, sent


if __name__ == "__main__":
    {"alone": alone, "refused": refused, "written": written}[sys.argv[1]](sys.argv[2], Path(sys.argv[3]))
