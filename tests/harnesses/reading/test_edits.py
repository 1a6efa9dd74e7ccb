"""What an edit changed, and how much a call printed, from before any text was cut."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st
from support.stores import CWD, CursorEditor, PiSession, Rollout, read, thread_id

from axctl.base.edits import Change, changes_in

LONG = "".join(f"line {number} of a long file\n" for number in range(941))


def edited(home):
    return home.sql("SELECT path, additions, deletions, created FROM file_use WHERE relation = 'edited' ORDER BY row")


def stored_changes(home):
    inputs = home.sql("SELECT input FROM tool_call WHERE kind = 'edit' ORDER BY seq")
    return [(change.old, change.new) for (text,) in inputs for change in changes_in(json.loads(text))]


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from("abc+-")), st.lists(st.sampled_from("abc+-")))
def test_a_diff_holds_both_sides(old, new):
    diff = Change("f", "\n".join(old), "\n".join(new)).diff()
    assert [line[1:] for line in diff if line[0] != "+"] == old
    assert [line[1:] for line in diff if line[0] != "-"] == new


def test_long_edits_are_counted_and_kept_whole(home):
    pi = PiSession("p").tool("write", {"path": "a", "content": LONG})
    pi.tool("edit", {"path": "a", "edits": [{"oldText": LONG, "newText": f"one\n{LONG}two\n"}]}).save(home)
    read(home)
    assert edited(home) == [(f"{CWD}/a", 941, 0, None), (f"{CWD}/a", 2, 0, 0)]
    assert stored_changes(home) == [("", LONG), (LONG, f"one\n{LONG}two\n")]


def test_an_edit_too_long_to_keep_is_still_counted_whole(home):
    PiSession("p").tool("write", {"path": "a", "content": LONG * 20}).save(home)
    read(home)
    assert edited(home) == [(f"{CWD}/a", 941 * 20, 0, None)]


def test_a_write_says_whether_it_made_the_file_and_what_it_replaced(home):
    session = home.session(CWD)
    for key, result in (("new", {"type": "create"}), ("old", {"type": "update", "originalFile": "a\nb\n"})):
        call = {"type": "tool_use", "id": key, "name": "Write", "input": {"file_path": key, "content": "a\nc\n"}}
        session.line(type="assistant", message={"id": key, "content": [call]})
        session.line(
            type="user", message={"content": [{"type": "tool_result", "tool_use_id": key}]}, toolUseResult=result
        )
    read(home)
    assert edited(home) == [(f"{CWD}/new", 2, 0, 1), (f"{CWD}/old", 1, 1, 0)]
    assert stored_changes(home) == [("", "a\nc\n"), ("a\nb\n", "a\nc\n")]


def test_a_patch_is_split_by_file(home):
    patch = "*** Begin Patch\n*** Add File: a\n+one\n*** Update File: b\n@@\n kept\n-old\n+new\n*** End Patch\n"
    Rollout(thread_id(0)).prompt("go").call("apply_patch", {"input": patch}, "Done").save(home)
    read(home)
    assert edited(home) == [(f"{CWD}/a", 1, 0, 1), (f"{CWD}/b", 1, 1, 0)]
    assert stored_changes(home) == [("", "one"), ("kept\nold", "kept\nnew")]


def test_an_edit_in_cursors_editor_comes_from_the_text_before_and_after(home):
    editor, keys = CursorEditor(home), {"beforeContentId": "composer.content.1", "afterContentId": "composer.content.2"}
    contents = (LONG, LONG.replace("line 500 ", "added\nline 500 "))
    editor.connection.executemany("INSERT INTO cursorDiskKV VALUES (?, ?)", zip(keys.values(), contents, strict=True))
    call = {"name": "edit_file_v2", "status": "completed", "params": '{"relativeWorkspacePath": "/w/a"}'}
    editor.conversation("c", [{"type": 2, "toolFormerData": call | {"result": json.dumps(keys)}}])
    read(home)
    [(old, new)] = stored_changes(home)
    assert (edited(home), new.replace("added\n", "")) == ([("/w/a", 1, 0, 0)], old)


def test_a_running_command_keeps_its_output_and_its_length(home):
    running = "Wall time: 1\nProcess running with session ID 7\nOutput:\n"
    rollout = Rollout(thread_id(0)).prompt("go").call("exec_command", {"cmd": "serve"}, running + LONG)
    rollout.call("write_stdin", {"session_id": 7}, running + "listening").save(home)
    read(home)
    [(status, output, length)] = home.sql("SELECT status, output, output_length FROM tool_call WHERE kind = 'shell'")
    assert (status, output[:6], output[-9:], length) == ("unknown", "line 0", "listening", len(LONG) + 9)
