import json
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.subagents import subagent

from axctl.base import clock
from axctl.base.errors import RefusedError
from axctl.briefing import journal
from axctl.insights.recall.search import recall
from axctl.insights.recall.sources import SOURCES
from axctl.store import database

PADDING = "and so on " * 60


def snippets(home, *arguments):
    return [hit["snippet"] for hit in home.json("recall", *arguments)["hits"]]


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("数据库", "请检查数据库连接是否正常"),
        ("UserById", "call getUserById first"),
        ("foo-bar", "the foo-bar flag"),
        ("a.b()", "then a.b() returns"),
        ("cafe", "meet at the café"),
        ("café", "meet at the cafe"),
        ("migrations", "the migration ran"),
        ('"unclosed quote', "an unclosed quote"),
        ("NOT NEAR* (x:", "not near x"),
    ],
)
def test_forgiving_queries_find_the_text_and_centre_on_it(home, repo, query, text):
    home.session(repo).user("数字 据说 库存, bar then foo, b or a").say(f"{PADDING}{text} {PADDING}")
    home.ingest()
    [snippet] = snippets(home, query)
    assert text in snippet
    assert len(snippet) <= 160


def test_text_that_only_a_subagent_wrote(home, repo):
    parent = home.session(repo).user("look into it")
    subagent(home, parent, "a1b2c3").user("search").say("the culprit is quokka.py")
    home.ingest()
    found = home.json("recall", "quokka")
    assert [hit["parent_id"] for hit in found["hits"]] == [parent.id]
    assert found["next"][1]["command"] == f"ax sessions show {parent.id}"


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("How did we fix the flaky websocket test?", "Flaky websocket tests stopped after raising the timeout."),
        ("我们上次怎么修复数据库连接的", "数据库连接池太小"),
    ],
)
def test_a_whole_question_finds_its_answer(home, repo, question, answer):
    home.session(repo).user("How did we do that? We did the rest.").say(answer).say("I ran a test. 我们好")
    home.ingest()
    found = home.json("recall", question)
    assert (found["hits"][0]["snippet"], found["matched_all_words"]) == (answer, False)
    assert "Nothing holds every word" in home.ax("recall", question)


def test_all_words_phrases_ties_and_pages(home, repo):
    for text in ("red fox", "fox red", "red hen"):
        home.session(repo).user(text)
    home.session(repo).user("<system-reminder>red fox</system-reminder>", isMeta=True)
    home.ingest()
    assert snippets(home, "red", "fox") == ["fox red", "red fox"]
    assert snippets(home, '"red fox"') == ["red fox"]
    page = home.json("recall", "red", "--limit=1", "--offset=1")
    assert (page["hits"][0]["snippet"], page["total_count"], page["truncated"]) == ("fox red", 3, True)


def test_each_source_and_the_count_of_those_left_out(home, repo):
    skill = home.path / ".claude/skills/ship/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("---\nname: ship\ndescription: Deploys the wombat\n---\n")
    home.session(repo).user("feed the wombat").run("make wombat", "ok").run("make", "no wombats left", 2)
    home.ingest()
    others = {"commit": 0, "skill": 1, "command": 1, "error": 1, "retro": 1}
    assert home.json("recall", "wombat")["other_counts"] == others
    found = home.json("recall", "wombat", "--sources", ",".join(SOURCES))
    assert found["total_count"] == 5
    assert [hit["kind"] for hit in found["hits"]] == ["turn", "command", "error", "retro"]
    assert found["hits"][1]["snippet"] == "make wombat"
    assert found["skills"] == [{"name": "ship", "description": "Deploys the wombat"}]
    assert home.run("recall", "wombat", "--sources=turns").code == 2


def test_scope_and_filters(home, repo):
    blog = home.repository("blog")
    home.session(repo).user("nothing of note")
    home.session(blog, at="2025-01-01T10:00:00Z").user("old otter")
    home.session(blog).user("new otter").tool("Skill", {"skill": "review"})
    home.ingest()
    found = home.json("recall", "otter")
    assert (found["scope"], found["total_count"], found["elsewhere_count"]) == ("here", 0, 2)
    assert len(snippets(home, *shlex.split(found["next"][-1]["command"])[2:])) == 2
    for flag in ("--skill=rev", "--since=30", "--since=2025-01-02"):
        assert snippets(home, "otter", "--project=blo", flag) == ["new otter"]
    assert home.run("recall", "otter", "--since=2025-13-45").code == 2


def test_no_query_is_a_syntax_error(home, repo):
    home.session(repo).user("some text").run("false", "failed", 1)
    home.ingest()

    @given(st.text(st.sampled_from("\"'*^:()+-{}\\ \0aORß\u0130数\u0301²_"), max_size=12) | st.text(max_size=20))
    def search(query):
        with database.reading() as store:
            try:
                assert recall(store, query, sources=SOURCES).q == query
            except RefusedError:
                assert not any(map(str.isalnum, query))

    search()


def test_only_each_sessions_current_retro_is_found_before_and_after_an_ingest(home, repo):
    first, second = (home.session(repo).user("Go").run("ls") for _ in range(2))
    home.ingest()
    for session in (first, second):
        home.ax("retro", "emit", "--session", session.id, "--tried=Feed the numbat")
    posted = {"session_id": first.id, "source": "manual", "created_at": clock.now(), "tried": "Wash the numbat"}
    journal.post_retro(first.id, json.dumps(posted).encode())
    for _ in range(2):
        assert snippets(home, "feed", "--sources=retro") == ["Feed the numbat"]
        pages = [snippets(home, "numbat", "--sources=retro", "--limit=1", f"--offset={at}") for at in range(3)]
        assert sorted(pages) == [[], ["Feed the numbat"], ["Wash the numbat"]]
        home.ingest()
    home.ax("forget", first.id, "--yes")
    assert home.sql("SELECT count(*) FROM retro_search WHERE retro_search MATCH 'numbat'") == [(1,)]
