"""A person's words, in every place that they hide, and nothing else counted as theirs."""

from pathlib import Path

import pytest
from support.stores import (
    CWD,
    PiSession,
    Rollout,
    copilot_events,
    drop_graph,
    read,
    thread_id,
    write,
)

from axctl.store import database

REJECTED = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"
TEAMMATE = '<teammate-message teammate_id="tester">\nThat is wrong.\n</teammate-message>'
WRAPPER = "<system_instruction>\nYou are working inside an app.\n</system_instruction>\n\n"
PLAN = "Implement the following plan:\n\n# Plan: Split the cart\n\nMove the zebra tables."


def said(home):
    return [text for (text,) in home.sql("SELECT text FROM turn WHERE kind = 'human' ORDER BY session_id, seq")]


def slash(name, arguments=""):
    return f"<command-name>/{name}</command-name>\n<command-args>{arguments}</command-args>"


def queue(session, operation, content=None):
    return session.line(type="queue-operation", operation=operation, **({"content": content} if content else {}))


def in_claude(home, text):
    home.session(CWD).user(text)


def in_codex(home, text):
    Rollout(thread_id(0)).prompt(text).save(home)


def in_pi(home, text):
    PiSession("p").message("user", text).save(home)


def in_gemini(home, text):
    write(home.path / ".gemini/tmp/h/chats/s.jsonl", [{"id": "u", "type": "user", "content": [{"text": text}]}])


def in_copilot(home, text):
    write(home.path / ".copilot/session-state/chat.jsonl", copilot_events(("user.message", {"content": text})))


MESSAGES = {
    WRAPPER + "Fix the cart": ["Fix the cart"],
    "Fix the cart\n<hook_context>Use pnpm.</hook_context>": ["Fix the cart"],
    "<ide_selection>x</ide_selection><user_query>Fix the cart</user_query>": ["Fix the cart"],
    "<my-button>Buy</my-button> is too small": ["<my-button>Buy</my-button> is too small"],
    "Why is <system-reminder> in my log?": ["Why is <system-reminder> in my log?"],
    WRAPPER: [],
    TEAMMATE: [],
    "Another Claude session sent a message:\n" + TEAMMATE: [],
    "ax asks for a short retro. Reply with only one block.": [],
    "[ax] Run the tests first.": [],
    "Operation stopped by hook: commit first": [],
    PLAN: [],
}


@pytest.mark.parametrize("save", [in_claude, in_codex, in_pi, in_gemini, in_copilot])
def test_only_a_persons_own_words_are_theirs(home, save):
    found = {}
    for text in MESSAGES if save is in_claude else list(MESSAGES)[::4]:
        before = said(home) if found and save is in_claude else []
        if save is not in_claude:
            drop_graph(home)
        save(home, text)
        read(home)
        found[text] = said(home)[len(before) :]
    assert found == {text: MESSAGES[text] for text in found}


def test_a_prompt_that_is_only_in_the_queue_is_a_turn_once(home):
    session = home.session(CWD).user("go")
    queue(queue(session, "enqueue", "use pnpm"), "remove").say("Right.")
    queue(queue(session, "enqueue", "and lint"), "remove")
    session.line(
        type="attachment", attachment={"type": "queued_command", "commandMode": "prompt", "prompt": "and lint"}
    )
    queue(queue(session.say("Yes."), "enqueue", "then commit"), "dequeue").user("then commit").say("Done.")
    queue(queue(session, "enqueue", "never mind"), "popAll", "never mind")
    for other in ("/model", "<task-notification>done</task-notification>"):
        queue(queue(session, "enqueue", other), "remove").say("Noted.")
    read(home)
    assert said(home) == ["go", "use pnpm", "and lint", "then commit"]


def test_the_reason_for_a_rejection_is_a_searchable_turn_that_names_its_call(home):
    note = "\n\nNote: The user's next message may contain a correction."
    session = home.session(CWD).user("go").say("Installing.")
    session.tool("Bash", {"command": "npm i"}, REJECTED + "no, use zebrapm" + note, failed=True)
    session.tool("Bash", {"command": "rm x"}, "The user doesn't want to proceed with this tool use. STOP.", failed=True)
    session.run("cat log", REJECTED + "only quoted").say("Fine.")
    home.ingest()
    sql = "SELECT text, intent, command FROM turn JOIN tool_call ON tool_call.id = replies_to"
    assert home.sql(sql) == [("no, use zebrapm", "correction", "npm i")]
    assert [hit["role"] for hit in home.json("recall", "zebrapm")["hits"]] == ["user"]


