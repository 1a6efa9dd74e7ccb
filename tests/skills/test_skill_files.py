import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.skills import install, rows, tree, use, write

from axctl.userfiles import definitions, frontmatter


@pytest.fixture
def root(home):
    return home.path / ".claude/skills"


def test_every_source_is_found(home, repo, root):
    install(root, "mine")
    install(home.path / ".agents/skills", "shared")
    install(home.path / ".codex/skills/.system", "built-in")
    install(home.path / ".config/opencode/skill", "open")
    install(repo / ".agents/skills", "local")
    for version in ("1.9.0", "1.10.0"):
        install(home.path / f".claude/plugins/cache/market/kit/{version}/skills", f"v{version}")
    write(repo / ".claude/commands/go/vet.md", "# Vet the code\n")
    write(root / "broken/SKILL.md", "---\ndescription: Use when: stuck\nrole: repair\n---\nText")
    write(root / "binary/SKILL.md", b"\xff\xfe\x00")
    (root / "shared").symlink_to("../../.agents/skills/shared")
    (root / "loop").symlink_to(".")
    other = home.repository("other")
    install(other / ".claude/skills", "theirs")
    use(home.session(other).user("Go"), "mine")
    home.ingest()
    assert rows(home, "skills", "config", keys="name source scope fired") == [
        ("binary", "user", "user", 0),
        ("broken", "user", "user", 0),
        ("built-in", "codex", "user", 0),
        ("go:vet", "command", "project", 0),
        ("kit:v1.10.0", "plugin", "plugin", 0),
        ("local", "project", "project", 0),
        ("mine", "user", "user", 1),
        ("open", "opencode", "user", 0),
        ("shared", "user", "user", 0),
    ]
    assert "not UTF-8" in home.json("skills", "config")["rows"][0]["problem"]
    assert ("theirs", "out-of-scope") in rows(home, "skills", "config", "--all-scopes", keys="name status")
    broken = home.json("skills", "stats", "broken")
    assert (broken["description"], broken["roles"]) == ("Use when: stuck", ["repair"])


def test_an_edit_is_read_again(home, root):
    for description in ("Old words", "Newer words"):
        install(root, "mine", description)
        home.ingest()
        assert home.json("skills", "stats", "mine")["description"] == description


@pytest.mark.parametrize(
    ("group", "name", "file"),
    [
        ("skills", "mine", "skills/mine/SKILL.md"),
        ("skills", "go:vet", "commands/go/vet.md"),
        ("agents", "critic", "agents/x.md"),
    ],
)
def test_park_and_unpark_restore_every_byte(home, group, name, file):
    claude = home.path / ".claude"
    write(claude / file, "---\nname: critic\n---\nText")
    before = tree(claude)
    assert [home.json(group, "park", name)["outcome"] for _ in range(2)] == ["parked", "unchanged"]
    assert list(tree(claude)) == [f".ax-parked/{file}"]
    shutil.rmtree(home.path / ".local")
    assert rows(home, group, "config", keys="name status") == [(name, "parked")]
    home.ax(group, "unpark", name)
    assert tree(claude) == before and not (claude / ".ax-parked").exists()


def test_a_place_that_is_taken_is_refused(home, root):
    install(root, "mine", "first")
    home.ax("skills", "park", "mine")
    install(root, "mine", "second")
    before = tree(root.parent)
    assert [home.run("skills", verb, "mine").code for verb in ("park", "unpark")] == [2, 2]
    assert tree(root.parent) == before


def test_a_link_is_moved_or_removed_and_its_target_is_kept(home, root):
    target = install(home.path / "dotfiles", "linked")
    root.mkdir(parents=True)
    (root / "linked").symlink_to("../../dotfiles/linked")
    home.ax("skills", "park", "linked")
    home.ax("skills", "unpark", "linked")
    assert (root / "linked/SKILL.md").is_file()
    home.ax("skills", "rm", "linked", "--yes")
    assert target.is_file() and not list(root.iterdir())


@pytest.mark.parametrize("verb", [["park"], ["rm", "--yes"]])
def test_nothing_outside_a_writable_root_is_touched(home, repo, root, verb):
    outside = install(home.path / "outside", "victim").parent
    install(home.path / ".claude/plugins/cache/market/kit/1.0.0/skills", "managed")
    install(home.path / ".codex/skills/.system", "system")
    install(root, "twin")
    install(repo / ".claude/skills", "twin")
    (root / "group").symlink_to(outside.parent)
    home.ingest()
    before = [tree(home.path / folder) for folder in (".claude", ".codex", "outside")]
    codes = {
        "../../outside/victim": 1,
        str(outside): 1,
        "..": 1,
        "": 1,
        "victim": 2,
        "kit:managed": 2,
        "system": 2,
        "twin": 2,
    }
    assert {name: home.run("skills", *verb, name).code for name in codes} == codes
    home.ax("skills", *verb, "twin", "--source=project")
    assert [tree(home.path / folder) for folder in (".claude", ".codex", "outside")] == before
    assert not (repo / ".claude/skills/twin").exists()


