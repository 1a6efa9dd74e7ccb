"""Checks from transcript to replay, and from hook event to denial."""

import json
import subprocess
import sys
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.home import git

from axctl.base import paths
from axctl.briefing import journal

LINT = {"when": {"run": "git commit"}, "after": [{"run": ["make lint", "ruff check"]}], "since": "**/*.py"}
TESTED = {"when": "stop", "after": [{"run": "pytest"}], "since": ["**", "!*.md"]}
NO_SKIP = {"when": {"edit": "tests/**"}, "never": {"text": r"\.skip\("}}
DRAFT = {"when": {"run": "gh pr create"}, "must": {"run": "gh pr create --draft"}}
NOTED = {"when": {"run": "git push"}, "after": [{"create": "notes/*"}, {"run": "make lint"}], "since": "*.py"}
NO_FORCE = {"when": {"run": "git push --force"}}
PASSES = {"when": {"run": "git push"}, "after": [{"run": "make test", "passes": True}]}
RULES = {
    "Push only what is green.": PASSES,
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
        self.session.tool(name, arguments, f"Exit code 1\n{output}" if fails else output, failed=fails)
        event |= {"error": f"Exit code 1\n{output}"} if fails else {"tool_response": {"stdout": output}}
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


def change(path):
    """As a script or an editor would. A file's time comes from a clock that ticks every few milliseconds."""
    time.sleep(0.015)
    path.parent.mkdir(exist_ok=True)
    path.write_text(str(time.time()))


def test_a_commit_answers_for_what_it_holds_whatever_changed_it(home, repo):
    enforce(home, LINT)
    change(repo / "cart.py")
    change(repo / "notes.md")
    assert Agent(home, repo).run("git add notes.md && git commit -m 'cart.py'") is None
    for line in ("git add . && git commit", "git add -A; git commit", "cd tests && git add ../cart.py && git commit"):
        assert "since `cart.py` was edited" in Agent(home, repo).run(line)
    assert Agent(home, repo).run("git add . && make lint && git commit") is None
    git(repo, "add", ".")
    assert Agent(home, repo).run("git commit") is None, "another session has linted it"
    git(repo, "commit", "-m", "Start")
    agent = Agent(home, repo)
    agent.run("python rewrite.py")
    change(repo / "cart.py")
    assert agent.run("git commit -m a") is None
    assert agent.run("git commit -am a")
    assert agent.run("git commit -am a") is None


def test_a_push_answers_for_what_no_remote_has(home, repo):
    enforce(home, PASSES)
    git(repo, "commit", "--allow-empty", "-m", "Start")
    git(repo, "update-ref", "refs/remotes/origin/main", "HEAD")
    change(repo / "cart.py")
    assert Agent(home, repo).run("git push") is None
    git(repo, "add", ".")
    git(repo, "commit", "-m", "Cart")
    assert "`cart.py`" in Agent(home, repo).run("git push")


def test_an_answer_is_held_to_the_agents_own_scripts_and_not_to_the_users_work(home, repo):
    enforce(home, TESTED)
    agent = Agent(home, repo)
    change(repo / "cart.py")
    time.sleep(0.02)
    agent.run("ls")
    assert agent.stop() is None
    change(repo / "cart.py")
    assert agent.stop() is None
    agent.run("python rewrite.py")
    change(repo / "tax.py")
    assert "`tax.py`" in agent.stop()
    agent.run("pytest")
    assert agent.stop(stop_hook_active=True) is None


@pytest.mark.parametrize(
    ("line", "is_edit"),
    [
        ("sed -i 's/a/b/' gen/a.py", True),
        ("cd gen && sed -i '' -e s/a/b/ -e s/c/d/ a.py", True),
        ("perl -pi -e 's/a/b/' gen/a.py", True),
        ("F=gen/a.py; cat > $F <<EOF\nx\nEOF", True),
        ("echo x | tee -a gen/a.py", True),
        ("bash <<'EOF'\necho x >> gen/a.py\nEOF", True),
        ("sed -n 1p gen/a.py > /tmp/a", False),
        ("sed -i s/gen/x/ b.py", False),
        ("protoc a.proto > gen/a.py", False),
    ],
)
def test_an_edit_by_hand_in_the_shell_is_an_edit(home, repo, line, is_edit):
    check = {"when": {"edit": "gen"}}
    home.ax("lessons", "enforce", home.json("remember", "Leave it", "--check", json.dumps(check))["id"])
    assert bool(Agent(home, repo, insists=True).run(line)) == is_edit
    home.ingest()
    assert replay(home, check)["breaches"] == is_edit


RED = "make: *** [Makefile:2: {}] Error 1".format


@pytest.mark.parametrize(
    ("check", "calls", "is_denied"),
    [
        (PASSES, [("make test", RED("test"), True)], True),
        (PASSES, [("make test | tail", RED("test"), False)], True),
        (PASSES, [("make test", "", False), ("make test", RED("test"), True)], True),
        (PASSES, [("make test", RED("test"), True), ("make test | tail", "3 passed in 1s", False)], False),
        (PASSES, [("make test && make lint", RED("lint"), True)], False),
        (LINT, [("make lint", RED("lint"), True)], False),
        (LINT, [("make fmt && make lint", RED("lint"), True)], False),
        (LINT, [("make fmt && make lint", RED("fmt"), True)], True),
        (LINT, [("cd web && make lint", "cd: no such file or directory: web", True)], True),
        (LINT, [("(make test && make lint) | tail", RED("test"), False)], True),
        (LINT, [("make lint", "", False), ("echo a > out/a.py", "", False)], False),
        (LINT, [("echo a > out/a.py", "", False)], True),
    ],
)
def test_a_step_counts_when_it_was_reached_and_if_need_be_passed(home, repo, check, calls, is_denied):
    (repo / ".git/info/exclude").write_text("out/\n")
    enforce(home, check)
    agent = Agent(home, repo, insists=True)
    agent.edit("cart.py")
    for line, output, fails in calls:
        agent.run(line, output=output, fails=fails)
    assert bool(agent.run(check["when"]["run"])) == is_denied
    home.ingest()
    assert replay(home, check)["breaches"] == is_denied


@pytest.mark.parametrize(
    ("rule", "must_pass"),
    [
        ("`make test` must pass before committing.", True),
        ("Run `make test` before you commit, and make sure it passes.", True),
        ("Run `make test` before you commit.", False),
    ],
)
def test_a_rule_says_whether_its_step_must_pass(home, repo, rule, must_pass):
    home.ax("lessons", "enforce", home.json("remember", rule)["id"])
    agent = Agent(home, repo)
    agent.edit("cart.py")
    agent.run("make test", fails=True)
    assert bool(agent.run("git commit")) == must_pass


def test_a_step_that_must_pass_has_to_be_able_to_stop_its_line(home, repo):
    enforce(home, PASSES)
    agent = Agent(home, repo)
    agent.edit("cart.py")
    assert "until it passes" in agent.run("make test | tail && git push")
    agent.run("ls")
    assert agent.run("make test; git push")
    agent.run("ls")
    assert agent.run("make test && git push") is None


def test_only_new_files_may_be_written_where_old_ones_are_protected(home, repo):
    check = {"when": {"edit": "migrations/"}, "must": {"create": "migrations/"}}
    home.ax("lessons", "enforce", home.json("remember", "Add a new one", "--check", json.dumps(check))["id"])
    change(repo / "migrations/1.sql")
    git(repo, "add", ".")
    git(repo, "commit", "-m", "Start")
    change(repo / "migrations/generated.sql")
    agent = Agent(home, repo)
    assert agent.create("migrations/2.sql") is None
    assert agent.edit("migrations/2.sql") is None
    assert agent.edit("migrations/generated.sql") is None
    assert "only new files" in agent.edit("migrations/1.sql")
    assert agent.run("echo a > migrations/1.sql")


def test_a_denial_that_was_obeyed_lets_nothing_through_later(home, repo, monkeypatch):
    enforce(home, NO_FORCE)
    agent = Agent(home, repo)
    assert agent.run("git push -f")
    agent.run("git pull --rebase")
    assert agent.run("git push -f")
    monkeypatch.setenv("AX_NOW", "2099-01-01T00:00:00Z")
    assert agent.run("git push -f")
    assert agent.run("git push -f") is None
    assert agent.run("git push -f")


def test_agents_that_share_an_id_cannot_keep_each_other_out(home, repo):
    enforce(home, NO_FORCE)
    agent = Agent(home, repo)
    denials = [bool(agent.run(line)) for line in ["git push -f", "ls"] * 5]
    assert denials[::2] == [True, True, True, True, False]


def test_a_repeat_gets_through_two_hook_entries_and_across_two_checkouts(home, repo):
    home.ax("lessons", "enforce", home.json("remember", "No force", "--global", "--check", json.dumps(NO_FORCE))["id"])
    git(home.path, "init", "other")
    session, line = home.session(repo), "git push -f && git -C ../other push -f"

    def is_denied(call_id):
        call = {"tool_name": "Bash", "tool_input": {"command": line}, "tool_use_id": call_id}
        return any([home.hook("PreToolUse", session, **call) for _entry in range(2)])  # noqa: C419

    assert [is_denied(call_id) for call_id in "abcd"] == [True, False, True, False]
    assert [one["kind"] for one in journal.events(session.id)] == ["delivery", "override"] * 2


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
    *("sed -i s/a/b/ cart.py", "make lint && echo a >> cart.py && git commit", "make fmt && make lint"),
    *("echo 'it.skip(' > tests/b.js", "make test | tail && git push", "make test && git push", "make test"),
)
_STEPS = st.one_of(
    st.tuples(st.just("run"), st.sampled_from(_COMMANDS), st.booleans()),
    st.tuples(
        st.just("edit"), st.sampled_from(["cart.py", "README.md", "tests/a.py", "../x.py", "out/a.py"]), st.booleans()
    ),
    st.tuples(st.sampled_from(["create", "stop", "skip", "failed edit"]), st.just("cart.py"), st.booleans()),
)


