"""The daemon, with stand-ins for the service managers; update; and the shipped skills."""

import json
import plistlib
import re
import shlex
import sys
import tomllib

import pytest
from support.home import git

from axctl import __version__
from axctl.cli.main import root
from axctl.harnesses import harness
from axctl.setup import bundled, daemon, program, service, update


def fake(programs, name):
    """It records its arguments, and runs the daemon when asked to start a service."""
    log = programs / "calls"
    start = f"{shlex.join(program.command('daemon', 'run'))} > /dev/null 2>&1 &"
    (programs / name).write_text(f'#!/bin/sh\necho "$*" >> {log}\ncase "$*" in *"r enable"*|boots*) {start} ;; esac\n')
    (programs / name).chmod(0o755)
    return log


@pytest.mark.parametrize("manager", ["process", "systemd", "launchd"])
def test_the_daemon_starts_stops_and_is_uninstalled(home, programs, monkeypatch, request, manager):
    request.addfinalizer(service.Process().stop)
    monkeypatch.setenv("AX_DATA_DIR", str(home.path / "100% data"))
    if manager == "launchd":
        monkeypatch.setattr(sys, "platform", "darwin")
    calls = None if manager == "process" else fake(programs, {"systemd": "systemctl", "launchd": "launchctl"}[manager])
    started = home.json("daemon", "start")
    assert (started["manager"], started["running"]) == (manager, True)
    assert home.json("daemon", "start")["pid"] == started["pid"]
    assert home.json("daemon", "restart")["pid"] not in (None, started["pid"])
    stopped = home.json("daemon", "stop")
    assert (stopped["running"], stopped["installed"]) == (False, bool(calls))
    if calls:
        text = (home.path / stopped["service_file"]).read_text()
        assert "disable" in calls.read_text()
        if manager == "launchd":
            assert plistlib.loads(text.encode())["ProgramArguments"] == program.command("daemon", "run")
        else:
            assert f'Environment="AX_DATA_DIR={home.path}/100%% data"' in text
        home.ax("uninstall")
        assert not home.json("daemon", "status")["installed"]


def test_the_daemon_ingests_on_a_change_and_daily_at_four(home, repo, monkeypatch):
    def looks_at(time):
        monkeypatch.setenv("AX_NOW", time)
        return daemon.look()

    assert looks_at("2026-03-01T12:00")
    assert not looks_at("2026-03-01T12:01")
    home.session(repo).user("hello").say("hi")
    assert looks_at("2026-03-01T12:02")
    assert len(home.json("sessions", "list")["sessions"]) == 1
    assert not looks_at("2026-03-02T03:59")
    assert looks_at("2026-03-02T04:00")
    assert home.json("daemon", "status")["last_result"] == "completed"


def test_update_follows_the_git_source(home, repo, programs, monkeypatch):
    git(repo, "commit", "--allow-empty", "-qm", "One")
    origin = {"url": repo.as_uri(), "vcs_info": {"vcs": "git", "commit_id": git(repo, "rev-parse", "HEAD")}}
    monkeypatch.setattr(update, "_recorded", {"direct_url.json": json.dumps(origin), "INSTALLER": "uv"}.get)
    assert "up to date" in home.ax("update")
    git(repo, "commit", "--allow-empty", "-qm", "Two")
    found = home.json("version", "--check")
    assert (found["version"], found["update_available"]) == (__version__, True)
    assert git(repo, "rev-parse", "HEAD").startswith(found["latest"])
    assert "To update, run: uv pip install" in home.ax("update")
    calls = fake(programs, "uv")
    assert "Updated" in home.ax("update")
    assert calls.read_text().strip().endswith(f"git+{repo.as_uri()}")
    monkeypatch.chdir(home.path)
    repo.rename(home.path / "gone")
    done = home.run("update", "--check")
    assert (done.code, "Could not reach" in done.err) == (1, True)


def test_every_command_and_flag_that_a_skill_names_exists(home):
    texts = [bundled.skill_files(harness("claude"), name)[0].text for name in bundled.skill_names()]
    texts.append(bundled.reviewer(harness("claude")).text)
    lines = re.findall(r"(?:`|^   )ax ([^`\n]+)", "\n".join(texts), re.MULTILINE)
    lines += re.findall(r"`ax ([^`]+)", home.ax("setup", "--agent-prompt"))
    assert len(lines) > 35
    for line in lines:
        command, words = root, line.split()
        while hasattr(command, "get_command") and words and not words[0].startswith(("-", "<")):
            command = command.get_command(None, words.pop(0))
            assert command, line
        options = {name: parameter for parameter in command.params for name in parameter.opts}
        for flag, _, value in (word.partition("=") for word in words if word.startswith("--")):
            assert flag in options, line
            assert not value or value.startswith("<") or value in getattr(options[flag].type, "choices", [value]), line


def test_the_reviewer_is_valid_for_codex(home):
    reviewer = tomllib.loads(bundled.reviewer(harness("codex")).text)
    assert reviewer["name"] == "retro-reviewer"
    assert "<<'JSON'" in reviewer["developer_instructions"]