def test_a_parking_folder_that_links_elsewhere_is_refused(home, root):
    file = install(root, "mine")
    (home.path / "elsewhere").mkdir()
    (root.parent / ".ax-parked").symlink_to(home.path / "elsewhere")
    assert home.run("skills", "park", "mine").code == 2 and file.exists()


def test_rm_needs_yes_without_a_terminal(home, root):
    file = install(root, "mine")
    assert home.run("skills", "rm", "mine", stdin="y\n").code == 2 and file.exists()
    home.ax("skills", "rm", "mine", "--yes")
    assert rows(home, "skills", "config", keys="name") == []
    assert rows(home, "skills", "config", "--include-deleted", keys="name status") == [("mine", "orphan")]


def test_reconcile_marks_revives_and_distrusts(home, root, monkeypatch):
    def reconcile(*flags):
        done = home.json("skills", "reconcile", *flags)
        return done["tombstoned"], done["resurrected"], done["touched"], [skip["reason"] for skip in done["skipped"]]

    for name in "abcd":
        install(root, name)
    home.ingest()
    shutil.rmtree(root / "a")
    assert reconcile("--dry-run") == (1, 0, 3, [])
    assert rows(home, "skills", "config", "--status=orphan", keys="name") == [("a",)]
    assert (reconcile(), reconcile()) == ((1, 0, 3, []), (0, 0, 3, []))
    install(root, "a")
    assert reconcile() == (0, 1, 3, [])
    with monkeypatch.context() as patch:
        patch.setattr(definitions, "scan", lambda _: ([], [PermissionError("denied")]))
        assert reconcile() == (0, 0, 0, ["incomplete"])
    for name in "abc":
        shutil.rmtree(root / name)
    assert reconcile() == (0, 0, 1, ["implausible"])
    shutil.rmtree(root)
    assert reconcile() == (0, 0, 0, ["empty"])


def test_scope_changes_only_the_list(home, root):
    install(root, "alpha")
    text = "\ufeff---\r\n# Mine\r\nname: critic\r\nskills:\r\n{}    - zeta  # gone\r\nmodel:   opus\r\n---\r\nText\r\n"
    agent = write(home.path / ".claude/agents/critic.md", text.format(""))
    assert [home.json("skills", "scope", "alpha", "--agent=critic")["outcome"] for _ in range(2)] == [
        "updated",
        "unchanged",
    ]
    assert agent.read_bytes() == text.format("    - alpha\r\n").encode()
    assert rows(home, "agents", "config", keys="name model skills") == [("critic", "opus", ["alpha", "zeta"])]
    assert rows(home, "skills", "config", keys="agents") == [(["critic"],)]
    assert home.json("agents", "scope", "critic", "--skill=zeta", "--remove")["skills"] == ["alpha"]
    assert home.run("agents", "scope", "critic", "--skill=nothing").code == 1
    write(agent, "---\nname: critic\nskills: [a\n---\n")
    assert home.run("skills", "scope", "alpha", "--agent=critic").code == 2
    assert agent.read_text() == "---\nname: critic\nskills: [a\n---\n"


def test_escaped_surrogates_do_not_stop_an_ingest(home, root):
    install(root, "mine", r'"Ship \ud83d\ude80 \ud83d"')
    home.ingest()
    assert home.json("skills", "stats", "mine")["description"] == "Ship \U0001f680 \ufffd"


@given(st.text("-:[]{}&*!|>#'\"\n\r a1?%", max_size=40))
def test_no_frontmatter_makes_the_parser_raise(header):
    assert frontmatter.parse(f"---\n{header}\n---\nBody").body.endswith("Body")


@given(st.text(max_size=20), st.lists(st.text(max_size=10), max_size=3))
def test_what_is_written_is_read_back(text, names):
    written = frontmatter.with_field(frontmatter.render({"a": text, "skills": ["x"]}, "Body"), "skills", names)
    assert frontmatter.parse(written) == frontmatter.Document({"a": text, "skills": names}, "Body")
