"""Checks from transcript to replay, and from hook event to denial."""

import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from axctl.base import paths
from axctl.briefing import journal

LINT = {"when": {"run": "git commit"}, "after": [{"run": ["make lint", "ruff check"]}], "since": "**/*.py"}
TESTED = {"when": "stop", "after": [{"run": "pytest"}], "since": ["**", "!*.md"]}
NO_SKIP = {"when": {"edit": "tests/**"}, "never": {"text": r"\.skip\("}}
DRAFT = {"when": {"run": "gh pr create"}, "must": {"run": "gh pr create --draft"}}
NOTED = {"when": {"run": "git push"}, "after": [{"create": "notes/*"}, {"run": "make lint"}], "since": "*.py"}
NO_FORCE = {"when": {"run": "git push --force"}}
RULES = {
    "Lint before each commit.": LINT,
    "Test the work before answering.": TESTED,
    "Keep every case running.": NO_SKIP,
    "Open pull requests as drafts.": DRAFT,
    "Ship a release note with code.": NOTED,
    "Leave published history alone.": NO_FORCE,
}


def enforce(home, check, *flags):
    text = next(text for text, own in RULES.items() if own == check)
    lesson_id = home.json("remember", text, "--check", json.dumps(check))["id"]
    home.ax("lessons", "enforce", lesson_id, *flags)
    return lesson_id


def replay(home, check, *flags):
    return home.json("lessons", "replay", "--check", json.dumps(check), *flags)


class Agent:
    """Plays a session through the hooks, and writes its transcript. Each call gives the denial, if there was one."""

    def __init__(self, home, repo, *, insists=False, **fields):
        self.home, self.insists, self.session = home, insists, home.session(repo, **fields).user("Fix the cart")
        self.repo = repo

    def call(self, name, arguments, output="", *, fails=False, **fields):
        event = {"tool_name": name, "tool_input": arguments, **fields}
        answer = self.home.hook("PreToolUse", self.session, **event)
        reason = answer and answer["hookSpecificOutput"]["permissionDecisionReason"]
        if reason and not self.insists:
            return reason
        assert not reason or self.home.hook("PreToolUse", self.session, **event) is None
        self.session.tool(name, arguments, "Exit code 1" if fails else output, failed=fails)
        self.home.hook("PostToolUseFailure" if fails else "PostToolUse", self.session, **event)
        return reason

    def run(self, command, **fields):
        return self.call("Bash", {"command": command}, **fields)

    def edit(self, path, new="b", **fields):
        return self.call("Edit", {"file_path": str(self.repo / path), "old_string": "a", "new_string": new}, **fields)

    def create(self, path):
        return self.call("Write", {"file_path": str(self.repo / path), "content": "a"}, "File created successfully at:")

    def stop(self, **fields):
        self.session.say("Done.")
        answer = self.home.hook("Stop", self.session, **fields)
        if answer and self.insists:
            assert self.home.hook("Stop", self.session, stop_hook_active=True) is None
        self.session.user("Go on")
        return answer and json.dumps(answer)


@pytest.fixture(autouse=True)
def no_retros(home):
    home.configure('[retro]\nmode = "off"\n')


def test_replay_counts_occasions_and_opens_the_turn(home, repo):
    home.session(repo).user("Fix").edit("cart.py").run("git commit -m a").run("git commit --amend")
    home.session(repo).user("Fix").edit("cart.py").run("uv run ruff check && git commit -m b")
    home.session(repo).user("Fix").run("make lint").edit("cart.py").run("git commit", "no", 1).run("git commit -m c")
    home.session(repo).user("Docs").edit("README.md").edit("../other/x.py").run("git commit -m d")
    rejected = "The user doesn't want to proceed with this tool use."
    home.session(repo).user("Fix").edit("cart.py").tool("Bash", {"command": "git commit"}, rejected, failed=True)
    home.ingest()
    found = replay(home, LINT, "--here")
    counts = [found[name] for name in ("occasions", "breaches", "sessions_with_occasion", "sessions_with_breach")]
    assert counts == [4, 3, 3, 2]
    assert sum(week["breaches"] for week in found["by_week"]) == 3
    assert [one["text"] for one in found["examples"][:2]] == ["git commit -m c", "git commit -m a"]
    assert "git commit -m c" in home.ax(*found["examples"][0]["open"]["command"].split()[1:])
    assert replay(home, LINT, "--since=1")["occasions"] == 0
    assert home.run("lessons", "replay", "--check", "{").code == 2


