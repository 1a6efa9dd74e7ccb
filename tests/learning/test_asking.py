"""Asking an agent, with a script in the place of its program."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support.learning import DRAFTS, history
from support.needs import ROOT

from axctl.ai import Agent
from axctl.lessons.learning import run
from axctl.setup import program

_PROGRAM = f"""#!{sys.executable}
import json, os, sys, time
sys.path.insert(0, {str(ROOT / "tests")!r})
from support.learning import reader
question = sys.stdin.read()
with open(os.path.expanduser("~/asked"), "a") as log:
    print(json.dumps([question, os.environ["AX_HOOKS"]]), file=log)
"""
_ANSWERS = "print(json.dumps({'result': reader(json.JSONDecoder().raw_decode(question)[0])}))"


@pytest.fixture(autouse=True)
def install(home, monkeypatch):
    """Nothing on the PATH but git, and what this installs as `pi`."""
    folder = home.path / "bin"
    folder.mkdir()
    (folder / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(folder))

    def install(body=_ANSWERS, name="pi"):
        (folder / name).write_text(_PROGRAM + body)
        (folder / name).chmod(0o755)

    return install


def asked(home):
    log = home.path / "asked"
    return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []


def test_nothing_is_sent_without_a_yes_or_past_the_limit(home, repo, install):
    history(home, repo)
    assert "No agent to ask" in home.run("learn").err
    assert "no `codex` on the PATH" in home.run("learn", "--agent=codex").err
    install()
    unasked = home.run("learn", "--model=claude-sonnet-4-5", stdin="y\n")
    assert unasked.code == 2 and "your Pi" in unasked.err and "about $0." in unasked.err
    assert "past $" in home.run("learn", "--yes", "--model=claude-sonnet-4-5", "--max-usd=0.01").err
    assert "price is not known" in home.run("learn", "--yes", "--model=homemade", "--max-usd=1").err
    assert home.json("learn", "--dry-run")["turns"] == 4
    assert asked(home) == []


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("sys.exit('No API key found for provider')", "is not logged in; run `pi`"),
        ("sys.exit('429 Too Many Requests')", "rate-limited"),
        ("sys.exit(question + 'The disk is full')", "Pi failed: The disk is full"),
        ("time.sleep(60)", "gave no answer in 3 seconds"),
        ("print('As a teapot, I would rather not.'); sys.exit()", "was invalid"),
    ],
)
def test_a_failure_is_named_and_loses_no_answer(home, repo, install, fault, words):
    history(home, repo)
    install(f"if '\"notes\"' in question: {fault}\n{_ANSWERS}")
    done = home.run("learn", "--yes", *(["--timeout=3"] if "sleep" in fault else []))
    assert done.code == 1 and words in done.err and "Run `ax learn` again" in done.err
    install()
    assert [one["text"] for one in home.json("learn", "--yes")["suggested"]] == [DRAFTS]
    assert sum("USER:" in question for question, _ in asked(home)) == 1
    assert {hooks for _, hooks in asked(home)} == {"off"}


def test_one_failure_in_a_round_keeps_the_other_answers(home, repo, install, monkeypatch):
    monkeypatch.setattr(run, "ROOM", 100)
    history(home, repo)
    install(f"if 'why is it' in question: sys.exit('quota exceeded')\n{_ANSWERS}")
    assert "of this run" in home.run("learn", "--yes").err
    assert 0 < home.json("learn", "--dry-run")["turns"] < 4


def test_an_agent_writes_a_retro(home, repo, install):
    history(home, repo)
    install("print(json.dumps(dict(tried='Add coupons', worked=None, failed=None, next=None, proposal=None)))")
    written = home.json("retro", "emit", "--ai", "--agent=pi")
    assert (written["source"], written["tried"]) == ("model", "Add coupons")


@pytest.mark.parametrize(
    "refusal", ["sys.exit('Against the usage policy')", "print('I would rather not.'); sys.exit()"]
)
def test_a_turn_that_is_refused_blocks_nothing_else(home, repo, install, refusal):
    home.session(repo).user("Pick the lock").say("No.")
    history(home, repo)
    install(f"if 'the lock' in question: {refusal}\n{_ANSWERS}")
    done = home.json("learn", "--yes")
    assert ([one["sessions"] for one in done["suggested"]], len(done["passed_over"])) == ([2], 1)
    assert home.json("learn", "--dry-run")["input_tokens"] == 0


def test_a_model_that_refuses_everything_is_soon_left_alone_and_nothing_is_lost(home, repo, install):
    session = home.session(repo)
    for number in range(200):
        session.user(f"Change part {number}").say("Done.")
    home.ingest()
    install("sys.exit('unknown option')")
    done = home.run("learn", "--yes")
    assert done.code == 1 and "unknown option" in done.err and len(asked(home)) < 16
    install()
    assert home.json("learn", "--dry-run")["turns"] == 200
    assert home.json("learn", "--yes")["requests_answered"] == 1


def test_one_session_with_a_small_model_does_not_set_the_price(home, repo, install):
    history(home, repo)
    usual = home.json("learn", "--dry-run")["priced_as"]
    path = Path(home.session(repo).user("Name this branch").say("fix-cart").path)
    path.write_text(path.read_text().replace(usual, "claude-haiku-4-5"))
    home.ingest()
    assert ("claude-haiku-4-5",) in home.sql("SELECT model FROM session")
    assert home.json("learn", "--dry-run")["priced_as"] == usual


def test_the_limit_holds_to_what_the_agent_says_it_spent(home, repo, install, monkeypatch):
    monkeypatch.setattr(run, "ROOM", 100)
    history(home, repo)
    install("print(json.dumps({'result': json.dumps({'result': []}), 'total_cost_usd': 0.9}))", "claude")
    assert "past $1" in home.run("learn", "--yes", "--max-usd=1").err
    assert len(asked(home)) == 1


def test_a_repair_is_counted(home, repo, install):
    home.session(repo).user("Tidy the cart").say("Done.")
    home.ingest()
    install(f"if 'was invalid' not in question: print('Sure!'); sys.exit()\n{_ANSWERS}")
    done = home.json("learn", "--yes")
    assert (done["requests_answered"], len(asked(home))) == (1, 2)
    assert done["input_tokens"] > 2 * len(home.path.joinpath("asked").read_text()) // 7 + 1_500


def test_a_second_run_waits_its_turn_and_a_signal_ends_the_agent(home, repo, install):
    history(home, repo)
    install("open(os.path.expanduser('~/pid'), 'w').write(f'{os.getpid()} {os.getcwd()}'); time.sleep(60)")
    with subprocess.Popen(program.command("learn", "--yes"), stderr=subprocess.DEVNULL) as first:
        while not ((mark := home.path / "pid").exists() and mark.read_text()):
            assert first.poll() is None
            time.sleep(0.05)
        second = home.run("learn", "--yes")
        first.send_signal(signal.SIGTERM)
    assert "Another `ax learn` is running" in second.err and len(asked(home)) == 1
    pid, folder = mark.read_text().split(" ", 1)
    assert first.returncode == 143 and not os.path.exists(folder)
    with pytest.raises(ProcessLookupError):
        os.kill(int(pid), 0)


def test_the_consent_names_private_files_and_what_the_agent_adds(home, repo, install):
    history(home, repo)
    for path in (repo / "CLAUDE.md", repo / "CLAUDE.local.md", home.path / ".claude/CLAUDE.md"):
        path.write_text("Be brief.\n")
    install(name="gemini")
    said = " ".join(home.run("learn").err.split())
    assert all(name in said for name in ("CLAUDE.local.md", "~/.claude/CLAUDE.md", "your global GEMINI.md"))


def test_a_mention_is_sent_escaped_and_its_quote_still_holds(home, repo, install):
    home.session(repo).user("always check @docs/style.md first").say("Done.")
    home.ingest()
    note = r'{"result": [{"known": null, "text": "Check it.", "said": [{"session": 1, "quote": "check \@docs"}]}]}'
    install(f"print({note!r} if 'USER:' in question else '{{\"result\": []}}')")
    assert home.json("learn", "--yes")["quotes_verified"] == 1
    assert not any(" @docs" in question for question, _ in asked(home))


def test_the_library_escapes_mentions_and_commands_by_itself(home, install):
    install("print(question)")
    assert Agent("pi")("Be brief.", "Read @.env").strip() == "Read @.env"
    Agent("pi")("Be brief.", "/deploy now")
    assert [question for question, _ in asked(home)] == [r"Read \@.env", r"\/deploy now"]
