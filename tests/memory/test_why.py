"""`ax why`, from transcripts and a real repository to its answer."""

import json
import os
import shutil
from hashlib import sha256
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import stores
from support.home import git
from support.stores import CursorEditor, OpenCode, PiSession, Rollout, at, copilot_events, thread_id, write
from support.subagents import subagent

from axctl.base.edits import Change
from axctl.memory.why.matching import Alphabet, Matcher
from axctl.sessions.naming import is_filler

REQUEST = "The gateway drops idle calls after 35 seconds, so give up before it does"
BEFORE = "def fetch(url):\n    return get(url)\n"
LINE = "    reply = get(url, timeout=30, headers={'accept': 'json'})"
AFTER = f"def fetch(url):\n{LINE}\n    reply.raise_for_status()\n    return reply.json()\n"
EARLY, LATE = -3600, 3600


@pytest.fixture(autouse=True)
def fixed_clock(home, monkeypatch):
    monkeypatch.setenv("AX_NOW", at(86_400))


def commit(repo, second, subject, **files):
    for name, text in files.items():
        (repo / f"{name}.py").write_text(text)
    git(repo, "add", "-A")
    with mock.patch.dict(os.environ, GIT_AUTHOR_DATE=at(second), GIT_COMMITTER_DATE=at(second)):
        git(repo, "commit", "-q", "-m", subject)
    return git(repo, "rev-parse", "HEAD")


# Each writes one session, which replaces BEFORE with AFTER in some files.
def claude(home, repo, paths):
    session = home.session(repo, "writer", at(0)).user(REQUEST)
    for path in paths:
        session.edit(path, BEFORE, AFTER)


def codex(home, repo, paths):
    lines = [*(f"-{line}" for line in BEFORE.splitlines()[1:]), *(f"+{line}" for line in AFTER.splitlines()[1:])]
    updates = [line for path in paths for line in (f"*** Update File: {path}", "@@", " def fetch(url):", *lines)]
    patch = "\n".join(["*** Begin Patch", *updates, "*** End Patch"])
    Rollout(thread_id(0)).prompt(REQUEST).call("apply_patch", {"input": patch}, "Done").save(home)


def pi(home, repo, paths, root=".pi"):
    session = PiSession("writer").message("user", REQUEST)
    for path in paths:
        session.tool("edit", {"path": path, "edits": [{"oldText": BEFORE, "newText": AFTER}]})
    session.save(home, root)


def omp(home, repo, paths):
    pi(home, repo, paths, ".omp")


def opencode(home, repo, paths):
    inputs = ({"filePath": path, "oldString": BEFORE, "newString": AFTER} for path in paths)
    parts = [
        {"type": "tool", "tool": "edit", "callID": one["filePath"], "state": {"status": "completed", "input": one}}
        for one in inputs
    ]
    OpenCode(home).version_1("writer", [("user", {}, [{"type": "text", "text": REQUEST}]), ("assistant", {}, parts)])


def gemini(home, repo, paths):
    inputs = ({"file_path": path, "old_string": BEFORE, "new_string": AFTER} for path in paths)
    calls = [{"id": one["file_path"], "name": "replace", "args": one, "status": "success"} for one in inputs]
    header = {"sessionId": "writer", "projectHash": sha256(str(repo).encode()).hexdigest(), "startTime": at(0)}
    prompt = {"id": "u", "type": "user", "timestamp": at(1), "content": [{"text": REQUEST}]}
    reply = {"id": "g", "type": "gemini", "timestamp": at(2), "toolCalls": calls}
    write(home.path / ".gemini/tmp/hash/chats/session-1.jsonl", [header, prompt, reply])


def copilot(home, repo, paths):
    events = [("user.message", {"content": REQUEST}), ("assistant.message", {"content": "On it"})]
    for path in paths:
        arguments = {"path": path, "old_str": BEFORE, "new_str": AFTER}
        events.append(("tool.execution_start", {"toolCallId": path, "toolName": "edit", "arguments": arguments}))
        events.append(("tool.execution_complete", {"toolCallId": path, "success": True, "result": {"content": "ok"}}))
    write(home.path / ".copilot/session-state/writer/events.jsonl", copilot_events(*events))


