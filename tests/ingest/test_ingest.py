"""Ingest is repeatable, incremental and forgiving."""

import json
import os
from pathlib import Path

from support.home import git

from axctl.ingest import lock, queue


def sessions(home):
    return {row["id"]: row for row in home.json("sessions", "list", "--include-subagents")["sessions"]}


def test_only_what_is_new_is_read(home, repo):
    session = home.session(repo).user("Add a cart").run("ls").say("Done.")
    home.ingest()
    assert "Nothing new" in home.ax("ingest")
    session.user("Thanks")
    assert "1 turn," in home.ax("ingest")
    row = sessions(home)[session.id]
    assert (row["turns"], row["tool_calls"], row["project"], row["summary"]) == (4, 1, "shop", "Add a cart")


def test_a_damaged_line_costs_only_itself(home, repo):
    session = home.session(repo).user("one")
    with open(session.path, "a") as file:
        file.write("{broken\n")
    session.say("two")
    assert [(one["path"], one["line"]) for one in home.ingest()["skipped"]] == [(session.path, 2)]
    assert sessions(home)[session.id]["turns"] == 2


def test_secrets_never_reach_the_data_directory(home, repo):
    secret = "ghp_" + "a1B2" * 9
    home.session(repo).user(f"use {secret}").run(f"echo {secret}", secret, 1).say(secret)
    home.ingest()
    stored = [path.read_bytes() for path in (home.path / ".local/share/ax").rglob("*") if path.is_file()]
    assert stored
    assert not any(secret[4:].encode() in content or secret[4:].lower().encode() in content for content in stored)


def test_a_forks_copied_history_counts_once(home, repo):
    parent = home.session(repo, "parent").user("one").run("ls").say("two")
    fork = home.session(repo, "a-fork")
    copied = [json.loads(line) | {"sessionId": fork.id} for line in Path(parent.path).read_text().splitlines()]
    Path(fork.path).write_text("".join(json.dumps(line) + "\n" for line in copied))
    fork.user("three")
    home.ingest()
    found = sessions(home)
    assert (found["parent"]["turns"], found["parent"]["parent_id"]) == (3, None)
    assert (found["a-fork"]["turns"], found["a-fork"]["tool_calls"], found["a-fork"]["parent_id"]) == (1, 0, "parent")


def test_clones_and_worktrees_are_one_repository(home):
    first = home.repository("first", "git@example.com:Team/Shop.git")
    second = home.repository("second", "https://example.com/team/shop")
    git(first, "commit", "--allow-empty", "-m", "start")
    git(first, "worktree", "add", home.path / "tree")
    for directory in (first / "deleted/folder", second, home.path / "tree", home.repository("first2")):
        home.session(directory).user("hello")
    home.ingest()
    assert sorted(row["project"] for row in sessions(home).values()) == ["first2", "shop", "shop", "shop"]


def test_a_repository_that_gains_a_remote_keeps_its_history(home, repo):
    home.session(repo).user("before")
    home.ingest()
    git(repo, "remote", "add", "origin", "https://example.com/team/store")
    home.session(repo).user("after")
    home.ingest()
    assert len({row["repository_id"] for row in sessions(home).values()}) == 1


def test_since_selects_files_and_a_dry_run_writes_nothing(home, repo):
    old, new = home.session(repo).user("old"), home.session(repo).user("new")
    os.utime(old.path, (0, 1e9))
    assert home.json("ingest", "--dry-run", "--stages=claude")["sources"][0]["pending_files"] == 2
    assert not (home.path / ".local").exists()
    home.ingest("--since=7d")
    assert list(sessions(home)) == [new.id]


def test_an_unknown_stage_lists_the_valid_ones(home):
    done = home.run("ingest", "--stages=nope")
    assert done.code == 2
    assert "claude" in done.err


def test_a_second_ingest_leaves_its_request_for_the_holder(home):
    with lock.attempt():
        assert f"pid {os.getpid()}" in home.ax("ingest")
    assert queue.waiting()
    home.ingest()
    assert not queue.waiting()
