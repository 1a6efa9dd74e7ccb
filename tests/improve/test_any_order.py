"""Decisions, new evidence, merges and changes of the rules, in any order."""

import json
import os
import tempfile
from datetime import timedelta
from pathlib import Path

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test
from support.home import Home

from axctl.base import clock
from axctl.improve import evidence
from axctl.lessons import listing
from axctl.project.context import project_context
from axctl.store import database
from axctl.store.lookup import repository_at

ADVICE = "uv run pytest"
ERRORS = ["ModuleNotFoundError: No module named 'shop'", "bash: pytest: command not found"]
PLACES = st.sampled_from("aab")
DECISIONS = [
    "lessons mute",
    "lessons restore",
    "lessons accept",
    "improve reject",
    "improve undo",
    "improve accept",
    "improve accept --trial",
    "improve accept --trial",
    "improve accept --guard --force",
    "improve accept --auto-scaffold",
    "improve verdict --set=regressed --force",
    "improve verdict --set=adopted --force",
]
MUTING = ("lessons mute", "improve reject", "improve verdict --set=regressed --force")


class Loop(RuleBasedStateMachine):
    """Every session makes the mistake, whatever it is told."""

    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.home = Home(Path(self.folder.name).resolve())
        os.environ |= {"HOME": str(self.home.path), "AX_NOW": "2026-03-01T00:00:00Z"}
        self.repos = {name: self.home.repository(name) for name in "abc"}
        self.ids, self.muted, self.sessions = {}, set(), []

    def teardown(self):
        os.chdir("/")
        self.folder.cleanup()

    def stumble(self, place, error):
        self.wait()
        session = self.home.session(self.repos[place], at=clock.now()).user("Test")
        self.home.hook("SessionStart", session, source="startup")
        for _ in range(3):
            session.run("pytest -q", error, 2)
        self.sessions.append(session.run(f"{ADVICE} -q", "3 passed"))
        self.wait()

    def wait(self):
        os.environ["AX_NOW"] = clock.stamp(clock.moment() + timedelta(hours=1))

    def lesson(self, place):
        """By the id that it first had there."""
        os.chdir(self.repos[place])
        return self.home.json("lessons", "show", self.ids[place])["lesson"]

    @initialize(error=st.sampled_from(ERRORS))
    def learn(self, error):
        for place in "aabb":
            self.stumble(place, error)
        self.home.ingest()
        self.ids = {one["project"]: one["id"] for one in self.home.json("lessons")["lessons"]}

    @rule(place=PLACES, error=st.sampled_from(ERRORS))
    def more_sessions(self, place, error):
        for _ in range(3):
            self.stumble(place, error)
        self.home.ingest()

    @rule(error=st.sampled_from(ERRORS))
    def a_third_repository_makes_it_global(self, error):
        self.more_sessions("c", error)

    @rule()
    def an_upgrade_changes_every_key(self):
        with database.writing() as store:
            store.run("UPDATE lesson SET key = 'earlier:' || key; DELETE FROM stage_mark WHERE stage = 'lessons'")
        self.home.ingest()

    @rule(place=PLACES, decisions=st.lists(st.sampled_from(DECISIONS), min_size=1, max_size=3))
    def decide(self, place, decisions):
        for decision in decisions:
            os.chdir(self.repos[place])
            done = self.home.run(*decision.split(), self.ids[place])
            assert done.code in (0, 2) or "has no experiment" in done.err, done.err
            self.muted = {name for name in self.ids if self.lesson(name)["status"] == "muted"}
            assert done.code or decision not in MUTING or self.muted
            assert done.code or decision != "lessons mute" or place in self.muted
            assert decision != "lessons restore" or place not in self.muted

    def sessionless_routes(self, directory):
        with database.reading() as store:
            weekly = [one for one in evidence.weekly(store).signals if one.project == Path(directory).name]
            listed = listing.lessons(store, repository_id=repository_at(store, directory), for_agent=True)
            return repr([project_context(store, directory).lessons, listed, weekly])

    def hooks(self, session):
        call = {"tool_name": "Bash", "tool_input": {"command": "pytest -q"}}
        answers = [
            self.home.hook("SessionStart", session, source="resume"),
            self.home.hook("SubagentStart", session, agent_id="helper"),
            self.home.hook("PreToolUse", session, **call),
            *(self.home.hook("PostToolUseFailure", session, **call, error=error) for error in ERRORS),
        ]
        return json.dumps(answers)

    @invariant()
    def a_muted_lesson_is_never_told(self):
        for place in self.muted:
            assert self.lesson(place)["status"] == "muted"
            session = self.home.session(self.repos[place], at=clock.now())
            assert ADVICE not in self.hooks(session) + self.sessionless_routes(session.cwd)

    @invariant()
    def a_withheld_session_is_never_told(self):
        running = [
            run["experiment_id"]
            for run in self.home.json("improve", "verdict")["experiments"]
            if run["state"] == "applied" and not run["locked_verdict"]
        ]
        withheld = self.home.sql("SELECT session_id, experiment_id FROM trial_assignment WHERE arm = 'withheld'")
        ids = {session_id for session_id, trial in withheld if trial in running}
        for session in [one for one in self.sessions if one.id in ids][-2:]:
            assert ADVICE not in self.hooks(session) + self.sessionless_routes(session.cwd)

    @invariant()
    def a_repeated_mistake_is_never_a_success(self):
        for run in self.home.json("improve", "verdict")["experiments"]:
            assert (run["hits"], run["baseline_hits"]) == (run["sessions"], run["baseline_size"])
            assert run["suggestion"] not in ("adopted", "partial")


def test_decisions_hold_in_any_order(monkeypatch):
    monkeypatch.setenv("AX_NOW", "")
    examples = int(os.environ.get("AX_TEST_EXAMPLES", 6))
    run_state_machine_as_test(
        Loop,
        settings=settings(
            max_examples=examples, stateful_step_count=8, phases=[Phase.generate], report_multiple_bugs=False
        ),
    )
