"""The demo: the real commands, run on a made-up history with a home directory of its own."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import textwrap
import uuid
from collections.abc import Callable

from axctl.base import clock
from axctl.base.errors import AxError
from axctl.harnesses.claude.made_up import Transcript
from axctl.userfiles import files

_KEPT_VARIABLES = ("PATH", "LANG", "LC_ALL", "TZ", "TERM", "COLUMNS", "PYTHONPATH")
_AX = (sys.executable, "-P", "-m", "axctl")
_TASKS = ("Add a discount code field", "Fix rounding in the cart total", "Show delivery dates", "Page the order list")
_RETRO = {
    "tried": "Add a discount code field",
    "worked": "Writing the cart test first",
    "failed": "Plain pytest could not import the app",
    "next": "Keep prices in whole cents; the cart tests compare exact totals",
}


class Demo:
    def __init__(self, folder: str, say: Callable[[str], None]) -> None:
        self.home, self.say = os.path.realpath(folder), say
        self.repository = os.path.join(self.home, "shop")
        self.environment = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
        self.environment |= {"HOME": self.home, "AX_PROGRESS": "off"}
        self._sessions = 0
        subprocess.run(["git", "init", "-q", self.repository], env=self.environment, check=True)

    def set_clock(self, days_ago: float) -> None:
        self.environment["AX_NOW"] = clock.days_ago(days_ago)

    def ax(self, *arguments: str, stdin: str = "") -> str:
        done = subprocess.run(
            [*_AX, *arguments], cwd=self.repository, env=self.environment, input=stdin, capture_output=True, text=True
        )
        if done.returncode:
            raise AxError(f"`ax {' '.join(arguments)}` failed in the demo: {done.stderr}")
        return done.stdout.rstrip()

    def show(self, title: str, text: str) -> None:
        self.say(f"\n{title}\n\n{textwrap.indent(text.replace(self.home, '~'), '  ')}")

    def hook(self, name: str, session: Transcript, **fields: object) -> str:
        event = {"hook_event_name": name, "session_id": session.id, "transcript_path": session.path, "cwd": session.cwd}
        answer = json.loads(self.ax("hook", "fire", stdin=json.dumps(event | fields)) or "{}")
        return str(answer.get("reason") or answer.get("hookSpecificOutput", {}).get("additionalContext", ""))

    def proposal(self, word: str) -> str:
        listed = json.loads(self.ax("improve", "list", "--json"))["proposals"]
        return str(next(proposal["id"] for proposal in listed if word in proposal["text"]))

    def session(self, days_ago: float, *, stumbles: bool) -> Transcript:
        self._sessions += 1
        session_id = str(uuid.uuid5(uuid.NAMESPACE_URL, f"demo/{self._sessions}"))
        session = Transcript(self.home, self.repository, session_id, clock.days_ago(days_ago))
        session.user(_TASKS[self._sessions % len(_TASKS)]).say("I will start with the cart.").read("shop/cart.py")
        if self._sessions % 5 == 0:
            session.read("compose.yml", None).read("compose.yaml")
        session.edit("shop/cart.py", "total = round(total, 2)", "total = to_cents(total)")
        if self._sessions % 14 == 0:
            session.say("I stored the price as a float.").user("No, always keep prices in whole cents.")
        if stumbles:
            session.run("pytest -q", "ModuleNotFoundError: No module named 'shop'", 2)
        return session.run("uv run pytest -q", "14 passed in 0.4s").say("Done, and the tests pass.")


def _learn(demo: Demo) -> None:
    demo.set_clock(30)
    for index in range(30):
        demo.session(61 - index, stumbles=index % 3 != 1)
    demo.show("1. `ax ingest` reads 30 transcripts and finds what keeps failing.", demo.ax("ingest"))
    session = demo.session(30.1, stumbles=True)
    demo.show("2. A session stops, and the Stop hook asks for a retro.", textwrap.fill(demo.hook("Stop", session), 76))
    answer = f"```ax-retro\n{json.dumps(_RETRO)}\n```"
    demo.hook("Stop", session.say(answer), stop_hook_active=True, last_assistant_message=answer)
    demo.show("3. The agent answers, and `ax retro list` has it.", demo.ax("retro", "list", "--limit=1"))
    following = Transcript(demo.home, demo.repository, "next", clock.now())
    demo.show("4. The next session starts, and is told:", demo.hook("SessionStart", following, source="startup"))


def _measure(demo: Demo) -> None:
    proposal_id = demo.proposal("uv run")
    demo.ax("improve", "accept", proposal_id, "--auto-scaffold")
    written = files.read_text(os.path.join(demo.repository, "CLAUDE.md")).rstrip()
    demo.show(f"5. `ax improve accept {proposal_id} --auto-scaffold` writes the top lesson to CLAUDE.md.", written)
    for index in range(30):
        demo.session(29.5 - index * 0.9, stumbles=index in (6, 21))
    del demo.environment["AX_NOW"]
    demo.ax("ingest")
    verdict = demo.ax("improve", "verdict", proposal_id).partition("\n\nNext:")[0]
    demo.show("6. After 30 more sessions, `ax improve verdict` says whether it helped.", verdict)


def _serve(demo: Demo, port: int) -> None:
    """Start a trial too, so that the dashboard shows both designs."""
    demo.set_clock(3)
    demo.ax("improve", "accept", demo.proposal("compose.yaml"), "--trial")
    for index in range(10):
        demo.set_clock(days_ago := 2.5 - index * 0.2)
        demo.hook("SessionStart", demo.session(days_ago, stumbles=False), source="startup")
    del demo.environment["AX_NOW"]
    demo.ax("ingest")
    demo.say("\nThe dashboard shows this made-up history. Ctrl-C stops it and deletes the folder.")
    # As an exception, a request to end also stops the server and removes the folder.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with subprocess.Popen([*_AX, "serve", f"--port={port}"], cwd=demo.repository, env=demo.environment) as server:
        try:
            if server.wait():
                raise AxError("The dashboard could not run")
        except KeyboardInterrupt:
            server.terminate()


def walk(say: Callable[[str], None], serve_port: int | None = None) -> None:
    say("This demo runs the real ax on a made-up history in a temporary folder, and touches nothing else.")
    with tempfile.TemporaryDirectory(prefix="ax-demo-") as folder:
        demo = Demo(folder, say)
        _learn(demo)
        _measure(demo)
        say("\nAll of that data was made up. `ax setup` starts the same loop on your own history.")
        if serve_port is not None:
            _serve(demo, serve_port)
