"""Pages and API routes, over HTTP."""

import html
import re
import socket
from urllib.parse import urlsplit

import pytest

from axctl.base import paths
from axctl.insights.views import INSIGHTS

PAGES = "/ /lessons /improve /sessions /sessions/compare /recall /projects /costs /tools /workflow /skills"
PAGES += " /skills/graph /decisions /ingest-live /insights /insights/friction"


@pytest.mark.parametrize("path", PAGES.split())
def test_a_page_with_no_data_names_a_command(client, path):
    answer = client.get(path)
    assert answer.status_code == 200
    assert "<code>ax " in answer.text


def test_every_link_leads_to_a_page(client, history):
    seen, waiting = set(), ["/", "/recall?q=cart", f"/sessions/compare?ids={history[0].id},{history[1].id}"]
    while waiting:
        path = waiting.pop()
        kind = (
            urlsplit(path).path,
            *re.findall(r"[?&](\w+)=", path),
            *re.findall(r"(?:show|sources|status)=\w+", path),
        )
        if kind not in seen:
            seen.add(kind)
            answer = client.get(path)
            assert answer.status_code == 200, (path, answer.text[-1500:])
            waiting += map(html.unescape, re.findall(r'href="(/[^"#]*)', answer.text))
    assert {f"/insights/{name}" for name in INSIGHTS} | {"/skills/plan/detail"} <= {kind[0] for kind in seen}


def test_the_api_gives_what_the_cli_gives(client, home, history):
    for path, command in {
        "lessons": "lessons",
        "costs?by=day": "costs summary --by=day",
        f"sessions/{history[0].id}": f"sessions show {history[0].id}",
        "recall?q=cart": "recall cart --scope=all",
    }.items():
        assert client.get(f"/api/{path}").json() == home.json(*command.split()), path


def test_every_described_route_answers(client, home, repo, history):
    (repo / "CLAUDE.md").write_text(
        "Always run `make lint` before you commit.\nThe tests are in `tests/cart.py`.\nRun `pytest -q`.\n"
    )
    home.ingest()
    document = client.get("/api/openapi.json").json()
    lesson = client.get("/api/lessons").json()["lessons"][0]
    values = {
        "session_id": history[0].id,
        "lesson_id": lesson["id"],
        "proposal_id": lesson["proposal_id"],
        "project_id": client.get("/api/projects").json()["projects"][0]["id"],
        "finding_id": client.get("/api/instructions").json()["findings"][0]["id"],
        "run_id": client.get("/api/ingest").json()["run_id"],
    }
    query = {"q": "cart", "name": "Bash", "ids": f"{history[0].id},{history[1].id}"}
    query["check"], query["target"] = '{"when": {"run": "pytest"}}', "CLAUDE.md"
    readable = [path for path, operations in document["paths"].items() if "get" in operations]
    assert len(readable) > 20
    for path in readable:
        filled = path.format(name="tools" if "insights" in path else "plan", **values)
        assert client.get(filled, params=query).status_code == 200, path
    references = set(re.findall(r"#/components/schemas/([\w.]+)", str(document)))
    assert {"LessonView", "Transcript"} <= references <= set(document["components"]["schemas"])


def test_workflow_and_failures_count_what_happened(client, history):
    workflow = client.get("/api/workflow").json()
    assert workflow["sequences"] == [{"skills": ["plan", "review"], "sessions": 6}]
    assert sum(week["invocations"] for week in workflow["weeks"]) == 12
    [row] = client.get("/api/tool-failures").json()["rows"]
    query = {"name": row["name"], "command": row["command_norm"], "exit_code": row["exit_code"]}
    [error] = client.get("/api/tool-failures/errors", params=query).json()["errors"]
    assert (row["failure_count"], error["count"], error["sessions"]) == (6, 6, 6)


def test_decisions_about_skills_are_kept_and_cleared(client, history):
    assert client.post("/api/skills/decide-bulk", json={"skills": ["plan", "nope"], "decision": "keep"}).is_client_error
    client.post("/api/skills/decide-bulk", json={"skills": ["plan", "review"], "decision": "keep"}).raise_for_status()
    client.post("/api/skills/plan/decide", json={"decision": "archive", "reason": "stale"}).raise_for_status()
    client.delete("/api/skills/review/decide").raise_for_status()
    [kept] = client.get("/api/decisions").json()["decisions"]
    assert (kept["skill"], kept["decision"], kept["reason"]) == ("plan", "archive", "stale")
    assert client.delete("/api/skills/review/decide").status_code == 404


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("sessions/nothing", 404, "No session"),
        ("sessions?page=0", 400, "page"),
        ("sessions?source=emacs", 400, "emacs"),
        ("costs?since=soon", 400, "since"),
        ("insights/nothing", 404, "No insight"),
        ("nothing", 404, "Not Found"),
    ],
)
def test_an_error_names_its_cause(client, path, status, words):
    answer, page = client.get(f"/api/{path}"), client.get(f"/{path}")
    assert (answer.status_code, page.status_code) == (status, status)
    assert words in answer.json()["error"]
    assert words in page.text


def test_a_blank_filter_is_no_filter(client, history):
    assert client.get("/api/costs?since=&source=&repository=").json() == client.get("/api/costs").json()


def test_a_damaged_store_gives_an_error_page(client):
    paths.data_directory()
    paths.replace_file(paths.store_file(), b"not a database" * 100)
    answer = client.get("/")
    assert answer.status_code == 503
    assert paths.store_file() in answer.text


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "elsewhere.example"}, 403),
        ({"Host": "localhost.elsewhere.example"}, 403),
        ({"Origin": "https://elsewhere.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Content-Type": "text/plain"}, 415),
        ({"Content-Type": "application/x-www-form-urlencoded"}, 415),
    ],
)
def test_a_write_from_another_site_is_refused(client, history, headers, status):
    answer = client.post("/api/skills/plan/decide", json={"decision": "keep"}, headers=headers)
    assert answer.status_code == status
    assert not [name for name in answer.headers if name.startswith("access-control")]
    assert client.get("/api/decisions").json() == {"decisions": []}


def test_a_read_under_another_host_is_refused(client):
    assert client.get("/api/sessions", headers={"Host": "elsewhere.example"}).status_code == 403


def test_a_busy_port_suggests_another(home):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = home.run("serve", "--port", taken.getsockname()[1])
    assert done.code == 1
    assert "--port" in done.err
