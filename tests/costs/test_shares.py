"""A request belongs to one pull request, branch or commit."""

import os
import random
import subprocess

import pytest
from pytest import approx

from axctl.base import clock

# Of each request in a made-up transcript.
EACH = (10 * 3 + 200 * 15 + 30_000 * 0.3 + 1_000 * 3.75) / 1e6


def requests(home, *selector):
    return home.json("costs", "for", *selector)["total"]["requests"]


def on(session, branch):
    session.fields["gitBranch"] = branch
    return session


def open_pull_request(session, number, flags="--fill"):
    return session.run(f"gh pr create {flags}", f"https://example.com/acme/shop/pull/{number}")


def test_a_session_is_split_among_the_pull_requests_that_it_opened(home, repo):
    session = home.session(repo).user("fix both").say("looking")
    open_pull_request(on(session, "fix/a").edit("a.py"), 1)
    on(session, "main").say("next").say("reading")
    open_pull_request(on(session, "fix/b").edit("b.py").edit("c.py"), 2)
    on(session, "fix/a").say("a reviewer's wish")
    on(session, "spike").say("something else")
    on(home.session(repo), "fix/b").user("more").say("done")
    home.ingest()
    assert (requests(home, "--pr", 1), requests(home, "--pr", 2)) == (4, 6)
    found = home.json("costs", "for", "--pr", 1)
    assert found["total"]["cost_usd"] == approx(4 * EACH)
    assert "1 session also served other work" in found["evidence"]


def test_pull_requests_from_one_branch_are_split_where_each_was_opened(home, repo):
    session = on(home.session(repo), "work").user("go").say("one")
    open_pull_request(open_pull_request(session, 1).say("two").say("three"), 2).say("done")
    home.ingest()
    assert (requests(home, "--pr", 1), requests(home, "--pr", 2)) == (2, 4)


def test_the_head_that_the_command_names_is_the_branch(home, repo):
    on(home.session(repo), "fix/a").user("go").say("the work")
    open_pull_request(home.session(repo).user("open it"), 1, "--base main --head fix/a --fill")
    home.ingest()
    assert requests(home, "--pr", 1) == 2


@pytest.mark.parametrize("seed", range(5))
def test_shares_never_exceed_the_whole(home, repo, seed):
    chance, number = random.Random(seed), 0
    for _ in range(3):
        session = home.session(repo).user("go")
        for _ in range(12):
            on(session, chance.choice(["main", "a", "b"])).say("work")
            if chance.random() < 0.2:
                open_pull_request(session, number := number + 1)
            elif number and chance.random() < 0.2:
                session.line(type="pr-link", prNumber=chance.randint(1, number), prUrl="https://example.com/pull/1")
    home.ingest()
    whole = home.json("costs", "summary")["total"]["requests"]
    shares = [requests(home, "--pr", one) for one in range(1, number + 1)]
    assert all(shares) and sum(shares) <= whole
    assert sum(requests(home, "--branch", name, "--project", repo) for name in ("main", "a", "b")) == whole


def commit(session, repo, subject):
    (repo / subject).write_text(subject)
    when = clock.stamp(session._time)[:19] + "Z"
    git = ["git", "-c", "user.name=Dev", "-c", "user.email=dev@example.com", "-C", str(repo)]
    subprocess.run([*git, "add", "."], check=True)
    dated = os.environ | {"GIT_AUTHOR_DATE": when, "GIT_COMMITTER_DATE": when}
    done = subprocess.run([*git, "commit", "-m", subject], check=True, capture_output=True, text=True, env=dated)
    session.run(f"git commit -m {subject}", done.stdout)


def test_a_session_is_split_among_its_commits(home, repo, monkeypatch):
    session = home.session(repo).user("go").edit("first")
    commit(session, repo, "first")
    commit(session.say("next").say("thinking").edit("second"), repo, "second")
    session.say("done")
    home.ingest()
    monkeypatch.chdir(repo)
    assert (requests(home, "--commit", "HEAD~1"), requests(home, "--commit", "HEAD")) == (2, 5)


def test_a_branch_takes_a_calendar_period(home, repo):
    for day in ("2026-05-20", "2026-06-10", "2026-06-11"):
        on(home.session(repo, at=f"{day}T12:00:00Z"), "long").user("go").say("ok")
    home.ingest()
    assert requests(home, "--branch", "long", "--project", repo, "--month", "2026-06") == 2
