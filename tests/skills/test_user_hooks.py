import json
import subprocess

import pytest
from support.skills import rows, write

from axctl.userfiles import settings


def blocked(session, command, hook="guard.sh", reason="Not on main"):
    return session.tool("Bash", {"command": command}, f"PreToolUse:Bash hook error: [{hook}]: {reason}", failed=True)


def ran(session, milliseconds, name="PostToolUse:Edit"):
    run = {"type": "hook_success", "hookName": name, "hookEvent": name.partition(":")[0], "command": "fmt.sh"}
    run |= {"toolUseID": f"toolu_{milliseconds:020}", "durationMs": milliseconds, "exitCode": 0, "stdout": "tidy"}
    return session.line(type="attachment", attachment=run)


def group(matcher, *commands):
    return {"matcher": matcher, "hooks": [{"type": "command", "command": command} for command in commands]}


@pytest.fixture
def file(home):
    hooks = {"PreToolUse": [group("Bash", "guard.sh", "audit.sh"), group("Read", "peek.sh"), group("Edit", "last.sh")]}
    hooks["PostToolUse"] = [group("Edit|Write", "fmt.sh"), group("Bash", "fmt.sh")]
    return write(home.path / ".claude/settings.json", json.dumps({"hooks": hooks, "model": "opus"}, indent=4))


def id_of(home, command):
    return next(key for key, text in rows(home, "hooks", "config", keys="id command") if text.startswith(command))


def test_summary_invocations_and_counts(home, repo, file):
    session = blocked(ran(ran(home.session(repo).user("Go"), 10), 30), "git push")
    home.ingest()
    assert rows(home, "hooks", "summary", keys="count status avg_ms max_ms command") == [
        (2, "success", 20, 30, "fmt.sh"),
        (1, "blocking_error", None, None, "guard.sh"),
    ]
    assert rows(home, "hooks", "invocations", "--tail=2", keys="effect detail") == [
        ("blocked", "Not on main"),
        ("no_op", "tidy"),
    ]
    assert rows(home, "hooks", "invocations", "--command=%", keys="hook") == []
    assert rows(home, "hooks", "summary", "--since=2", keys="hook") == []
    assert rows(home, "hooks", "session", session.id, keys="duration_ms") == [(10,), (30,), (None,)]
    assert [fired for (fired,) in rows(home, "hooks", "config", keys="fired")] == [1, 0, 0, 0, 2, 0]
    assert set(rows(home, "hooks", "config", "--no-evidence", keys="fired")) == {(None,)}


def test_backtest_reads_what_followed_each_block(home, repo):
    def start():
        return blocked(home.session(repo).user("Go"), "git push")

    start().run("git switch -c fix")
    start().run("ls").run("git  push")
    start().run("false", "Error", 1)
    start()
    home.ingest()
    result = home.json("hooks", "backtest", "--no-persist")
    assert [row["status"] for row in result["rows"]] == ["inconclusive", "failed", "failed", "passed"]
    assert result["rows"][0]["triggering_command"] == "git push"
    assert result["summary"] == {"analyzed": 4, "passed": 1, "failed": 2, "inconclusive": 1, "pass_rate": 1 / 3}
    assert home.sql("SELECT count(*) FROM hook_backtest") == [(0,)]
    assert [home.json("hooks", "backtest", "--window=1")["summary"]["passed"] for _ in range(2)] == [2, 2]
    assert home.sql("SELECT count(*) FROM hook_backtest") == [(4,)]


def test_backtest_cases(home, repo):
    blocked(home.session(repo).user("Go"), "git commit", "enforce-worktree.sh").run("git worktree add ../fix")
    blocked(home.session(repo).user("Go"), "git commit", reason="Use a worktree").run("git worktree list")
    blocked(home.session(repo).user("Go"), "npm i", "no-npm.sh").run("pnpm install")
    home.ingest()
    assert rows(home, "hooks", "backtest", "enforce-worktree", keys="status") == [("failed",), ("passed",)]
    assert home.run("hooks", "backtest", "pnpm").code == 1
    home.configure('[hooks.backtest_cases.pnpm]\ncommand = "no-npm"\npass_pattern = "^pnpm "\n')
    assert rows(home, "hooks", "backtest", "pnpm", keys="status") == [("passed",)]
    home.configure('[hooks.backtest_cases.pnpm]\ncommand = "no-npm"\npass_pattern = "("\n')
    assert home.run("hooks", "backtest", "pnpm").code == 2


@pytest.mark.parametrize(
    ("provider", "event", "scope", "path"),
    [
        ("claude", "Stop", "local", "shop/.claude/settings.local.json"),
        ("codex", "Stop", "global", ".codex/hooks.json"),
        ("cursor", "stop", "project", "shop/.cursor/hooks.json"),
    ],
)
def test_add_edit_and_remove(home, repo, provider, event, scope, path):
    add = ("add", "--provider", provider, "--event", event, "--scope", scope, "--command", "say done")
    first, second = home.json("hooks", *add), home.json("hooks", "config", *add)
    key = first["hook"]["id"]
    assert (first["outcome"], second["outcome"]) == ("added", "unchanged")
    home.ax("hooks", "edit", key, "--command=say bye", "--timeout=5")
    handler = {"command": f"say bye # ax:{key}", "timeout": 5}
    expected = handler if provider == "cursor" else {"hooks": [{"type": "command", **handler}]}
    assert settings.load(str(home.path / path))["hooks"] == {event: [expected]}
    assert rows(home, "hooks", "config", keys="id owner") == [(key, "ax")]
    assert home.json("hooks", *add)["hook"]["id"] != key
    home.ax("hooks", "remove", key[:5])
    assert [text.partition(" #")[0] for (text,) in rows(home, "hooks", "config", keys="command")] == ["say done"]


