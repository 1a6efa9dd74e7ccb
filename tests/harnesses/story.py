"""One harness's whole story with ax, from install to uninstall.

It runs inside one isolated call, because a detached ingest ends with that call. Each chapter asserts what it shows.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import time
import traceback
from pathlib import Path

import apsw
from support.home import git
from support.needs import ROOT

from axctl.base import paths
from axctl.briefing import journal
from axctl.harnesses import harness, own_hooks
from axctl.ingest import queue
from axctl.setup import bundled, program
from harnesses.agents import AGENTS
from harnesses.model import Model
from harnesses.terminal import Terminal, wait_for

BAD, GOOD, LESSON = "make tests", "make test", "`make test`"
ANSWER = "All twelve pelican checks pass."
RETRO = "ax retro\n- Tried: Ran the checks\n- Worked: none\n- Failed: none\n- Next: Read the Makefile"


def ax(*arguments):
    done = subprocess.run(program.command(*arguments, "--json"), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)


def events(kind):
    logs = Path(paths.data("journal")).glob("*.jsonl")
    return [event for log in logs for event in journal.parse(log.read_bytes()) if event["kind"] == kind]


def is_quiet():
    """No ingest is running. Only this call's own processes are visible."""
    commands = subprocess.run(["ps", "-eo", "args"], capture_output=True, text=True, check=True).stdout
    return " ingest" not in commands and not queue.waiting()


