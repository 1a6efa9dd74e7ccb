"""The demo: the real commands, run on a made-up history with a home directory of its own."""

import json
import os
import subprocess
import sys
import tempfile
import textwrap
import uuid
from collections.abc import Callable

from axctl import clock
from axctl.app.made_up import Transcript
from axctl.errors import AxError

_KEPT_VARIABLES = ("PATH", "LANG", "LC_ALL", "TZ", "TERM", "COLUMNS", "PYTHONPATH")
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

    def ax(self, *arguments: str, stdin: str = "") -> str:
        command = [sys.executable, "-P", "-m", "axctl", *arguments]
        done = subprocess.run(
            command, cwd=self.repository, env=self.environment, input=stdin, capture_output=True, text=True
        )
        if done.returncode:
            raise AxError(f"`ax {' '.join(arguments)}` failed in the demo: {done.stderr}")
        return done.stdout.rstrip()

    def show(self, title: str, text: str) -> None:
        self.say(f"\n{title}\n\n{textwrap.indent(text, '  ')}")

    def hook(self, name: str, session: Transcript, **fields: object) -> str:
        event = {"hook_event_name": name, "session_id": session.id, "transcript_path": session.path, "cwd": session.cwd}
        answer = json.loads(self.ax("hook", "fire", stdin=json.dumps(event | fields)) or "{}")
        return str(answer.get("reason") or answer.get("hookSpecificOutput", {}).get("additionalContext", ""))

    def session(self, days_ago: float, *, stumbles: bool) -> Transcript:
        self._sessions += 1
        session_id = str(uuid.uuid5(uuid.NAMESPACE_URL, f"demo/{self._sessions}"))
        session = Transcript(self.home, self.repository, session_id, clock.days_ago(days_ago))
        session.user(_TASKS[self._sessions % len(_TASKS)]).say("I will start with the cart.").read("shop/cart.py")
        if stumbles and self._sessions % 3 == 0:
            session.read("compose.yml", None).read("compose.yaml")
        session.edit("shop/cart.py", "total = round(total, 2)", "total = to_cents(total)")
        if stumbles:
            session.run("pytest -q", "ModuleNotFoundError: No module named 'shop'", 2)
        return session.run("uv run pytest -q", "14 passed in 0.4s").say("Done, and the tests pass.")


def walk(say: Callable[[str], None]) -> None:
    say("This demo runs the real ax on a made-up history in a temporary folder, and touches nothing else.")
    with tempfile.TemporaryDirectory(prefix="ax-demo-") as folder:
        demo = Demo(folder, say)
        for index in range(30):
            demo.session(60 - index, stumbles=index % 3 != 1)
        demo.show("1. `ax ingest` reads the transcripts and finds what keeps failing.", demo.ax("ingest"))
        session = demo.session(0.01, stumbles=True)
        demo.show(
            "2. A session stops, and the Stop hook asks for a retro.", textwrap.fill(demo.hook("Stop", session), 76)
        )
        answer = f"```ax-retro\n{json.dumps(_RETRO)}\n```"
        demo.hook("Stop", session.say(answer), stop_hook_active=True, last_assistant_message=answer)
        demo.show("3. The agent answers, and `ax retro list` has it.", demo.ax("retro", "list", "--limit=1"))
        following = Transcript(demo.home, demo.repository, "next", clock.now())
        demo.show("4. The next session starts, and is told:", demo.hook("SessionStart", following, source="startup"))
