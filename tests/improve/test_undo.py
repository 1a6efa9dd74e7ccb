"""Where a lesson is written, who is then told, and taking every decision back."""

import json
from itertools import permutations
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.home import git
from support.loop import later, pass_days, proposed, sessions, stumble
from support.trees import snapshot

from axctl import harnesses
from axctl.base import clock
from axctl.harnesses import instruction_files
from axctl.improve import decisions, proposals, targets
from axctl.improve.verbs import Choice
from axctl.lessons import adding
from axctl.lessons.model import Candidate
from axctl.lessons.policy import Policy
from axctl.store import database
from axctl.store.lookup import repository_here
from axctl.userfiles import section, text

LINT_FIRST = {"when": {"run": "git commit"}, "after": [{"run": "make lint"}], "since": "**/*.py"}
NAMES = ["AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.override.md", "GEMINI.md"]


def wish(words, status="told", **fields):
    with database.writing() as store:
        said = Candidate(text=words, kind="wish", author="user", repository_id=repository_here(store), **fields)
        lesson = adding.add(store, said)
        if status == "told" and Policy(store).standing(lesson).status != "muted":
            decisions.decide(store, lesson.id, Choice("accept"))
    return lesson.id


def told(home, repo, *flags):
    return home.told("SessionStart", home.session(repo), *flags, source="resume")


@given(st.sets(st.sampled_from(NAMES), max_size=2), st.sampled_from(harnesses.HARNESSES))
def test_writing_never_stops_a_harness_from_loading_a_file(tmp_path_factory, present, harness):
    root = tmp_path_factory.mktemp("shop").resolve()
    (root / ".claude").mkdir()
    for name in present:
        (root / name).write_text("Mine\n")
    before = instruction_files.loaders(str(root))
    facts = {"title": "", "text": "", "hypothesis": "", "pattern": "lesson", "trigger": None, "confidence": "low"}
    facts |= dict.fromkeys(("first_seen", "last_seen", "reject_reason")) | {
        "id": "a",
        "status": "open",
        "payload": {},
        "evidence": [],
    }
    proposal = proposals.Proposal(form="guidance", repository_id="shop", frequency=2, harnesses=[harness], **facts)
    Path(target := targets.target(proposal, str(root))).touch()
    after = instruction_files.loaders(str(root))
    assert all(set(loaders) <= set(after[path]) for path, loaders in before.items())
    assert target in after or present == {"AGENTS.override.md"}


@pytest.mark.parametrize("old", [None, b"", b"no newline", b"\xef\xbb\xbf# A\r\n\r\nb\r\n", b"a\r\nb\n\rc \t\n\n\n"])
def test_lessons_share_one_section_and_undoing_restores_every_byte(home, repo, old):
    if old is not None:
        (repo / "AGENTS.md").write_bytes(old)
    before, ids = snapshot(repo), [wish("Open drafts."), wish("Use `uv`, not `pip`.")]
    for order in permutations(ids):
        [path] = {home.json("improve", "accept", one, "--auto-scaffold")["artifact_path"] for one in ids}
        assert Path(path).read_text().count("## Lessons") == 1 and Path(path).read_text().count("\n- ") == 2
        for one in order:
            home.ax("improve", "undo", one)
        assert snapshot(repo) == before


@given(st.lists(st.sampled_from(["# Tests", "text", "", " ", "- item"])).map("\n".join), st.permutations("abc"))
def test_a_section_goes_whatever_the_order(content, order):
    changed, frame = section.with_item(content, "a", "First")
    for name in "bc":
        changed = section.with_item(changed, name, "Next")[0]
    for name in order:
        changed = section.without_if_empty(text.without_marked(changed, name), frame)
    assert changed == content


def test_undoing_keeps_what_the_user_wrote_since(home, repo):
    (file := repo / "CLAUDE.md").write_text("# Shop\n")
    home.ax("improve", "accept", lesson := wish("Open drafts."), "--auto-scaffold")
    file.write_text("Intro\n" + file.read_text().replace("Open ", "Open\n  ") + "\n## Later\nMore\n")
    assert told(home, repo) == ""
    home.ax("improve", "undo", lesson)
    assert file.read_text() == "Intro\n# Shop\n\n## Later\nMore\n" and "Open drafts." in told(home, repo)


@pytest.mark.parametrize("old", ["- Test with `pytest tests`.\r\nRest\r\n", "```sh\npytest -x\n```\nRest"])
def test_a_corrected_line_comes_back(home, repo, old):
    proposal_id = proposed(home, repo)
    (repo / "CLAUDE.md").write_bytes(old.encode())
    home.ingest()
    before = snapshot(repo)
    assert "+" in home.ax("improve", "accept", proposal_id, "--auto-scaffold", "--dry-run") and snapshot(repo) == before
    home.ax("improve", "accept", proposal_id, "--auto-scaffold")
    home.ax("improve", "undo", proposal_id)
    assert snapshot(repo) == before


