import json
import os
import subprocess

import pytest
from harnesses.terminal import wait_for

from axctl.base import config
from axctl.base.errors import RefusedError
from axctl.harnesses import harness
from axctl.setup import bundled, entries, hook_lines, program
from axctl.setup.plan import SetupPlan
from axctl.userfiles import hook_entries, settings

THEIRS = {
    ".claude/settings.json": b'\xef\xbb\xbf{\r\n    // mine\r\n    "hooks": {\r\n        "Stop": [{"hooks": [{"type": '
    b'"command", "command": "say done"}]}],\r\n        "SessionEnd": []\r\n    }\r\n}\r\n',
    ".claude.json": b'{"numStartups":3,"mcpServers":{}}',
    ".codex/hooks.json": b"",
    ".codex/config.toml": b'# mine\nmodel = "m"\n\n[mcp_servers.docs]\ncommand = "docs" # why\n',
    ".config/opencode/opencode.jsonc": b'{\n\t/* mine */\n\t"model": "a/b",\n}\n',
    ".gemini/settings.json": b'{\n  "hooks": {"disabled": ["theirs"]},\n  "ui": {}\n}\n',
    ".copilot/config.json": b"{}",
    ".cursor/hooks.json": b'{"version": 1, "hooks": {"stop": [{"command": "say done"}]}}',
    ".pi/agent/settings.json": b"{}\n",
}


def write(home, contents):
    for name, content in contents.items():
        (home.path / name).parent.mkdir(parents=True, exist_ok=True)
        (home.path / name).write_bytes(content)


def snapshot(home):
    found = {str(path.relative_to(home.path)): path for path in home.path.rglob("*") if path.is_file()}
    return {name: path.read_bytes() for name, path in found.items() if "share/ax" not in name}


def checks(home):
    return {check["name"]: check for check in json.loads(home.run("doctor", "--json").out)["checks"]}


def test_install_repeats_and_uninstall_restores_every_byte(home):
    write(home, THEIRS)
    planned = home.json("install", "--dry-run")["changes"]
    assert snapshot(home) == THEIRS
    assert not (home.path / ".local").exists()

    done = home.json("install")
    installed = snapshot(home)
    changed = {str(home.path / name) for name in installed if installed[name] != THEIRS.get(name)}
    assert done["changes"] == planned
    assert {change["path"] for change in planned} == changed | {str(home.path / ".local/share/ax/ax.db")}
    stops = settings.load(str(home.path / ".claude/settings.json"))["hooks"]["Stop"]
    commands = [group["hooks"][0]["command"] for group in stops]
    assert commands == ["say done", f"{program.script()} hook fire --harness=claude"]
    assert "Hooks need review" in done["notes"][0]
    assert b"trusted_hash" not in installed[".codex/config.toml"]

    assert home.json("install")["changes"] == []
    assert snapshot(home) == installed
    assert "data is kept" in home.ax("uninstall")
    assert snapshot(home) == THEIRS
    assert not (home.path / ".agents").exists()
    assert (home.path / ".local/share/ax/ax.db").exists()


def test_what_the_user_adds_after_install_survives_uninstall(home):
    home.ax("install", "--agents=claude-code")
    path = home.path / ".claude/settings.json"
    document = json.loads(path.read_text())
    theirs = {"type": "command", "command": "ax hook fire && say done"}
    document["hooks"]["Stop"][0]["hooks"].append(theirs)
    path.write_text(json.dumps(document | {"model": "opus"}))
    home.ax("uninstall")
    assert json.loads(path.read_text()) == {"hooks": {"Stop": [{"hooks": [theirs]}]}, "model": "opus"}


@pytest.mark.parametrize("broken", [b'{"hooks": ', b'{"hooks": []}', b'{"hooks": {"Stop": 1}}'])
def test_one_bad_file_stops_the_install_before_any_change(home, broken):
    write(home, before := THEIRS | {".codex/hooks.json": broken})
    done = home.run("install", "--yes")
    assert (done.code, snapshot(home)) == (2, before)
    assert ".codex/hooks.json" in done.err


