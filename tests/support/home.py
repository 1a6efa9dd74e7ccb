"""A scratch home: repositories, transcripts, and ax run against them."""

import io
import json
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from unittest import mock

from axctl.__main__ import main
from axctl.base import clock
from axctl.harnesses.claude.made_up import Transcript
from axctl.store import database


@dataclass
class Done:
    code: int
    out: str
    err: str


def git(directory, *arguments):
    identity = ["-c", "user.name=Dev", "-c", "user.email=dev@example.com"]
    command = ["git", *identity, "-C", str(directory), *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


class Home:
    def __init__(self, path):
        self.path = path
        self._sessions = 0

    def repository(self, name, remote=None):
        path = self.path / name
        path.mkdir(parents=True)
        git(path, "init", "-q", "-b", "main")
        if remote:
            git(path, "remote", "add", "origin", remote)
        return path

    def session(self, cwd, session_id=None, at=None, **fields):
        """A Claude Code transcript. By default each starts an hour after the last, from ten days ago."""
        self._sessions += 1
        at = at or clock.days_ago(10 - self._sessions / 24)
        return Transcript(str(self.path), str(cwd), session_id or f"session-{self._sessions:04}", at, **fields)

    def run(self, *arguments, stdin=""):
        """Run ax in this process."""
        out, err, code = io.StringIO(), io.StringIO(), 0
        given = io.TextIOWrapper(io.BytesIO(stdin.encode() if isinstance(stdin, str) else stdin))
        with (
            mock.patch.multiple(sys, argv=["ax", *map(str, arguments)], stdin=given),
            redirect_stdout(out),
            redirect_stderr(err),
        ):
            try:
                main()
            except SystemExit as exit:
                code = exit.code or 0
        return Done(code, out.getvalue(), err.getvalue())

    def ax(self, *arguments, stdin=""):
        """The output of a command that must succeed."""
        done = self.run("--debug", *arguments, stdin=stdin)
        assert done.code == 0, done.err
        return done.out

    def json(self, *arguments, stdin=""):
        return json.loads(self.ax(*arguments, "--json", stdin=stdin))

    def ingest(self, *arguments):
        return self.json("ingest", "--progress=off", *arguments)

    def hook(self, name, session, *flags, **fields):
        """A hook's answer, or None. A hook that swallowed an error fails the test."""
        event = {"hook_event_name": name, "session_id": session.id, "transcript_path": session.path, "cwd": session.cwd}
        done = self.run("hook", "fire", *flags, stdin=json.dumps(event | fields))
        log = self.path / ".local/share/ax/logs/hooks.log"
        assert not log.exists(), log.read_text()
        return json.loads(done.out) if done.out else None

    def told(self, name, session, *flags, **fields):
        """The context that a hook adds."""
        answer = self.hook(name, session, *flags, **fields)
        return (answer or {}).get("hookSpecificOutput", {}).get("additionalContext", "")

    def sql(self, query, *parameters):
        with database.reading() as store:
            return store.rows(query, parameters)

    def configure(self, text):
        path = self.path / ".config/ax/config.toml"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