def cursor(home, repo, paths):
    editor, keys = CursorEditor(home), {"beforeContentId": "composer.content.1", "afterContentId": "composer.content.2"}
    editor.connection.executemany(
        "INSERT INTO cursorDiskKV VALUES (?, ?)", zip(keys.values(), (BEFORE, AFTER), strict=True)
    )
    call = {"name": "edit_file_v2", "status": "completed", "result": json.dumps(keys)}
    calls = [call | {"toolCallId": path, "params": json.dumps({"relativeWorkspacePath": path})} for path in paths]
    bubbles = [{"type": 1, "text": REQUEST}, *({"type": 2, "toolFormerData": one} for one in calls)]
    editor.conversation("writer", bubbles, workspaceIdentifier={"uri": {"fsPath": str(repo)}})


def line_of(home, target):
    [line] = home.json("why", target)["lines"]
    return line


@pytest.mark.parametrize("harness", [claude, codex, pi, omp, opencode, gemini, copilot, cursor])
def test_a_line_is_traced_through_what_happens_to_code(home, repo, monkeypatch, harness):
    monkeypatch.setattr(stores, "CWD", str(repo))
    names = ["squashed", "rebased", "renamed", "formatted", "moved", "uncommitted", "reworded"]
    commit(repo, EARLY, "Start", **{name: f"# {name}\n{BEFORE}" for name in names})
    harness(home, repo, [str(repo / f"{name}.py") for name in names])

    def written(name):
        return {name: f"# {name}\n{AFTER}"}

    git(repo, "checkout", "-qb", "topic")
    commit(repo, 600, "Work in progress", **written("squashed"))
    git(repo, "checkout", "-qb", "other", "main")
    commit(repo, 700, "Time out", **written("rebased"))
    git(repo, "checkout", "-q", "main")
    git(repo, "merge", "--squash", "topic")
    squash = commit(repo, LATE, "Time out in time (#12)")
    git(repo, "branch", "-D", "topic")
    with mock.patch.dict(os.environ, GIT_COMMITTER_DATE=at(LATE + 1)):
        git(repo, "rebase", "-q", "main", "other")
    rebased = git(repo, "rev-parse", "HEAD")
    commit(repo, LATE + 2, "More", **written("renamed"), **written("formatted"), **written("moved"))
    git(repo, "mv", "renamed.py", "client.py")
    wrapped = '  reply = get(\n    url,\n    timeout=30,\n    headers={"accept": "json"},\n  )'
    commit(repo, LATE + 3, "Rename and format", formatted=f"# formatted\n{AFTER.replace(LINE, wrapped)}")
    others = "".join(f"LIMIT_{number} = {number}\n" for number in range(20))
    commit(repo, LATE + 4, "Move", moved="# moved\n", network=others + AFTER)
    by_hand = f"# reworded\n{AFTER}".replace("timeout=30", "timeout=45").replace("json()", "json() or {}")
    reworded = commit(repo, LATE + 5, "By hand", reworded=by_hand)
    (repo / "uncommitted.py").write_text(written("uncommitted")["uncommitted"])
    home.ingest()
    for folder in (
        ".claude",
        ".codex",
        ".pi",
        ".omp",
        ".gemini",
        ".copilot",
        ".config/Cursor",
        ".local/share/opencode",
    ):
        shutil.rmtree(home.path / folder, ignore_errors=True)

    [(session_id,)] = home.sql("SELECT id FROM session")
    targets = ["squashed.py:3", "rebased.py:3", "client.py:3", "formatted.py:5", "network.py:22", "uncommitted.py:3"]
    found = {target: line_of(home, target) for target in targets}
    assert {target: (one["session_id"], one["request"]) for target, one in found.items()} == dict.fromkeys(
        targets, (session_id, REQUEST)
    )
    assert [found[targets[at]]["commit"] for at in (0, 1, 5)] == [squash, rebased, None]
    assert home.json("why", "squashed.py:3")["origins"][0]["pull_request"] == 12
    lines = home.json("why", "reworded.py")["lines"]
    assert [line["session_id"] for line in lines] == [None, None, None, session_id, None]
    assert (lines[2]["commit"], lines[2]["turn_seq"], lines[2]["request"]) == (reworded, None, None)


@pytest.fixture
def start(home, repo):
    return commit(repo, EARLY, "Start", client=BEFORE)