def test_a_subagents_calls_count_for_its_root(home, repo):
    root = home.session(repo).user("Fix").edit("cart.py")
    child = home.session(repo, "agent-a1", root._time.isoformat(), sessionId=root.id, agentId="a1", isSidechain=True)
    child.path = root.path.removesuffix(".jsonl") + "/subagents/agent-a1.jsonl"
    child.user("Lint").run("make lint").say("Clean.")
    root.say("Waiting").say("Still").say("Nearly").say("There").run("git commit -m a").say("Done.")
    home.ingest()
    assert replay(home, LINT)["by_session"] == [{"session_id": root.id, "occasions": 1, "breaches": 0}]
    assert replay(home, TESTED)["breaches"] == 1


def test_an_interruption_is_no_final_answer(home, repo):
    home.session(repo).user("Fix").edit("cart.py").say("Next I").user("[Request interrupted by user]")
    home.ingest()
    assert replay(home, TESTED)["occasions"] == 0


def test_a_breach_is_denied_once_with_what_is_missing(home, repo):
    lesson_id, agent = enforce(home, LINT), Agent(home, repo)
    agent.edit("README.md")
    assert agent.run("git commit -m docs") is None
    agent.edit("cart.py")
    reason = agent.run("git commit -m a")
    assert "Lint before each commit." in reason
    assert "since `cart.py` was edited: run `make lint`" in reason
    agent.run("make lint")
    assert agent.run("git commit -m a") is None
    agent.edit("cart.py")
    assert agent.run("git commit -m b")
    assert agent.run("git commit -m b", agent_id="a1")
    assert agent.run("git commit -m b") is None
    logged = [(one["kind"], one["items"]) for one in journal.events(agent.session.id)]
    assert logged == [*[("delivery", [lesson_id])] * 3, ("override", [lesson_id])]
    home.ax("lessons", "enforce", lesson_id, "--off")
    agent.edit("cart.py")
    assert agent.run("git commit -m c") is None


def test_a_session_that_stands_above_the_checkout_is_held_to_it(home, repo):
    enforce(home, LINT)
    agent = Agent(home, home.path)
    agent.edit("shop/cart.py")
    assert agent.run("git commit") is None
    assert agent.run("cd shop && git commit")


def test_only_a_persons_session_is_sent_back_and_only_once(home, repo):
    enforce(home, TESTED)
    headless, attended = Agent(home, repo, entrypoint="sdk-cli"), Agent(home, repo)
    for agent in (headless, attended):
        agent.edit("cart.py")
    assert headless.stop() is None
    assert home.hook("SubagentStop", attended.session, agent_id="a1", agent_type="helper") is None
    assert "run `pytest`" in attended.stop()
    assert attended.stop(stop_hook_active=True) is None
    assert attended.stop() is None


def test_a_trial_holds_only_the_sessions_that_are_given_it(home, repo):
    enforce(home, NO_FORCE, "--trial")
    arms = set()
    for _ in range(8):
        agent = Agent(home, repo)
        home.hook("SessionStart", agent.session, source="startup")
        [arm] = [one["arm"] for one in journal.events(agent.session.id) if one["kind"] == "assignment"]
        assert bool(agent.run("git push --force")) == (arm == "given")
        arms.add(arm)
    assert arms == {"given", "withheld"}


def test_a_guard_in_a_format_1_briefing_still_denies(home, repo):
    item = {"id": "old", "line": "Use `uv run pytest`.", "weight": 1, "harness": None, "trial": None, "guard": "e1"}
    item |= {"trigger": {"words": ["pytest"], "unless": ["uv run"]}, "is_stated": False, "phrases": []}
    paths.replace_file(f"{paths.data_directory('briefing')}/everywhere.json", json.dumps({"lessons": [item]}).encode())
    agent = Agent(home, repo)
    assert agent.run("uv run pytest") is None
    assert "Use `uv run pytest`." in agent.run("pytest")