def test_a_lesson_is_left_out_only_while_this_harness_loads_it(home, repo):
    home.ax("improve", "accept", proposed(home, repo), "--auto-scaffold")
    assert told(home, repo) == "" and "uv run" in told(home, repo, "--harness=codex")
    (repo / "CLAUDE.md").write_text("# Reverted\n")
    assert "uv run" in told(home, repo) and home.json("lessons")["lessons"][0]["is_gone_from_file"]
    (repo / "CLAUDE.md").write_text("- run `uv run pytest`,\n  not `pytest`\n")
    assert told(home, repo) == ""


def test_a_task_gives_way_to_a_trial_and_then_to_the_file(home, repo):
    before, proposal_id = snapshot(repo), proposed(home, repo)
    home.ax("improve", "accept", proposal_id)
    home.ax("improve", "accept", proposal_id, "--trial")
    assert snapshot(repo) == before
    assert "on trial" in home.run("improve", "accept", proposal_id, "--auto-scaffold").err
    home.ax("improve", "verdict", proposal_id, "--set=adopted")
    assert "uv run" in told(home, repo)
    home.ax("improve", "accept", proposal_id, "--auto-scaffold")
    home.ax("improve", "verdict", proposal_id, "--set=regressed")
    home.ax("improve", "undo", proposal_id, "--files-only")
    assert snapshot(repo) == before and told(home, repo) == ""
    steps = [home.json("improve", "undo", proposal_id)["undone"] for _ in range(6)]
    assert steps == ["removal from the file", *["verdict", "acceptance"] * 2, "acceptance"]
    assert "uv run" in told(home, repo) and snapshot(repo) == before
    assert home.run("improve", "undo", proposal_id).code == 2


def test_changing_a_lock_changes_who_is_told(home, repo):
    home.ax("improve", "accept", proposal_id := proposed(home, repo), "--trial")
    for verdict, is_told in (("regressed", False), ("adopted", True), ("no_longer_needed", False)):
        home.ax("improve", "verdict", proposal_id, f"--set={verdict}", "--force")
        assert ("uv run" in told(home, repo)) == is_told
    assert home.json("lessons", "restore", home.json("lessons", "--all")["lessons"][0]["id"])["status"] == "told"


def test_an_edit_outlives_ingests_and_is_what_gets_written(home, repo, monkeypatch):
    proposed(home, repo)
    lesson = home.json("lessons")["lessons"][0]["id"]
    assert (
        home.run("lessons", "edit", lesson, "--text= ").code
        == 2
        == home.run("lessons", "edit", lesson, "--check={").code
    )
    home.ax("lessons", "edit", lesson, "--text=Tests go\nthrough uv.")
    later(home, repo, monkeypatch, 1, 1)
    assert "Tests go through uv. [3 sessions]" in told(home, repo)
    home.ax("improve", "accept", lesson, "--auto-scaffold")
    assert "- Tests go through uv. <!--" in (repo / "CLAUDE.md").read_text()


def test_decisions_keep_to_their_repository_when_a_lesson_turns_global(home):
    repos = [home.repository(name) for name in "abcd"]

    def force(repo):
        for _ in range(2):
            session = home.session(repo).user("Go").run("npm install", "npm error code ERESOLVE", 1)
            session.run("npm install --force")
        home.ingest()

    force(repos[0])
    force(repos[1])
    ids = {one["project"]: one["id"] for one in home.json("lessons")["lessons"]}
    home.ax("lessons", "mute", ids["a"])
    home.ax("lessons", "accept", ids["b"])
    force(repos[2])
    [merged] = home.json("lessons")["lessons"]
    assert (merged["scope"], merged["status"], merged["muted_in"]) == ("global", "suggested", ["a"])
    assert {home.json("lessons", "show", one)["lesson"]["id"] for one in ids.values()} == {merged["id"]}
    assert ["--force" in told(home, repo) for repo in repos] == [False, True, False, False]


def test_git_init_keeps_a_trial_going(home, monkeypatch):
    (folder := home.path / "notes").mkdir()
    home.ax("improve", "accept", proposal_id := proposed(home, folder), "--trial")
    for step in range(2):
        pass_days(monkeypatch)
        for _ in range(6):
            home.hook("SessionStart", session := home.session(folder, at=clock.days_ago(0.5)), source="startup")
            stumble(session.user("Go"))
        git(folder, "init", "-q")
        home.ingest()
        run = home.json("improve", "verdict", proposal_id)
        assert run["hits"] + run["baseline_hits"] == 6 * (step + 1)


def test_an_experiment_that_cannot_recognise_its_mistake_reports_no_fall(home, repo, monkeypatch):
    home.ax("improve", "accept", proposal_id := proposed(home, repo, 10, 10), "--auto-scaffold")
    monkeypatch.setattr("axctl.lessons.kinds.KINDS", [])
    later(home, repo, monkeypatch, 10, 10)
    run = home.json("improve", "verdict", proposal_id)
    assert (run["suggestion"], run["rate"]) == ("inconclusive", None) and "reports no change" in run["reason"]


