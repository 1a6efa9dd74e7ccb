"""Everything that a program written against ax can rely on, as one line each."""

import asyncio
import inspect
import json

import click
from starlette.testclient import TestClient

from axctl import ai
from axctl.cli.main import root
from axctl.insights.views import INSIGHTS
from axctl.mcp.server import build
from axctl.web.app import create_app
from support import story

READS = """
    agents config; classifiers list; classifiers graph; classifiers eval; classifiers lifecycle; context file cart;
    costs summary; costs summary --by=day; costs for --session=alpha-session; costs for --branch=main; daemon status;
    evidence guidance-next; evidence session-summary; evidence weekly; hook log; hooks summary; hooks config;
    improve list; improve recommend; improve lint; improve verdict; improve show PROPOSAL; improve verdict PROPOSAL;
    ingest; ingest --dry-run; lessons; lessons backtest; lessons show LESSON; pricing; project context;
    project harness; recall cart; retro list; retro meta; retro pending; retro reflect; roles; sessions list;
    sessions here --days=999; sessions around 2026-03-03; sessions near HEAD~3; sessions show beta-session;
    sessions compare alpha-session beta-session; skills config; skills pairs tidy; skills recent; skills recovery;
    skills roles tidy; skills search tidy; skills stats tidy; skills taste; skills unused; skills weighted; version;
    instructions; week --since=30; costs why; lessons replay WISH"""
_PATH_VALUES = {"session": story.BETA, "skill": "tidy"}


def commands(command=root, name="ax"):
    yield f"command {name}"
    for parameter in command.params:
        if isinstance(parameter, click.Option):
            yield from (f"flag {name} {flag}" for flag in (*parameter.opts, *parameter.secondary_opts))
            choices = getattr(parameter.type, "choices", ())
            yield from (f"choice {name} {parameter.opts[0]}={choice}" for choice in choices)
    if isinstance(command, click.Group):
        context = click.Context(command)
        for child in command.list_commands(context):
            yield from commands(command.get_command(context, child), f"{name} {child}")


def routes():
    for path, methods in create_app().openapi()["paths"].items():
        for method, operation in methods.items():
            yield f"route {method} {path}"
            yield from (f"route {method} {path} {one['name']}" for one in operation.get("parameters", ()))


def pages():
    def walk(found):
        for route in found:
            if inner := getattr(route, "original_router", None):
                yield from walk(inner.routes)
            elif not route.path.startswith("/api/"):
                yield f"page {route.path}"

    return walk(create_app().routes)


def mcp_tools():
    for tool in asyncio.run(build().list_tools()):
        yield f"mcp {tool.name}"
        yield from (f"mcp {tool.name} {name}" for name in tool.input_schema.get("properties", ()))


def library():
    for name in ai.__all__:
        yield f"ai {name}"
        value = getattr(ai, name)
        members = vars(value).items() if inspect.isclass(value) else ()
        public = {f"{name}.{key}": member for key, member in members if not key.startswith("_") or key == "__call__"}
        for label, member in ({name: value} | public).items():
            yield f"ai {label}"
            if inspect.isfunction(member):
                yield from (f"ai {label}({parameter})" for parameter in inspect.signature(member).parameters)


def _keys(value, path=""):
    if isinstance(value, list):
        for item in value:
            yield from _keys(item, f"{path}[]")
    elif isinstance(value, dict):
        # Other keys are data, such as a model's or a file's name.
        for key in (
            key for key in value if key.isidentifier() and key.islower() and not path.endswith(".stages[].counts")
        ):
            yield f"{path}.{key}"
            yield from _keys(value[key], f"{path}.{key}")


def _wish(home):
    return home.json(
        "remember",
        "Run the tests through uv.",
        "--check",
        '{"when": {"run": "pytest"}, "must": {"run": "uv run pytest"}}',
    )


def _history(home, repo):
    """The story, with a lesson on trial, a skill and a retro. Gives the ids that commands take."""
    story.tell(home, repo)
    (skill := home.path / ".claude/skills/tidy/SKILL.md").parent.mkdir(parents=True)
    skill.write_text("---\nname: tidy\ndescription: Tidy the cart\n---\nTidy.\n")
    for day in (11, 12, 13):
        session = home.session(repo, f"session-{day}", f"2026-03-{day}T09:00:00Z").user("Fix the cart")
        session.tool("Skill", {"skill": "tidy"}, "Launching skill: tidy").read("compose.yml", None).read("compose.yaml")
        session.run("pytest", "ModuleNotFoundError: No module named 'app'", 2).run("uv run pytest").say("Done.")
    (repo / "CLAUDE.md").write_text(
        "Run `pytest` before a commit.\n" + "Keep the cart's totals in cents, as the shop does.\n" * 600
    )
    home.ingest()
    home.ax("retro", "emit", "--session=session-11", "--tried=Fix the cart", "--next=Keep prices in cents")
    lesson = next(one for one in home.json("lessons")["lessons"] if "uv run" in one["text"])
    home.ax("improve", "accept", lesson["proposal_id"], "--trial")
    home.hook("SessionStart", home.session(repo, "session-14", "2026-03-14T09:00:00Z"), source="startup")
    return {"WISH": _wish(home)["id"], "LESSON": lesson["id"], "PROPOSAL": lesson["proposal_id"]}


def json_keys(home, repo):
    ids = _history(home, repo)
    for line in [*map(str.strip, READS.split(";")), *(f"insights {view}" for view in INSIGHTS)]:
        done = home.run(*(ids.get(word, word) for word in line.split()), "--json")
        assert done.out, f"{line}: {done.err}"
        yield from (f"json {line} {key}" for key in _keys(json.loads(done.out)))
    yield from (f"json remember {key}" for key in _keys(_wish(home)))
    yield from _api_keys(ids)


def _api_keys(ids):
    client = TestClient(create_app(), "http://127.0.0.1")
    values = _PATH_VALUES | {"lesson": ids["LESSON"], "improve": ids["PROPOSAL"]}
    for path, methods in client.app.openapi()["paths"].items():
        value = next((value for topic, value in values.items() if path.startswith(f"/api/{topic}")), None)
        before, _, rest = path.partition("{")
        if "get" in methods and (value or not rest):
            answer = client.get(f"{before}{value}{rest.partition('}')[2]}" if rest else path, params={"q": "cart"})
            if answer.is_success and answer.headers["content-type"] == "application/json":
                yield from (f"json {path} {key}" for key in _keys(answer.json()))


def current(home, repo):
    return {*commands(), *routes(), *pages(), *mcp_tools(), *library(), *json_keys(home, repo)}
