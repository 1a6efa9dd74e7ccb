import pytest
from support.subagents import subagent


def ids(home, *arguments):
    return [session["id"] for session in home.json("sessions", *arguments)["sessions"]]


def test_a_list_fits_80_columns_and_its_ids_can_be_pasted(home, repo, monkeypatch):
    full = [f"019d7e48-96e2-77a0-b4ce-607c7aba4b9{digit}".replace("96e2", f"96{digit}2") for digit in "12"]
    for session_id in full:
        home.session(repo, session_id).user("a long request " * 20)
    home.ingest()
    monkeypatch.setenv("COLUMNS", "80")
    rows = home.ax("sessions", "list").splitlines()[1:3]
    assert max(map(len, rows)) <= 80
    assert [row.split()[0] for row in rows] == ["019d7e48-962", "019d7e48-961"]
    assert home.json("sessions", "show", rows[0].split()[0])["session"]["id"] == full[1]


def test_around_takes_sessions_that_overlap_the_window(home, repo):
    home.session(repo, "too-early", "2026-03-08T23:00:00Z").user("go")
    home.session(repo, "long-one", "2026-03-01T00:00:00Z").user("go").user("on", timestamp="2026-03-09T00:30:00Z")
    home.session(repo, "last-hour", "2026-03-11T23:00:00Z").user("go")
    home.session(repo, "too-late", "2026-03-12T00:00:00Z").user("go")
    home.ingest()
    assert ids(home, "around", "2026-03-10", "--days=1") == ["last-hour", "long-one"]
    assert ids(home, "around", "2026-03-13T00:30:00+01:00", "--days=1") == ["too-late"]
    assert len(ids(home, "around", "2026-03-10", "--days=999999")) == 4
    assert home.run("sessions", "around", "soon").code == 2


def test_here_reads_a_few_new_transcripts_and_warns_of_many(home, repo, monkeypatch):
    home.session(repo, "first").user("go")
    for _ in range(3):
        home.session(home.path / "elsewhere").user("go")
    assert ids(home, "here", "--no-stale-check") == []
    assert ids(home, "here", "--stale-threshold=1") == ["first"]
    home.session(repo).user("go")
    home.session(repo).user("go")
    done = home.run("sessions", "here", "--stale-threshold=1")
    assert (done.code, "2 transcripts" in done.err, "1 of 1 session" in done.out) == (0, True, True)
    monkeypatch.chdir(home.path)
    assert home.run("sessions", "here").code == 2


@pytest.fixture
def family(home, repo):
    parent = home.session(repo, "parent").user("build the cart").edit("cart.py").run("pytest", "1 failed", 1)
    subagent(home, parent, "a1b2c3").user("find callers").say("# Found\nnone")
    home.session(repo, "other").user("say hello").say("hello")
    home.ingest()


def test_show_gives_own_figures_and_those_with_subagents(home, family):
    found = home.json("sessions", "show", "parent")
    assert (found["cost"]["output_tokens"], found["cost_with_subagents"]["output_tokens"]) == (400, 600)
    assert (found["files_edited"], found["health"]["tool_errors"], found["expanded"]) == (["cart.py"], 1, [])
    assert {"name": "Bash", "calls": 1, "failures": 1} in found["tools"]
    costs = home.json("costs", "for", "--session", "parent")
    assert [(row["parent_id"], row["output_tokens"]) for row in costs["sessions"]] == [(None, 400), ("parent", 200)]
    assert home.json("sessions", "list")["hidden_subagents"] == 1


def test_show_opens_subagents_and_quotes_their_text(home, family):
    [child] = home.json("sessions", "show", "parent")["subagents"]
    text = home.ax("sessions", "show", "parent", "--expand", child["short_id"], "--turns")
    assert "> # Found\n> none" in text
    assert "- Bash [error] pytest" in text
    assert text == home.ax("sessions", "show", "parent", "--all", "--turns")
    assert home.run("sessions", "show", "parent", "--expand=other").code == 1


def test_show_groups_skills_by_role(home, repo):
    skill = home.path / ".claude/skills/check/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("---\nname: check\ndescription: Checks\nrole: verification\n---\n")
    session = home.session(repo).user("go").tool("Skill", {"skill": "aaa"}).tool("Skill", {"skill": "check"})
    home.ingest()
    assert "- verification: check (1)\n- (unclassified): aaa (1)" in home.ax(
        "sessions", "show", session.id, "--by-role"
    )


def test_compare_stars_only_clear_winners(home, repo, family):
    assert set(home.json("sessions", "compare", "parent", "other")["winners"].values()) == {"other"}
    unpriced = home.session(repo, "unpriced")
    unpriced.model = "house-7b"
    unpriced.user("go").say("one").say("two")
    home.ingest()
    found = home.json("sessions", "compare", "other", "unpriced", "--turns")
    assert found["winners"] == {"fastest": "other", "cheapest": None, "fewest_tokens": "other", "cleanest": None}
    assert [(turn["gap_seconds"], turn["tokens"]) for turn in found["sessions"][0]["per_turn"]] == [
        (None, None),
        (4, 31210),
    ]
    assert "cheapest: no winner" in home.ax("sessions", "compare", "other", "unpriced", "--turns")
    assert home.run("sessions", "compare", "other", "missing").code == 1
