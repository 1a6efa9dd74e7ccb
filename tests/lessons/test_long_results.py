from support.billing import ask, noisy, shell

from axctl.base import clock


def suggested(home):
    home.ingest()
    return [one for one in home.json("lessons", "--all")["lessons"] if one["kind"] == "spend"]


def test_a_loud_command_becomes_a_suggestion_after_three_sessions(home, repo):
    for _ in range(2):
        noisy(home.session(repo))
        noisy(home.session(repo), "git status && npm run lint")
    noisy(home.session(repo), "git status && npm run lint")
    assert suggested(home) == []
    noisy(home.session(repo))
    [lesson] = suggested(home)
    assert (lesson["status"], lesson["sessions"]) == ("suggested", 3)
    assert lesson["text"].startswith("`npm test` often prints about 20,000 tokens: send the output")
    assert "npm test" not in home.told("SessionStart", home.session(repo))


def test_a_search_or_a_diff_is_not_loud(home, repo):
    for command in ("grep -rn total src", "git diff main", "gh pr diff 7") * 3:
        noisy(home.session(repo), command)
    assert suggested(home) == []


def test_a_long_files_lesson_ends_when_it_is_split(home, repo):
    content = "total = 1\n" * 8_000
    (repo / "cart.py").write_text(content)
    for _ in range(3):
        home.session(repo).user("go").read("cart.py", content)
    [lesson] = suggested(home)
    assert lesson["text"].startswith("`cart.py` is long") and lesson["status"] == "suggested"
    (repo / "cart.py").write_text("total = 1\n")
    home.session(repo).user("go").say("split")
    assert suggested(home)[0]["status"] == "retired"


def test_a_trial_is_measured_in_tokens_per_session(home, repo, monkeypatch):
    for _ in range(3):
        noisy(home.session(repo))
    [lesson] = suggested(home)
    monkeypatch.setenv("AX_NOW", clock.days_ago(5))
    home.ax("improve", "accept", lesson["proposal_id"], "--trial")
    for hour in range(1, 13):
        session = home.session(repo, at=clock.days_ago(-hour / 24))
        if "npm test" in home.told("SessionStart", session):
            ask(session.user("go"), write=20_000, call=shell("npm test > log"))
        else:
            noisy(session)
    monkeypatch.delenv("AX_NOW")
    home.ingest()
    [verdict] = home.json("improve", "verdict")["experiments"]
    assert "took 0 tokens per session with the lesson, and 20,000 without" in verdict["reason"]
