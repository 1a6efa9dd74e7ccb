import json
import re
import shutil

import pytest
from support.planted import PLANTED
from support.subagents import subagent

URL = "https://gist.example.com/abc123"
FAKE_GH = f"""#!/bin/sh
if [ -e "$HOME/logged-out" ]; then echo "not logged in" >&2; exit 4; fi
mkdir -p "$HOME/sent"
for word; do echo "$word" >> "$HOME/gh-arguments"; [ -f "$word" ] && cp "$word" "$HOME/sent/"; done
echo {URL}
"""


@pytest.fixture(autouse=True)
def gh(tmp_path, monkeypatch):
    """The only `gh` on the PATH."""
    folder = tmp_path / "bin"
    folder.mkdir()
    for program in ("git", "mkdir", "cp"):
        (folder / program).symlink_to(shutil.which(program))
    (folder / "gh").write_text(FAKE_GH)
    (folder / "gh").chmod(0o755)
    monkeypatch.setenv("PATH", str(folder))
    return folder / "gh"


def sent(home):
    return {path.name: path.read_text() for path in (home.path / "sent").iterdir()}


def test_a_bundle_holds_no_planted_secret_and_no_home_path(home, repo):
    parent = home.session(repo, "shared").user(f"tidy the task-list in {repo}")
    for session in (parent, subagent(home, parent, "a1b2c3")):
        for text, _ in PLANTED.values():
            session.user(text).say(text).run(text, text, 1).tool("mcp__x", {text: [text]}).edit("a.py", text, text)
            session.run("cat log", " " * 990 + text + " filler" * 9000 + " " + text + " " * 990)
        session.read(str(home.path / "notes.txt"), session.path)
        for shift in range(0, 40, 8):
            session.run("find", "x" * shift + f" {home.path}/a" * 2000)
    assert home.ax("share", "shared", "--yes") == URL + "\n"
    files = sent(home)
    everything = "".join(files.values())
    assert [kind for kind, (_, secret) in PLANTED.items() if secret in everything] == []
    for part in (home.path.parent.name, re.sub(r"\W|_", "-", home.path.parent.name), "/home/"):
        assert part not in everything
    assert "tidy the task-list in ~/shop" in files["session.md"]
    index = json.loads(files["index.json"])
    assert set(files) == {"index.json", "session.json", "session.md", index["subagents"][0]["file"]}
    assert index["redactions"]["applied"]
    assert files == home.json("share", "shared", "--dry-run")["files"]


def test_nothing_is_sent_without_yes(home, repo):
    home.session(repo, "shared").user("hello").run("ls", "````\n</details>")
    preview = home.run("share", "shared")
    assert preview.code == 2
    for part in ("2 turns, 1 tool call", "anyone with the link", "home_directory"):
        assert part in preview.out
    assert "`````text\n````\n</details>\n`````" in home.ax("share", "shared", "--dry-run", "--yes")
    assert not (home.path / "gh-arguments").exists()


@pytest.mark.parametrize("flags", [(), ("--public",)])
def test_a_gist_is_secret_unless_asked(home, repo, flags):
    home.session(repo, "shared").user("hello")
    assert home.json("share", "shared", "--yes", *flags)["url"] == URL
    assert ("--public" in (home.path / "gh-arguments").read_text().split("\n")) == bool(flags)


@pytest.mark.parametrize("other", ["/Users/dev", "/mnt/c/Users/dev"])
def test_another_machines_home_is_hidden_too(home, other):
    home.session(f"{other}/shop", "shared").user(f"see {other}/.zshrc and /Users/dev/.ssh")
    assert "Users" not in home.ax("share", "shared", "--dry-run")


def test_failures_name_the_fix(home, repo, gh):
    home.session(repo, "shared").user("hello")
    assert home.run("share", "missing", "--yes").code == 1
    (home.path / "logged-out").touch()
    done = home.run("share", "shared", "--yes")
    assert (done.code, "gh auth login" in done.err) == (1, True)
    gh.unlink()
    done = home.run("share", "shared", "--yes")
    assert (done.code, "Install it" in done.err) == (1, True)
