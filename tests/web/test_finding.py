"""Finding and reading sessions, in Chromium."""

import re

import pytest
from playwright.sync_api import expect
from support import story

from axctl.base import clock
from axctl.insights.views import INSIGHTS


@pytest.fixture
def shops(home, repo):
    """Two projects of one name, whose builds fail alike."""
    for owner in ("north", "south"):
        place = home.repository(f"{owner}/cli", f"https://example.com/{owner}/cli.git")
        session = home.session(place, f"{owner}-session").user(f"Build the {owner} shop")
        session.run("npx tsc", "fine\n" * 120 + "src/a.ts(3,1): error TS7006: Parameter 'x' has no type", 2).say("Oh.")
    home.ingest()


def test_a_search_opens_the_tab_that_has_hits_and_keeps_its_filters(page, shops):
    page.goto("/recall?q=TS7006")
    expect(page.locator(".tabs [aria-current]")).to_have_text("Errors 2")
    expect(page.get_by_role("link", name="Messages 0")).to_be_visible()
    page.get_by_label("Project").select_option(label="cli (north)")
    expect(page.locator(".hit")).to_have_count(1)
    page.locator("#search").fill("shop")
    page.keyboard.press("Enter")
    expect(page.locator(".hit")).to_have_text(["Build the north shop"])


def test_a_hit_opens_with_its_words_marked_and_on_screen(page, shops):
    page.goto("/recall?q=TS7006")
    page.locator(".hit").first.click()
    expect(page.locator(".output mark")).to_have_text("TS7006")
    expect(page.locator(".output mark")).to_be_in_viewport()


def test_last_weeks_dearest_session(page, home, repo):
    for title, days, replies in (("Dear but old", 20, 9), ("Dearest", 3, 5), ("Cheap and new", 1, 1)):
        session = home.session(repo, at=clock.days_ago(days)).user(title)
        for _ in range(replies):
            session.say("Done.")
    home.ingest()
    page.goto("/sessions")
    page.get_by_label("Period").select_option(label="Last 7 days")
    expect(page.locator("td .title")).to_have_count(2)
    page.get_by_label("Order").select_option(label="Dearest first")
    expect(page.locator("td .title")).to_have_text(["Dearest", "Cheap and new"])
    expect(page.locator("tbody tr").first).to_contain_text("$0.08")
    assert home.json("sessions", "list", "--sort=cost")["sessions"][0]["summary"] == "Dear but old"


def test_a_subagent_whose_parent_is_missing_is_listed(page, home, repo):
    story.subagent(home, home.session(repo), clock.days_ago(1)).user("Explore the cart").say("Done.")
    home.ingest()
    page.goto("/sessions")
    expect(page.locator("tbody tr")).to_contain_text("parent missing")


def test_a_session_says_how_to_get_back_into_it(page, history, repo):
    session = history[0]
    page.goto(f"/sessions/{session.id}")
    expected = [f"cd {repo} && claude --resume {session.id}", session.id, str(repo), session.path]
    expect(page.locator("aside .command")).to_have_text(expected)


def test_picks_are_kept_across_pages_and_unknowns_win_nothing(page, home, repo):
    home.session(repo, "no-times").user("The timeless one", timestamp=None)
    for index in range(55):
        home.session(repo).user(f"Task {index}").say("Done.")
    home.ingest()
    page.goto("/sessions")
    page.locator("tr", has_text="Task 54").get_by_role("checkbox").check()
    page.get_by_role("link", name="Next").click()
    page.locator("tr", has_text="Task 0").get_by_role("checkbox").check()
    page.get_by_role("button", name="Compare 2 selected").click()
    expect(page.locator("section h2")).to_have_text(["Task 54", "Task 0"])
    expect(page.locator("section header .facts").first).to_contain_text(re.compile(r"\d{4}-\d\d-\d\d"))
    assert home.json("sessions", "compare", "no-times", "session-0002")["winners"]["fastest"] is None


def test_a_reload_after_more_turns_comes_back_to_the_same_place(page, home, repo):
    session = home.session(repo)
    for index in range(130):
        session.user(f"step {index}").say("Done.")
    home.ingest()
    page.goto(f"/sessions/{session.id}")
    page.get_by_text("Show the next turns").click()
    page.locator("#turn-180").scroll_into_view_if_needed()
    page.reload()
    expect(page.locator(".turn")).to_have_count(200)
    expect(page.locator("#turn-180")).to_be_in_viewport()


