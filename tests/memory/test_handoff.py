"""From transcripts to `ax handoff`."""

import random
import threading
from contextlib import ExitStack

import pytest
from support.home import git

from axctl.base import clock
from axctl.ingest import lock

RED = "FAILED tests/test_vat.py::test_rounding - assert 1 == 2\n=== 1 failed, 4 passed in 0.31s ==="
REJECTED = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected. To tell you how to proceed, "
    "the user said:\nLeave the database alone"
)


@pytest.fixture
def shop(repo):
    git(repo, "commit", "--allow-empty", "-qm", "Start")
    git(repo, "checkout", "-qb", "vat")
    return repo


def begun(home, shop):
    session = home.session(shop, gitBranch="vat").user("Round the VAT on each invoice line, as the tax office asks")
    session.edit("vat.py", "round(total)", "quantize(total)").edit("vat.py", "quantize(total)", "round(total)")
    session.say("The cause is that totals are rounded twice.\n\n1. Round once\n2. Keep cents\n\nWhich should I take?")
    session.user("Yes, the second one").tool("Bash", {"command": "make migrate"}, REJECTED, failed=True)
    return session.say("Understood.").user("Never use floats for money in this module").say("Noted.").user("ok")


def test_it_holds_every_part(home, shop):
    first = begun(home, shop).say("Fine.")
    todos = [{"content": "Update the credit notes", "status": "pending"}, {"content": "Read it", "status": "completed"}]
    second = (
        home.session(shop, gitBranch="vat").user("Carry on with the credit notes").tool("TodoWrite", {"todos": todos})
    )
    second.run("git commit -am 'Keep cents'", "[vat 1a2b3c4] Keep cents").run("pytest", RED, 1).edit("notes.py")
    second.tool("Bash", {"command": "npm run dev", "run_in_background": True}, "Started")
    second.say("Credit notes still round twice. Should I change the export too?")
    git(shop, "commit", "--allow-empty", "-qm", "Bump the version")
    (shop / "draft.md").write_text("x")
    found = home.json("handoff")
    assert found["sessions"] == [first.id, second.id]
    parts = dict(part.split("\n", 1) for part in found["text"].split("\n## ")[1:])
    expected = {
        "Goal": ["Round the VAT on each invoice line"],
        "What the person said": ['To "2. Keep cents": "Yes, the second one"', "Leave the database", "Never use floats"],
        "What the agent found and decided": ["totals are rounded twice"],
        "Dead ends": ["An edit of vat.py was taken back: `quantize(total)`", "turned down `make migrate`"],
        "Still open": ["Should I change the export too?", "Update the credit notes"],
        "State": ["test_rounding", "1 failed, 4 passed", "files were edited since", "1a2b3c4", "npm run dev"],
        "Since then": ["Bump the version", "draft.md"],
    }
    assert [(name, one) for name, wanted in expected.items() for one in wanted if one not in parts[name]] == []
    assert '"ok"' not in found["text"]
    assert "Read it" not in found["text"]


def test_a_session_is_handed_over_as_of_its_end(home, shop):
    first = begun(home, shop)
    home.session(shop, gitBranch="vat").user("Drop all of that and use the library").say("Done.")
    assert "use the library" not in home.ax("handoff", first.id)
    assert "use the library" in home.ax("handoff", "--branch=vat")


def test_the_default_branch_gives_its_latest_session_and_briefly(home, repo):
    home.session(repo).user("Rename the cart module").say("Renamed.")
    latest = home.session(repo).user("Fix the typo in the README").edit("README.md").say("Fixed.")
    home.session(repo, entrypoint="sdk-cli").user("Write a commit message").say("Fix a typo")
    found = home.json("handoff")
    assert found["sessions"] == [latest.id]
    assert len(found["text"]) < 600


def test_a_pull_request_names_its_thread(home, shop):
    session = begun(home, shop).run("gh pr create --fill", "https://example.com/acme/shop/pull/12").say("Opened.")
    git(shop, "checkout", "-q", "main")
    found = home.json("handoff", "--pr=12")
    assert (found["sessions"], found["branch"]) == ([session.id], "vat")
    assert "Pull request #12" in found["text"]


def test_a_session_whose_checkout_was_switched_under_it_is_not_in_the_thread(home, shop):
    bystander = home.session(shop, at="2026-01-01T10:00:00Z").user("Audit the telemetry module")
    bystander.fields["gitBranch"] = "vat"
    bystander.say("Reading.").say("It is sound.")
    worker = home.session(shop, at="2026-01-01T10:00:01Z", gitBranch="vat").user("Round the VAT").say("One").say("Two")
    assert home.json("handoff")["sessions"] == [worker.id]


def test_wrappers_logs_and_repeats_are_left_out(home, shop):
    log = "\n".join(f"2026-01-01 10:00:{second:02} INFO worker {second} is idle" for second in range(40))
    session = home.session(shop, gitBranch="vat").user(
        "<system-reminder>Be brief</system-reminder>Round the VAT per line"
    )
    session.user("Base directory for this skill: /skills/vat\n\nAlways consult the tables").say(
        "Rounding is per line now."
    )
    for _ in range(2):
        session.user(f"Why does the worker hang here?\n{log}").say("It hangs because the queue is never drained.")
    text = home.ax("handoff")
    assert [one for one in ("Be brief", "consult the tables", "is idle") if one in text] == []
    assert text.count("Why does the worker hang") == text.count("never drained") == 1


