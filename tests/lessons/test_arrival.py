"""Every approved rule arrives, or every face says why not."""

import json
import re

import pytest

from axctl.briefing import journal, notes
from axctl.lessons import adding, decisions, delivery
from axctl.lessons.model import Candidate
from axctl.store import database
from axctl.store.lookup import repository_here

CLAIM = re.compile(r"(?<!not )\b(told|[Ee]nforced)\b")
CHECK = json.dumps({"when": {"run": "git commit"}, "after": [{"run": "make lint"}]})
SHELL = {"tool_name": "run_shell_command", "tool_input": {"command": "ls"}, "tool_response": {"llmContent": "a"}}


def approve(texts, moment=None):
    with database.writing() as store:
        here, ids = repository_here(store), []
        for text in texts:
            wish = Candidate(text=text, kind="wish", author="user", repository_id=here, moment=moment)
            ids.append(adding.add(store, wish).id)
            decisions.save(store, decisions.following(decisions.load(store), ids[-1], here, decisions.Accept(text)))
        delivery.refresh_briefing(store)
    return ids


def long_rules(count, word="plain"):
    return [f"Rule `{word}{number}`: " + f"keep it {word}, " * 30 + "always." for number in range(count)]


def install(home, agents="claude"):
    home.ax("install", "--yes", f"--agents={agents}")


def drop(path, *events):
    document = json.loads(path.read_text())
    path.write_text(json.dumps(document | {"hooks": {k: v for k, v in document["hooks"].items() if k not in events}}))


def doctor(home):
    return {one["name"]: one for one in json.loads(home.run("doctor", "--json").out)["checks"]}


def deliveries(session):
    return [one["route"] for one in journal.events(session.id) if one["kind"] == "delivery"]


def test_sixty_rules_are_told_in_the_order_of_their_approval(home, repo):
    approve(rules := [f"Give the module number {number} a test of its own, next to it." for number in range(60)])
    assert home.told("SessionStart", home.session(repo)).split("\n- ")[1:] == rules


@pytest.mark.parametrize("word", ["plain", "簡単明瞭"])
def test_each_face_names_just_the_rules_that_the_block_leaves_out(home, repo, word):
    install(home)
    ids = approve(texts := long_rules(24, word))
    answer = home.hook("SessionStart", home.session(repo))
    block = answer["hookSpecificOutput"]["additionalContext"]
    left_out = [one for one, text in zip(ids, texts, strict=True) if text not in block]
    assert left_out and left_out == ids[-len(left_out) :]
    assert notes.size(home.told("SubagentStart", home.session(repo), agent_id="a")) <= 9_000
    assert f"no room to tell {len(left_out)} of your rules: {left_out[0]}" in answer["systemMessage"]
    listed = home.json("lessons", "--limit=99")
    assert listed["crowded_out"] == sorted(left_out) == sorted(o["id"] for o in listed["lessons"] if o["obstacles"])
    assert re.findall(r"\b[0-9a-f]{12}\b", doctor(home)["rules"]["fix"]) == sorted(left_out)
    said = home.ax("remember", long_rules(25, word)[-1])
    assert "no room" in said and not CLAIM.search(said)


def test_rules_with_a_moment_leave_the_block_first_and_still_come(home, repo):
    install(home)
    [timed] = approve(first := long_rules(1, "timed"), {"prompt": ["ship"]})
    approve(others := long_rules(18))
    block = home.told("SessionStart", session := home.session(repo))
    assert all(text in block for text in others) and first[0] not in block
    assert first[0] in home.told("UserPromptSubmit", session, prompt="Ship it")
    assert "only at its moment" in home.ax("lessons", "show", timed)
    assert home.json("lessons")["crowded_out"] == []


def test_a_rule_that_the_loaded_file_states_takes_no_room(home, repo):
    install(home)
    approve(texts := long_rules(24))
    (repo / "CLAUDE.md").write_text("\n".join(texts[:12]))
    assert home.json("lessons")["crowded_out"] == []
    assert texts[-1] in home.told("SessionStart", home.session(repo))


def break_hooks(home, how):
    settings = home.path / ".claude/settings.json"
    if how == "uninstalled":
        home.ax("uninstall", "--yes")
    elif how == "moved":
        settings.write_text(re.sub(r'"[^"]*(?= hook fire)', '"/gone/ax', settings.read_text()))
    elif how == "disabled":
        settings.write_text(json.dumps(json.loads(settings.read_text()) | {"disableAllHooks": True}))
    elif how == "outdated":
        drop(settings, "SessionStart", "PostToolUse")
    else:
        settings.write_text(settings.read_text()[:-9])


@pytest.mark.parametrize("how", ["uninstalled", "moved", "disabled", "outdated", "damaged"])
def test_nothing_claims_to_be_told_or_enforced_without_a_working_hook(home, repo, how):
    def said(text):
        lesson = home.json("remember", text, "--check", CHECK)["id"]
        commands = (("remember", text), ("lessons", "enforce", lesson), ("lessons", "show", lesson), ("lessons",))
        return [home.ax(*command) for command in commands]

    install(home)
    assert all(map(CLAIM.search, said("Lint first.")))
    assert doctor(home)["rules"]["status"] == "ok"
    break_hooks(home, how)
    for text in said("Lint each commit."):
        assert "hooks" in text and not CLAIM.search(text), text
    assert doctor(home)["rules"]["status"] == "warn"


