import os
import shutil
import subprocess
from datetime import timedelta
from unittest import mock

import pytest
from support.home import git

from axctl.base import clock

START = clock.moment().replace(microsecond=0) - timedelta(days=5)


def at(minutes):
    return clock.stamp(START + timedelta(minutes=minutes))


def commit(repo, subject, minutes, *files, flags=()):
    """Gives what git printed."""
    for name in files:
        with open(repo / name, "a") as file:
            print(subject, file=file)
    git(repo, "add", "-A")
    with mock.patch.dict(os.environ, GIT_AUTHOR_DATE=at(minutes), GIT_COMMITTER_DATE=at(minutes)):
        return git(repo, "commit", "--allow-empty", "-m", subject, *flags)


def links(home):
    sql = "SELECT subject, session_id, evidence, confidence FROM produced JOIN git_commit USING (sha) ORDER BY 1, 2"
    return home.sql(sql)


def until(session, minutes):
    return session.user("thanks", timestamp=at(minutes))


def test_each_commit_keeps_only_its_strongest_evidence(home, repo):
    git(repo, "config", "user.email", "Dev@example.com")
    printed = commit(repo, "by command", 5, "a.py")
    commit(repo, "by file", 20, "b.py")
    commit(repo, "by time", 8, "c.py")
    commit(repo, "by a colleague", 9, "d.py", flags=["--author=Other <other@example.com>"])
    commit(repo, "too late", 45, "b.py")
    home.session(repo, "committer", at(0)).user("go").run("git add -A && git commit -m x", printed)
    until(home.session(repo, "editor", at(0)).user("go").edit("a.py").edit("b.py"), 10)
    home.ingest()
    assert links(home) == [
        ("by command", "committer", "command", "high"),
        ("by file", "editor", "files", "medium"),
        ("by time", "editor", "time", "low"),
    ]
    shown = home.json("sessions", "show", "editor")
    assert [one["subject"] for one in shown["commits"]] == ["by file"]


def test_reading_history_or_editing_afterwards_makes_no_link(home, repo):
    printed = commit(repo, "older", -5, "a.py")
    session = home.session(repo, at=at(0)).user("go").edit("a.py")
    session.run("git log --grep commit", printed).run("echo git commit", printed)
    session.run("git commit -q -m nothing; git log --oneline", git(repo, "log", "--oneline"))
    home.ingest()
    assert links(home) == []


def test_a_quiet_commit_is_linked_by_the_log_that_follows_it(home, repo):
    commit(repo, "older", -5, "a.py")
    commit(repo, "quiet", 10 / 60, "a.py")
    home.session(repo, "quiet-one", at(0)).user("go").run("git commit -qm x && git log --oneline", git(repo, "log"))
    home.ingest()
    assert links(home) == [("quiet", "quiet-one", "command", "high")]


@pytest.mark.parametrize("ingest_between", [True, False])
def test_a_link_follows_its_commit_through_an_amend(home, repo, ingest_between):
    home.session(repo, "maker", at(0)).user("go").run("git commit -m x", commit(repo, "add cart", 5, "a.py"))
    if ingest_between:
        home.ingest()
    (repo / "b.py").write_text("more")
    git(repo, "add", "-A")
    git(repo, "commit", "--amend", "--no-edit")
    home.ingest()
    head = git(repo, "rev-parse", "HEAD")
    assert home.sql("SELECT sha FROM git_commit") == [(head,)]
    assert home.sql("SELECT sha, confidence FROM produced") == [(head, "high")]
    assert [one["sha"] for one in home.json("sessions", "show", "maker")["commits"]] == [head]


def test_a_later_session_takes_over_a_weaker_link(home, repo):
    printed = commit(repo, "add cart", 5, "a.py")
    home.session(repo, "editor", at(0)).user("go").edit("a.py")
    home.ingest()
    home.session(repo, "committer", at(4)).user("go").run("git commit -m x", printed)
    home.ingest()
    assert links(home) == [("add cart", "committer", "command", "high")]


def test_files_of_all_branches_with_renames_binaries_and_odd_names(home, repo):
    commit(repo, "first", 1, "old.py", "caf\u00e9 \t\n.txt")
    git(repo, "checkout", "-qb", "side")
    git(repo, "mv", "old.py", "new.py")
    (repo / "logo.png").write_bytes(b"\0\1")
    commit(repo, "second API_KEY=abcd1234efgh", 2)
    commit(repo, "empty", 3)
    git(repo, "checkout", "-q", "main")
    git(repo, "merge", "--no-ff", "-m", "merge", "side")
    (repo / "loose.txt").write_text("x")
    home.session(repo, at=at(0)).user("go")
    home.ingest()
    sql = "SELECT subject, file, additions, deletions FROM git_commit LEFT JOIN commit_file USING (sha) ORDER BY ts, 2"
    assert home.sql(sql) == [
        ("first", "caf\u00e9 \t\n.txt", 1, 0),
        ("first", "old.py", 1, 0),
        ("second API_KEY=[REDACTED_SECRET]", "logo.png", None, None),
        ("second API_KEY=[REDACTED_SECRET]", "new.py", 0, 0),
        ("empty", None, None, None),
    ]
    assert home.sql("SELECT branch, head_sha, dirty FROM checkout") == [("main", git(repo, "rev-parse", "HEAD"), 1)]
    assert home.sql("SELECT default_branch FROM repository") == [("main",)]


