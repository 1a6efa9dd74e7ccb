"""`ax mcp`, through the SDK's own client."""

import asyncio
import json
import os

from mcp import Client, StdioServerParameters, stdio_client
from support.home import git

from axctl.base import clock
from axctl.mcp import results, tools
from axctl.mcp.server import build
from axctl.setup import program


def history(home, repo):
    for _ in range(2):
        session = home.session(repo).user("test the pelican feeder").tool("Skill", {"skill": "tdd"}, "Launching")
        session.run("npm test", "sh: npm: command not found", 127).run("pnpm test", "ok")
    home.ingest()


def test_the_server_survives_bad_calls_and_sees_new_data(home, repo):
    command, *arguments = program.command("mcp")

    async def talk():
        async with Client(
            stdio_client(StdioServerParameters(command=command, args=arguments, env=dict(os.environ)))
        ) as client:
            listed = (await client.list_tools()).tools
            assert {one.name for one in listed} >= {"failures", *(query.__name__ for query in tools.ALL)}
            assert all(tool.annotations.read_only_hint for tool in listed)
            assert "ax ingest" in (await client.call_tool("recall", {"q": "pelican"})).structured_content["hint"]
            for tool, bad in [("recall", {}), ("recall", {"q": "a", "limit": 0}), ("lessons", {"cwd": "nowhere"})]:
                assert (await client.call_tool(tool, bad)).is_error
            unknown = await client.call_tool("session_show", {"sessionId": "ffffff"})
            assert "No session has an id" in unknown.content[0].text
            history(home, repo)
            found = json.loads((await client.call_tool("recall", {"q": "pelican"})).content[0].text)
            assert found["total_count"] == 2
            step = found["next"][0]
            assert not (await client.call_tool(step["tool"], step["arguments"])).is_error

    asyncio.run(talk())


def test_every_tool_gives_its_commands_json(home, repo, monkeypatch):
    monkeypatch.setenv("AX_NOW", clock.now())
    git(repo, "commit", "--allow-empty", "-qm", "Start")
    history(home, repo)
    proposal, day = home.json("lessons")["lessons"][0]["proposal_id"], clock.days_ago(10)[:10]
    mirrors = {
        "recall pelican --scope=all": ("recall", {"q": "pelican"}),
        f"sessions around {day}": ("sessions_around", {"date": day}),
        "sessions here": ("sessions_here", {}),
        "sessions near HEAD": ("sessions_near", {"sha": "HEAD"}),
        "sessions show session-0001 --by-role": ("session_show", {"sessionId": "session-0001", "byRole": True}),
        "skills weighted": ("skills_weighted", {}),
        "skills by-role execution": ("skills_by_role", {"role": "execution"}),
        "skills roles tdd": ("skills_roles", {"skill": "tdd"}),
        "roles": ("roles", {}),
        "improve recommend": ("improve_recommend", {}),
        f"improve show {proposal}": ("improve_show", {"sigOrId": proposal}),
        "improve list": ("improve_list", {}),
        "lessons --here": ("lessons", {}),
        "costs summary --by=day --since=30": ("costs", {"by": "day", "sinceDays": 30}),
        f"costs why --from={day} --limit=3": ("costs_why", {"from": day}),
        f"week --from={day} --to=today --limit=3": ("week", {"from": day, "to": "today"}),
        "sessions show session-0001 --turn=1": ("session_show", {"sessionId": "session-0001", "turn": 1}),
        'lessons replay --check={"when":{"run":"npm"}}': ("lessons_replay", {"check": {"when": {"run": "npm"}}}),
        "instructions": ("instructions", {}),
        "project context": ("project_context", {}),
    }
    expected = {line: results.document(home.json(*line.split())) for line in mirrors}

    async def talk():
        async with Client(build()) as client:
            for line, call in mirrors.items():
                answer = (await client.call_tool(*call)).structured_content
                assert answer == expected[line], line
                for step in filter(lambda step: "tool" in step, answer.get("next", [])):
                    assert not (await client.call_tool(step["tool"], step["arguments"])).is_error, step

    asyncio.run(talk())


def test_insights_are_listed_and_answered(home, repo):
    history(home, repo)

    async def talk():
        async with Client(build()) as client:
            assert "tools" in (await client.call_tool("insights", {})).structured_content["views"]
            answer = await client.call_tool("insights", {"view": "tools", "project": "shop"})
            assert answer.structured_content["rows"] == home.json("insights", "tools")
            assert not (await client.call_tool("insights", {"view": "tools", "month": "2001-01"})).structured_content[
                "rows"
            ]
            assert "not a month" in (await client.call_tool("costs", {"month": "June"})).content[0].text

    asyncio.run(talk())


def test_a_long_result_is_cut_and_says_so():
    shown, text = results.fitted({"total_count": 900, "hits": [{"snippet": "語" * 200}] * 900})
    assert len(text.encode()) <= results.LONGEST_RESULT
    assert (shown["truncated"], shown["total_count"], json.loads(text)) == (True, 900, shown)
    assert len(shown["hits"]) > 20