def test_a_setting_and_an_agent_in_use_are_obstacles_too(home, repo):
    home.session(repo).user("Go")
    home.ingest()
    install(home, "codex")
    causes = [(one["cause"], one["is_total"]) for one in home.json("remember", "Be brief.")["obstacles"]]
    assert causes == [("no_hooks", True), ("faulty_hooks", True)], "Codex has not trusted its hooks"
    install(home)
    assert "partly delivered" in home.ax("lessons")
    home.configure("[retro]\ninject = false\n")
    assert "retro.inject" in home.ax("remember", "Be brief.")


@pytest.mark.parametrize(
    ("agent", "file", "new_events", "still_tells"),
    [
        ("claude", ".claude/settings.json", ["UserPromptSubmit"], True),
        ("gemini", ".gemini/settings.json", ["BeforeAgent"], False),
        ("copilot", ".copilot/hooks/ax.json", ["UserPromptSubmit", "PreCompact"], False),
        ("pi", ".pi/agent/extensions/ax.ts", ["UserPromptSubmit", "PreCompact"], False),
    ],
)
def test_an_earlier_releases_hooks_are_outdated_for_what_they_lack(home, repo, agent, file, new_events, still_tells):
    install(home, agent)
    path = home.path / file
    if path.suffix == ".json":
        drop(path, *new_events)
        assert doctor(home)[f"{agent} hooks"]["detail"] == f"outdated for {', '.join(new_events)}"
    else:
        path.write_text(re.sub("|".join(new_events), "", path.read_text()))
    assert ("outdated" not in home.ax("remember", "Be brief.")) == still_tells
    assert "outdated" in home.ax("remember", "Squash.", "--moment", '{"prompt": "merge"}')
    path.unlink() if path.suffix != ".json" else None
    install(home, agent)
    assert not any(one["obstacles"] for one in home.json("lessons")["lessons"])


def test_gemini_gets_the_block_after_a_clear_and_after_a_compression(home, repo, tmp_path):
    approve(["Be brief."])
    session, transcript = home.session(repo), tmp_path / "chat.jsonl"
    transcript.write_text(json.dumps({"sessionId": session.id}) + "\n")

    def told(name, **fields):
        return home.told(name, session, "--harness=gemini", transcript_path=str(transcript), **fields)

    def append(kind):
        message = {"id": "1", "type": kind, "content": [{"text": "Got it. Thanks for the additional context!"}]}
        transcript.write_text(transcript.read_text() + json.dumps(message, separators=(",", ":")) + "\n")

    assert told("SessionStart", source="clear") == "" and not deliveries(session)
    assert ["Be brief." in told("BeforeAgent", prompt="Go") for _ in range(2)] == [True, False]
    append("user")
    assert told("AfterTool", **SHELL) == ""
    append("gemini")
    assert told("BeforeTool", **SHELL) == ""
    assert ["Be brief." in told("AfterTool", **SHELL) for _ in range(2)] == [True, False]
    assert deliveries(session) == ["start", "start"]


def test_gemini_attaches_no_file_that_the_start_block_names(home, repo):
    approve(["Never print @keys.txt."])
    assert "print \\@keys.txt" in home.told("SessionStart", home.session(repo), "--harness=gemini")


def test_copilot_gets_the_block_with_the_first_call_after_a_compaction(home, repo):
    approve(["Be brief."])
    session, call = home.session(repo), {"tool_name": "Bash", "tool_input": {"command": "ls"}}
    assert home.hook("PreToolUse", session, "--harness=copilot", **call) is None
    assert home.hook("PreCompact", session, "--harness=copilot") is None and not deliveries(session)
    assert home.hook("PreToolUse", session, "--harness=copilot", **call, agent_id="child") is None
    assert "Be brief." in home.hook("PreToolUse", session, "--harness=copilot", **call)["additionalContext"]
    assert home.hook("UserPromptSubmit", session, "--harness=copilot", prompt="Go") is None


def test_an_answer_that_was_never_given_is_no_delivery(home, repo, monkeypatch):
    def closed(*_, **__):
        raise BrokenPipeError

    approve(["Be brief."])
    session = home.session(repo)
    monkeypatch.setattr("axctl.hook.fire.print", closed, raising=False)
    home.run(
        "hook",
        "fire",
        stdin=json.dumps({"hook_event_name": "SessionStart", "session_id": session.id, "cwd": str(repo)}),
    )
    assert "BrokenPipeError" in (home.path / ".local/share/ax/logs/hooks.log").read_text()
    assert not deliveries(session)


@pytest.mark.parametrize(
    ("agent", "tool", "before", "after"),
    [
        ("gemini", "read_file", "BeforeTool", "AfterTool"),
        ("pi", "Read", "PreToolUse", "PostToolUse"),
        ("opencode", "Read", "PreToolUse", "PostToolUse"),
    ],
)
def test_file_memory_comes_after_the_call_where_nothing_is_heard_before(home, repo, agent, tool, before, after):
    home.session(repo).user("Go").edit("cart.py").edit("cart.py").edit("cart.py")
    home.ingest()
    home.configure("[hooks]\nfile_memory = true\n")
    session, call = home.session(repo), {"tool_name": tool, "tool_input": {"file_path": str(repo / "cart.py")}}
    assert home.told(before, session, f"--harness={agent}", **call) == "" and not journal.events(session.id)
    assert "cart.py" in home.told(after, session, f"--harness={agent}", **call)