def test_an_unchanged_repository_starts_no_program(home, repo):
    commit(repo, "first", 1, "a.py")
    git(repo, "worktree", "add", "-q", home.path / "tree")
    home.session(home.path / "tree", at=at(0)).user("go")
    home.ingest()
    with mock.patch.object(subprocess, "run", side_effect=AssertionError):
        home.ingest()
    commit(home.path / "tree", "second", 2, "a.py")
    home.ingest()
    assert home.sql("SELECT count(*) FROM git_commit") == [(2,)]


def test_worktrees_share_files_but_not_links_by_time(home, repo):
    git(repo, "config", "user.email", "dev@example.com")
    commit(repo, "first", -60, "a.py")
    tree = home.path / "tree"
    git(repo, "worktree", "add", "-q", "--detach", tree)
    commit(tree, "edited there", 2, "a.py")
    commit(tree, "made there", 3, "b.py")
    commit(repo, "made here", 4, "c.py")
    until(home.session(repo, "worker", at(0)).user("go").edit(str(tree / "a.py")), 10)
    home.ingest()
    assert links(home) == [("edited there", "worker", "files", "medium"), ("made here", "worker", "time", "low")]
    assert home.sql("SELECT worktree_name FROM checkout ORDER BY path") == [(None,), ("tree",)]


def test_commits_outlive_their_clone_also_through_a_reset(home, repo, monkeypatch):
    home.session(repo, "maker", at(0)).user("go").run("git commit -m x", commit(repo, "add cart", 5, "a.py"))
    home.ingest()
    monkeypatch.chdir(home.path)
    shutil.rmtree(repo)
    home.ingest("--reset")
    assert links(home) == [("add cart", "maker", "command", "high")]


def test_history_reaches_back_to_the_oldest_session(home, repo):
    day = 24 * 60
    commit(repo, "ancient", -200 * day, "a.py")
    commit(repo, "old", -90 * day, "a.py")
    commit(repo, "recent", 0, "a.py")
    home.session(repo, at=at(0)).user("go")
    home.ingest()
    assert home.sql("SELECT subject FROM git_commit") == [("recent",)]
    home.session(repo, at=at(-100 * day)).user("go")
    home.ingest()
    assert home.sql("SELECT subject FROM git_commit ORDER BY ts") == [("old",), ("recent",)]


def test_listed_repositories_are_read_and_a_bad_line_is_named(home, repo):
    commit(repo, "add checkout page", 1, "a.py")
    home.ingest()
    (home.path / ".local/share/ax/ax-repos.txt").write_bytes(b"\xef\xbb\xbf~/shop\r\n# note\r\n\r\n/no/where\r\n")
    [problem] = home.ingest()["skipped"]
    assert (problem["line"], problem["reason"]) == (4, "/no/where is not a git checkout")
    [hit] = home.json("recall", "pages", "--sources=commit")["commits"]
    assert (hit["project"], hit["snippet"]) == ("shop", "add checkout page")


def test_a_broken_repository_affects_only_itself(home, repo):
    commit(repo, "fine", 1, "a.py")
    broken = home.repository("broken")
    (broken / ".git/refs/heads/main").write_text("1" * 40 + "\n")
    for place in (repo, broken):
        home.session(place, at=at(0)).user("go")
    assert [problem["path"] for problem in home.ingest()["skipped"]] == [str(broken)]
    assert home.sql("SELECT subject FROM git_commit") == [("fine",)]


def test_a_session_with_no_branch_takes_that_of_its_commit(home, repo):
    home.session(repo, gitBranch=None).user("go").run("git commit -m x", "[fix/cart (root-commit) abc1234] x")
    home.ingest()
    assert home.json("sessions", "list")["sessions"][0]["branch"] == "fix/cart"


def test_near_and_costs_for_a_commit(home, repo):
    commit(repo, "base", -100, "a.py")
    printed = commit(repo, "add cart", 60, "a.py")
    home.session(repo, "before-all", at(-200)).user("go")
    home.session(repo, "the-maker", at(0)).user("go").run("git commit -m x", printed)
    home.session(repo, "bystander", at(30)).user("go").say("hi")
    home.session(home.repository("other"), "elsewhere", at(30)).user("go")
    home.ingest()
    near = home.json("sessions", "near", "HEAD")["sessions"]
    assert [(one["id"], one["produced"]) for one in near] == [("the-maker", "high"), ("bystander", None)]
    assert len(home.json("sessions", "near", "HEAD~1")["sessions"]) == 3
    costs = home.json("costs", "for", "--commit", "main")
    assert costs["links"] == [
        {"session_id": "the-maker", "evidence": "command", "confidence": "high", "other_commits": 0}
    ]
    assert costs["total"]["output_tokens"] == 200
    assert home.json("costs", "for", "--commit", "HEAD~1")["rows"] == []
    assert home.run("sessions", "near", "--", "--all").code == 1


