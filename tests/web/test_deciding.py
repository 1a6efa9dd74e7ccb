"""Acting on lessons in Chromium, and what hooks tell after each decision."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect
from support.loop import pass_days, proposed, stumble

from axctl.base import clock
from axctl.lessons import adding
from axctl.lessons.delivery import refresh_briefing
from axctl.lessons.model import Candidate
from axctl.store import database
from axctl.store.lookup import repository_here

DRAFTS = {"when": {"run": "gh pr create"}, "must": {"run": "gh pr create --draft"}}


@pytest.fixture
def lesson(home, repo):
    proposed(home, repo, 6, 6)
    return home.json("lessons")["lessons"][0]


def press(page, name, notice):
    page.get_by_role("button", name=name, exact=True).click()
    expect(page.get_by_role("status")).to_contain_text(notice)


def is_told(home, repo, words="uv run"):
    return words in home.told("SessionStart", home.session(repo), source="resume")


def is_denied(home, repo, command):
    return bool(home.hook("PreToolUse", home.session(repo), tool_name="Bash", tool_input={"command": command}))


def test_accepting_shows_the_diff_writes_in_the_right_repository_and_can_be_undone(
    page, home, repo, lesson, monkeypatch
):
    (file := repo / "AGENTS.md").write_text("# Shop\n")
    monkeypatch.chdir(elsewhere := home.repository("elsewhere"))
    page.goto("/")
    page.get_by_role("link", name="Write down…").first.click()
    expect(page.locator("[data-path]")).to_have_text(str(file))
    expect(page.locator(".diff .added").last).to_contain_text("uv run pytest")
    assert file.read_text() == "# Shop\n"
    press(page, "Write it", "written down")
    written = file.read_text()
    assert "uv run pytest" in written and not is_told(home, repo) and len(list(elsewhere.iterdir())) == 1

    page.goto(f"/lessons/{lesson['id']}")
    expect(page.locator("[data-standing]")).to_contain_text("written down")
    file.write_text("# Shop\n")
    page.reload()
    expect(page.locator("[data-standing]")).to_contain_text("gone from the file")
    assert is_told(home, repo)

    file.write_text(written)
    page.get_by_role("link", name="What was measured").click()
    press(page, "Undo the accept", "taken back")
    assert file.read_text() == "# Shop\n" and is_told(home, repo)


def test_a_task_goes_to_the_proposals_repository(page, home, repo, lesson):
    page.goto(f"/improve/{lesson['proposal_id']}/accept")
    page.get_by_role("link", name="Task for an agent").click()
    press(page, "Write the task", "Give this task to your agent")
    task = Path(page.locator("#notice span").inner_text().splitlines()[-1])
    assert task.is_relative_to(repo) and "uv run pytest" in task.read_text()


def test_a_trial_warns_of_no_hooks_shows_one_sample_and_is_locked_only_by_choice(page, home, repo, lesson, monkeypatch):
    page.goto("/lessons")
    page.get_by_role("link", name="Put on trial…").click()
    expect(page.get_by_role("alert")).to_contain_text("ax install")
    press(page, "Start the trial anyway", "ax install")
    expect(page.get_by_text("on trial")).to_be_visible()
    page.get_by_text("Lock a verdict early").click()
    page.get_by_label("Note").press("Enter")
    page.get_by_role("button", name="Lock verdict").click()
    assert [run["locked_verdict"] for run in home.json("improve", "verdict")["experiments"]] == [None]

    pass_days(monkeypatch)
    while min(dict(home.sql("SELECT side, count(*) FROM opportunity GROUP BY 1")).values(), default=0) < 4:
        for _ in range(12):
            home.hook("SessionStart", session := home.session(repo, at=clock.days_ago(0.5)), source="startup")
            stumble(session.user("Go"))
        home.ingest()
    page.reload()
    size = home.json("improve", "verdict", lesson["id"])["checkpoints"][-1]["size"]
    expect(page.locator("[data-sample]")).to_contain_text(f"the first {size} of each arm")
    expect(page.locator("svg.chart")).to_contain_text(f"Given: {size} of {size}")

    page.get_by_text("Lock a verdict early").click()
    page.get_by_label("Verdict").select_option("regressed")
    press(page, "Lock verdict", "locked")
    assert home.json("lessons", "--all")["lessons"][0]["status"] == "muted"
    press(page, "Undo the verdict", "taken back")
    assert home.json("lessons")["lessons"][0]["is_on_trial"]


def test_a_rejection_is_undone(page, home, repo, lesson):
    page.goto("/lessons")
    press(page, "Mute", "Muted")
    assert not is_told(home, repo)
    page.goto(f"/improve/{lesson['proposal_id']}")
    expect(page.locator("main")).not_to_contain_text("not_worth_packaging")
    press(page, "Undo the rejection", "taken back")
    assert is_told(home, repo)


def test_a_lesson_that_was_ignored_asks_before_it_guards(page, home, repo, lesson, monkeypatch):
    home.ax("improve", "accept", lesson["id"], "--auto-scaffold")
    pass_days(monkeypatch)
    stumble(home.session(repo, at=clock.days_ago(0.5)).user("Go"))
    home.ingest()
    home.ax("improve", "verdict", lesson["id"], "--set=ignored")
    page.goto("/lessons")
    page.get_by_role("link", name="Enforce…").click()
    expect(page.locator("main")).to_contain_text("would have denied 0 calls")
    assert not is_denied(home, repo, "pytest")
    press(page, "Enforce it anyway", "ax install")
    assert is_denied(home, repo, "pytest")


def test_evidence_links_to_the_failure_and_to_the_fix(page, lesson):
    page.goto(f"/lessons/{lesson['id']}")
    failed, fixed = (link.get_attribute("href") for link in page.locator("tbody tr").first.get_by_role("link").all())
    for address, words in ((failed, "No module named"), (fixed, "uv run pytest")):
        page.goto(address)
        expect(page.locator(".turn:target")).to_contain_text(words)


def test_suggestions_are_reviewed_and_a_check_is_replayed_as_it_is_typed(page, home, repo):
    home.session(repo).user("Ship").run("gh pr create --fill").run("gh pr create --draft")
    home.ingest()
    with database.writing() as store:
        for text in ("Open pull requests as drafts.", "Write <b>shorter</b> summaries."):
            adding.add(store, Candidate(text=text, kind="wish", author="model", repository_id=repository_here(store)))
        refresh_briefing(store)
    page.goto("/lessons")
    page.get_by_role("link", name="Review 2 suggestions").click()
    page.locator("article", has_text="<b>shorter</b>").get_by_role("button", name="Mute").click()
    expect(page.locator("[data-lesson]")).to_have_count(1)

    page.get_by_role("link", name="Edit").click()
    page.get_by_label("Check").fill('{"when": {"ran": "gh"}}')
    expect(page.locator("[data-replay] .bad")).to_contain_text("ran")
    page.get_by_label("Check").fill(json.dumps(DRAFTS))
    expect(page.locator("[data-replay]")).to_contain_text("Broken 1 of 2 times")
    page.get_by_label("What sessions are told").fill("Open every pull request as a draft.")
    press(page, "Save", "saved")
    assert not is_told(home, repo, "draft")

    page.goto("/lessons/review")
    expect(page.locator("[data-lesson]")).to_contain_text("gh pr create --fill")
    press(page, "Accept", "Accepted.")
    press(page, "Undo the acceptance", "taken back")
    assert not is_told(home, repo, "every pull request")
    press(page, "Accept", "Accepted")
    assert is_told(home, repo, "every pull request") and not is_told(home, repo, "shorter")
    page.goto("/lessons")
    page.get_by_role("link", name="every pull request").click()
    page.get_by_role("link", name="Enforce…").click()
    press(page, "Enforce it anyway", "ax install")
    assert is_denied(home, repo, "gh pr create --fill")
    page.get_by_role("link", name="The lesson").click()
    press(page, "Stop enforcing", "no longer")
    assert not is_denied(home, repo, "gh pr create --fill")
