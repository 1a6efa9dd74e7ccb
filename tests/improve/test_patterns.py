"""What becomes a proposal, and the retro commands."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support.loop import later, proposed, stumble

from axctl.base import clock
from axctl.improve import exposure
from axctl.store import database
from axctl.userfiles import frontmatter


def derived(home, status="open"):
    home.ingest()
    return home.json("improve", "list", f"--status={status}")["proposals"]


def observed(home, trigger):
    with database.reading() as store:
        exposed, hits = exposure.observe(store, trigger, store.column("SELECT id FROM session"))
    return len(hits), len(exposed)


def corrected(home, repo, text):
    return home.session(repo).user("Add the package").say("Done.").user(text).say("Sorry.")


def test_a_repeated_correction_is_quoted_and_measured(home, repo):
    for text in ("No, use pnpm instead of npm.", "No, try again", "No, try again", "No, try again"):
        corrected(home, repo, text)
    assert derived(home) == []
    corrected(home, repo, "Use pnpm, not npm. Then fix the header.")
    [found] = derived(home)
    assert '"Use pnpm, not npm."' in found["text"] and found["frequency"] == 2
    assert observed(home, found["trigger"]) == (2, 5)
    home.ax("improve", "reject", found["id"])
    corrected(home, repo, "I told you to use pnpm instead of npm")
    assert derived(home) == []


def test_a_pattern_in_three_repositories_is_global(home):
    for name in "abc":
        corrected(home, home.repository(name), "Never add comments to the generated migrations.")
    [found] = derived(home)
    assert (found["scope"], found["target"]) == ("global", str(home.path / ".claude/CLAUDE.md"))


def test_unchecked_edits_and_the_default_branch_are_measured_but_give_no_lesson(home, repo):
    home.session(repo).user("Go").edit("a.go").run("go test ./... 2>&1 | tail", "ok")
    for _ in range(3):
        home.session(repo, gitBranch="topic").user("Go").edit("a.go")
    assert derived(home) == []
    assert (observed(home, "verification-gap"), observed(home, "default-branch-edit")) == ((3, 4), (1, 4))


def test_fix_chains_are_measured_but_give_no_checklist(home):
    for index, subject in enumerate(["feat: cart", "fix: total", "fix: tax", "fix: rounding"]):
        session = home.session(home.path / "gone", at=clock.days_ago(20 - index)).user("Go").edit("src/cart/sum.py")
        session.run(f"git commit -am '{subject}'", f"[main abc123{index}] {subject}\n 1 file changed")
    assert derived(home) == [] and observed(home, "fix-chain:src/cart") == (1, 4)


@pytest.mark.parametrize("check", ["bun test src/cart.test.ts", "bun test --help", "npm run test:env", "pytest -k tax"])
def test_a_check_of_one_part_is_never_the_one_to_run_last(home, repo, check):
    home.session(repo).user("Go").edit("a.ts").run(check, "ok")
    for _ in range(3):
        home.session(repo).user("Go").edit("a.ts")
    home.ingest()
    assert all("the project's tests" in one["guidance"] for one in home.json("evidence", "weekly")["signals"])


def test_a_fix_of_several_steps_is_a_skill_that_counts_when_used(home, repo, monkeypatch):
    for _ in range(2):
        session = home.session(repo).user("Go").run("go build ./...", "package shop/gen is not in std", 1)
        session.run("make tools && make proto && make mocks", "done").run("go build ./...")
    [found] = derived(home)
    assert found["form"] == "skill" and "2. Run `make proto`." in found["text"]
    name = Path(home.json("improve", "accept", found["id"], "--auto-scaffold")["artifact_path"]).parent.name
    later(home, repo, monkeypatch, 0, 2)
    home.session(repo, at=clock.days_ago(0.1)).user("Go").tool("Skill", {"skill": name}, "Launching")
    home.ingest()
    assert home.json("improve", "verdict", found["id"])["checkpoints"][0]["delivered"] == 1


def test_nothing_is_proposed_that_the_file_already_says(home, repo):
    (repo / "CLAUDE.md").write_text("- run `uv run pytest`,\n  not `pytest`\n")
    for _ in range(2):
        stumble(home.session(repo).user("Go"))
    assert derived(home) == []


def test_similar_retros_give_the_newest_advice(home, repo):
    made = [home.session(repo).user("Go").run("npm run db:seed", "Error: no rows", 1) for _ in range(2)]
    home.ingest()
    advice = ["Start the database before npm run db:seed", "Start the local database before `npm run db:seed`"]
    for session, text in zip(made, advice, strict=True):
        fed = home.json("retro", "emit", "--session", session.id, "--tried=Seed", "--next", text)["fed"]
    [found] = derived(home)
    assert (found["id"], found["text"], found["trigger"]) == (fed[0]["id"], advice[1], "failure:npm run db:seed")
    assert observed(home, f"{found['trigger']}:no rows") == (2, 2) and observed(home, "failure:npm run db:seed:x") == (
        0,
        2,
    )
    assert "1 accepted, 0 rejected, 0 skipped" in home.ax("retro", "reflect", "--yes")


def test_retros_that_repeat_a_lesson_join_it(home, repo, monkeypatch):
    proposal_id = proposed(home, repo)
    for session_id in ("session-0001", "session-0002"):
        home.ax("retro", "emit", "--session", session_id, "--tried=Test", "--next=Start pytest through uv here")
    later(home, repo, monkeypatch, 1, 1)
    [found] = derived(home)
    assert found["id"] == proposal_id and [one["kind"] for one in found["evidence"]].count("retro") == 2


@pytest.mark.parametrize("fault", [{"form": "spell"}, {"title": None}, {"trigger": "always"}, {"text": 3}])
def test_a_bad_entry_stores_nothing(home, repo, fault):
    retro = {"tried": "x", "proposals": [{"form": "guidance", "title": "t", "hypothesis": "h"} | fault]}
    done = home.run("retro", "emit", "--session=abcd", "--from-file=-", stdin=json.dumps(retro))
    assert done.code == 2 and "Entry 1" in done.err and not home.json("retro", "list")["retros"]


def test_pending_to_brief_to_emit(home, repo):
    calm = home.session(repo, at=clock.days_ago(1)).user("Go").run("ls")
    rough = stumble(home.session(repo, at=clock.days_ago(2)).user("Go"))
    home.session(repo, at=clock.days_ago(1)).user("Hello").say("Hi")
    home.session(repo, at=clock.now()).user("Go").run("ls")
    home.ingest()
    assert [one["session_id"] for one in home.json("retro", "pending")["sessions"]] == [rough.id, calm.id]
    path = Path(home.ax("retro", "brief", "--session", rough.id).strip())
    assert frontmatter.parse(path.read_text()).fields["status"] == "pending" and "uv run pytest" in path.read_text()
    home.ax("retro", "emit", "--session", rough.id, "--tried=Test")
    assert frontmatter.parse(path.read_text()).fields["status"] == "completed"
    assert calm.id in (listed := home.ax("retro", "pending")) and rough.id not in listed


def test_a_plan_is_accepted_once_and_shows_in_the_snapshot(home, repo):
    (repo / "plan.md").write_text("Tag, then push.")
    plan = ("retro", "plan", "--slug=ship", "--title=Ship it", "--hypothesis=Steps get lost", "--plan-path=plan.md")
    done = home.json(*plan, "--form=skill")
    assert "Tag, then push." in Path(done["task_path"]).read_text()
    assert (again := home.run(*plan, "--form=skill")).code == 3 and done["proposal_id"] in again.err
    assert home.json(*plan, "--form=hook")["status"] == "open"
    assert home.json(*plan, "--form=subagent", "--artifact-path=plan.md")["state"] == "applied"
    assert home.ax("improve", "lint") == "clean.\n"
    snapshot = json.loads(home.ax("retro", "meta"))
    assert len(snapshot["experiment_status"]) == 2 and len(snapshot["current_state"]["open_proposals"]) == 1


def test_evidence(home, repo):
    proposal_id = proposed(home, repo, 2, 4)
    session = home.session(repo, at=clock.days_ago(1)).user("Go")
    session.run("make up", "Error: busy", 2).run("make up", "Error: busy", 2).run("make up", "Error: busy", 2).edit(
        "a.py"
    )
    home.ingest()
    assert home.json("evidence", "session-summary")["sessions"][0]["failures"] == 3
    repeated, unchecked = home.json("evidence", "weekly")["signals"]
    assert "`make up` failed 3 times" in repeated["evidence"] and "`uv run pytest -q`" in unchecked["guidance"]
    [guidance] = home.json("evidence", "guidance-next")["guidance"]
    assert (guidance["id"], guidance["baseline"]) == (proposal_id, {"hits": 2, "size": 5})
    assert proposal_id in home.ax("evidence", "guidance-next")


@pytest.mark.parametrize(
    ("typed", "status"), [("a\n", "accepted"), ("what\nR\nToo vague\n", "rejected"), ("\n", "open")]
)
def test_reflect_asks_on_a_terminal(home, repo, typed, status):
    made = [home.session(repo).user("Go").run("npm run db:seed", "Error: no rows", 1) for _ in range(2)]
    home.ingest()
    for session in made:
        home.ax("retro", "emit", "--session", session.id, "--tried=Seed", "--next=Start the database before seeding")
    [found] = derived(home)
    keyboard, terminal = os.openpty()
    with open(keyboard, "w") as keys, open(terminal) as stdin:
        print(typed, end="", file=keys, flush=True)
        command = [sys.executable, "-m", "axctl", "retro", "reflect"]
        subprocess.run(command, stdin=stdin, capture_output=True, check=True, timeout=60)
    assert [one["id"] for one in derived(home, status)] == [found["id"]]
    assert ("Too vague" in home.ax("improve", "show", found["id"])) == (status == "rejected")


def test_recommend_copies_the_marked_text(home, repo, monkeypatch):
    proposed(home, repo)
    program = home.path / "bin/pbcopy"
    program.parent.mkdir()
    program.write_text('#!/bin/sh\ncat > "$HOME/clipboard"\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}:{os.environ['PATH']}")
    [shown] = home.json("improve", "recommend", "--copy")["proposals"]
    assert (home.path / "clipboard").read_text() == shown["marked_text"]
