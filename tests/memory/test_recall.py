import json
import shlex
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.subagents import subagent

from axctl.base import clock
from axctl.base.errors import RefusedError
from axctl.briefing import journal
from axctl.memory.passages import passage, with_opening
from axctl.memory.recall.search import recall
from axctl.memory.recall.sources import SOURCES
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


def decomposed(text):
    return unicodedata.normalize("NFD", text)


# ruff: noqa: RUF001
FORMS = {
    "회의록": decomposed("어제 회의록.txt"),
    "таймер": decomposed("сломан таймер"),
    "ошибка еще": "ошибка ещё здесь",
    "データ": "ﾃﾞｰﾀを消す",
    "Redis": "Ｒｅｄｉｓの設定",
    "ΕΛΕΓΧΟΣ": "ο έλεγχος απέτυχε",
    "كتاب": "كِتَاب جديد",
    "שלום": "שָׁלוֹם לכולם",
    "strasse": "die Straße ist lang",
    "दिन": "आज का दिन",
    "दान": "दान करो",
    "ไม้": "ไม้ ยาว",
    "ไม่": "ไม่ ยาว",
    "Warning": "⚠️Warning für alle",
}


def test_text_is_folded_in_every_script_and_vowels_still_count(home, repo):
    ids = {query: home.session(repo).user(f"{PADDING}{text} {PADDING}").id for query, text in FORMS.items()}
    home.ingest()
    for query, text in FORMS.items():
        [hit] = home.json("recall", query)["hits"]
        assert hit["session_id"] == ids[query] and text in hit["snippet"], query


def test_an_index_from_before_the_folding_is_made_again(home, repo):
    home.session(repo).user("ошибка ещё здесь").run("echo ещё")
    home.ingest()
    with database.writing() as store:
        store.run(
            "UPDATE turn_search SET text = 'ошибка ещё здесь'; UPDATE call_search SET command = 'ещё', error = ''"
        )
        store.run("INSERT INTO stage_mark VALUES ('folding', 0, 0)")
    assert home.json("recall", "еще", "--sources=turn,command")["total_count"] == 0
    home.ingest()
    assert home.json("recall", "еще", "--sources=turn,command")["total_count"] == 2


def test_the_exchange_that_holds_the_question_beats_a_turn_that_repeats_one_word(home, repo):
    home.session(repo).user("Rename it").say("Invoice, invoice, invoice.")
    for topic in ("footer", "header", "menu", "logo"):
        home.session(repo).user(f"Restyle the {topic}").say(f"The {topic} is restyled.")
    right = home.session(repo).user("Tidy up").say("Tidied.").user("The invoice arrives twice").say("Is it the mailer?")
    right.run("grep retry").say(
        "The queue retries after a timeout, so each job now carries a key that makes it run once."
    )
    right.say("Done.").user("commit").say("Committed.")
    home.ingest()
    question = "why did the mailer's queue send an invoice twice?"
    first = home.json("recall", question)["sessions"][0]
    assert (first["session_id"], first["turn_seq"]) == (right.id, 3)
    assert first["text"].startswith("Asked: The invoice arrives twice\nConcluded: The queue retries after a timeout")
    shown = home.ax("recall", question)
    assert f"ax sessions show {right.id} --turn=3" in shown and "  assistant  " not in shown
    assert "  assistant  " in home.ax("recall", question, "--limit=9")


def test_a_session_id_finds_its_session_from_anywhere(home, repo):
    other = home.session(home.repository("blog"), "3f2a9c1e-77aa-4bbb-8ccc-0123456789ab").user("Draft a post").say("Ok")
    home.session(repo).user("See 3f2a9c1e for the post")
    home.ingest()
    for query in (other.id, "3f2a9c1e", "3f2a", "what did 3f2a9c1e do?"):
        first = home.json("recall", query)["sessions"][0]
        assert first["session_id"] == other.id and "Draft a post" in first["text"]
    assert "No matches" not in home.ax("recall", other.id)


REPORT = f"Report on the cache. {PADDING * 9}The stale entries come from the axolotl table. {PADDING * 9}"


@pytest.mark.parametrize(
    ("tool", "output"),
    [("Task", REPORT), ("TaskOutput", f"<task_type>local_agent</task_type>\n<output>{REPORT}</output>")],
)
def test_a_report_that_only_the_parent_holds_is_whole_and_found(home, repo, tool, output):
    parent = home.session(repo).user("Look into the cache").tool(tool, {"prompt": "Explore"}, output).say("Fine.")
    home.ingest()
    assert home.sql("SELECT output FROM tool_call") == [(output,)]
    found = home.json("recall", "axolotl")
    assert [(hit["session_id"], hit["turn_seq"]) for hit in found["hits"]] == [(parent.id, 2)]
    assert "come from the axolotl table" in found["sessions"][0]["text"]
    home.ax("forget", parent.id, "--yes")
    assert home.sql("SELECT count(*) FROM turn_search WHERE turn_search MATCH 'axolotl'") == [(0,)]


def test_a_report_is_found_once_when_the_subagents_transcript_arrives(home, repo):
    parent = home.session(repo).user("Look into the cache").tool("Task", {"prompt": "Explore"}, REPORT)
    home.ingest()
    subagent(home, parent, "a1b2c3").user("Explore").say(REPORT)
    home.ingest()
    assert [hit["parent_id"] for hit in home.json("recall", "axolotl")["hits"]] == [parent.id]


@given(st.text("ab .\n*`é", max_size=900), st.integers(20, 300))
def test_a_quote_fits_its_room(text, limit):
    for quote in (passage, with_opening):
        quoted = quote(text, {"ab": 1, "ba": 2}, limit)
        assert len(quoted) <= limit and "\n" not in quoted
        assert quoted or not any(letter.isalpha() for letter in text.replace("`", " ")) or "```" in text
