import json
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st

from axctl.base.errors import RefusedError
from axctl.userfiles import files, settings

TEXT = st.text('ab/*",]}\\\n é', max_size=4)
VALUES = st.recursive(
    st.booleans() | st.integers(0, 2) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner, max_size=3),
    max_leaves=8,
)
DOCUMENTS = st.dictionaries(st.sampled_from("abcd"), VALUES, max_size=4)


def become(new):
    return lambda document: (document.clear(), document.update(new))


@examples(max_examples=300)
@given(DOCUMENTS, DOCUMENTS, st.sampled_from([None, 2, "\t"]), st.sampled_from(["", " // a, ]", " /* } */"]))
def test_any_json_becomes_any_other(old, new, indent, comment):
    text = json.dumps(old, indent=indent).replace("\n", f"{comment}\n")
    assert settings.parse("a.json", settings.edited("a.json", text, become(new))) == new


@examples(max_examples=150)
@given(
    DOCUMENTS, st.dictionaries(st.sampled_from("abc"), st.dictionaries(st.sampled_from("abc"), TEXT | st.lists(TEXT)))
)
def test_toml_becomes_other_tables(old, new):
    import tomlkit

    assert tomllib.loads(settings.edited("a.toml", tomlkit.dumps(old), become(new))) == new


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", '{"model":"x"}'),
        ("a.json", '// mine\n{\n\t"url": "http://a", // why\n\t"mcp": {\n\t\t"b": 1, /* c */\n\t},\n}\n'),
        ("a.json", '{\n    "mcp": {\n        "b": [1,2] // last\n    }\n}'),
        ("a.toml", '# mine\nmodel = "x"'),
        ("a.toml", '[mcp.b]\ncommand = "b" # why\n\n[other]\nx = 1\n# the end\n'),
    ],
)
def test_adding_then_removing_gives_the_same_text(name, text):
    original = settings.parse(name, text)
    added = settings.edited(name, text, lambda document: document.setdefault("mcp", {}).update(ax={"args": ["mcp"]}))
    assert settings.parse(name, added)["mcp"]["ax"] == {"args": ["mcp"]}
    assert settings.edited(name, added, become(original)) == text


def test_a_removed_toml_table_leaves_the_comment_of_the_next():
    text = "a = 1\n\n[mcp.ax]\nx = 1\n\n# about b\n[b]\ny = 2\n"
    assert settings.edited("a.toml", text, lambda document: document.pop("mcp")) == "a = 1\n\n# about b\n[b]\ny = 2\n"


def test_an_inline_toml_table_takes_a_new_entry():
    result = settings.edited("a.toml", "mcp = { b = { x = 1 } } # mine\n", lambda d: d["mcp"].update(ax={"x": 2}))
    assert tomllib.loads(result) == {"mcp": {"b": {"x": 1}, "ax": {"x": 2}}}
    assert "# mine" in result


@pytest.mark.parametrize("content", [b'{"a": ', b"[1]", b"{,}", b'{"a": 1} /* open', '{"a": 1}'.encode("utf-16")])
def test_a_file_that_does_not_parse_is_left_alone(home, content):
    path = home.path / "settings.json"
    path.write_bytes(content)
    with pytest.raises(RefusedError, match="left alone"):
        settings.edit(str(path), lambda document: document.update(b=1))
    assert path.read_bytes() == content


def test_a_write_keeps_link_mode_bom_and_line_ends(home):
    target, link = home.path / "real.md", home.path / "link.md"
    target.write_bytes(b"\xef\xbb\xbfa\r\nb\nc\r\n")
    target.chmod(0o600)
    link.symlink_to(target)
    assert files.read_text(str(link)) == "a\nb\nc\n"
    assert not files.write_text(str(link), "a\nb\nc\n")
    assert files.copies_of(str(link)) == []
    assert files.write_text(str(link), "a\nb\nc\nd\n")
    assert link.is_symlink()
    assert target.read_bytes() == b"\xef\xbb\xbfa\r\nb\nc\r\nd\r\n"
    [copy] = map(Path, files.copies_of(str(link)))
    assert copy.read_bytes() == b"\xef\xbb\xbfa\r\nb\nc\r\n"
    assert {path.stat().st_mode & 0o777 for path in (target, copy)} == {0o600}


def test_the_first_copy_and_the_latest_are_kept_and_the_users_own_is_untouched(home):
    path, theirs = home.path / "notes.md", home.path / "notes.md.bak"
    theirs.write_text("mine")
    for number in range(12):
        files.write_text(str(path), str(number))
    assert [Path(copy).read_text() for copy in files.copies_of(str(path))] == ["0", "7", "8", "9", "10"]
    assert theirs.read_text() == "mine"
