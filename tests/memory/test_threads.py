"""Which sessions are one piece of work."""

import random

from support.home import git

from axctl.memory.handoff.stretches import Position, split
from axctl.memory.handoff.threads import thread_of
from axctl.store import database


def threads(*sessions):
    with database.reading() as store:
        return [thread_of(store, session.id) for session in sessions]


def test_a_topic_branch_is_a_thread_and_a_trunk_is_not(home):
    shop = home.repository("shop")
    names = ["vat", "vat", "main", "main", "develop"]
    sessions = [home.session(shop, gitBranch=name).user("Round the VAT").say("Done.") for name in names]
    home.ingest()
    assert threads(*sessions) == ["branch:vat", "branch:vat", *(f"session:{one.id}" for one in sessions[2:])]


def test_a_plan_carried_into_a_new_session_continues_the_old_one(home):
    shop = home.repository("shop")
    planning = home.session(shop).user("Plan the VAT rounding").say("Here is a plan.")
    plan = f"Implement the following plan:\n\n# Round VAT\n\nread the full transcript at: {planning.path}"
    doing = home.session(shop).user(plan).say("Done.")
    home.ingest()
    assert threads(planning, doing) == [f"session:{planning.id}"] * 2


def test_talk_that_led_to_a_branch_belongs_to_it(home):
    session = home.session(home.repository("shop")).user("Why is the VAT off?").say("It rounds twice.").user("Fix it")
    session.fields["gitBranch"] = "vat"
    session.edit("vat.py").say("Fixed.").user("Merge it")
    session.fields["gitBranch"] = "main"
    session.say("Merged.").user("What is the weather?").say("No idea.")
    home.ingest()
    assert home.sql("SELECT branch, first_seq, last_seq FROM stretch") == [("vat", 1, 7), ("main", 8, 9)]


def test_a_renamed_branch_keeps_its_earlier_turns(home):
    session = home.session(home.repository("shop"), gitBranch="prague").user("Round the VAT").say("Done.")
    session.user("Name the branch").run("git branch -m vat")
    session.fields["gitBranch"] = "vat"
    session.say("Renamed.")
    home.ingest()
    assert home.sql("SELECT branch FROM stretch") == [("vat",)]


def test_the_reflog_gives_the_branch_where_a_harness_records_none(home, monkeypatch):
    shop = home.repository("shop")
    for day, command in ((1, "commit --allow-empty -m one"), (2, "checkout -b vat"), (4, "checkout main")):
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"2026-01-0{day}T12:00:00Z")
        git(shop, *command.split())
    sessions = [home.session(shop, at=f"2026-01-0{day}T12:00:00Z", gitBranch=None).user("Round it") for day in (3, 5)]
    home.ingest()
    assert threads(*sessions) == ["branch:vat", f"session:{sessions[1].id}"]


def test_stretches_cover_every_turn_once():
    chance = random.Random(7)
    for _ in range(300):
        turns = [
            Position(
                seq, f"2026-01-01T00:00:{seq:02}.000Z", chance.choice(["main", "a", "b", None]), chance.random() < 0.3
            )
            for seq in range(1, chance.randint(2, 30))
        ]
        found = split(turns, None, renames=chance.sample(range(30), 2))
        assert [seq for one in found for seq in range(one.first_seq, one.last_seq + 1)] == [one.seq for one in turns]
