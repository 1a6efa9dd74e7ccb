"""Sessions with one known cause each. The expected amounts are worked out from the rates by hand."""

import json
import random

import pytest
from pytest import approx
from support.billing import FRESH, OUTPUT, READ, WRITE, ask, compact, noisy, pause, shell


def why(home, *flags):
    home.ingest()
    return home.json("costs", "why", *flags)


def parts(found, key="cost_usd"):
    return {part["name"]: part[key] for part in found["parts"]}


def splits(found, part):
    return {one["name"]: one for one in next(one for one in found["parts"] if one["name"] == part)["splits"]}


def finding(found, kind):
    [one] = [one for one in found["findings"] if one["kind"] == kind]
    return one


def test_the_start_is_paid_for_by_every_request(home, repo):
    session = ask(home.session(repo).user("go"), write=40_000, output=100)
    ask(ask(session, read=40_000, write=500, output=100), read=40_500, write=500, output=100)
    found = why(home)
    assert parts(found) == approx(
        {
            "start": 40_000 * (WRITE + 2 * READ),
            "conversation": 1000 * WRITE + 500 * READ,
            "output": 300 * OUTPUT,
            "cache_miss": 0,
            "tool_output": 0,
        }
    )
    assert finding(found, "large_start")["cost_usd"] == approx(parts(found)["start"])


def test_a_break(home, repo):
    session = ask(ask(home.session(repo).user("go"), write=20_000), read=20_000, write=60_000)
    ask(pause(session, 1800).user("back"), read=5_000, write=76_000)
    found, extra = why(home), 75_000 * (WRITE - READ)
    assert splits(found, "cache_miss")["break"]["cost_usd"] == parts(found)["cache_miss"] == approx(extra)
    assert parts(found)["start"] == approx(20_000 * (WRITE + 2 * READ))
    one = finding(found, "break")
    assert (one["cost_usd"], one["tokens"]) == (approx(extra), 75_000)
    assert [(cited["session_id"], cited["turn_seq"]) for cited in one["evidence"]] == [(session.id, 5)]


def test_a_pause_within_an_hours_cache_is_no_break(home, repo):
    session = ask(home.session(repo).user("go"), write=50_000, cache_creation={"ephemeral_1h_input_tokens": 50_000})
    ask(pause(session, 1800), write=51_000)
    assert list(splits(why(home), "cache_miss")) == ["unknown"]


def test_a_call_that_outlasts_the_cache_is_not_the_users_break(home, repo):
    ask(ask(home.session(repo).user("go"), write=50_000, call=shell("make e2e"), takes=900), write=50_100)
    found = why(home)
    assert "`make e2e`" in finding(found, "wait")["text"]
    assert "break" not in [one["kind"] for one in found["findings"]]


def test_a_change_of_model(home, repo):
    ask(ask(home.session(repo).user("go"), write=50_000), write=51_000, model="claude-opus-4-5")
    found = why(home)
    assert (
        finding(found, "model_change")["cost_usd"] == parts(found)["cache_miss"] == approx(50_000 * (6.25 - 0.5) / 1e6)
    )


@pytest.mark.parametrize(("read", "write", "missed"), [(40_000, 10_000, 0), (39_999, 10_001, 10_001), (0, 44_999, 0)])
def test_the_edges_of_a_miss(home, repo, read, write, missed):
    ask(ask(home.session(repo).user("go"), write=50_000), read=read, write=write)
    assert parts(why(home), "tokens")["cache_miss"] == missed


def test_one_huge_output_is_carried_to_the_end(home, repo):
    noisy(home.session(repo), "cd web && npm test 2>&1")
    found, carried = why(home), 20_000 * (WRITE + 5 * READ)
    assert parts(found)["tool_output"] == approx(carried, rel=0.001)
    assert [one["name"] for one in splits(found, "tool_output")["command"]["splits"]] == ["npm test"]
    one = finding(found, "command_output")
    assert (one["subject"], one["cost_usd"], one["is_estimate"]) == ("npm test", approx(carried, rel=0.001), True)