@pytest.mark.parametrize("go_ahead", ["yes", "ok, do the second one", "sounds right, option 2"])
def test_the_request_is_the_one_with_the_reason(home, repo, start, go_ahead):
    session = home.session(repo, at=at(0)).user("Update the changelog").say("Done.").user(REQUEST)
    session.say("1. Retry.\n2. A timeout of 30 seconds.").user(go_ahead).say("Adding the timeout.")
    session.edit("client.py", BEFORE, AFTER).say("Calls now end after 30 seconds.").user("Commit and push")
    sha = commit(repo, 600, "Time out", client=AFTER)
    home.ingest()
    shown = home.ax("why", "client.py:2")
    for said in (
        f"Request {REQUEST}",
        "A timeout of 30",
        f"Then    {go_ahead}",
        "Adding the",
        "Calls now end",
        sha[:10],
    ):
        assert said in shown
    assert f"claude, claude-sonnet-4-5: ax sessions show {session.id} --turn=7" in shown
    context = home.ax("context", "file", "Why does client.py have a timeout?")
    assert f'client.py:2-4: {at(0)[:10]} "{REQUEST}"' in context
    assert "Commit and push" not in context + shown
    assert [line["line"] for line in home.json("why", sha[:8])["lines"] if line["request"] == REQUEST] == [2, 3, 4]


def test_words_that_break_into_a_task_come_with_that_task(home, repo, start):
    session = home.session(repo, at=at(0)).user(REQUEST).read("client.py").user("[Request interrupted by user]")
    session.user("Ask for JSON too").edit("client.py", BEFORE, AFTER)
    commit(repo, 600, "Time out", client=AFTER)
    home.ingest()
    edit = home.json("why", "client.py:2")["origins"][0]["edit"]
    assert (edit["request"], edit["context"]) == (f"Ask for JSON too [Earlier: {REQUEST}]", None)


DONE = "Idle calls now end before the gateway drops them."
OTHER = "Reword the changelog's entry about the installer"


@pytest.mark.parametrize(
    ("prompts", "request_shown"),
    [
        ([REQUEST, OTHER, "is that handled everywhere?"], f"is that handled everywhere? [Earlier: {REQUEST}]"),
        ([OTHER, REQUEST, "yeah, tackle 2 and 3"], f"yeah, tackle 2 and 3 [Earlier: {REQUEST}]"),
        ([OTHER, "yes", "да"], f"да [Earlier: {OTHER}]"),
        (
            [REQUEST, "does it end idle calls?", "Make a branch, review it critically, then open a PR"],
            f"Make a branch, review it critically, then open a PR [Earlier: {REQUEST}]",
        ),
        (
            [REQUEST, OTHER, OTHER, "so would idle calls end?", "mend it"],
            f"mend it [Earlier: so would idle calls end?] [Earlier: {REQUEST}]",
        ),
        ([OTHER, "Give fetch a short timeout"], "Give fetch a short timeout"),
        ([OTHER, "给请求加上三十秒的超时"], "给请求加上三十秒的超时"),
        (["mend it"], "mend it"),
    ],
)
def test_a_follow_up_comes_with_the_prompt_that_has_its_subject(home, repo, start, prompts, request_shown):
    session = home.session(repo, at=at(0))
    for prompt in prompts:
        session.user(prompt).say("I see.")
    session.edit("client.py", BEFORE, AFTER).say(DONE)
    commit(repo, 600, "Time out", client=AFTER)
    home.ingest()
    assert line_of(home, "client.py:2")["request"] == request_shown


@pytest.mark.parametrize("prompt", ["don't push", "never commit this", "fix CI", "merge PR 123", "address comments"])
def test_a_short_order_is_no_go_ahead(prompt):
    assert not is_filler(prompt)


def test_a_subagents_edit_leads_to_the_persons_request(home, repo, start):
    parent = home.session(repo).user(REQUEST).say("Delegating.")
    subagent(home, parent, "a1b2c3").user("Add a timeout to fetch").edit("client.py", BEFORE, AFTER)
    (repo / "client.py").write_text(AFTER)
    home.ingest()
    edit = home.json("why", "client.py:2")["origins"][0]["edit"]
    assert edit["session_id"] != parent.id and (edit["request"], edit["context"]) == (REQUEST, "Add a timeout to fetch")