def test_typed_text_stays_as_typed_and_turns_have_links_on_a_phone(page, home, repo):
    session = home.session(repo).user("Why is __proto__ set in *.js and *.ts?").say("Done.")
    home.ingest()
    page.set_viewport_size({"width": 400, "height": 700})
    page.goto(f"/sessions/{session.id}")
    expect(page.locator(".human .prose")).to_have_text("Why is __proto__ set in *.js and *.ts?")
    expect(page.locator("#turn-1 .gutter")).to_be_visible()


def test_an_arrow_key_only_browses_a_filter_and_back_restores_its_label(page, history):
    page.goto("/sessions")
    page.get_by_label("Period").focus()
    page.keyboard.press("ArrowDown")
    expect(page.get_by_role("button", name="Apply")).to_be_visible()
    assert page.url.endswith("/sessions")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile("from=today"))
    page.go_back()
    expect(page.get_by_label("Period")).to_have_value("")


def test_any_dates_can_be_chosen(page, home, repo):
    for day in (1, 15):
        home.session(repo, at=f"2026-06-{day:02}T10:00:00Z").user(f"Day {day}")
    home.ingest()
    page.goto("/sessions")
    page.get_by_label("Period").select_option(label="Other dates…")
    page.get_by_label("From").fill("2026-06-10")
    page.get_by_role("button", name="Apply").click()
    expect(page.locator("td .title")).to_have_text(["Day 15"])
    expect(page.locator("[name=period] :checked")).to_have_text("2026-06-10 to now")


def test_links_keep_the_project(page, shops):
    page.goto("/projects")
    page.get_by_role("link", name="cli (south)").click()
    page.locator("nav.main").get_by_text("Insights").click()
    page.get_by_text("What went wrong lately?").click()
    expect(page.locator("[name=repository] :checked")).to_have_text("cli (south)")
    page.locator("nav.main").get_by_text("Sessions").click()
    expect(page.locator("td .title")).to_have_text(["Build the south shop"])


def test_a_project_shows_only_its_own_share_of_a_machines_lesson(page, home):
    for name, count in (("busy", 3), ("calm", 1), ("clean", 0)):
        place = home.repository(name)
        home.session(place).user("Hello")
        for _ in range(count):
            home.session(place).user("Search").run(
                "grep -r x --include=*.go", "zsh: no matches found: --include=*.go", 1
            )
    home.ingest()
    for name, shown in (("calm", "1 session"), ("clean", "No mistake has come back here")):
        page.goto("/projects")
        page.get_by_role("link", name=name).click()
        expect(page.locator("section", has_text="Lessons").first).to_contain_text(shown)


def test_an_insight_explains_itself_and_links_to_the_turn(page, home, repo):
    story.tell(home, repo)
    home.ingest()
    assert all(view.about for view in INSIGHTS.values())
    page.goto("/insights/user-language")
    expect(page.locator("th").first).to_have_text("Phrase")
    page.goto("/insights/correction-contexts")
    expect(page.locator(".heading p")).to_contain_text("Each message in which you corrected")
    expect(page.locator(".insight tbody")).to_have_count(2)
    page.locator(".insight a").first.click()
    expect(page.locator(".turn:target")).to_contain_text("No, the cart total is in cents")


def test_a_project_whose_clone_is_gone_is_still_known(page, home):
    home.session(home.path / "gone").user("Hello")
    home.ingest()
    page.goto("/insights/repositories")
    expect(page.locator(".insight")).to_contain_text("gone")


def test_the_workflow_says_when_subagents_files_are_missing(page, home, repo):
    home.session(repo).user("Look around").tool("Agent", {"prompt": "Explore"}, "Found it")
    home.ingest()
    page.goto("/workflow")
    expect(page.locator("main")).to_contain_text("The transcripts of 1 subagent here are not on this machine")


def test_enter_in_a_reason_decides_nothing(page, client, history):
    page.goto("/skills/plan/detail")
    page.get_by_label("Reason").fill("Too long")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Archive").click()
    expect(page.get_by_text("decided: archive")).to_be_visible()


def test_retros_are_listed_and_the_written_ones_can_stand_alone(page, home, history):
    home.ax("retro", "emit", f"--session={history[0].id}", "--tried=Fix the cart", "--next=Keep prices in cents")
    page.goto("/retros")
    expect(page.locator(".item")).to_have_count(6)
    page.get_by_text("Written by an agent or you").click()
    expect(page.locator(".item")).to_contain_text("Keep prices in cents")
