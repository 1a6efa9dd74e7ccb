"""A coding agent that is installed and logged in, as a `chat` function. It needs no key."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

from axctl.ai.agent_programs import PROGRAMS, Failed
from axctl.ai.errors import AgentError, AgentMissing, LoggedOut, RateLimited, TimedOut, TooLong
from axctl.ai.signatures import encodable

AGENTS = tuple(PROGRAMS)
# Each question is asked in a new folder whose name starts so.
FOLDER_PREFIX = "ax-ask-"

# A program that is told that it runs inside another session may refuse to start, or join that session.
_OF_THE_CALLERS_SESSION = ("CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SSE_PORT", "CODEX_THREAD_ID")
_RATE_LIMITED = re.compile(
    r"\b(?:429|529)\b|rate.?limit|(?:usage|session|weekly|your) limit|quota|overloaded|too many requests"
    r"|credit balance",
    re.IGNORECASE,
)
_LOGGED_OUT = re.compile(
    r"\b401\b|unauthori[sz]ed|authenticat|auth method|not (?:logged|signed) in|\blog ?in\b|api.?key", re.IGNORECASE
)
_TOO_LONG = re.compile(
    r"too (?:long|large)|context.?(?:length|window|overflow|size)|exceeds the (?:maximum|limit)|\b413\b", re.IGNORECASE
)
_LONGEST_DETAIL = 400
# These programs attach the file that an `@` names, and take a leading `/` or `!` for a command.
_ACTED_ON = re.compile(r"(?<!\\)(?=@\S)|\A\s*(?=[/!])")
_ESCAPED_MENTION = re.compile(r"(?<!\\)\\+@")


def escaped(prompt: str) -> str:
    """Models read past a backslash. In JSON it is doubled, so that the JSON stays valid."""
    backslash = "\\\\" if prompt.startswith(("{", "[", '"')) else "\\"
    return _ACTED_ON.sub(lambda found: found[0] + backslash, prompt)


def installed_agents() -> list[str]:
    """Those of `AGENTS` that are on the PATH."""
    return [name for name in AGENTS if shutil.which(name)]


class Agent:
    """`make_ai(chat=Agent("codex"))`. With no `model`, the agent uses the one in its own settings."""

    def __init__(self, name: str, *, model: str | None = None, timeout: float = 600) -> None:
        if name not in PROGRAMS:
            raise ValueError(f"The agent must be one of {', '.join(AGENTS)}, not {name!r}")
        self.name, self.model, self.timeout = name, model, timeout
        self._program = PROGRAMS[name]
        self.label = self._program.label
        self.adds, self.keeps = self._program.adds, self._program.keeps
        # As the program reports it, which only some do.
        self.spent_usd = 0.0
        self._running: set[int] = set()
        self._stops = 0
        self._lock = threading.Lock()

    def __call__(self, system: str, user: str) -> str:
        reply = self._ask(*(sent := (escaped(system), escaped(user))))
        # A reply that quotes the question copies its backslashes.
        return reply if sent == (system, user) else _ESCAPED_MENTION.sub("@", reply)

    def _ask(self, system: str, user: str) -> str:
        stops = self._stops
        if not (path := shutil.which(self.name)):
            raise AgentMissing(f"{self.label} is not installed: there is no `{self.name}` on the PATH")
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as parent:
            system_file = Path(parent, "system.md")
            system_file.write_text(encodable(system), encoding="utf-8")
            folder = Path(parent, FOLDER_PREFIX + os.urandom(6).hex())
            folder.mkdir()
            command = self._program.command(folder, system_file)
            variables = {name: value for name, value in os.environ.items() if name not in _OF_THE_CALLERS_SESSION}
            # Gemini saves a failed question in the temporary folder, so the program gets a private one.
            (scratch := Path(parent, "tmp")).mkdir()
            variables |= {"AX_HOOKS": "off", "NO_COLOR": "1", "PWD": str(folder), "TMPDIR": str(scratch)}
            variables |= command.variables
            arguments = [os.path.abspath(path), *command.arguments, *(["--model", self.model] if self.model else [])]
            question = f"{system}\n\nThe user's message:\n{user}" if command.joins_prompts else user
            try:
                return self._reply(self._run(arguments, folder, variables, encodable(question), stops), question)
            finally:
                command.remove_leftovers()

    def stop(self) -> None:
        """End the calls that other threads are waiting for."""
        with self._lock:
            self._stops += 1
            for group in self._running:
                _end(group)

    def _run(
        self, arguments: list[str], folder: Path, variables: dict[str, str], question: str, stops: int
    ) -> subprocess.CompletedProcess[str]:
        pipe = subprocess.PIPE
        try:
            # In a group of its own, because most of these are launchers whose child does the work.
            process = subprocess.Popen(
                arguments,
                cwd=folder,
                env=variables,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                encoding="utf-8",
                errors="replace",
                start_new_session=True,
            )
        except OSError as error:
            raise AgentMissing(f"{self.label} cannot be started: {error}") from error
        with process:
            try:
                with self._lock:
                    self._running.add(process.pid)
                    if stops != self._stops:
                        raise AgentError(f"{self.label} was stopped")
                output, errors = process.communicate(question, self.timeout)
            except subprocess.TimeoutExpired as error:
                said = (error.stderr or b"").decode(errors="replace")
                raise self._timed_out(_detail(said, question)) from None
            finally:
                with self._lock:
                    self._running.discard(process.pid)
                if process.returncode is None:
                    _end(process.pid)
        return subprocess.CompletedProcess(arguments, process.returncode, output, errors)

    def _timed_out(self, detail: str) -> AgentError:
        """Some programs retry a refused request for longer than anyone waits."""
        if _RATE_LIMITED.search(detail) or _LOGGED_OUT.search(detail):
            return self._failure(detail, None)
        return TimedOut(f"{self.label} gave no answer in {self.timeout:g} seconds")

    def _reply(self, done: subprocess.CompletedProcess[str], question: str) -> str:
        with self._lock:
            self.spent_usd += self._program.cost_usd(done.stdout)
        try:
            reply = self._program.reply(done.stdout)
        except Failed as error:
            raise self._failure(str(error)[:_LONGEST_DETAIL], done) from None
        if done.returncode:
            detail = _detail(done.stderr, question) or _detail(done.stdout, question)
            raise self._failure(detail or f"exit code {done.returncode}", done)
        return reply

    def _failure(self, detail: str, raw: object) -> AgentError:
        if _RATE_LIMITED.search(detail):
            return RateLimited(f"{self.label} is rate-limited or out of quota; try later. It said: {detail}", raw)
        if _TOO_LONG.search(detail):
            return TooLong(f"The question is too long for {self.label}'s model. It said: {detail}", raw)
        if _LOGGED_OUT.search(detail):
            return LoggedOut(f"{self.label} is not logged in; run `{self._program.login}`. It said: {detail}", raw)
        return AgentError(f"{self.label} failed: {detail}", raw)


def _end(group: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)


def _detail(output: str, question: str) -> str:
    """A program's last words, without stack frames or its echo of the question, which may speak of anything."""
    lines = output.rpartition(question.strip() or "\0")[2].splitlines()
    return " ".join(" ".join(line for line in lines if not line.lstrip().startswith("at ")).split())[-_LONGEST_DETAIL:]
