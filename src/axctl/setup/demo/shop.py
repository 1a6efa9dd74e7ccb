"""The demo's made-up project, and a home directory of its own in which the real ax runs."""

import json
import os
import subprocess
import sys
import uuid
from pathlib import Path
from typing import Any

from axctl.base import clock
from axctl.base.errors import AxError
from axctl.base.output import width
from axctl.harnesses.claude.made_up import Transcript

AX = (sys.executable, "-P", "-m", "axctl")
_KEPT_VARIABLES = ("PATH", "LANG", "LC_ALL", "TZ", "TERM", "PYTHONPATH")
_TASKS = ("Add a discount code field", "Fix rounding in the cart total", "Show delivery dates", "Page the order list")
_SKILLS = {"plan-change": "Plan a change before any edit", "review-diff": "Review the diff before a commit"}
_FILES = {
    "CLAUDE.md": "# Shop\n\nThe cart is in `shop/cart.py`.\n\n- Run `make lint` before committing.\n",
    "Makefile": "lint:\n\truff check .\n",
    "compose.yaml": "services: {}\n",
    "shop/cart.py": "total = 0\n",
    **{
        f".claude/skills/{name}/SKILL.md": f"---\nname: {name}\ndescription: {about}\n---\n{about}.\n"
        for name, about in _SKILLS.items()
    },
}


class Shop:
    def __init__(self, folder: str) -> None:
        self.home = os.path.realpath(folder)
        self.repository = os.path.join(self.home, "shop")
        self.environment = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
        self.environment |= {"HOME": self.home, "AX_PROGRESS": "off", "COLUMNS": str(width() - 2)}
        self._sessions = 0
        for name, text in _FILES.items():
            (path := Path(self.repository, name)).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, "utf-8")
        self._git("init", "-q")
        self.commit("feat: open the shop", 70)

    def _git(self, *arguments: str, **variables: str) -> None:
        identity = ("-c", "user.name=Demo", "-c", "user.email=demo@example.com")
        subprocess.run(
            ["git", *identity, *arguments], cwd=self.repository, env=self.environment | variables, check=True
        )

    def commit(self, subject: str, days_ago: float) -> None:
        self._git("add", "-A")
        moment = clock.days_ago(days_ago)
        self._git("commit", "-q", "--allow-empty", "-m", subject, GIT_AUTHOR_DATE=moment, GIT_COMMITTER_DATE=moment)

    def set_clock(self, days_ago: float) -> None:
        self.environment["AX_NOW"] = clock.days_ago(days_ago)

    def ax(self, *arguments: str, stdin: str = "") -> str:
        done = subprocess.run(
            [*AX, *arguments], cwd=self.repository, env=self.environment, input=stdin, capture_output=True, text=True
        )
        if done.returncode:
            raise AxError(f"`ax {' '.join(arguments)}` failed in the demo: {done.stderr}")
        return done.stdout.rstrip()

    def json(self, *arguments: str) -> Any:
        return json.loads(self.ax(*arguments, "--json"))

    def hook(self, name: str, session: Transcript, **fields: object) -> str:
        """What the agent is told."""
        event = {"hook_event_name": name, "session_id": session.id, "transcript_path": session.path, "cwd": session.cwd}
        answer = json.loads(self.ax("hook", "fire", stdin=json.dumps(event | fields)) or "{}")
        told = answer.get("hookSpecificOutput", {})
        return str(told.get("additionalContext") or told.get("permissionDecisionReason") or "")

    def lesson(self, word: str) -> str:
        return str(next(one["id"] for one in self.json("lessons")["lessons"] if word in one["text"]))

    def begin(self, days_ago: float) -> Transcript:
        self._sessions += 1
        session_id = str(uuid.uuid5(uuid.NAMESPACE_URL, f"demo/{self._sessions}"))
        return Transcript(self.home, self.repository, session_id, clock.days_ago(days_ago))

    def session(self, days_ago: float, *, stumbles: bool, lints: bool) -> Transcript:
        session, number = self.begin(days_ago), self._sessions
        session.user(task := _TASKS[number % len(_TASKS)]).say("I will start with the cart.").read("shop/cart.py")
        if number % 4 == 0:
            for name in _SKILLS:
                session.tool("Skill", {"skill": name}, f"Launching skill: {name}")
        if number % 5 == 0:
            session.read("compose.yml", None).read("compose.yaml")
        if number % 9 == 0:
            session.tool("Agent", {"description": "Find the callers", "prompt": "Who calls total?"}, "Only checkout.")
        session.edit("shop/cart.py", "total = round(total, 2)", "total = to_cents(total)")
        if stumbles:
            session.run("pytest -q", "ModuleNotFoundError: No module named 'shop'", 2)
        session.run("uv run pytest -q", "14 passed in 0.4s")
        if lints:
            session.run("make lint", "All checks passed!")
        session.run(f"git commit -am '{task}'", f"[main {uuid.UUID(session.id).hex[:7]}] {task}")
        return session.say("Done, and the tests pass.")