def test_growth_is_shared_by_original_length(home, repo):
    session = home.session(repo).user("go")
    ask(session, write=20_000, call=("Read", {"file_path": f"{repo}/big.py"}), result="x = 1\n" * 15_000)
    ask(session.user("word " * 6_000), read=20_000, write=30_000)
    found = why(home, "--tokens")
    assert found["unit"] == "tokens"
    [file] = splits(found, "tool_output")["file"]["splits"]
    assert (file["name"], file["tokens"]) == ("big.py", approx(22_500, rel=0.01))
    assert splits(found, "conversation")["prompts"]["tokens"] == approx(7_500, rel=0.01)


def test_a_compaction_ends_the_carrying(home, repo):
    session = compact(noisy(home.session(repo)))
    ask(ask(session, read=20_000, write=2_000), read=22_000)
    found = why(home)
    assert parts(found)["tool_output"] == approx(20_000 * (WRITE + 5 * READ), rel=0.001)
    assert splits(found, "conversation")["summaries"]["cost_usd"] == approx(2_000 * (WRITE + READ))
    assert (parts(found)["cache_miss"], parts(found)["start"]) == (0, approx(20_000 * (WRITE + 8 * READ)))


def test_a_period_pays_only_for_its_own_requests(home, repo):
    session = noisy(home.session(repo, at="2026-05-31T23:50:00Z"))
    ask(pause(session, 3600), fresh=40_000)
    found = why(home, "--month", "2026-06")
    expected = {"start": 20_000 * READ, "tool_output": 20_000 * READ, "cache_miss": 40_000 * (FRESH - READ)}
    assert parts(found) == approx(expected | {"output": 0, "conversation": 0}, abs=1e-5)