def test_an_answer_is_a_turn_when_it_was_typed_and_not_chosen(home):
    questions = [{"question": text, "options": [{"label": "Yes"}, {"label": "No"}]} for text in ("Ship?", "Tag?")]
    answers = 'User has answered your questions: "Ship?"="Yes", "Tag?"="only "v2" tags". You can now continue.'
    home.session(CWD).tool("AskUserQuestion", {"questions": questions}, answers)
    read(home)
    assert said(home) == ['only "v2" tags']


def test_arguments_and_images_leave_a_trace(home):
    session = home.session(CWD).user(slash("review", "the cart")).user(slash("clear"))
    session.user([{"type": "image"}, {"type": "text", "text": "like this"}]).user([{"type": "image"}])
    read(home)
    assert said(home) == ["/review the cart", "like this\n[image]", "[image]"]
    assert home.sql("SELECT name FROM skill_use ORDER BY turn_seq") == [("review",), ("clear",)]


def test_a_session_is_named_by_the_best_thing_that_it_has(home):
    def session():
        return home.session(CWD)

    attached = "<system_instruction>\nThe user has attached these files.\n- /tmp/task.md\n</system_instruction>"
    session().user(PLAN).line(type="custom-title", customTitle="Mine").line(type="ai-title", aiTitle="Theirs")
    session().user(PLAN).line(type="ai-title", aiTitle="Theirs")
    session().user(PLAN).user("commit the work")
    session().user("Think").tool("ExitPlanMode", {"plan": "# Cache prices\n\nSoon."})
    session().user(slash("model", "opus")).user("commit this").user(WRAPPER + "Why is the cart slow?")
    session().user(slash("review")).say("Two faults.").user("fix the first")
    session().user(attached).read("/tmp/task.md", "     1\t# Retry payments\n     2\tSoon.")
    session().user("continue")
    read(home)
    assert [label for (label,) in home.sql("SELECT label FROM session ORDER BY id")] == [
        *("Mine", "Theirs", "Split the cart", "Cache prices", "Why is the cart slow?", "/review on main"),
        *("Retry payments", "continue"),
    ]


def test_plans_are_searchable(home):
    home.session(CWD).user(PLAN)
    home.session(CWD).user("Think").tool("ExitPlanMode", {"plan": "# Cache\n\nKeep zebra prices."})
    home.ingest()
    assert ["zebra" in hit["snippet"] for hit in home.json("recall", "zebra")["hits"]] == [True, True]


@pytest.mark.parametrize(("originator", "is_person"), [("codex-tui", 1), ("Codex Desktop", 1), ("my_script", 0)])
def test_a_client_of_the_app_server_is_known_by_its_name(home, originator, is_person):
    Rollout(thread_id(0), source="vscode", originator=originator).prompt("go").save(home)
    read(home)
    assert home.sql("SELECT interactive FROM session") == [(is_person,)]


def test_rows_are_mended_when_their_transcript_is_gone(home):
    texts = [WRAPPER + "Fix the cart", TEAMMATE, slash("review", "the cart"), PLAN]
    session = home.session(CWD)
    for number in range(len(texts)):
        session.user(f"prompt {number}").say("Yes.")
    session.tool("Bash", {"command": "npm i"}, "The user doesn't want to proceed", failed=True).run("pnpm i", "no", 1)
    home.ingest()
    Path(session.path).unlink()
    with database.writing() as store:
        rows = [("control" if "command" in text else "human", text, f"prompt {n}") for n, text in enumerate(texts)]
        store.run_many("UPDATE turn_row SET kind = ?, text = ? WHERE text = ?", rows)
        store.run("UPDATE tool_call_row SET output = ? WHERE status = 'rejected'", (REJECTED + "no, use pnpm",))
        store.run("UPDATE tool_call_row SET output = 'Hook PreToolUse:Bash denied this tool' WHERE status = 'error'")
        store.run("UPDATE stage_mark SET version = 0 WHERE stage = 'mending'; UPDATE session SET folded_by = ''")
    home.ingest()
    assert said(home) == ["Fix the cart", "/review the cart", "no, use pnpm"]
    assert home.sql("SELECT label, user_turns, corrections FROM session") == [("Split the cart", 3, 1)]
    assert home.sql("SELECT status, turn_seq FROM tool_call ORDER BY seq") == [("rejected", 9), ("blocked", 11)]
    assert [home.json("recall", word)["total_count"] for word in ("zebra", "working")] == [1, 0]
