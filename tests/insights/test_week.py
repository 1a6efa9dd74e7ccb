import pytest
from pytest import approx
from support.billing import noisy


@pytest.fixture(autouse=True)
def now(monkeypatch):
    monkeypatch.setenv("AX_NOW", "2026-06-17T15:00:00Z")


def stumble(session, title="Fix the cart total"):
    session.user(title).run("pytest -q", "ModuleNotFoundError: No module named 'shop'", 2)
    return session.run("uv run pytest -q", "3 passed")


def test_the_week_against_the_one_before(home, repo):
    for day in ("03", "04", "10", "11"):
        stumble(home.session(repo, at=f"2026-06-{day}T09:00:00Z"))
    session = stumble(home.session(repo, at="2026-06-17T09:00:00Z"), "Add a discount code")
    session.run("git commit -m 'Add codes'", "[main 1a2b3c4] Add codes\n 1 file changed")
    session.run("git commit --amend -m 'Add codes (#7)'", "[main 5d6e7f8] Add codes (#7)\n 1 file changed")
    session.run('gh pr create --title "Discount codes"', "https://example.com/acme/shop/pull/7")
    home.ingest()
    week = home.json("week")
    assert (week["from"], week["to"], week["sessions"], week["previous_sessions"]) == ("2026-06-11", "2026-06-17", 2, 2)
    for key, first, last in (("cost_usd", "11", "17"), ("previous_cost_usd", "04", "10")):
        total = home.json("costs", "summary", f"--from=2026-06-{first}", f"--to=2026-06-{last}")["total"]
        assert week[key] == approx(total["cost_usd"])
    assert [one["title"] for one in week["done"]["sessions"]] == ["Add a discount code", "Fix the cart total"]
    assert [one["subject"] for one in week["done"]["commits"]] == ["Add codes (#7)"]
    assert [(one["number"], one["title"]) for one in week["done"]["pull_requests"]] == [(7, "Discount codes")]
    [again] = week["repeated"]
    assert (again["kind"], again["sessions"]) == ("mistake", 2) and "uv run pytest" in again["text"]
    [step] = week["next"]
    assert "uv run pytest" in home.ax(*step["command"].split()[1:])
    assert "2 sessions, 1 commit, 1 pull request" in home.ax("week") and "Spend is up 75%" in home.ax("week")


def test_any_period(home, repo):
    for day in ("04-30", "05-01", "05-31", "06-16"):
        noisy(home.session(repo, at=f"2026-{day}T09:00:00Z"))
    home.ingest()
    month = home.json("week", "--month", "2026-05")
    assert (month["sessions"], month["previous_sessions"], month["previous_period"]) == (2, 1, "April 2026")
    assert month["finding"] == home.json("costs", "why", "--month", "2026-05")["findings"][0]
    assert home.json("week", "--from", "yesterday", "--to", "yesterday")["sessions"] == 1
    assert home.json("week", "--to", "2026-05-06")["from"] == "2026-04-30"


def test_an_empty_week_points_to_the_last_one(home, repo):
    assert home.json("week")["next"][0]["command"] == "ax ingest"
    stumble(home.session(repo, at="2026-03-02T09:00:00Z"))
    home.ingest()
    assert home.json("week")["next"][0]["command"] == "ax week --from=2026-02-24 --to=2026-03-02"


def test_markdown_keeps_a_title_as_text(home, repo):
    home.session(repo, at="2026-06-17T09:00:00Z").user("Fix a | b ![x](http://e.com) <img src=x> in `cart`").say("ok")
    home.ingest()
    assert r"| Fix a \| b \!\[x\](http://e.com) \<img src=x\> in `cart` |" in home.ax("week", "--markdown")


def test_help_leads_with_bare_ax(home):
    assert "Start with `ax`" in home.ax("--help")


def test_broken_rules_and_denials(home, repo):
    check = '{"when": {"run": "git push"}, "never": {"run": "git push --force"}}'
    for day in ("01", "02"):
        stumble(home.session(repo, at=f"2026-06-{day}T09:00:00Z"))
    home.ingest()
    rule = home.json("lessons")["lessons"][0]["id"]
    home.ax("lessons", "edit", rule, "--text", "Never force a push.", "--check", check)
    for day in ("12", "13"):
        home.session(repo, at=f"2026-06-{day}T09:00:00Z").user("Ship it").run("git push --force").run("git push")
    home.ingest()
    week = home.json("week")
    assert [(one["kind"], one["lesson_id"], one["times"]) for one in week["repeated"]] == [("rule", rule, 2)]
    assert week["next"][0]["description"].startswith("Enforce what came back")
    home.ax("lessons", "enforce", rule)
    session = home.session(repo, at="2026-06-17T09:00:00Z").user("Again")
    assert home.hook("PreToolUse", session, tool_name="Bash", tool_input={"command": "git push --force"})
    home.ingest()
    assert "ax stopped an agent from breaking a rule 1 time" in home.ax("week")
    home.ax("lessons", "mute", rule)
    assert home.json("week")["repeated"] == []