def test_forgetting_a_session_drops_its_links(home, repo):
    home.session(repo, "maker", at(0)).user("go").run("git commit -m x", commit(repo, "add cart", 5, "a.py"))
    home.ingest()
    home.ax("forget", "maker", "--yes")
    assert home.sql("SELECT session_id FROM produced UNION ALL SELECT session_id FROM reported_commit") == []


def test_show_names_the_later_fix_of_a_commit(home, repo):
    home.session(repo, "maker", at(0)).user("go").run("git commit -m x", commit(repo, "feat: add cart", 5, "a.py"))
    commit(repo, "fix: empty cart", 600, "a.py")
    home.ingest()
    [made] = home.json("sessions", "show", "maker")["commits"]
    assert [fix["subject"] for fix in made["later_fixes"]] == ["fix: empty cart"]


def test_a_partial_clone_is_read_without_fetching(home, repo):
    commit(repo, "first", 1, "a.py")
    commit(repo, "second", 2, "a.py")
    git(repo, "config", "uploadpack.allowFilter", "true")
    git(home.path, "clone", "-q", "--filter=blob:none", f"file://{repo}", "partial")
    home.session(home.path / "partial", at=at(0)).user("go")
    home.ingest()
    assert home.sql("SELECT file, additions FROM commit_file") == [("a.py", None)] * 2


def test_a_repository_that_gains_a_remote_keeps_its_history(home, repo):
    commit(repo, "first", 1, "a.py")
    home.session(repo, at=at(0)).user("go")
    home.ingest()
    git(repo, "remote", "add", "origin", "git@example.com:acme/store.git")
    home.session(repo, at=at(5)).user("go")
    home.ingest()
    assert [one["project"] for one in home.json("sessions", "list")["sessions"]] == ["store", "store"]
    assert home.sql("SELECT name FROM git_commit JOIN repository ON id = repository_id") == [("store",)]


def test_a_session_is_not_credited_with_what_a_parallel_one_committed(home, repo):
    git(repo, "config", "user.email", "dev@example.com")
    commit(repo, "Round the total", 5, "a.py")
    commit(repo, "Add tax", 12, "b.py", "c.py")
    commit(repo, "Add shipping", 20, "b.py")
    commit(repo, "A colleague's", 22, "c.py", "d.py", flags=["--author=Other <other@example.com>"])
    quiet = home.session(repo, "quiet", at(4.85)).user("go").run("git commit -qam 'Round the total'")
    taxes = home.session(repo, "taxes", at(10)).user("go").edit("b.py").edit("c.py")
    onlooker = home.session(repo, "onlooker", at(0)).user("go").edit("a.py").edit("d.py")
    shipping = home.session(repo, "shipping", at(15)).user("go").edit("b.py")
    for session in (quiet, taxes, onlooker, shipping):
        until(session, 30)
    home.ingest()
    assert links(home) == [
        ("Add shipping", "shipping", "files", "medium"),
        ("Add tax", "taxes", "files", "medium"),
        ("Round the total", "quiet", "command", "high"),
    ]


def test_a_commit_made_in_one_worktree_is_not_that_of_a_session_in_another(home, repo):
    commit(repo, "Start", -60, "a.py")
    git(repo, "worktree", "add", "-b", "cart", tree := home.path / "cart")
    commit(tree, "Add a cart", 10, "a.py")
    home.session(tree, "maker", at(0)).user("go").edit("a.py")
    home.session(repo, "parallel", at(5)).user("go").edit("a.py")
    home.ingest()
    assert links(home) == [("Add a cart", "maker", "files", "medium")]


@pytest.mark.parametrize("line", ["cd {} && git commit -m x", "git status; cd {}; git commit -m x", "git -C {} commit"])
def test_a_commit_counts_for_the_repository_that_it_was_made_in(home, repo, line):
    blog, gone = home.repository("blog"), home.path / "scratch/fix"
    home.session(blog, at=at(-60)).user("Look").say("Done.")
    session = home.session(repo, at=at(0)).user("Go").run(f"git worktree add {gone}")
    session.run(line.format(home.path / "notes"), "[notes 1234abc] In a stranger")
    session.run(line.format(gone), "[fix 5678abc] In a deleted worktree")
    session.run(line.format(blog), commit(blog, "In the blog", 34 / 60, "a"))
    for _ in range(4):
        session.run("ls")
    home.ingest()

    def made(*flags):
        return {one["subject"]: one["project"] for one in home.json("week", "--since=30", *flags)["done"]["commits"]}

    assert made() == {"In a deleted worktree": "shop", "In the blog": "blog"}
    assert made("--project=shop") == {"In a deleted worktree": "shop"}
