import json

import pytest

from axctl.base import clock
from axctl.retros.digest import digest
from axctl.skills.ai_roles import role_classifier
from axctl.store import database

SECRET = "ghp_" + "aB3dE5fG7hJ9kL1mN3pQ5rS7tU9vW1xY3zA5"


def configure(home, server, extra=""):
    home.configure(f'[ai]\nbase_url = "{server.url}/v1"\nmodel = "m"\n{extra}')


def retro(*calls):
    proposal = {"title": "Use python3", "hypothesis": "There is no python", "text": "Run python3."}
    proposal |= dict(zip(("call", "fixed_by"), calls, strict=False))
    fields = {"tried": "Ship it", "worked": None, "failed": "Wrong program", "next": "Prefer python3 here"}
    return json.dumps(fields | {"proposal": proposal if calls else None})


@pytest.fixture
def session(home, repo):
    session = home.session(repo, at=clock.days_ago(2)).user(f"Ship it with {SECRET}")
    session.run("python ship.py", "bash: python: command not found", 127).run("python3 ship.py", "shipped")
    home.ingest()
    return session


def test_a_proposal_must_cite_real_calls(home, server, session, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "meant-for-another-endpoint")
    configure(home, server)
    server.will_say(retro(1, 9), retro(1, 2))
    done = home.run("retro", "emit", "--ai", "--session", session.id)
    assert done.code == 0 and "1 session, about" in done.err
    assert "fixed_by: Input should be 1 or 2" in server.requests[1]["messages"][-1]["content"]
    ((source, tried, proposals),) = home.sql("SELECT source, tried, proposals FROM retro")
    assert (source, tried) == ("model", "Ship it")
    assert json.loads(proposals)[0]["calls"] == [key for (key,) in home.sql("SELECT id FROM tool_call ORDER BY seq")]
    assert home.sql("SELECT artifact ->> 'form' FROM lesson WHERE artifact ->> 'title' = 'Use python3'") == [
        ("guidance",)
    ]
    assert SECRET not in json.dumps(server.requests) and "tools" not in server.requests[0]
    assert set(server.keys) == {"none"}


def test_with_anthropic(home, server, session, monkeypatch):
    monkeypatch.setenv("MY_KEY", "mine")
    for name in ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(name, "meant-for-another-endpoint")
    home.configure(f'[ai]\napi = "anthropic"\nbase_url = "{server.url}"\nmodel = "m"\napi_key_env = "MY_KEY"')
    server.will_say(retro())
    home.ax("retro", "emit", "--ai")
    assert (home.sql("SELECT source FROM retro"), set(server.keys)) == ([("model",)], {"mine"})


def test_with_no_model_the_heuristic_retro_stays(home, session):
    done = home.run("retro", "emit", "--ai")
    assert done.code == 2 and "No model is configured" in done.err
    assert home.sql("SELECT source FROM retro") == [("heuristic",)]


@pytest.mark.parametrize(("status", "sources"), [(400, ["heuristic", "model"]), (401, ["heuristic", "heuristic"])])
def test_a_batch_outlives_a_failed_call_but_not_a_bad_key(home, repo, server, session, status, sources):
    home.session(repo, at=clock.days_ago(1)).user("Look around").run("ls")
    home.ingest()
    configure(home, server)
    server.will_say(status, retro())
    done = home.run("retro", "emit", "--ai", "--pending")
    assert done.code == 1 and "2 sessions, about" in done.err and "scripted failure" in done.err
    assert [source for (source,) in home.sql("SELECT source FROM retro ORDER BY 1")] == sources


def test_the_budget_keeps_the_task_and_each_failure_with_its_fix(home, repo):
    session = home.session(repo).user("Ship the release")
    session.run("python ship.py", "bash: python: command not found", 127).run("python3 ship.py", "shipped")
    for number in range(200):
        session.say(f"Looking at part {number}").read(f"part{number}.txt")
    session.say("All shipped")
    home.ingest()
    with database.reading() as store:
        fitted = digest(store, session.id, 1_000)
    assert len(fitted.text) <= 1_000
    assert all(text in fitted.text for text in ("Ship the release", "not found", "python3 ship.py", "All shipped"))
    assert {1, 2} <= fitted.calls.keys() and 3 not in fitted.calls


def test_a_role_must_be_a_known_one(home, server):
    configure(home, server)
    guess = {"rationale": "It\ntests", "secondary": ["repair", "verification"], "confidence": 0.5}
    server.will_say(*(json.dumps(guess | {"primary_role": role}) for role in ("testing", "verification")))
    found = role_classifier({"verification": "tests", "repair": "fixes"})("tdd", "Test first", f"Use {SECRET}")
    assert (found.primary_role, found.secondary, found.rationale) == ("verification", ["repair"], "It tests")
    assert SECRET not in json.dumps(server.requests)


def test_skills_classify_fills_in_a_brief_that_lint_applies(home, repo, server):
    skill = home.path / ".claude/skills/tdd/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("---\ndescription: Test first\n---\nWrite the test.")
    home.ingest()
    configure(home, server)
    server.will_say('{"rationale":"It: tests","primary_role":"verification","secondary":[],"confidence":0.5}')
    home.ax("skills", "classify", "tdd", "--ai")
    home.ax("skills", "lint")
    assert home.sql("SELECT role FROM skill_role") == [("verification",)]


@pytest.mark.parametrize("api", ["openai", "anthropic"])
def test_no_header_from_the_environment_reaches_the_endpoint(home, server, session, monkeypatch, api):
    for name in ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "X-Gateway: meant-for-another")
    home.configure(f'[ai]\napi = "{api}"\nbase_url = "{server.url}{"/v1" * (api == "openai")}"\nmodel = "m"')
    server.will_say(retro())
    home.ax("retro", "emit", "--ai")
    assert server.headers and "meant-for-another" not in str(server.headers)


@pytest.mark.parametrize(
    ("model", "name"),
    [
        *((model, "max_completion_tokens") for model in ("gpt-5-mini", "o3", "openai/gpt-6.1")),
        *((model, "max_tokens") for model in ("gpt-4.1", "gpt-35-turbo", "gpt-oss:20b", "olmo2")),
    ],
)
def test_the_token_limit_has_the_name_that_the_model_takes(home, server, session, model, name):
    home.configure(f'[ai]\nbase_url = "{server.url}/v1"\nmodel = "{model}"')
    server.will_say(retro())
    home.ax("retro", "emit", "--ai")
    assert [key for key in server.requests[0] if key.startswith("max_")] == [name]


def test_learning_can_use_the_endpoint(home, server, session):
    configure(home, server)
    server.will_say('{"result": []}')
    assert home.json("learn", "--ai", "--yes")["requests_answered"] == 1
    assert server.requests[0]["response_format"]["json_schema"]["strict"] and SECRET not in str(server.requests)
