"""Asking an agent, with a script in the place of its program."""

import json
import shutil
import sys

import pytest
from support.learning import DRAFTS, history
from support.needs import ROOT

from axctl.lessons.learning import run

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

    def install(body=_ANSWERS):
        (folder / "pi").write_text(_PROGRAM + body)
        (folder / "pi").chmod(0o755)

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