def test_a_moved_ax_is_reported_and_repaired_in_place(home):
    hook = {"type": "command", "command": "'/gone/my tools/ax' hook fire --harness=claude", "timeout": 5}
    write(home, {".claude/settings.json": json.dumps({"hooks": {"Stop": [{"hooks": [hook]}]}}).encode()})
    assert (checks(home)["claude hooks"]["status"], home.run("doctor").code) == ("fail", 1)
    home.ax("install")
    [group] = settings.load(str(home.path / ".claude/settings.json"))["hooks"]["Stop"]
    assert group["hooks"] == [hook | {"command": f"{program.script()} hook fire --harness=claude"}]
    assert checks(home)["claude hooks"]["status"] == "ok"


@pytest.mark.parametrize(
    "edit",
    [
        "AX_NOW= {}",
        "{} 2>>/tmp/log",
        "timeout 5 {} || true",
        'sh -c "{}"',
        "{} # mine",
        "cd / && {}",
        "{} --event=Stop",
    ],
)
def test_an_edited_hook_line_is_kept_by_install_and_goes_with_uninstall(home, edit):
    home.ax("install", "--agents=claude", "--no-ingest")
    path, own = str(home.path / ".claude/settings.json"), f"{program.script()} hook fire --harness=claude"
    line = edit.format("/gone/ax hook fire --harness=claude")
    settings.edit(path, lambda document: document["hooks"]["Stop"][0]["hooks"][0].update(command=line))
    assert checks(home)["claude hooks"]["status"] == "fail"
    home.ax("install", "--no-ingest")
    [group] = settings.load(path)["hooks"]["Stop"]
    assert group["hooks"][0]["command"] == edit.format(own)
    assert home.json("install", "--dry-run")["changes"] == []
    assert edit.format(own) in home.json("uninstall")["notes"][0]
    assert not os.path.exists(path)


def test_an_earlier_install_keeps_its_skills_names_and_gains_the_edit_tools(home):
    hook = {"type": "command", "command": "ax hook fire --harness=claude", "timeout": 10}
    earlier = {"hooks": {"PostToolUse": [{"matcher": "Bash", "hooks": [hook]}]}}
    write(home, {".claude/settings.json": json.dumps(earlier).encode()})
    plan = SetupPlan()
    for name in ("retro", "setup"):
        plan.add_file(str(home.path / f".claude/skills/{name}/SKILL.md"), "skill", "earlier")
    plan.apply()

    def skills():
        return {path.name for path in home.path.glob(".claude/skills/*")} - {"ax-learn", "ax-memory"}

    home.ax("install", "--no-ingest")
    [group] = settings.load(str(home.path / ".claude/settings.json"))["hooks"]["PostToolUse"]
    assert "|Edit|" in group["matcher"]
    assert skills() == {"retro", "setup"}
    assert (home.path / ".claude/skills/retro/SKILL.md").read_text().startswith("---\nname: retro\n")
    home.ax("setup", "--skills=default,ax-repo", "--no-ingest")
    assert skills() == {"retro", "ax-repo"}
    home.ax("uninstall")
    assert skills() == set()


@pytest.mark.parametrize("name", ["codex", "copilot"])
def test_a_hook_finds_ax_and_the_transcripts_with_no_variables_and_reads_old_sessions(home, repo, monkeypatch, name):
    session = home.session(repo).user("Left open over the weekend")
    os.utime(session.path, (1e9, 1e9))
    (home.path / ".claude").rename(home.path / "moved")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home.path / "moved"))
    monkeypatch.setenv("AX_DATA_DIR", str(home.path / "it's data"))
    home.ax("install", f"--agents={name}", "--no-ingest")
    [line] = {hook.command for hook in hook_entries.entries(entries.hooks_file(harness(name)))}
    event = json.dumps({"hook_event_name": "SessionEnd", "session_id": session.id})
    subprocess.run(line, shell=True, input=event, text=True, env={"HOME": str(home.path)}, check=True)
    wait_for(lambda: home.sql("SELECT id FROM session") == [(session.id,)])
    home.ingest()
    assert not (home.path / ".local/share/ax").exists()


