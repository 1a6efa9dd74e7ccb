import pytest
from support.home import git
from support.skills import chat, codex, install, rows, slash, use, write

from axctl.base import clock
from axctl.base.errors import NotFoundError
from axctl.skills import judgments
from axctl.skills import scoring as rules
from axctl.store import database

CORRECTION = "No, that's wrong."


def totals(home):
    home.ingest()
    return {name: total for name, total in rows(home, "skills", "taste", keys="name total") if total}


def commit(repo, session, name, monkeypatch):
    """A real commit, made at the session's time, with the output that git prints."""
    monkeypatch.setenv("GIT_AUTHOR_DATE", clock.stamp(session._time)[:19] + "+00:00")
    write(repo / name, name)
    git(repo, "add", name)
    session.run(f"git commit -m {name}", git(repo, "commit", "-m", name))


def test_taste_of_ten_uses_two_corrections_three_commits_and_a_mention(home, repo, monkeypatch):
    install(home.path / ".claude/skills", "test-first")
    install(home.path / ".claude/skills", "idle")
    work = home.session(repo).user("Add the cart")
    commit(repo, work, "before", monkeypatch)
    use(work, "test-first").user(CORRECTION).say("Sorry.")
    for _ in range(8):
        use(work.user("Next part"), "test-first")
    for name in "abc":
        commit(repo, work, name, monkeypatch)
    use(home.session(repo).user("Again"), "test-first").say("I used `test-first`.").user(CORRECTION)
    home.session(repo).user("Hello").say("I could run /test-first here.").say("The test-first skill, I mean.")
    home.session(repo).user("Try `test-first`").say("A test-first style, see docs/test-first.md")
    home.ingest()
    keys = "name scope invocations corrections commits mentions clean score"
    assert rows(home, "skills", "taste", keys=keys) == [
        ("test-first", "user", 10, 2, 3, 1, 8, 8.5),
        ("idle", "user", 0, 0, 0, 0, 0, 0),
    ]
    assert "(1 / 2 skills shown)" in home.ax("skills", "taste", "--limit=1")


def test_commits_count_when_the_repository_is_no_longer_on_disk(home):
    session = home.session("/gone/shop").user("Go").run("git commit -m a", "[main 1111111] a")
    use(session, "ship").run("git commit -m b", "[main 2222222] b").run("cat log", "[main 3333333] c")
    use(session.user("More"), "ship").run("git commit -am d", "[fix/x (root-commit) 4444444] d")
    home.ingest()
    assert rows(home, "skills", "taste", keys="name commits") == [("ship", 2)]


@pytest.mark.parametrize(("replies", "corrected"), [(0, 1), (3, 1), (4, 0)])
def test_a_correction_reaches_three_turns_back(home, repo, replies, corrected):
    chat(use(home.session(repo).user("Go"), "plan-it"), replies).user(CORRECTION)
    home.ingest()
    assert rows(home, "skills", "taste", keys="corrections clean") == [(corrected, 1 - corrected)]


def test_windows_and_failed_loads(home, repo):
    for age in (1, 20, 60, 200):
        use(home.session(repo, at=clock.days_ago(age)).user("Go"), "deploy")
    home.session(repo).user("Go").tool("Skill", {"skill": "deploy"}, "Unknown skill: deploy", failed=True)
    home.ingest()
    keys = "scope score uses_7d uses_30d uses_90d total clean"
    assert rows(home, "skills", "taste", keys=keys) == [("unknown", 2, 1, 3, 4, 5, 2)]
    assert rows(home, "skills", "taste", "--days=all", keys="score") == [(4,)]
    assert rows(home, "skills", "taste", "--days", "7d", keys="score") == [(1,)]
    assert home.run("skills", "taste", "--days=0").code == 2


