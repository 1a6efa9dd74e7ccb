"""A moment in the dashboard."""

from playwright.sync_api import expect


def test_a_moment_is_replayed_as_it_is_typed_saved_and_taken_away(page, home, repo, url):
    home.session(repo).user("Go").run("git status")
    home.ingest()
    lesson = home.json("remember", "Squash before you commit.")["id"]
    page.goto(f"{url}/lessons/{lesson}/edit")
    for typed, saved in (('{"run": "git status"}', {"run": ["git status"]}), ("", None)):
        page.get_by_label("When to remind").fill(typed)
        if typed:
            expect(page.locator("[data-moment]")).to_contain_text("would have come in 1 of 1 past session")
        with page.expect_navigation():
            page.get_by_role("button", name="Save").click()
        expect(page.get_by_role("status")).to_contain_text("No agent has ax's hooks")
        assert home.json("lessons", "show", lesson)["lesson"]["moment"] == saved
