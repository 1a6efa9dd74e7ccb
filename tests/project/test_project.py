import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from support.home import git


def write(repo, contents, commit=False):
    for name, text in contents.items():
        (repo / name).parent.mkdir(parents=True, exist_ok=True)
        (repo / name).write_text(text)
    if commit:
        git(repo, "add", ".")
        git(repo, "commit", "-qm", "Add files")


def chosen(home, *flags):
    checks = home.json("project", "verify", "--dry-run", *flags)["checks"]
    return [(check["id"], check["severity"], check["command"]) for check in checks]


NODE = {
    "package.json": '\ufeff{"scripts": {"test": "vitest", "lint": "eslint ."},\r\n"dependencies": {"react": "19"}}',
    "pnpm-lock.yaml": "",
    "tsconfig.json": "{}",
}
TSC, LINT = ("typecheck", "required", "pnpm exec tsc --noEmit"), ("lint", "recommended", "pnpm run lint")


@pytest.mark.parametrize(
    ("changed", "expected"),
    [
        ([], []),
        (["src/a b.ts"], [TSC, ("test", "recommended", "pnpm run test"), LINT]),
        (["src/a.ts", "src/a.test.ts"], [TSC, ("test", "required", "pnpm run test"), LINT]),
        (["package.json"], [("lockfile", "recommended", None)]),
        (["package.json", "pnpm-lock.yaml"], [("diff", "info", "git diff --stat")]),
        (["db/001.sql"], [("schema", "recommended", None)]),
        (["tool.py"], [("diff", "info", "git diff --stat")]),
    ],
)
def test_changes_choose_the_checks(home, repo, changed, expected):
    write(repo, NODE, commit=True)
    write(repo, {name: NODE.get(name, "") + "\n" for name in changed})
    assert chosen(home) == expected


def test_each_part_of_a_monorepo_uses_its_own_tools(home, repo):
    python = '[dependency-groups]\ndev = ["pytest>=8"]\n[tool.mypy]\nfiles = ["src"]\n'
    write(repo, {"my api/pyproject.toml": python, "my api/uv.lock": "", "cli/go.mod": "module a\n"}, commit=True)
    write(repo, {"my api/tests/test_a.py": ""})
    assert chosen(home) == [
        ("typecheck", "required", "cd './my api' && uv run mypy"),
        ("test", "required", "cd './my api' && uv run pytest"),
    ]
    assert ("test", "required", "cd ./cli && go test ./...") in chosen(home, "--all")


def test_verify_runs_the_checks_from_the_root(home, repo, monkeypatch):
    makefile = "FLAGS := -x\ntest:\n\t@cat result; grep -q good result\nlint:\n\t@false\n"
    write(repo, {"Makefile": makefile, "result": "bad\n"}, commit=True)
    write(repo, {"tests/test_a.py": ""})
    monkeypatch.chdir(repo / "tests")
    done = home.run("project", "verify", "--json")
    test, lint = json.loads(done.out)["checks"]
    assert (done.code, test["status"], test["exit_code"], lint["status"]) == (1, "failed", 2, "failed")
    assert test["output_tail"].startswith("bad")
    write(repo, {"result": "good\n"})
    assert home.run("project", "verify").code == 0


def test_a_configured_check_wins_and_can_time_out(home, repo):
    write(repo, NODE | {".ax/config.toml": '[verify]\ntest = "echo begun; sleep 60"\nlint = ""\ntypecheck = ""\n'})
    done = home.run("project", "verify", "--all", "--timeout=1", "--json")
    [check] = json.loads(done.out)["checks"]
    assert (done.code, check["status"], check["output_tail"]) == (1, "timeout", "begun")
    write(repo, {".ax/config.toml": '[verify]\ntets = "true"\n'})
    assert "verify.tets" in home.run("project", "verify").err


def test_context_joins_the_checkout_and_its_history(home, repo):
    write(repo, NODE | {"AGENTS.md": "# Tests\nHello.\nNever edit dist.\nRun the linter.\n", "old": "x"}, commit=True)
    (repo / "CLAUDE.md").symlink_to("AGENTS.md")
    git(repo, "mv", "old", "new")
    empty = home.json("project", "context")
    assert (empty["friction"], empty["lessons"]["items"]) == ([], [])
    for _ in range(2):
        session = home.session(repo, gitBranch="main").user("test it")
        session.run("npm test", "sh: npm: command not found", 127).run("pnpm test", "ok").edit("a.ts")
    home.ingest()
    context = home.json("project", "context")
    changes = [(one["path"], one["status"], one["staged"]) for one in context["git"]["changes"]]
    assert changes == [("new", "renamed", True), ("CLAUDE.md", "untracked", False)]
    assert context["stack"]["package_manager"] == {"name": "pnpm", "evidence": "pnpm-lock.yaml"}
    assert [(one["line"], one["reason"]) for one in context["instructions"]] == [(3, "rule"), (4, "verification")]
    [friction] = context["friction"]
    assert (friction["count"], friction["sessions"], friction["worked_next"]) == (2, 2, "pnpm test")
    assert "pnpm" in context["lessons"]["items"][0]["text"]
    assert "then `pnpm test` worked" in home.ax("project", "context")

    report = home.json("project", "harness")
    layers = {layer["name"]: layer["status"] for layer in report["layers"]}
    assert (layers["verification"], layers["boundary"]) == ("strong", "weak")
    assert report["default_branch"] == {"name": "main", "agent_edits": 2, "agent_commits": 0}
    assert report["guidance"][0]["tracked"]
    assert "Most used: npm test, pnpm test" in home.ax("project", "harness")

    [lesson] = home.json("lessons")["lessons"]
    home.ax("improve", "accept", lesson["proposal_id"], "--trial")
    context = home.json("project", "context")
    assert context["friction"][0]["worked_next"] is None
    assert "pnpm" not in json.dumps(context["lessons"])


def test_health_is_read_from_loopback_and_never_fails(home, repo):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(503)
            self.end_headers()
            self.wfile.write(b'{"status": "red", "issues": [{"severity": "critical", "suggestedAction": "Restart"}]}')

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/health"
        write(repo, {".ax/config.toml": f'[diagnostics]\nhealth_url = "{url}"\ntimeout_ms = 20000\n'})
        health = home.json("project", "context")["diagnostics"]
        assert (health["status"], health["issues"][0]["suggested_action"]) == ("red", "Restart")
        # The server has answered its one request, and now stays silent.
        write(repo, {".ax/config.toml": f'[diagnostics]\nhealth_url = "{url}"\ntimeout_ms = 50\n'})
        assert home.json("project", "context")["diagnostics"]["status"] == "unavailable"


def test_only_this_machine_counts_as_loopback():
    from axctl.project.diagnostics import is_loopback

    hosts = ["localhost", "::1", "127.0.0.1", "127.0.0.1.example.com", "192.0.2.1", None]
    assert [is_loopback(host) for host in hosts] == [True, True, True, False, False, False]


def test_outside_git_is_refused_and_a_broken_manifest_is_named(home, repo, monkeypatch):
    write(repo, {"package.json": "{"})
    assert "package.json does not parse" in home.json("project", "context")["stack"]["problems"][0]
    monkeypatch.chdir(home.path)
    assert home.run("project", "verify").code == 2