def test_a_skill_that_never_loaded_ranks_last(home, repo):
    for _ in range(3):
        home.session(repo).user("Go").tool("Skill", {"skill": "commit"}, "Unknown skill: commit", failed=True)
    use(home.session(repo).user("Go"), "deploy")
    home.ingest()
    assert rows(home, "skills", "taste", keys="name score") == [("deploy", 1), ("commit", 0)]
    assert home.json("skills", "taste")["rows"][1]["suggestion_reason"] == "failed every time it was invoked"


def test_one_load_counts_once(home, repo):
    use(slash(home.session(repo), "asked"), "asked")
    use(use(home.session(repo).user("Go"), "twice"), "twice")
    use(slash(home.session(repo), "later").say("Done.").user("Once more"), "later")
    home.session(repo).user("Fix my skill").read(".claude/skills/edited/SKILL.md")
    body = "<skill>\n<name>injected</name>\n<path>/s/injected/SKILL.md</path>\nDo it</skill>"
    parts = [("run", "sed -n 1,99p /s/paged/SKILL.md"), ("run", "sed -n 100,199p /s/paged/SKILL.md")]
    codex(home, repo, ("user", "$injected"), ("user", body), ("run", "cat /s/injected/SKILL.md"), *parts)
    assert totals(home) == {"asked": 1, "twice": 2, "later": 2, "injected": 1, "paged": 1}


def test_a_bare_name_means_the_only_plugin_skill_of_that_name(home, repo):
    for name in ("one:debugging", "debugging", "one:lint", "two:lint", "lint", "one:review", "review"):
        slash(home.session(repo), name)
    assert totals(home) == {"one:debugging": 2, "one:lint": 1, "two:lint": 1, "lint": 1, "one:review": 1, "review": 1}
    assert home.json("skills", "stats", "debugging")["name"] == "one:debugging"


def test_tools_and_housekeeping_are_not_skills(home, repo):
    use(slash(home.session(repo), "clear").user("Go").run("ls").run("false", exit_code=1), "deploy")
    assert totals(home) == {"deploy": 1}
    assert rows(home, "skills", "taste", "--include-tools", keys="name scope total clean") == [
        ("claude:Bash", "claude-tool", 2, 1),
        ("claude:/clear", "claude-tool", 1, 1),
        ("deploy", "unknown", 1, 1),
    ]
    write(home.path / ".claude/commands/clear.md", "Clear the caches")
    assert totals(home) == {"deploy": 1, "clear": 1}


def test_pairs_are_within_three_messages_in_either_order(home, repo):
    use(chat(use(home.session(repo).user("Go"), "plan-it"), 2), "build")
    use(use(home.session(repo).user("Go"), "build"), "plan-it")
    use(chat(use(home.session(repo).user("Go"), "plan-it"), 3), "too-far")
    slash(slash(home.session(repo), "plan-it"), "ship")
    home.ingest()
    assert rows(home, "skills", "pairs", "plan-it", keys="partner count sessions") == [("build", 2, 2), ("ship", 1, 1)]
    assert "No other skill" in home.ax("skills", "pairs", "too-far")


def test_recovery_credits_the_first_skill_after_a_failure(home, repo):
    def failing():
        return home.session(repo).user("Go").run("make test", "Error: boom", 2)

    use(use(failing(), "diagnose"), "second").run("make test")
    use(chat(failing(), 2), "diagnose").run("git status")
    use(chat(failing(), 3), "too-late").run("make test")
    home.ingest()
    assert rows(home, "skills", "recovery", keys="skill hits resolved") == [("diagnose", 2, 1)]