def test_a_rate_limit_is_what_is_open(home, shop):
    begun(home, shop).run("pytest", RED, 1).say("You've hit your limit · resets 3pm")
    assert "The agent stopped on an error: \"You've hit your limit" in home.ax("handoff")


def test_a_narrower_pass_does_not_hide_a_red_run(home, shop):
    session = begun(home, shop).run("pytest", RED, 1).run("pytest tests/test_cart.py", "=== 2 passed in 0.1s ===")
    assert "test_rounding" in home.ax("handoff")
    session.run("pytest -q", "5 passed in 0.1s")
    assert "test_rounding" not in home.ax("handoff")


def test_any_limit_holds_and_the_cut_is_named(home, shop):
    chance = random.Random(3)

    def prose(most):
        words = [
            f"{chance.choice(['not', 'vat', 'Straße'])}{chance.randrange(9999)}" for _ in range(chance.randint(5, most))
        ]
        return " ".join(word + "." * (chance.random() < 0.1) for word in words)

    for _ in range(12):
        session = home.session(shop, gitBranch="vat")
        for _ in range(8):
            session.user(prose(300)).run("pytest " + prose(30), RED, 1).say(f"{prose(200)}\n{prose(30)}?")
    for limit in (1_000, 1_700, 4_000, 9_000, 20_000):
        text = home.json("handoff", f"--max-chars={limit}")["text"]
        assert limit / 2 < len(text) <= limit
        assert "Left out: " in text


def test_a_forgotten_session_is_in_no_handoff(home, shop):
    first = begun(home, shop)
    second = home.session(shop, gitBranch="vat").user("Carry on with the credit notes").say("Done.")
    home.ingest()
    home.ax("forget", first.id, "--yes")
    found = home.json("handoff")
    assert found["sessions"] == [second.id]
    assert "floats" not in found["text"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--branch=nope"], "No session has worked on the branch nope. The latest were on: vat"),
        (["feedbeef"], "No session has an id that starts with feedbeef"),
        (["--pr=7"], "pull request #7"),
        (["--pr=7", "--branch=vat"], "Give only one"),
        (["--max-chars=20"], "at least 1,000 characters"),
    ],
)
def test_bad_input_is_named(home, shop, arguments, message):
    begun(home, shop)
    done = home.run("handoff", *arguments)
    assert done.code
    assert message in done.err


def test_it_waits_for_the_ingest_that_a_sessions_end_started(home, shop):
    home.ingest()
    session, running = begun(home, shop), ExitStack()
    running.enter_context(lock.attempt())
    threading.Timer(0.3, running.close).start()
    assert home.json("handoff")["sessions"] == [session.id]


def test_words_without_spaces_are_quoted(home, shop):
    request, finding = (
        "\u8bf7\u6309\u884c\u8ba1\u7b97\u589e\u503c\u7a0e",
        "\u539f\u56e0\u662f\u603b\u989d\u88ab\u56db\u820d\u4e94\u5165\u4e86\u4e24\u6b21\u3002",
    )
    home.session(shop, gitBranch="vat").user(request).say(finding).user("Carry on with the credit notes").say("Done.")
    text = home.ax("handoff")
    assert (request in text, finding in text) == (True, True)


@pytest.mark.parametrize("apostrophe", ["'", "\u2019"])
def test_progress_reports_are_left_out_however_the_apostrophe_is_written(home, shop, apostrophe):
    session = home.session(shop, gitBranch="vat").user("Round the VAT on each invoice line")
    for report in (
        "I'm checking the export next, but only the credit notes.",
        "The build is still active and has not printed anything.",
        "The total is still wrong because the export rounds twice.",
        "The export doesn't read the rate from the invoice table.",
    ):
        session.say(report.replace("'", apostrophe)).run("ls")
    session.say("The import still uses floats for every amount.")
    text = home.json("handoff")["text"]
    assert [one for one in ("checking", "active", "rounds twice", "invoice table", "floats") if one in text] == [
        "rounds twice",
        "invoice table",
        "floats",
    ]


@pytest.mark.parametrize(
    ("line", "output", "state"),
    [
        ("git add . && git commit -qm 'Keep cents'", "", '1 commit: "Keep cents".'),
        ("rtk git commit -m \"$(cat <<'EOF'\nKeep cents\n\nWhy.\nEOF\n)\"", "ok", '1 commit: "Keep cents".'),
        ("git commit -qam 'Keep cents'; git log -1 --oneline", "1a2b3c4 Keep cents", '1 commit: "Keep cents".'),
        ("git commit -q --amend --no-edit", "", "1 commit."),
        ("git commit -qam 'Keep cents' | tail -1", "hook failed", "Edited: vat.py."),
        ("git commit --dry-run -am 'Keep cents'", "", "Edited: vat.py."),
        ("rtk git commit -m 'Keep cents'", "ok (nothing to commit)", "Edited: vat.py."),
    ],
)
def test_a_commit_counts_without_gits_summary_line(home, shop, line, output, state):
    home.session(shop, gitBranch="vat").user("Round the VAT").edit("vat.py").run(line, output).say("Done.")
    assert state_of(home).split("\n")[1:] == [f"- {state}"]