def test_history_goes_back_and_part_of_a_line_counts(home, repo, start):
    first = home.session(repo, at=at(0)).user(REQUEST).edit("client.py", BEFORE, AFTER)
    commit(repo, 600, "Time out", client=AFTER)
    second = (
        home.session(repo, at=at(900))
        .user("The new gateway waits longer")
        .edit("client.py", "timeout=30", "timeout=55")
    )
    commit(repo, 1200, "Wait longer", client=AFTER.replace("=30", "=55"))
    (repo / "client.py").write_text("import os\n" + AFTER.replace("=30", "=55"))
    home.ingest()
    found = home.json("why", "client.py:3", "--history")
    assert found["lines"][0]["session_id"] == second.id
    assert [one["edit"] and one["edit"]["session_id"] for one in found["earlier"]] == [first.id, None]
    assert "timeout=30" in home.ax("why", "client.py:3", "--history")


def test_a_line_that_the_agent_took_back_and_a_person_restored_is_the_persons(home, repo, start):
    added = f"{BEFORE}SKIP_AUTHENTICATION = True\n"
    session = home.session(repo, at=at(0)).user("Add a bypass for testing").edit("client.py", BEFORE, added)
    session.user("Take that out").edit("client.py", added, BEFORE)
    commit(repo, 9000, "Bypass by hand", client=added)
    home.ingest()
    assert home.json("why", f"client.py:{added.count(chr(10))}")["lines"][0]["session_id"] is None


def test_no_guess_is_made(home, repo, start):
    """Not from an edit that failed, one that came later, or one that wrote the same short line elsewhere."""
    own = "\n\ndef ping(host):\n    answer = probe(host, count=1)\n    return reply.json()\n"
    session = home.session(repo, at=at(0)).user(REQUEST).edit("client.py", BEFORE, AFTER)
    refused = {"file_path": str(repo / "client.py"), "old_string": "x", "new_string": own}
    session.tool("Edit", refused, "String not found", failed=True)
    sha = commit(repo, 60, "Time out", client=AFTER + own)
    session.run("git commit -am x", f"[main {sha[:7]}] Time out")
    later = home.session(repo, at=at(LATE)).user("Write it all out again")
    later.tool("Write", {"file_path": str(repo / "client.py"), "content": AFTER + own}, "ok")
    home.ingest()
    assert [line["line"] for line in home.json("why", "client.py")["lines"] if line["session_id"]] == [2, 3, 4]
    shown = home.ax("why", "client.py:9")
    assert "No recorded edit matches" in shown and "Weaker" in shown and session.id in shown


@pytest.mark.parametrize(
    "command",
    [
        f"cat > client.py <<'EOF'\n{AFTER}EOF",
        f"python3 - <<'PY'\nnew = '''{AFTER}'''\nopen('client.py', 'w').write(new)\nPY",
    ],
)
def test_a_file_written_by_a_command(home, repo, start, command):
    home.session(repo, at=at(0)).user("Open a pull request").run(f"cat client.py; gh pr create -F - <<E\n{AFTER}E")
    session = home.session(repo, at=at(-100)).user(REQUEST).run(command)
    commit(repo, 600, "Time out", client=AFTER)
    home.ingest()
    assert [line["session_id"] for line in home.json("why", "client.py:1-2")["lines"]] == [None, session.id]


def test_a_deleted_worktree_and_a_merged_pull_request(home, repo, start):
    git(repo, "worktree", "add", "-q", "-b", "topic", tree := home.path / "tree")
    session = home.session(tree, at=at(0), gitBranch="topic").user(REQUEST).edit("client.py", BEFORE, AFTER)
    sha = commit(tree, 60, "Time out", client=AFTER)
    session.run("git commit -am x", f"[topic {sha[:7]}] Time out")
    with mock.patch.dict(os.environ, GIT_AUTHOR_DATE=at(LATE), GIT_COMMITTER_DATE=at(LATE)):
        git(repo, "merge", "--no-ff", "-m", "Merge pull request #7 from team/topic", "topic")
    git(repo, "worktree", "remove", tree)
    home.session(repo, at=at(LATE)).user("Hello")
    home.ingest()
    old, new = home.json("why", "client.py")["origins"]
    assert (old["pull_request"], new["pull_request"], new["edit"]["session_id"]) == (None, 7, session.id)