def random_session(home, repo, chance):
    session, context = home.session(repo, at="2026-05-31T22:00:00Z").user("go"), 0
    for _ in range(chance.randint(1, 40)):
        context = chance.choice([0, context // 2, context // 2000, *[context + chance.randint(0, 30_000)] * 6])
        read = chance.choice([0, context, chance.randint(0, context)])
        write = chance.randint(0, context - read)
        call = chance.choice([None, shell("ls && make"), ("Read", {"file_path": "a"}), ("mcp__db__query", {})])
        model = chance.choice([*["claude-sonnet-4-5"] * 5, "claude-opus-4-5", "gpt-5.4", "house-7b"])
        tokens = {"read": read, "write": write, "fresh": context - read - write, "output": chance.randint(0, 900)}
        ask(session, **tokens, model=model, call=call, result="x " * chance.randint(0, 9_000))
        chance.choice([compact, lambda one: pause(one, 3000), lambda one: one.user("more"), *[bool] * 4])(session)
    return session


def assert_adds_up(slices, cost, tokens):
    assert sum(one["cost_usd"] for one in slices) == approx(cost, abs=1e-5)
    assert sum(one["tokens"] for one in slices) == tokens
    for one in slices:
        assert one["cost_usd"] >= 0 and one["tokens"] >= 0
        if one["splits"]:
            assert_adds_up(one["splits"], one["cost_usd"], one["tokens"])


def test_the_parts_of_any_session_add_up_to_its_cost(home, repo):
    chance = random.Random(1)
    sessions = [random_session(home, repo, chance) for _ in range(60)]
    home.ingest()
    asked = [(["for", "--session", one.id], [one.id]) for one in sessions]
    asked += [(["summary", *flags], flags) for flags in ([], ["--month=2026-05"], ["--from=2026-06-01"])]
    for other, flags in asked:
        total, found = home.json("costs", *other)["total"], home.json("costs", "why", *flags, "--limit=1")
        assert found["total_usd"] == approx(total["cost_usd"] or 0)
        assert_adds_up(found["parts"], found["total_usd"], total["total_tokens"] or 0)
        assert all(0.01 <= one["share"] <= 1 for one in found["findings"])


def test_tokens_with_no_price_stay_tokens(home, repo):
    ask(ask(home.session(repo).user("go"), write=20_000, model="house-7b"), read=20_000, output=7, model="house-7b")
    found = why(home)
    assert (found["unit"], found["total_usd"], parts(found, "tokens")["start"]) == ("tokens", 0, 40_000)
    assert "price" in [gap["kind"] for gap in found["not_recorded"]]
    assert home.ax("costs", "why").startswith("40,007 tokens in 1 session")


def test_missing_subagents_are_owned_up_to(home, repo):
    ask(home.session(repo).user("go"), write=20_000, output=50, call=("Task", {"prompt": "look"}), result="found")
    home.ingest()
    assert "Claude Code, 1 session: no transcripts of the subagents" in home.ax("costs", "why")


def test_a_large_instruction_file(home, repo):
    (repo / "CLAUDE.md").write_text("Be careful.\n" * 2_000)
    ask(ask(home.session(repo).user("go"), write=24_000), read=24_000)
    one = finding(why(home), "instruction_file")
    assert (one["subject"], one["cost_usd"]) == (str(repo / "CLAUDE.md"), approx(6_000 * (WRITE + READ)))


def test_slow_commands_and_repeated_checks(home, repo):
    session = home.session(repo).user("go")

    def run(command, takes=4):
        ask(session, read=100, call=shell(command), takes=takes)

    run("pytest -q | tail -5", 60)
    run("cat conftest.py")
    run("pytest -q 2>&1 | grep FAILED", 60)
    for between in (lambda: session.edit("a.py"), lambda: run("sed -i s/a/b/ a.py"), lambda: session.user("again")):
        between()
        run("pytest -q", 60)
    run("pytest -q -k other", 7200)
    # One wait for approval does not make a command slow.
    for takes in (4, 4, 4, 4, 1000):
        run("git status", takes)
    time = why(home)["time"]
    assert [(one["command"], one["runs"], one["seconds"]) for one in time["slowest"]] == [("pytest", 5, 300)]
    assert [(one["command"], one["runs"], one["seconds"]) for one in time["repeated_checks"]] == [("pytest", 1, 60)]


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def test_what_is_loaded_and_never_called(home, repo):
    servers = {name: {"command": "serve"} for name in ("ax", "linear", "my.docs", "idle")}
    write(home.path / ".claude.json", {"mcpServers": servers})
    write(repo / ".mcp.json", {"mcpServers": {"db": {"command": "serve"}}})
    plugins = {"helper@shop": True, "dusty@shop": True, "watcher@shop": True, "off@shop": False, "ax@ax": True}
    write(home.path / ".claude/settings.json", {"enabledPlugins": plugins})
    cache = home.path / ".claude/plugins/cache/shop"
    write(cache / "watcher/1.0/hooks/hooks.json", {})
    own = [home.path / ".claude/skills" / name for name in ("plan", "stale", "ax-retro")]
    for folder in (*own, cache / "helper/1.0/skills/tidy", cache / "dusty/1.0/skills/sweep"):
        write(folder / "SKILL.md", "---\ndescription: Does one thing well\n---\nSteps")
    home.session(repo).user("go").tool("mcp__my_docs__search", {}).tool("Skill", {"skill": "helper:tidy"})
    home.session(repo).user("go").tool("Skill", {"skill": "plan"})
    home.session(home.repository("other")).user("go").tool("mcp__linear__get_issue", {})
    found = why(home, "--here")["unused"]
    assert [(one["kind"], one["name"], one["sessions"], one["action"]) for one in found] == [
        ("mcp_server", "idle", 3, "claude mcp remove idle"),
        ("mcp_server", "db", 2, "claude mcp remove db"),
        ("plugin", "dusty@shop", 3, "claude plugin disable dusty@shop"),
        ("skill", "stale", 3, "ax skills park stale --scope=user"),
    ]
    home.ax(*found[-1]["action"].split()[1:])
    assert "stale" not in home.ax("costs", "why")


def test_an_empty_graph_and_an_unknown_session(home):
    assert "No model requests" in home.ax("costs", "why")
    assert "No session has an id" in home.run("costs", "why", "nowhere").err