def test_the_users_lessons_come_first_with_room_of_their_own_and_are_announced_once(home, repo):
    sessions(home, repo, 2, 2, start=clock.days_ago(5))
    home.ingest()
    for number in range(6):
        wish(f"Rule `{number}`: " + "keep it plain, " * 26)
    answer = home.hook("SessionStart", home.session(repo))
    own, mined = answer["hookSpecificOutput"]["additionalContext"].split("\n\n")
    assert own.count("\n- Rule") == 6 and "uv run" in mined
    assert answer["systemMessage"].count("ax remembers") == 3 and "now telling" in answer["systemMessage"]
    assert "systemMessage" not in home.hook("SessionStart", home.session(repo))


@pytest.mark.parametrize(
    ("other", "is_same"),
    [
        ("use pnpm, not npm", True),
        ("Please use pnpm, not npm.", True),
        ("Use npm, not pnpm.", False),
        ("Use pnpm.", False),
        ("Always use pnpm; not npm!", True),
    ],
)
def test_a_lesson_joins_only_one_that_says_the_same_and_a_muted_one_stays_muted(home, repo, other, is_same):
    home.ax("lessons", "mute", first := wish("Use pnpm, not npm."))
    assert (wish(other) == first) == is_same == (told(home, repo) == "")


@pytest.mark.parametrize("command", [("improve", "accept"), ("lessons", "enforce")])
def test_a_check_is_the_measure_of_a_trial(home, repo, monkeypatch, command):
    lesson = wish("Lint before you commit.")
    assert home.run(*command, lesson, "--trial").code == 2
    home.ax("lessons", "edit", lesson, "--check", json.dumps(LINT_FIRST))
    home.ax(*command, lesson, "--trial")
    pass_days(monkeypatch)
    for _ in range(45):
        session = home.session(repo, at=clock.days_ago(0.5)).user("Go").edit("cart.py")
        is_given = "Lint before" in home.told("SessionStart", session, source="startup")
        home.hook("PostToolUse", session, tool_name="Edit", tool_input={"file_path": str(repo / "cart.py")})
        denial = home.hook("PreToolUse", session, tool_name="Bash", tool_input={"command": "git commit -am x"})
        assert bool(denial) == (is_given and "enforce" in command)
        session.run("make lint && git commit -am x" if is_given else "git commit -am x")
    home.ingest()
    run = home.json("improve", "verdict", lesson)
    assert (run["suggestion"], run["rate"], run["baseline_rate"]) == ("adopted", 0, 1)


def test_a_blamed_line_is_corrected_in_the_checkout_that_the_user_is_in(home, repo):
    (repo / "CLAUDE.md").write_text("Test with `pytest`.\n")
    for arguments in (["add", "."], ["commit", "-m", "Start"], ["worktree", "add", home.path / "topic"]):
        git(repo, *arguments)
    done = home.json("improve", "accept", proposed(home, home.path / "topic"), "--auto-scaffold")
    assert done["artifact_path"] == str(repo / "CLAUDE.md") and "uv run" in (repo / "CLAUDE.md").read_text()


def test_a_task_that_an_agent_applied_is_undone_whole(home, repo):
    (file := repo / "CLAUDE.md").write_text("# Shop\n")
    before, proposal_id = snapshot(repo), proposed(home, repo)
    home.ax("improve", "accept", proposal_id)
    file.write_text(f"# Shop\n\n{home.json('improve', 'show', proposal_id)['proposal']['marked_text']}\n")
    home.ax("improve", "lint")
    home.ax("improve", "undo", proposal_id)
    assert snapshot(repo) == before


def test_what_the_file_already_says_can_be_tried_only_by_enforcing_it(home, repo):
    (repo / "CLAUDE.md").write_text("- Lint before you commit.\n")
    lesson = wish("Lint before you commit.", check=LINT_FIRST)
    assert "both arms" in home.run("improve", "accept", lesson, "--trial").err
    assert home.json("lessons", "enforce", lesson, "--trial")["is_on_trial"]


def test_a_skill_is_linked_for_other_harnesses_and_what_it_replaced_comes_back(home, repo):
    (home.path / ".codex").mkdir()
    for _ in range(2):
        session = home.session(repo).user("Go").run("go build ./...", "package shop/gen is not in std", 1)
        session.run("make tools && make proto && make mocks", "done").run("go build ./...")
    home.ingest()
    [proposal] = home.json("improve", "list")["proposals"]
    (own := Path(proposal["target"])).parent.mkdir(parents=True)
    own.write_bytes(b"Mine\r\n")
    before = snapshot(repo)
    home.ax("improve", "accept", proposal["id"], "--auto-scaffold", "--force")
    assert "make proto" in (repo / ".agents/skills" / own.parent.name / "SKILL.md").read_text()
    home.ax("improve", "undo", proposal["id"])
    assert snapshot(repo) == before