def test_hooks_find_the_same_breaches_as_the_replay(home, repo):
    """The agent repeats every denied call. A retry is let through, so verdicts are compared, not denials."""
    from axctl.hook.enforcement import Enforcement

    (repo / ".git/info/exclude").write_text("out/\n")
    lessons = {enforce(home, check): check for check in RULES.values()}
    live, judge = {}, Enforcement.objections

    def watched(self, breaches, **options):
        for lesson, _ in breaches.values():
            live[self._event.session_id].add((lesson.id, step_number[0]))
        return judge(self, breaches, **options)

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


@pytest.mark.parametrize(
    ("line", "is_denied"),
    [
        ("make test && git push -o \"$(cat <<'EOF'\nnote\nEOF\n)\"", False),
        ("if make test; then git push; fi", False),
        ("make test || { echo red; exit 1; }\ngit push", False),
        ("if make test; then echo fine; else git push; fi", True),
        ("if make test; then echo fine; fi; git push", True),
        ("make test || echo red; git push", True),
    ],
)
def test_a_step_may_stop_its_line_in_other_ways(home, repo, line, is_denied):
    enforce(home, PASSES)
    agent = Agent(home, repo)
    agent.edit("cart.py")
    assert bool(agent.run(line)) is is_denied


def test_a_green_step_counts_though_a_later_command_fails(home, repo):
    enforce(home, PASSES)
    agent = Agent(home, repo)
    agent.edit("cart.py")
    agent.run("make test && git diff --exit-code", output="1 passed in 0.1s", fails=True)
    assert not agent.run("git push")


def test_a_commit_owes_nothing_for_an_edit_that_it_leaves_out(home, repo):
    enforce(home, LINT)
    agent = Agent(home, repo)
    for name in ("cart.py", "README.md"):
        (repo / name).write_text("b")
        agent.edit(name)
    assert not agent.run("git add README.md && git commit -m Docs")
    assert agent.run("git add . && git commit -m Cart")


@pytest.mark.parametrize(
    ("rule", "line", "is_breach"),
    [
        ("Never run `rm -rf *`.", "rm -r -f *", True),
        ("Never run `rm -rf *`.", "rm -rf build", False),
        ("Never use `git stash`.", "git stash -m list", True),
        ("Never use `git stash`.", "git stash list", False),
        ("Always use `npm install --save-exact`.", "npm install left-pad", True),
        ("Always use `npm install --save-exact`.", "npm install", False),
        ("Never edit `vendor/`.", "git rm -q vendor/a.py", True),
    ],
)
def test_a_rule_is_about_what_its_writer_meant(home, repo, rule, line, is_breach):
    home.session(repo).user("Clean up").run(line)
    home.ingest()
    lesson_id = home.json("remember", rule)["id"]
    assert home.json("lessons", "replay", lesson_id)["breaches"] == is_breach