def test_a_missing_ax_never_blocks_a_copilot_call(home):
    line = hook_lines.line(harness("copilot")).replace(program.script(), "/gone/ax")
    assert subprocess.run(line, shell=True, capture_output=True).returncode == 0


@pytest.mark.parametrize(
    "content", [b"#" * 70_000, b"a = " + b"[" * 5_000, b"a." * 30_000 + b"a = 1", None], ids=range(4)
)
def test_a_clones_settings_have_a_limit(home, repo, content):
    path = repo / ".ax/config.toml"
    path.parent.mkdir()
    path.write_bytes(content) if content else os.mkfifo(path)
    with pytest.raises(RefusedError, match=r"config\.toml"):
        config.load(str(repo))


def test_other_peoples_files_and_servers_are_never_replaced(home):
    theirs = {
        ".local/bin/ax": b"another program",
        ".claude/skills/ax-retro/SKILL.md": b"my own retro",
        ".claude.json": b'{"mcpServers": {"ax": {"command": "other"}}}',
    }
    write(home, theirs)
    assert len(home.json("install", "--no-hooks", "--skills=all")["notes"]) == 3
    assert not (home.path / ".claude/settings.json").exists()
    write(home, edited := {".claude/skills/ax-setup/SKILL.md": b"edited"})
    home.ax("setup", "--no-ingest")
    home.ax("uninstall")
    assert snapshot(home) == theirs | edited


def test_an_unedited_skill_follows_a_new_version(home, monkeypatch):
    home.ax("setup", "--agents=cursor", "--skills=all", "--no-ingest")
    shipped = bundled.skill_files
    monkeypatch.setattr(
        bundled, "skill_files", lambda *named: [file._replace(text="newer") for file in shipped(*named)]
    )
    assert checks(home)["cursor skills"]["detail"] == f"1 current, {len(bundled.skill_names())} outdated"
    home.ax("setup", "--no-ingest")
    assert (home.path / ".agents/skills/ax-setup/SKILL.md").read_text() == "newer"


def test_purge_needs_a_yes_and_spares_other_files(home, monkeypatch):
    write(home, {"notes/diary.txt": b"mine"})
    monkeypatch.setenv("AX_DATA_DIR", str(home.path / "notes"))
    home.ax("install", "--agents=codex")
    server = settings.load(str(home.path / ".codex/config.toml"))["mcp_servers"]["ax"]
    assert server["env"] == {"AX_DATA_DIR": str(home.path / "notes")}
    assert home.run("uninstall", "--purge").code == 2
    assert (home.path / ".codex/hooks.json").exists()
    home.ax("uninstall", "--purge", "--yes")
    assert snapshot(home) == {"notes/diary.txt": b"mine"}


def test_doctor_writes_nothing_and_fails_on_a_corrupt_store(home):
    assert home.run("doctor").code == 0
    assert os.listdir(home.path) == []
    write(home, {".local/share/ax/ax.db": b"not a database" * 99})
    assert (checks(home)["store"]["status"], home.run("doctor").code) == ("fail", 1)


def test_doctor_reports_pending_files_trust_and_overhead(home, repo):
    for _ in range(2):
        home.session(repo).user("test it").run("npm test", "sh: npm: command not found", 127).run("pnpm test", "ok")
    assert checks(home)["claude history"]["detail"] == "2 transcripts, 2 pending"
    home.ax("install", "--agents=claude,codex")
    told = home.told("SessionStart", home.session(repo))
    home.ingest()
    assert "pnpm" in told
    assert checks(home)["codex hooks"]["detail"].startswith("not trusted for SessionStart")
    added = home.json("doctor")["overhead"]
    assert (added["sessions"], added["tokens"]) == (1, round(len(told) / 4))
