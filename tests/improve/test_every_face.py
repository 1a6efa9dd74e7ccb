"""Every decision through every face, in any order. All faces agree after each, and undoing all restores the start."""

import asyncio
import json
import os
import tempfile
from datetime import timedelta
from pathlib import Path

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test
from support.faces import Faces
from support.home import Home
from support.trees import snapshot

from axctl.base import clock
from axctl.improve.verbs import VERBS
from axctl.lessons import adding
from axctl.lessons.decisions import VERDICTS
from axctl.lessons.delivery import refresh_briefing
from axctl.lessons.learning import links
from axctl.lessons.model import Candidate
from axctl.mcp import tools
from axctl.store import database
from axctl.store.lookup import repository_here
from axctl.tui.app import Dashboard

# The second reverses the first. Each has a word that all its wordings hold, and a command that breaks it.
WISHES = {"squash": "git merge --rebase", "rebase": "git merge --squash"}
KEYS = {
    "accept": "a",
    "mute": "r",
    "restore": "r",
    "write": "w",
    "erase": "w",
    "trial": "t",
    "enforce": "n",
    "stop-enforcing": "n",
    "undo": "u",
}
SHOWN = ("status", "text", "is_accepted", "is_enforced", "is_on_trial", "written_in", "is_task_waiting")


async def press(word, key):
    async with (app := Dashboard()).run_test() as pilot, asyncio.timeout(60):
        await pilot.press("2")
        while app.pane.TITLE != "Lessons" or not app.pane.table.row_count:
            await pilot.pause(0.02)
        table = app.pane.table
        table.move_cursor(row=next(row for row in range(2) if word in table.get_row_at(row)[0].plain))
        await pilot.press(key)
        if len(app.screen_stack) > 1:
            await pilot.press("y")
        await app.workers.wait_for_complete()


class Deciding(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.home = Home(Path(self.folder.name).resolve())
        os.environ |= {"HOME": str(self.home.path), "AX_NOW": "2026-03-01T00:00:00Z"}
        os.chdir(repo := self.home.repository("shop"))
        (repo / "CLAUDE.md").write_text("# Shop\n\nPrices are in cents.\n")
        self.home.session(repo).user("Merge").run("git merge --squash")
        self.home.ingest()
        self.home.ax("install", "--yes", "--no-ingest", "--agents=claude-code")
        self.repo, self.faces, self.ids = repo, Faces(self.home), {}
        with database.writing() as store:
            for word, breach in WISHES.items():
                wish = Candidate(
                    text=f"Merge by {word}.", kind="wish", author="model", repository_id=repository_here(store)
                )
                wish.check = {"when": {"run": breach}}
                self.ids[word] = adding.add(store, wish).id
            links.overrides(store, self.ids["rebase"], "Merge by squash.", self.ids["squash"])
            refresh_briefing(store)
        self.start = self.state()

    def lesson(self, word):
        return self.home.json("lessons", "show", self.ids[word])["lesson"]

    def state(self):
        return snapshot(self.repo), [[self.lesson(word)[key] for key in SHOWN] for word in WISHES]

    def log(self):
        return self.home.sql("SELECT id FROM decision WHERE undone_at IS NULL")

    @rule(
        face=st.sampled_from([*Faces.NAMES * 3, "tui"]),
        verb=st.sampled_from([*VERBS, "undo"]),
        word=st.sampled_from(list(WISHES)),
        wording=st.sampled_from(["Always", "Please", "Do"]),
        verdict=st.sampled_from(VERDICTS),
        is_undone=st.sampled_from([False, False, True]),
    )
    def decide(self, face, verb, word, wording, verdict, is_undone):
        os.environ["AX_NOW"] = clock.stamp(clock.moment() + timedelta(minutes=1))
        before, log = self.state(), self.log()
        if face == "tui" and verb in KEYS:
            asyncio.run(press(word, KEYS[verb]))
        elif not self.faces.decide(face, verb, self.ids[word], f"{wording} merge by {word}.", verdict):
            assert (self.state(), self.log()) == (before, log), "a refusal changes nothing"
        if is_undone and len(self.log()) > len(log):
            assert self.faces.decide(face, "undo", self.ids[word])
            assert (self.state(), self.log()) == (before, log)

    @invariant()
    def every_face_agrees(self):
        proposals = {one["id"]: one for one in self.home.json("improve", "list", "--status=all")["proposals"]}
        with database.reading() as store:
            for_agents = {one.id: one.text for one in tools.lessons(store).lessons}
            listed_for_agents = {one.id: one.status for one in tools.improve_list(store, "all").proposals}
        session, file = self.home.session(self.repo), (self.repo / "CLAUDE.md").read_text()
        told = self.home.told("SessionStart", session, source="startup")
        for word, breach in WISHES.items():
            lesson = self.lesson(word)
            shown, is_told = proposals[lesson["id"]], lesson["status"] == "told"
            assert self.faces.api.get(f"/api/lessons/{lesson['id']}").json()["lesson"] == lesson
            assert (shown["status"], shown["text"]) == (lesson["proposal_status"], lesson["text"])
            assert ("enforced" in shown["standing"], "on trial" in shown["standing"]) == (
                lesson["is_enforced"],
                lesson["is_on_trial"],
            )
            assert (word in file) == (lesson["text"] in file) == bool(lesson["written_in"])
            assert (self.repo / f".ax/tasks/{lesson['id']}.md").exists() == lesson["is_task_waiting"]
            is_readable = lesson["status"] != "muted" and not lesson["is_on_trial"]
            assert listed_for_agents.get(lesson["id"]) == (shown["status"] if is_readable else None)
            assert for_agents.get(lesson["id"]) == (lesson["text"] if is_told and is_readable else None)
            answer = self.home.hook("PreToolUse", session, tool_name="Bash", tool_input={"command": breach})
            is_denied = '"deny"' in json.dumps(answer)
            if lesson["is_on_trial"]:
                assert (word in told) == (lesson["text"] in told) and (lesson["is_enforced"] or not is_denied)
            else:
                assert (word in told) == (lesson["text"] in told) == (is_told and not lesson["written_in"])
                assert is_denied == lesson["is_enforced"]

    def teardown(self):
        try:
            while latest := self.home.sql(
                "SELECT lesson_id FROM decision WHERE undone_at IS NULL AND cause_id IS NULL ORDER BY seq DESC"
            ):
                self.home.ax("lessons", "undo", latest[0][0])
            assert self.state() == self.start and self.log() == []
        finally:
            os.chdir("/")
            self.folder.cleanup()


def test_every_face_agrees_and_undoing_everything_restores_the_start(monkeypatch):
    monkeypatch.setenv("AX_NOW", "")
    examples = int(os.environ.get("AX_TEST_EXAMPLES", 6))
    chosen = settings(
        max_examples=examples, stateful_step_count=16, phases=[Phase.generate], report_multiple_bugs=False
    )
    run_state_machine_as_test(Deciding, settings=chosen)
