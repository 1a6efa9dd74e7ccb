"""The edges of derived data: what counts once, what is recomputed, and what an empty graph says."""

import os

import pytest
from support.home import git
from support.story import NOW, codex_session, commit, subagent

from axctl.insights.views import INSIGHTS
from axctl.store import database

DENIED = "The user doesn't want to proceed with this tool use."


def write(sql):
    with database.writing() as store:
        store.run(sql)


@pytest.mark.parametrize("name", INSIGHTS)
def test_an_empty_graph_says_what_to_run(home, name):
    assert "Run `ax ingest`" in home.ax("insights", name)
    assert not any(row["count"] for row in home.json("insights", name))
    assert not (home.path / ".local").exists()


def test_an_unknown_view_lists_them_all(home):
    done = home.run("insights", "tool")
    assert (done.code, len(INSIGHTS)) == (2, 31)
    assert all(name in done.err for name in INSIGHTS)


def test_one_cause_gives_one_friction_event(home, repo, view):
    session = home.session(repo).user("Deploy")
    for _ in range(4):
        session.run("./deploy", "error: no such target", 2)
    session.tool("Bash", {"command": "rm -r x"}, DENIED, failed=True).user("[Request interrupted by user for tool use]")
    session.user("Go on").say("Working").user("[Request interrupted by user]")
    session.tool("Bash", {"command": "git push"}, "PreToolUse:Bash hook error: [guard]: not on main", failed=True)
    home.ingest()
    assert view("friction", "kind target")[::-1] == [
        ("repeated_command_failure", "deploy"),
        ("user_rejected_action", "rm"),
        ("user_rejected_action", None),
        ("hook_block", "git push"),
    ]


def test_a_gap_opens_and_closes_as_the_session_grows(home, repo, view):
    session = home.session(repo, at="2026-03-10T10:00:00Z").user("Go").edit("a.py").run("pytest", "1 failed", 1)
    session.edit("docs/a.md")
    home.ingest()
    assert view("verification-gaps", "gap") == [("last_check_red",)]
    session.edit("requirements.txt").run("cat test.py")
    home.ingest()
    assert view("verification-gaps", "edits verification_commands gap") == [(2, 1, "not_after_last_edit")]
    subagent(home, session, "2026-03-10T11:00:00Z").user("Check it").run("npm run lint")
    home.ingest()
    assert view("verification-gaps", "gap") == []
    assert view("workflow-impact", "sessions avg_subagent_dispatches") == [(1, 1)]


def test_tokens_are_estimated_only_without_counters(home, repo, view):
    codex_session(home, repo, "uncounted", request="é" * 100_000)
    home.ingest()
    [(prompt, ratio, estimated)] = view("cache-health", "prompt_tokens cache_read_ratio estimated_tokens")
    # 200,000 bytes of request, and under 100 of everything else.
    assert (prompt, ratio) == (None, None) and 50_000 < estimated < 50_025
    assert view("token-impact", "avg_prompt_tokens estimated_share") == [(None, 1)]


def test_graph_health_names_what_is_broken(home, repo, view):
    subagent(home, home.session(repo), NOW).user("Look around")
    commit(repo, 10, "Start", "a.py")
    git(repo, "remote", "add", "origin", "https://example.com/a/shop")
    git(home.path, "clone", "-q", repo, fork := home.path / "fork")
    git(fork, "remote", "set-url", "origin", "https://example.com/b/shop")
    home.session(fork).user("Hello")
    home.ingest()
    counts = {check: count for check, count in view("graph-health", "check count") if count}
    assert counts == {"provider_event_integrity": 1, "repository_sibling": 1}