def test_the_marker_does_not_change_what_a_command_does(home):
    added = home.json("hooks", "add", "--provider=claude", "--event=Stop", "--command", "cat <<END\nhi\nEND")
    assert subprocess.run(["sh", "-c", added["hook"]["command"]], capture_output=True).stdout == b"hi\n"


@pytest.mark.parametrize("command", ["guard.sh", "audit.sh", "peek.sh"])
def test_disable_and_enable_restore_the_file(home, file, command):
    before, key = file.read_text(), id_of(home, command)
    assert [home.json("hooks", "disable", key)["outcome"] for _ in range(2)] == ["disabled", "unchanged"]
    assert command not in file.read_text() and (key, False) in rows(home, "hooks", "config", keys="id enabled")
    home.ax("hooks", "enable", key)
    assert file.read_text() == before and not list(file.parent.glob("*parked*"))


def test_a_failed_write_loses_no_hook(home, file, monkeypatch):
    def full(*_):
        raise OSError("No space left on device")

    key = id_of(home, "guard.sh")
    for verb, enabled in (("disable", True), ("enable", False)):
        with monkeypatch.context() as patch:
            patch.setattr(settings, "edit", full)
            assert home.run("hooks", verb, key).code == 1
        assert rows(home, "hooks", "config", keys="id enabled").count((key, enabled)) == 1
        home.ax("hooks", verb, key)
    assert file.read_text().count("guard.sh") == 1


def test_a_new_matcher_leaves_the_rest_of_the_group_alone(home, file):
    home.ax("hooks", "edit", id_of(home, "audit.sh"), "--matcher=Write")
    home.ax("hooks", "edit", id_of(home, "peek.sh"), "--matcher=")
    found = dict(rows(home, "hooks", "config", "--event=PreToolUse", keys="command matcher"))
    assert found == {"guard.sh": "Bash", "audit.sh": "Write", "peek.sh": None, "last.sh": "Edit"}


def test_toml_hooks_keep_comments_and_trust(home):
    hook = '[[hooks.Stop]]\n[[hooks.Stop.hooks]]\ntype = "command"\ncommand = "bell"\n'
    rest = '# Mine\nmodel = "m"\n\n[hooks.state."x:stop:0:0"]\ntrusted_hash = "sha256:1"\n\n'
    file = write(home.path / ".codex/config.toml", rest + hook)
    before, key = settings.load(str(file)), id_of(home, "bell")
    home.ax("hooks", "disable", key)
    assert file.read_text().strip() == rest.strip()
    home.ax("hooks", "enable", key)
    assert settings.load(str(file)) == before


def test_refusals_change_nothing(home):
    text = json.dumps({"hooks": {"Stop": [group("", "twin"), group("", "twin")]}})
    file = write(home.path / ".claude/settings.json", text)
    write(home.path / ".config/opencode/plugins/notify.js", "export default 1")
    twin, _, plugin = (key for (key,) in rows(home, "hooks", "config", keys="id"))
    add = ["add", "--provider=claude", "--command=x"]
    attempts = (["remove", twin], ["disable", plugin], [*add, "--event=stop"], ["edit", twin])
    assert [home.run("hooks", *arguments).code for arguments in attempts] == [2, 2, 2, 2]
    assert home.run("hooks", "remove", "nothing").code == 1 and file.read_text() == text
    for broken in ('{"hooks": ', '{"hooks": []}', '{"hooks": {"Stop": {}}}'):
        write(file, broken)
        listed = home.run("hooks", "config", "--json")
        assert listed.code == 1 and str(file) in listed.err and "notify.js" in listed.out
        assert home.run("hooks", *add, "--event=Stop").code == 2 and file.read_text() == broken


@pytest.mark.parametrize(
    ("provider", "event", "file", "written"),
    [
        ("gemini", "BeforeTool", ".gemini/settings.json", '"timeout": 5000'),
        ("copilot", "PreToolUse", ".copilot/hooks/ax.json", '"timeoutSec": 5'),
    ],
)
def test_a_timeout_is_given_in_seconds_and_written_in_the_providers_unit(home, provider, event, file, written):
    home.ax(
        "hooks",
        "add",
        f"--provider={provider}",
        "--scope=global",
        f"--event={event}",
        "--command=./guard.sh",
        "--timeout=5",
    )
    assert written in (home.path / file).read_text()
    assert [(hook["provider"], hook["timeout"]) for hook in home.json("hooks", "config")["rows"]] == [(provider, 5)]
