"""`ax remember`, `ax lessons add`, retros' proposals and the review."""

import json
import os
import sys
import time
from pathlib import Path

import pytest
from harnesses.terminal import Terminal, wait_for
from support.learning import CHECK, DRAFTS, history


def told(home, place):
    return home.told("SessionStart", home.session(place), source="startup")


def proposed(*cited, **fields):
    evidence = [{"session_id": session.id, "quote": quote} for session, quote in cited]
    return json.dumps({"text": DRAFTS, "evidence": evidence, "check": None} | fields)


def add(home, *cited, **fields):
    return home.json("lessons", "add", "--from-file=-", stdin=proposed(*cited, **fields))


def test_what_the_user_says_is_told_at_once_and_only_where_it_was_said(home, repo, monkeypatch):
    other = home.repository("blog")
    first = home.json("remember", DRAFTS, "--check", json.dumps(CHECK), "--write")
    assert (first["status"], first["sessions"]) == ("told", 0) and DRAFTS in Path(first["written_in"]).read_text()
    assert home.json("remember", "open", "pull requests as drafts")["id"] == first["id"]
    home.ax("remember", "Answer in French", "--global")
    home.ax("remember", "Prices are in cents")
    assert "in cents" in told(home, repo) and "French" in (there := told(home, other)) and "cents" not in there
    assert "`when`" in home.run("remember", "x", "--check", "{}").err
    monkeypatch.chdir(home.path)
    assert "--global" in home.run("remember", "Be brief").err


def test_a_wish_of_a_known_shape_gets_a_check_that_waits_to_be_enforced(home, repo):
    home.session(repo).user("go").edit("cart.py").run("gh pr create --fill")
    home.ingest()
    done = home.json("remember", "Run `make lint` before you open a pull request")
    assert (done["replay"]["breaches"], done["next"][0]["action"]) == (1, "lessons enforce")
    assert done["replay"]["description"].endswith("and running `gh pr create`: run `make lint`.")
    assert not home.json("lessons", "show", done["id"])["lesson"]["is_enforced"]
    home.ax("lessons", "edit", done["id"], "--check", json.dumps(CHECK))
    assert home.json("remember", done["text"])["check"] == CHECK
    assert home.json("remember", "If it is slow, run `make bench` before you push")["check"] is None


def test_ax_verifies_quotes_and_counts_the_sessions(home, repo):
    one, two = history(home, repo)
    done = add(home, (one, "should  be\na draft PR"), (one, "a draft PR"), (two, "I never said this"), check=CHECK)
    assert (done["status"], done["sessions"], len(done["dropped"])) == ("suggested", 1, 1)
    assert done["replay"]["breaches"] == 2 and DRAFTS not in told(home, repo)
    again = add(home, (two, "not a draft PR"), text="Open the pull requests as drafts")
    assert (again["id"], again["sessions"]) == (done["id"], 2)
    home.ax("lessons", "mute", done["id"])
    assert add(home, (two, "why is it not"))["status"] == "muted"


def test_only_a_cause_may_rest_on_what_no_person_typed(home, repo):
    session = home.session(repo).user("Look:\n```\nthe port is taken\n```").run("./serve", "bind: address in use", 1)
    session.say("Another server is running.")
    home.ingest()
    for quote in ("the port is taken", "address in use", "Another server is running", "./serve"):
        done = home.run("lessons", "add", "--from-file=-", stdin=proposed((session, quote)))
        assert done.code == 2 and "no person typed this" in done.err
    assert add(home, (session, "address in use"), kind="cause", trigger="address in use")["status"] == "suggested"


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"evidence": []}, "from 1 to 200 quotes"),
        ({"evidence": [{"session_id": "unknown", "quote": "a draft PR"}]}, "No session has an id"),
        ({"evidence": [{"session_id": "session-0001", "quote": "a"}]}, "too few to tell"),
        ({"text": " "}, "needs some text"),
        ({"text": 3}, "$.text"),
        ({"status": "told"}, "unknown field `status`"),
        ({"check": {"when": "never"}}, "`when`"),
        ({"trigger": "out of cheese"}, "matches nothing"),
    ],
)
def test_a_bad_lesson_is_refused_with_its_cause(home, repo, fields, words):
    one, _ = history(home, repo)
    done = home.run("lessons", "add", "--from-file=-", stdin="\ufeff" + proposed((one, "a draft PR"), **fields))
    assert done.code == 2 and words in done.err and home.json("lessons")["lessons"] == []


def test_what_a_retro_or_a_plan_proposes_is_verified(home, repo):
    one, _ = history(home, repo)
    entry = {"form": "guidance", "hypothesis": "It was asked for"}
    proposals = [
        entry | {"title": "Drafts", "text": DRAFTS, "quote": "should be a draft PR"},
        entry | {"title": "Invented", "text": "Skip reviews.", "quote": "no need for a review"},
        entry | {"title": "Unmeasurable", "text": "Warm the cache.", "trigger": "failure:make cache"},
    ]
    retro = json.dumps({"tried": "Coupons", "proposals": proposals})
    assert len(home.json("retro", "emit", "--session", one.id, "--from-file=-", stdin=retro)["fed"]) == 2
    [lesson] = [one for one in home.json("lessons")["lessons"] if one["kind"] == "wish"]
    assert (lesson["text"], lesson["author"], lesson["status"]) == (DRAFTS, "agent", "suggested")
    assert home.sql("SELECT artifact ->> 'title', measured_by FROM lesson WHERE kind = 'retro_entry'") == [
        ("Unmeasurable", None)
    ]

    (repo / "plan.md").write_text("The plan")
    plan = ("retro", "plan", "--slug=x", "--form=guidance", "--hypothesis=h", "--plan-path=plan.md")
    assert "matches no past session" in home.run(*plan, "--title=Cache", "--trigger=failure:make cache").err
    home.ax("lessons", "mute", lesson["id"])
    assert home.run(*plan, f"--title={DRAFTS}").code == 3


def test_a_review_takes_one_key_for_each(home, repo):
    one, two = history(home, repo)
    add(home, (one, "a draft PR"), (two, "a draft PR"), check=CHECK)
    for text in ("Name branches by ticket.", "Squash every merge.", "Tag the reviewer.", "Keep titles short."):
        add(home, (one, "Add a coupon field"), text=text)
    order = [one["lesson"]["id"] for one in home.json("lessons", "review")["suggestions"]]
    with Terminal([sys.executable, "-m", "axctl", "lessons", "review"]) as terminal:

        def press(keys, offers):
            wait_for(lambda: terminal.text().count("[q]uit") == offers, terminal.text)
            time.sleep(0.3)
            os.write(terminal._keyboard, keys.encode())

        press("f", 1)
        press("e", 2)
        terminal.expect("Wording:")
        terminal.enter(" Really.")
        for offers, key in enumerate("awrs", 3):
            press(key, offers)
        terminal.expect("1 accepted, 1 written down, 1 to enforce, 1 rejected, 1 left for later.")
    found = {one["id"]: one for one in home.json("lessons", "--all")["lessons"]}
    enforced, edited, written, rejected, skipped = map(found.get, order)
    assert enforced["is_enforced"] and edited["status"] == "told" and edited["text"].endswith(". Really.")
    assert written["written_in"] and (rejected["status"], skipped["status"]) == ("muted", "suggested")