class Story:
    def __init__(self, name, packages):
        self.name, self.model, repo = name, Model(), Path.home() / "shop"
        repo.mkdir()
        (repo / "Makefile").write_text("test lint:\n\t@echo 12 passed\n")
        for arguments in (["init", "-q", "-b", "main"], ["add", "."], ["commit", "-qm", "Start"]):
            git(repo, *arguments)
        self.agent = AGENTS[name](packages, self.model, repo)
        self.claude = AGENTS["claude"](packages, self.model, repo) if name == "codex" else None
        self.settings = {path: path.read_bytes() for path in self.agent.settings_files}

    def fixing(self):
        return [self.agent.shell(BAD), self.agent.shell(GOOD)]

    def fixing_anew(self):
        """A mistake that no earlier session made."""
        return [self.agent.shell("make lints"), self.agent.shell("make lint")]

    def run(self, *steps, agent=None):
        result = (agent or self.agent).run(*steps)
        wait_for(is_quiet)
        return result

    def uninstall_restores_settings(self):
        ax("install", "--yes")
        ax("uninstall", "--yes")
        assert {path: path.read_bytes() for path in self.settings} == self.settings

    def third_run_is_told(self):
        ax("install", "--yes")
        self.agent.approve_hooks()
        checks = {check["name"]: check for check in ax("doctor")["checks"]}
        assert checks[f"{self.name} hooks"]["status"] == "ok", checks
        for _ in range(2):
            output, requests = self.run(*self.fixing(), ANSWER)
            assert (output, len(requests)) == (ANSWER, 3)
            assert "No rule to make target" in requests[1], requests[1][-1500:]
            assert "[2 sessions]" not in requests[0]
        _, requests = self.run(*self.fixing(), ANSWER)
        assert LESSON in requests[0] and "[2 sessions]" in requests[0], ax("lessons")
        assert requests[1].count("[2 sessions]") == 2, "the failure gets a hint"

    def headless_runs_get_retros(self):
        retros = {retro["session_id"] for retro in ax("retro", "list")["retros"]}
        assert retros == {session["id"] for session in ax("sessions", "list")["sessions"]}
        assert len(retros) == 3
        assert not events("asked")

    def lesson_reaches_claude(self):
        _, requests = self.run("Done.", agent=self.claude)
        assert LESSON in requests[0]

    def parent_gets_the_report(self):
        child = self.model.script(*self.fixing(), "The heron report is ready.")
        output, requests = self.run(*self.agent.delegate(child), ANSWER)
        assert output.endswith(ANSWER)
        assert "The heron report is ready." in requests[-1]
        assert len(self.model.requests(child)) == 3
        assert LESSON in self.model.requests(child)[0]
        [subagent] = [one for one in ax("sessions", "list", "--include-subagents")["sessions"] if one["parent_id"]]
        assert subagent["id"] in [retro["session_id"] for retro in ax("retro", "list")["retros"]]

    def recall_answers(self):
        _, requests = self.run(*self.agent.recall("pelican"), "Done.")
        assert "total_count" in requests[-1] and "pelican checks" in requests[-1]

    def interactive_is_asked_once(self):
        steps = [*self.fixing(), "The known fix again.", *self.fixing_anew(), ANSWER, RETRO, *self.fixing(), "Done."]
        # A harness may write its transcript in the background, and no real model answers before that is done.
        prompt = self.model.script(*steps, thinking=1)
        with self.agent.interactive() as terminal:
            self.agent.wait_until_ready(terminal)
            terminal.enter(prompt)
            terminal.expect("The known fix again.")
            terminal.enter("Now the linter")
            wait_for(lambda: events("retro"), lambda: f"asked {events('asked')} in {terminal.screen()}")
            terminal.enter("Once more")
            wait_for(lambda: len(self.model.requests(prompt)) >= len(steps), terminal.text)
            time.sleep(3)  # Time enough for a second request, which must not come.
            terminal.expect("Read the Makefile")
            assert not terminal.shows("hook reported a problem") and not terminal.shows("hook error")
        assert len(events("asked")) == 1
        asks = [request.count("ax asks for a short retro") for request in self.model.requests(prompt)]
        assert asks == [0] * 6 + [1] * 4, asks
        [retro] = [retro for retro in ax("retro", "list")["retros"] if retro["next"] == "Read the Makefile"]
        wait_for(is_quiet)
        ax("ingest")
        assert retro["session_id"] in [session["id"] for session in ax("sessions", "list")["sessions"]]

    def resume_command_resumes(self):
        session = ax("sessions", "list")["sessions"][-1]
        program, *words = shlex.split(harness(self.name).resume)
        assert program == self.name
        with Terminal([self.agent.headless()[0], *words, session["id"]], **self.agent.options()) as terminal:
            terminal.expect(ANSWER)

    def sandboxed_queries_answer(self):
        query = shlex.join(program.command("recall", "pelican", "--json"))
        _, requests = self.run(self.agent.shell(f"touch {paths.data('probe')}; {query}"), "Done.")
        assert "Read-only file system" in requests[1]
        assert "total_count" in requests[1], requests[1][-1500:]

    def program_keeps_its_answer(self):
        """A client of the app server has the same `source` as a person's editor."""
        prompt = self.model.script(
            self.agent.shell("make docs"), self.agent.shell("make doc"), *[self.agent.shell("false")] * 2, ANSWER, RETRO
        )
        assert self.agent.through_app_server(prompt) == ANSWER
        wait_for(is_quiet)
        assert LESSON in self.model.requests(prompt)[0], "the hooks ran"

    def plugin_is_enough(self):
        """The marketplace's plugin, with no `ax install`."""
        ax("uninstall", "--yes")
        self.agent.variables["PATH"] = f"{Path(program.script()).parent}:{os.environ['PATH']}"
        for name in (".claude-plugin", "plugin"):
            shutil.copytree(ROOT / name, Path.home() / "marketplace" / name)
        self.agent.install_plugin(Path.home() / "marketplace")
        _, requests = self.run(*self.fixing(), ANSWER)
        assert LESSON in requests[0] and "ax-retro" in requests[0]
        assert own_hooks.state(harness(self.name))[:2] == (True, set())
        ax("install", "--yes")
        _, again = self.run("Done.")
        assert again[0].count("Notes from past sessions") == 1, "with both, each event is answered once"

    def missing_ax_blocks_nothing(self):
        hooks = Path(harness(self.name).wiring.hooks_file)
        hooks.write_text(hooks.read_text().replace(program.script(), "/gone/ax"))
        assert "12 passed" in self.run(self.agent.shell(GOOD), ANSWER)[1][1]

    def starts_say_what_they_are(self):
        """Only a new session may join a trial, and the plugins must work out which those are."""
        plugin = bundled.plugin(harness(self.name)).path
        log, text = Path.home() / "events", Path(plugin).read_text()
        recorder = json.dumps(["sh", "-c", f"cat >> {log}; echo >> {log}"])
        Path(plugin).write_text(text.replace(json.dumps(program.hook_command(self.name)), recorder))
        try:
            for flags in ([], ["--continue"]):
                assert self.agent.run(ANSWER, flags=flags)[0] == ANSWER
        finally:
            Path(plugin).write_text(text)
        sent = [json.loads(line) for line in log.read_text().splitlines() if line]
        assert [one["source"] for one in sent if one["hook_event_name"] == "SessionStart"] == ["startup", "resume"]
        assert not any(one.get("interactive") for one in sent)

    def served_session_is_asked(self):
        with self.agent.server() as url:
            prompt = self.model.script(*self.fixing_anew(), ANSWER, RETRO)
            assert self.agent.start(prompt, ["--attach", url]) == ANSWER
            wait_for(lambda: events("retro"))
        assert len(events("asked")) == 1
        assert "Read the Makefile" in [retro["next"] for retro in ax("retro", "list")["retros"]]

    def guard_denies(self):
        [lesson] = ax("lessons")["lessons"]
        ax("improve", "accept", lesson["proposal_id"], "--guard")
        _, requests = self.run(self.agent.shell(f"touch ran; {BAD}"), ANSWER)
        assert "ax guard:" in requests[1], requests[1][-1500:]
        assert not (self.agent.repo / "ran").exists()

    def broken_store_stops_nothing(self):
        assert not Path(paths.data("logs", "hooks.log")).exists(), Path(paths.data("logs", "hooks.log")).read_text()
        store = Path(paths.store_file())
        holder = apsw.Connection(str(store))
        holder.execute("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
        assert self.agent.run(self.agent.shell(GOOD), ANSWER)[0] == ANSWER
        holder.close()
        wait_for(is_quiet)
        for file in filter(Path.is_file, Path(paths.data()).rglob("*.*")):
            file.write_bytes(b"damaged" * 1000)
        assert self.run(*self.fixing(), ANSWER)[0] == ANSWER
        Path(paths.data()).rename(Path.home() / "moved away")
        assert self.run(*self.fixing(), ANSWER)[0] == ANSWER


_START = [
    "uninstall_restores_settings",
    "third_run_is_told",
    "headless_runs_get_retros",
    "resume_command_resumes",
    "recall_answers",
]
_END = ["guard_denies", "broken_store_stops_nothing"]
_ASKED, _PARENT, _PLUGIN = "interactive_is_asked_once", "parent_gets_the_report", "plugin_is_enough"
CHAPTERS = {
    "claude": [*_START, _PARENT, _ASKED, _PLUGIN, *_END],
    "codex": [
        *_START,
        "lesson_reaches_claude",
        _PARENT,
        _ASKED,
        "program_keeps_its_answer",
        "sandboxed_queries_answer",
        _PLUGIN,
        *_END,
    ],
    "opencode": [*_START, _PARENT, "served_session_is_asked", "starts_say_what_they_are", *_END],
    "pi": [*_START, _ASKED, "starts_say_what_they_are", *_END],
    "gemini": [*_START, _ASKED, *_END],
    "copilot": [*_START, _PARENT, _ASKED, "missing_ax_blocks_nothing", _PLUGIN, *_END],
}


def main(name, *chapters_and_packages):
    """With no chapter named, all of the harness's."""
    *chapters, packages = chapters_and_packages
    story, failures = Story(name, Path(packages)), 0
    for chapter in chapters or CHAPTERS[name]:
        started, outcome = time.monotonic(), "passed"
        try:
            getattr(story, chapter)()
        except Exception:
            failures, outcome = failures + 1, f"FAILED\n{traceback.format_exc()}"
        print(f"{chapter} ({time.monotonic() - started:.0f} s) {outcome}", flush=True)
    sys.exit(bool(failures))


if __name__ == "__main__":
    main(*sys.argv[1:])