def test_the_goal_is_that_of_the_session_that_began_first(home, shop):
    first = home.session(shop, gitBranch="vat").user("Round the VAT on each invoice line").say("Started.")
    aside = home.session(shop, gitBranch="vat").user("Explain how the export works").say("By month.")
    first.user("Carry on with the credit notes", timestamp=clock.days_ago(1))
    found = home.json("handoff")
    assert found["sessions"] == [aside.id, first.id]
    assert "Round the VAT" in found["text"].partition("## What")[0]


def test_words_typed_on_from_pasted_code_are_the_persons(home, shop):
    pasted = "if (vat) {\n    round(vat)\n    } else if (zero rate) {\n    }"
    home.session(shop, gitBranch="vat").user(f"I added {pasted} in vat.js, see what breaks but run no tests").say("Ok.")
    assert '] in vat.js, see what breaks but run no tests"' in home.json("handoff")["text"]


def state_of(home):
    home.ingest()
    return home.json("handoff")["text"].partition("## State\n")[2].partition("\n\n")[0]


@pytest.mark.parametrize(
    ("red", "green", "stands"),
    [
        ("cd api && pytest", "cd web && pytest", True),
        ("pytest", "pytest -k export", True),
        ("pytest", "pytest --deselect tests/test_vat.py::test_rounding", True),
        ("pytest", "git stash && pytest; git stash pop", True),
        ("pytest -k vat", "pytest", False),
        ("pytest tests --tb=short", "uv run pytest tests", False),
        ("pytest", "pytest tests/test_vat.py::test_rounding", False),
        ("pytest", "git stash && ls && git stash pop && pytest", False),
    ],
)
def test_a_red_check_stands_until_a_run_that_holds_it(home, shop, red, green, stands):
    session = home.session(shop, gitBranch="vat").user("Round the VAT").edit("vat.py").run(red, RED, 1)
    session.run(green, "4 passed in 0.1s").say("Done.")
    assert ("failed on" in state_of(home)) is stands
    assert home.json("failures", "--all")["failures"][0]["status"] == ("standing" if stands else "mended")


@pytest.mark.parametrize(("line", "is_edit"), [("sed -i s/1/2/ vat.py", True), ("echo x > /tmp/note", False)])
def test_an_edit_through_the_shell_comes_after_a_check(home, shop, line, is_edit):
    home.session(shop, gitBranch="vat").user("Round the VAT").run("pytest", "4 passed in 0.1s").run(line)
    assert ("files were edited since" in state_of(home)) is is_edit


def test_commits_that_were_amended_or_reset_are_gone(home, shop):
    session = home.session(shop, gitBranch="vat").user("Round the VAT").run("git commit -m wip", "[vat 1111111] wip")
    session.run("git commit --amend -m Cents", "[vat 2222222] Cents").run("git commit -m Try", "[vat 3333333] Try")
    session.run("git reset --soft HEAD~1")
    assert state_of(home) == '- 1 commit: 2222222 "Cents".'


@pytest.mark.parametrize(("merged", "is_own"), [("3 --squash", False), ("--squash 7", True), ("--squash", True)])
def test_only_its_own_pull_request_counts_as_merged(home, shop, merged, is_own):
    session = home.session(shop, gitBranch="vat").user("Round the VAT")
    session.run("gh pr create -f", "https://github.com/acme/shop/pull/7").run(f"gh pr merge {merged}")
    assert state_of(home) == f"- Pull request #7{', merged by the agent' * is_own}."


def test_another_repositorys_pull_request_is_not_this_ones(home, shop):
    git(shop, "remote", "add", "origin", "https://github.com/acme/shop.git")
    other = home.session(shop, gitBranch="docs").user("Update the site")
    other.run("gh pr create -f", "https://github.com/acme/site/pull/7")
    own = home.session(shop, gitBranch="vat").user("Round the VAT")
    own.run("gh pr create -f", "https://github.com/acme/shop/pull/7")
    assert home.json("handoff", "--pr=7")["sessions"] == [own.id]


def test_no_constraint_is_taken_for_a_paste_or_a_repeat(home, shop):
    said = ["Do not drop table A", "Do not drop table B", "[important] push nothing", "<select> is wrong, use radios"]
    session = home.session(shop, gitBranch="vat").user("Round the VAT").edit("vat.py")
    for words in said:
        session.say("Understood.").user(words)
    text = home.json("handoff")["text"]
    assert [words for words in said if words in text] == said


def test_a_short_slash_command_can_be_the_goal(home, shop):
    session = home.session(shop, gitBranch="vat").user("/release minor").run("npm version minor").say("Done.")
    session.user("and what about the two readme files?").say("They are current.")
    assert '## Goal\n- [1] "/release minor"' in home.json("handoff")["text"]