def test_chains_follow_new_commits_and_reverts(home, repo, view):
    home.session(repo).user("Hello")
    commit(repo, 1, "feat: old", "app/a.py", "CHANGELOG.md")
    newer = commit(repo, 2, "Add more", "app/a.py")
    commit(repo, 3, "feat: sweep", "app/a.py", *(f"app/{n}.py" for n in range(50)))
    commit(repo, 4, "fix: wording", "CHANGELOG.md")
    home.ingest()
    assert view("post-feature-fixes", "fix_commit") == []
    fix = commit(repo, 5, "fix(app): crash", "app/a.py")
    revert = commit(repo, 19, 'Revert "something"', "app/a.py", body=f"This reverts commit {newer}.")
    commit(repo, 6, "hotfix: again", "app/a.py")
    home.ingest()
    chains = dict(view("post-feature-fixes", "fix_commit feature_commit"))
    assert (len(chains), chains[fix], chains[revert]) == (3, newer, newer)
    assert view("skill-candidates", "confidence fix_chain_count status") == [("high", 3, "candidate")]


@pytest.mark.parametrize("is_checkout", [True, False])
def test_sessions_commits_stand_in_where_git_has_none(home, repo, view, is_checkout):
    session = home.session(repo if is_checkout else home.path / "gone").user("Go").edit("app/a.py").edit("app/b.py")
    session.run("git commit -am x", "[main 1111111] feat: cart").run("git commit --amend", "[main 2222222] feat: cart")
    session.edit("app/b.py").run("git commit -am x", "[main 3333333] fix: total")
    home.ingest()
    assert view("closure", "kind commits") == [("feature", 1), ("fix", 1)]
    assert view("post-feature-fixes", "feature_commit fix_message overlap_files") == [
        ("1111111", "fix: total", ["app/b.py"])
    ]
    if is_checkout:
        commit(repo, 12, "docs: start", "README.md")
        home.ingest()
        assert (view("closure", "kind commits"), view("skill-candidates", "name")) == ([("docs", 1)], [])


def test_a_bad_epoch_is_named(home):
    home.configure('[[epochs]]\nname = "x"\nstarts_at = "soon"\n')
    done = home.run("insights", "token-impact")
    assert done.code == 2 and "soon" in done.err


def test_text_cannot_act_on_the_terminal(home, repo):
    home.session(repo).user("Go").say("Done").user("No, \x1b[2Jnot\x07 that")
    home.ingest()
    assert "No, not that" in home.ax("insights", "reactions")


@pytest.fixture
def misread(home, repo):
    """A session whose transcript is gone, stored as older rules might have left it."""
    session = home.session(repo).user("Go").run("frob", "frob: command not found", 127).user("No, not like that")
    home.ingest()
    os.remove(session.path)
    write("""UPDATE turn_row SET intent = 'organic_task', cue = NULL WHERE kind = 'human';
        UPDATE tool_call_row SET outcome = 'guardrail'; UPDATE session SET corrections = 0; DELETE FROM friction""")


@pytest.mark.usefixtures("misread")
def test_derive_intents(home):
    changes = {"considered": 3, "changed": 1, "by_transition": {"organic_task -> correction": 1}}
    assert home.json("derive", "intents", "--dry-run") == changes | {"dry_run": True}
    assert home.json("derive", "intents") == changes | {"dry_run": False}
    assert home.json("derive", "intents")["changed"] == 0
    assert home.sql("SELECT corrections FROM session") == [(1,)]


@pytest.mark.usefixtures("misread")
def test_derive_signals(home):
    assert home.json("derive", "signals", "--since=1")["sessions"] == 0
    counts = home.json("derive", "signals")
    assert (counts["corrections"], counts["friction"], counts["diagnostics"]) == (1, 2, 1)


@pytest.mark.usefixtures("misread")
def test_new_rules_reach_archived_sessions(home, view):
    write("UPDATE session SET folded_by = 'older'")
    home.ingest()
    assert view("friction", "kind") == [("user_correction",), ("tool_error",)]


@pytest.mark.parametrize(
    "command", ["derive signals", "derive intents", "classifiers graph", "classifiers label-mining"]
)
def test_other_commands_on_an_empty_graph(home, command):
    assert "ax ingest" in " ".join(home.ax(*command.split()).split())
