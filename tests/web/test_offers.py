"""What a face offers can be done, and what it says of a lesson is so."""

import html
import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect
from support.loop import proposed, sessions

from axctl.base import clock

DRAFTS = [
    {"form": "guidance", "title": "Start the database", "hypothesis": "It is down", "text": "Run `make db` first."},
    {"form": "skill", "title": "Release steps", "hypothesis": "They are repeated", "text": "Bump, tag and push."},
    {"form": "subagent", "title": "Reviewer", "hypothesis": "Reviews are missed", "text": "Review diffs."},
]


@pytest.fixture
def drafted(home, repo):
    """The id of a suggestion of each form."""
    session = home.session(repo).user("Add the orders table").say("Done.")
    home.ingest()
    retro = json.dumps({"tried": "Add the orders table", "proposals": DRAFTS})
    home.ax("retro", "emit", "--session", session.id, "--from-file=-", stdin=retro)
    return {one["form"]: one["id"] for one in home.json("lessons")["lessons"]}


@pytest.mark.parametrize("address", ["/", "/lessons", "/lessons/review"])
def test_every_button_on_a_suggestion_works(home, drafted, client, address):
    page = client.get(address).text
    assert page.count("Release steps") == 1
    previews = [html.unescape(one) for one in re.findall(r'href="(/improve/[^"]+/accept\?[^"]+)"', page)]
    assert f"/improve/{drafted['subagent']}/accept?mode=task" in previews
    for lesson_id, mode in (re.match(r"/improve/(.+)/accept\?mode=(.+)", one).groups() for one in previews):
        home.ax("improve", "accept", lesson_id, "--dry-run", *{"scaffold": ["--auto-scaffold"], "task": []}[mode])
    for action in re.findall(r'data-api="(/api/lessons/[^"]+)"', page):
        assert client.post(action, json={}).is_success, action


def test_the_command_beside_a_suggestion_takes_it_up_and_a_file_is_not_called_told(home, repo, drafted):
    listed = home.ax("lessons")
    assert listed.count("told only once") == 1 and "retro_entry" not in listed
    commands = re.findall(r"· ax (.+)", listed)
    assert len(commands) == 3
    for command in commands:
        home.ax(*command.split())
    rows = {line.split()[0]: line for line in home.ax("lessons").splitlines() if "from an agent" in line}
    assert "· skill ·" in rows[drafted["skill"]] and "· accepted · waiting as a task" in rows[drafted["skill"]]
    told = home.told("SessionStart", home.session(repo), source="startup")
    assert "make db" in told and "Release steps" not in told
    assert "ax improve accept" in home.run("lessons", "write", drafted["subagent"]).err


def test_the_glance_does_not_say_that_told_lessons_wait(home, drafted):
    home.ax("remember", "Prices are in cents")
    assert "4 lessons (3 suggested), led by:\n  - Prices are in cents" in home.ax()


def test_the_week_asks_to_enforce_only_what_can_be(home, repo):
    for _ in range(4):
        session = home.session(repo, at=clock.days_ago(1 + home._sessions / 24)).user("Fix the cart")
        session.run("make test", "Error: Missing DATABASE_URL", 1).say("It needs the database.")
    home.ingest()
    [lesson] = home.json("lessons", "--all")["lessons"]
    assert not lesson["can_enforce"]
    home.ax("improve", "accept", lesson["id"], "--auto-scaffold")
    assert home.json("week")["repeated"] and "Enforce" not in home.ax("week")


def test_a_lesson_that_outlives_its_sessions_no_longer_counts_them(home, repo):
    home.ax("lessons", "accept", proposed(home, repo))
    home.ax("forget", "--project", repo.name, "--yes")
    [kept] = home.json("lessons")["lessons"]
    assert (kept["status"], kept["sessions"], kept["cost_calls"], kept["last_seen"]) == ("told", 0, 0, None)


def test_a_denial_does_not_tell_the_agent_to_do_what_is_banned(home, repo):
    wish = home.json("remember", "Never force push", "--check", '{"when": {"run": "git push --force"}}')
    home.ax("lessons", "enforce", wish["id"])
    answer = home.hook("PreToolUse", home.session(repo), tool_name="Bash", tool_input={"command": "git push --force"})
    assert "running `git push --force`. Keep to that." in answer["hookSpecificOutput"]["permissionDecisionReason"]


def test_axs_own_skills_are_not_up_for_archiving(home, repo):
    for name in ("ax-retro", "plan"):
        skill = home.path / ".claude/skills" / name / "SKILL.md"
        skill.parent.mkdir(parents=True)
        skill.write_text(f"---\nname: {name}\ndescription: How to\n---\n")
    sessions(home, repo, 0, 1, start=clock.days_ago(1))
    home.ingest()
    found = {one["name"]: one["suggestion"] for one in home.json("skills", "taste")["rows"]}
    assert found == {"ax-retro": "keep", "plan": "archive"}


def test_how_a_file_use_is_known_is_said_in_words(home, repo):
    home.session(repo).user("Fix it").edit("cart.py", "a", "b")
    home.ingest()
    assert "the call's arguments" in home.ax("insights", "file-evidence")


def test_an_edit_changes_a_file_only_after_its_diff_was_shown(page, home, repo):
    wish = home.json("remember", "Prices are in cents", "--write")
    page.route("**/replay?*", lambda route: route.abort())
    page.goto(f"/lessons/{wish['id']}/edit")
    page.get_by_label("What sessions are told").fill("Prices are in pence")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("status")).to_contain_text("Look at it again")
    assert "cents" in Path(wish["written_in"]).read_text()

    page.unroute("**/replay?*")
    page.get_by_label("What sessions are told").fill("Prices are in pence.")
    expect(page.locator("[data-diff]")).to_contain_text("pence.")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("status")).to_contain_text("saved")
    assert "pence" in Path(wish["written_in"]).read_text()

    # In a low window the list of pages scrolls by itself, and stays below the logo.
    page.set_viewport_size({"width": 1280, "height": 500})
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    assert page.locator("nav.main").bounding_box()["y"] > 53


def test_an_ended_experiment_is_dated_by_its_start(home, repo):
    lesson_id = proposed(home, repo)
    run = home.json("lessons", "write", lesson_id)["decision_id"]
    home.ax("lessons", "erase", lesson_id)
    assert re.search(r"· applied [\d-]+ · since removed\n", home.ax("improve", "verdict", run))