def test_stats_recent_and_search(home, repo):
    root = home.path / ".claude/skills"
    install(root, "release", "Tag and publish", "role: producer\n")
    install(root, "notes", "Write the notes of a release")
    install(root, "lint", "Check style")
    use(use(home.session(repo, "older", clock.days_ago(3.5)).user("Go"), "release"), "notes").user(CORRECTION)
    use(use(home.session(repo, "newer", clock.days_ago(0.5)).user("Go"), "release"), "release")
    home.ingest()
    stats = home.json("skills", "stats", "release")
    assert (stats["total"], stats["corrections"], stats["roles"]) == (3, 1, ["producer"])
    assert (stats["body"], stats["daily"][-5:]) == ("Body of release.", [0, 1, 0, 0, 2])
    assert [(row["session_id"], row["project"]) for row in stats["recent_sessions"]] == [
        ("newer", "shop"),
        ("older", "shop"),
    ]
    assert [name for (name,) in rows(home, "skills", "recent", keys="skill")] == [
        "release",
        "release",
        "notes",
        "release",
    ]
    assert [name for (name,) in rows(home, "skills", "search", 'releases "(', keys="name")] == ["release", "notes"]
    unknown = home.run("skills", "stats", "nothing")
    assert unknown.code == 1 and "ax skills search" in unknown.err


def test_unused_hides_skills_that_an_agent_loads(home, repo):
    for name in ("fresh", "stale", "staler", "never", "scoped"):
        install(home.path / ".claude/skills", name)
    write(home.path / ".claude/agents/helper.md", "---\nskills: [scoped]\n---\n")
    for name, age in (("fresh", 1), ("stale", 9), ("staler", 40)):
        use(home.session(repo, at=clock.days_ago(age)).user("Go"), name)
    home.ingest()
    assert rows(home, "skills", "unused", keys="name") == [("never",), ("staler",), ("stale",)]
    assert home.json("skills", "unused")["hidden_count"] == 1
    assert "agent:helper" in home.ax("skills", "unused", "--include-scoped")


def test_long_names_stay_distinct_in_a_narrow_terminal(home, repo, monkeypatch):
    for name in ("first", "second"):
        use(home.session(repo).user("Go"), f"a-plugin-with-a-very-long-name-indeed:{name}")
    home.ingest()
    monkeypatch.setenv("COLUMNS", "80")
    for command in ("taste", "weighted", "recent"):
        text = home.ax("skills", command).partition("Next:")[0]
        assert ":first" in text and ":second" in text and max(map(len, text.splitlines())) <= 80


@pytest.mark.parametrize(
    ("uses_30d", "uses", "corrections", "score", "expected"),
    [
        (0, 50, 0, 50, "archive"),
        (10, 10, 2, 40, "review"),
        (11, 11, 2, 30, "keep"),
        (11, 11, 1, 9, "keep"),
        (10, 10, 1, 8, "review"),
        (9, 9, 0, 9, "review"),
    ],
)
def test_suggestions(uses_30d, uses, corrections, score, expected):
    assert rules.suggestion(uses_30d=uses_30d, uses=uses, corrections=corrections, score=score)[0] == expected


def test_judgments_are_all_or_nothing_and_outlive_a_reset(home, repo):
    use(home.session(repo).user("Go"), "deploy")
    home.ingest()
    home.ax("skills", "tag", "deploy", "producer")
    with database.writing() as store:
        judgments.decide(store, ["deploy"], "keep", "works")
        with pytest.raises(NotFoundError):
            judgments.decide(store, ["deploy", "nothing"], "archive")
    home.ingest("--reset")
    assert rows(home, "skills", "taste", keys="suggestion decision") == [("review", "keep")]
    assert rows(home, "skills", "weighted", keys="roles") == [(["producer"],)]
    with database.writing() as store:
        assert [judgments.clear_decision(store, "deploy") for _ in range(2)] == [True, False]


@pytest.mark.parametrize(
    "command",
    [
        *(f"skills {name}" for name in "taste unused recovery recent weighted classify lint config".split()),
        *(f"hooks {name}" for name in "summary invocations backtest config".split()),
        *("skills search x", "skills by-role repair", "roles", "agents config"),
    ],
)
def test_an_empty_graph_says_what_to_do(home, command):
    text = " ".join(home.ax(*command.split()).split())
    assert any(hint in text for hint in ("ax ingest", "ax skills", "ax hooks add", "--all-scopes", ".claude/agents"))
    assert isinstance(home.json(*command.split())["rows"], list)