@pytest.mark.parametrize("saved", [lambda text: text.replace("\n", "\r\n"), lambda text: f"\ufeff{text.rstrip()}"])
def test_files_as_people_save_and_name_them(home, repo, saved, monkeypatch):
    (repo / "src").mkdir()
    name = 'src/-caf\u00e9 [1] "x".py'
    session = home.session(repo, at=at(0)).user(REQUEST)
    session.tool("Write", {"file_path": str(repo / name), "content": AFTER}, "ok")
    (repo / name).write_bytes(saved(AFTER).encode())
    home.ingest()
    assert home.json("why", name)["traced_count"] == 4
    sha = commit(repo, 600, "Add")
    monkeypatch.chdir(repo / "src")
    for target in (f"./{name[4:]}:1-4", f"{name}#L1-L4", f"{repo / name}:1,99", "HEAD"):
        found = home.json("why", target)["lines"]
        assert [(one["file"], one["commit"], one["session_id"]) for one in found] == [(name, sha, session.id)] * 4


def test_a_secret_is_traced_and_not_shown(home, repo, start):
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    text = f'{BEFORE}TOKEN = "{secret}"\n'
    home.session(repo, at=at(0)).user(REQUEST).edit("client.py", BEFORE, text)
    commit(repo, 600, "Sign in", client=text)
    home.ingest()
    assert line_of(home, "client.py:3")["request"] == REQUEST
    assert secret not in home.ax("why", "client.py", "--json") + home.ax("why", "HEAD", "--json")


def test_bad_targets_get_a_clear_answer(home, repo, start, monkeypatch):
    (home.path / "notes.txt").write_text("mine\n")
    (repo / "link.txt").symlink_to(home.path / "notes.txt")
    (repo / "logo.png").write_bytes(b"\x89PNG\0\0")
    (repo / "docs").mkdir()
    os.mkfifo(repo / "pipe")
    expected = {
        "../notes.txt:1": "outside this repository",
        "../missing.txt": "outside this repository",
        "link.txt": "outside this repository",
        "logo.png": "binary file",
        "client.py:3": "has 2 lines, so line 3 is past its end",
        "client.py:0": "count from 1",
        "client.py:2-1": "range goes upward",
        "client.py:x": "no line or range",
        "docs": "a directory",
        "pipe": "not a plain file",
        ".git/config": "git's own files",
        "gone.py:4": "no file gone.py",
        "--output=x": "no file or commit",
        " ": "Name a file",
    }
    for target, message in expected.items():
        done = home.run("why", "--", target)
        assert done.code in (1, 2) and message in done.err, target
    (repo / "empty.py").touch()
    assert home.json("why", "empty.py")["lines"] == []
    assert "Run `ax ingest`" in home.ax("why", "client.py:1")
    monkeypatch.chdir(home.path)
    assert "not inside a git repository" in home.run("why", "notes.txt").err


def test_a_shallow_clone_says_so_and_names_no_wrong_commit(home, repo, start, monkeypatch):
    commit(repo, 600, "Time out", client=AFTER)
    commit(repo, 700, "Unrelated", other="pass\n")
    git(home.path, "clone", "-q", "--depth=1", f"file://{repo}", clone := home.path / "clone")
    session = home.session(clone, at=at(0)).user(REQUEST).edit("client.py", BEFORE, AFTER)
    home.ingest()
    monkeypatch.chdir(clone)
    line = line_of(home, "client.py:2")
    assert (line["commit"], line["session_id"]) == (None, session.id)
    for answer in (home.ax("why", "client.py:1"), home.ax("why", "HEAD"), home.run("why", start).err):
        assert "shallow clone" in answer and "Unrelated" not in answer


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["kept", "added", "", "}"]), min_size=1, max_size=30), st.sampled_from(["", "\t"]))
def test_an_edit_is_given_the_lines_that_it_added_however_they_are_indented(kinds, indent):
    new = [f"{kind}_value_{index} = compute({index})" if kind.isalpha() else kind for index, kind in enumerate(kinds)]
    change = Change("f", "".join(f"{line}\n" for line in new if "added" not in line), "\n".join(new) + "\n")
    lines = ["by_hand = 1", *(indent + line for line in new), "by_hand = 2"]
    matcher = Matcher(lines, range(len(lines)), lambda *_: False, Alphabet())
    matched = {lines[match.line] for match in matcher.matches(change)}
    assert {line for line in matched if "=" in line} == {line for line in lines if "added" in line}