def test_hooks_that_run_at_once_lose_no_step_and_import_little(home, repo):
    steps = [f"make part{number}" for number in range(8)]
    check = LINT | {"after": [{"run": step} for step in steps]}
    home.ax("lessons", "enforce", home.json("remember", "Build each part.", "--check", json.dumps(check))["id"])
    agent = Agent(home, repo)
    agent.edit("cart.py")
    command = [sys.executable, "-X", "importtime", "-m", "axctl", "hook", "fire"]
    running = [subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True) for _ in steps]
    for process, step in zip(running, steps, strict=True):
        event = {"hook_event_name": "PostToolUse", "session_id": agent.session.id, "cwd": str(repo)}
        process.stdin.write(json.dumps(event | {"tool_name": "Bash", "tool_input": {"command": step}}))
        process.stdin.close()
    for process in running:
        with process:
            imported = {line.rpartition("|")[2].strip() for line in process.stderr}
        assert "axctl.checks.engine" in imported
        assert not imported & {"dataclasses", "msgspec", "apsw"}
    assert agent.run("git commit") is None


_COMMANDS = (
    *("git commit -m a", "make lint", "ruff check && git commit", "git commit; make lint", "uv run pytest", "ls"),
    *("cd /tmp && git commit", "gh pr create", "gh pr create --draft", "git push", "git commit && git push --force"),
)
_STEPS = st.one_of(
    st.tuples(st.just("run"), st.sampled_from(_COMMANDS), st.booleans()),
    st.tuples(st.just("edit"), st.sampled_from(["cart.py", "README.md", "tests/a.py", "../x.py"]), st.booleans()),
    st.tuples(st.sampled_from(["create", "stop", "skip", "failed edit"]), st.just("cart.py"), st.booleans()),
)


def test_hooks_find_the_same_breaches_as_the_replay(home, repo):
    """The agent repeats every denied call. A retry is let through, so verdicts are compared, not denials."""
    from axctl.hook.enforcement import Enforcement

    lessons = {enforce(home, check): check for check in RULES.values()}
    live, judge = {}, Enforcement.objections

    def watched(self, root, actions, enforced, **options):
        for lesson, _ in self.breaches(root, actions, enforced).values():
            live[self._event.session_id].add((lesson.id, step_number[0]))
        return judge(self, root, actions, enforced, **options)

    step_number = [0]

    @settings(max_examples=15)
    @given(st.lists(_STEPS, min_size=8, max_size=24))
    def play(steps):
        agent = Agent(home, repo, insists=True)
        live[agent.session.id] = set()
        # Every step is one turn of the assistant, and a stop is followed by one of the user.
        step_number[0] = 0
        for kind, subject, flag in steps:
            step_number[0] += 1
            before = len(live[agent.session.id])
            denial = {
                "run": lambda: agent.run(subject, fails=flag),  # noqa: B023
                "edit": lambda: agent.edit(subject, agent_id="a1" if flag else ""),  # noqa: B023
                "failed edit": lambda: agent.edit("cart.py", fails=True),
                "skip": lambda: agent.edit("tests/a.py", "it.skip()"),
                "create": lambda: agent.create("notes/a.txt"),
                "stop": agent.stop,
            }[kind]()
            assert not denial or len(live[agent.session.id]) > before
            step_number[0] += kind == "stop"

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Enforcement, "objections", watched)
        play()
    home.ingest()
    first_turn = dict(home.sql("SELECT session_id, min(seq) FROM turn GROUP BY 1"))
    replayed = {session_id: set() for session_id in live}
    for lesson_id in lessons:
        examples = home.json("lessons", "replay", lesson_id, "--limit=10000")["examples"]
        assert examples
        for one in examples:
            replayed[one["session_id"]].add((lesson_id, one["turn_seq"] - first_turn[one["session_id"]]))
    assert replayed == live


def test_a_denial_ends_the_rule_before_it_says_what_is_wrong(home, repo):
    home.ax("lessons", "enforce", home.json("remember", "Drafts only", "--check", json.dumps(DRAFT))["id"])
    call = {"tool_name": "Bash", "tool_input": {"command": "gh pr create"}}
    assert "Drafts only. This call must" in json.dumps(home.hook("PreToolUse", home.session(repo), **call))


def test_a_breach_shows_only_the_first_line_of_a_message(home, repo):
    home.session(repo).user("go").run("gh pr create --body \"$(cat <<'EOF'\nFix the total\n\nAt length.\nEOF\n)\" -w")
    home.ingest()
    assert replay(home, DRAFT)["examples"][0]["text"] == 'gh pr create --body "Fix the total…" -w'
