import random
import shutil

import pytest
from support.home import git

REMOTE = "git@example.com:acme/shop.git"
PUSHED = "To {}\n * [new branch]      cart -> cart"


def projects(home):
    home.ingest()
    return dict(home.sql("SELECT session.id, name FROM session JOIN repository ON repository.id = repository_id"))


def worked(home, directory, branch="cart"):
    return home.session(directory, gitBranch=branch).user("Go on")


def commit(checkout, subject, file="src/cart.py"):
    (checkout / file).parent.mkdir(parents=True, exist_ok=True)
    (checkout / file).write_text(subject)
    git(checkout, "add", ".")
    git(checkout, "commit", "-qm", subject)
    return git(checkout, "rev-parse", "--short", "HEAD")


@pytest.fixture
def shop(home):
    path = home.repository("code/shop", REMOTE)
    commit(path, "Start")
    worked(home, path, "main")
    return path


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("git push -u origin cart", PUSHED.format(REMOTE)),
        ("cd src && git push 2>&1 | tail", PUSHED.format("https://example.com/acme/shop")),
        ("git pull", "From example.com:acme/shop\n   1234567..89abcde  main -> origin/main"),
        ("git remote -v", f"origin\t{REMOTE} (fetch)\norigin\t{REMOTE} (push)"),
        ("gh pr create --fill", "https://example.com/acme/shop/pull/7"),
        (
            "git push",
            f"remote: This repository moved. Please use the new location:\nremote:   {REMOTE}\n"
            + PUSHED.format("example.com:acme/store.git"),
        ),
    ],
)
def test_a_deleted_checkout_is_known_by_its_remote(home, shop, command, output):
    worked(home, home.path / "gone/lisbon").edit("src/cart.py").run(command, output)
    assert set(projects(home).values()) == {"shop"}
    assert home.sql("SELECT file FROM file_use") == [("src/cart.py",)]


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("gh pr view 7 -R acme/shop", "https://example.com/acme/shop/pull/7"),
        ("git fetch upstream", "From example.com:acme/shop"),
        ("cat notes.txt", PUSHED.format(REMOTE)),
        ("cd $SHOP && git push", PUSHED.format(REMOTE)),
    ],
)
def test_mentioning_a_remote_joins_nothing(home, shop, command, output):
    session = worked(home, home.path / "code/blog").run(command, output)
    assert projects(home)[session.id] == "blog"


def test_a_commit_that_the_clone_still_has_joins_its_worktree(home, shop):
    tree = home.path / "elsewhere/x"
    git(shop, "worktree", "add", "-b", "cart", tree)
    session = worked(home, tree).run("git commit -m 'Add a cart'", f"[cart {commit(tree, 'Add a cart')}] Add a cart")
    git(shop, "worktree", "remove", tree)
    git(shop, "branch", "-D", "cart")
    assert projects(home)[session.id] == "shop"


@pytest.mark.parametrize(
    ("directory", "branch"),
    [
        ("code/shop.worktrees/feat/cart", "feat/cart"),
        ("code/shop-worktrees/one", "cart"),
        ("code/shop/.worktrees/feat/cart", "feat/cart"),
        ("code/shop-cart", "feat/cart"),
        (".cursor/worktrees/shop/abc", "cart"),
        (".codex/worktrees/4f2a/shop", "HEAD"),
    ],
)
def test_a_deleted_worktree_is_known_by_its_path(home, shop, directory, branch):
    worked(home, home.path / directory, branch).edit("src/cart.py")
    assert set(projects(home).values()) == {"shop"}
    assert home.sql("SELECT file FROM file_use") == [("src/cart.py",)]


def test_siblings_join_in_a_folder_of_worktrees_but_not_in_a_folder_of_projects(home, shop):
    git(shop, "worktree", "add", "-b", "one", home.path / "trees/one")
    sibling, neighbour = worked(home, home.path / "trees/two"), worked(home, home.path / "code/shop-web")
    found = projects(home)
    assert (found[sibling.id], found[neighbour.id]) == ("shop", "shop-web")


def test_files_are_relative_to_a_worktree_that_a_session_made_or_began_below(home, shop):
    worked(home, shop).run("git worktree add -b x ../scratch main").edit("../scratch/src/cart.py")
    worked(home, home.path / "gone/lisbon/src").edit("cart.py").run("git push", PUSHED.format(REMOTE))
    worked(home, home.path / "gone/blog").edit("src/cart.py")
    home.ingest()
    assert home.sql("SELECT file FROM file_use") == [("src/cart.py",)] * 3


def test_a_subfolder_belongs_to_its_folder_unless_that_holds_anything(home):
    names = ("", "code", "code/blog", "notes", "notes/2026/june")
    for name in names:
        (home.path / name).mkdir(parents=True, exist_ok=True)
        worked(home, home.path / name, "HEAD")
    assert sorted(projects(home).values()) == ["blog", "code", "home", "notes", "notes"]


def test_windows_spellings_are_one_project_with_relative_files(home):
    for directory in ("C:\\dev\\shop", "c:\\Dev\\Shop\\", "C:/dev/shop/web", "/mnt/c/dev/shop"):
        worked(home, directory).tool("Edit", {"file_path": "c:\\dev\\shop\\src\\cart.py"}, "Updated")
    assert len(set(projects(home).values())) == len(home.sql("SELECT * FROM repository")) == 1
    assert set(home.sql("SELECT file FROM file_use")) == {("src/cart.py",)}


def test_work_after_cd_belongs_to_the_repository_entered(home, shop):
    blog = home.repository("code/blog")
    above = worked(home, shop.parent, "HEAD").run("ls").run("ls").run("cd shop && make")
    visitor = worked(home, blog).run("ls").run("ls").run("ls").run(f"cd {shop} && ls").run(f"cd {shop}/src; ls")
    found = projects(home)
    assert (found[above.id], found[visitor.id]) == ("shop", "blog")
    visited = "SELECT name FROM call_repository JOIN repository ON id = repository_id WHERE session_id = ?"
    assert home.sql(visited, visitor.id) == [("shop",)] * 2


def test_evidence_that_comes_later_moves_what_was_filed_under_the_old_project(home, shop):
    session = worked(home, home.path / "gone/lisbon")
    for _ in range(2):
        worked(home, session.cwd).run("pytest", "No module named 'shop'", 1).run("uv run pytest", "3 passed")
    assert projects(home)[session.id] == "lisbon"
    [lesson] = home.json("lessons")["lessons"]
    home.ax("improve", "reject", lesson["proposal_id"], "--reason=no")
    session.run("git push", PUSHED.format(REMOTE))
    assert set(projects(home).values()) == {"shop"}
    [moved] = home.json("improve", "list", "--status=all")["proposals"]
    assert (moved["project"], moved["status"]) == ("shop", "rejected")
    assert home.sql("SELECT id FROM lesson") == [(lesson["id"],)]


def test_a_clone_that_gains_a_known_remote_joins_that_repository(home, shop):
    other = home.repository("code/other")
    commit(other, "Begin")
    worked(home, other)
    home.ingest()
    git(other, "remote", "add", "origin", REMOTE)
    assert set(projects(home).values()) == {"shop"}
    assert home.sql("SELECT count(DISTINCT repository_id), count(*) FROM git_commit") == [(1, 2)]


@pytest.mark.parametrize("kind", ["gone", "clone", "folder"])
def test_a_merge_lasts_and_can_be_undone(home, shop, kind):
    other = home.path / "code/store"
    if kind == "clone":
        commit(home.repository("code/store", "git@example.com:acme/store.git"), "Begin")
    elif kind == "folder":
        other.mkdir()
    worked(home, other).edit("src/cart.py")
    before = projects(home)
    tables = ("repository", "git_commit", "file_use", "repository_alias")
    rows = [sorted(home.sql(f"SELECT * FROM {table}")) for table in tables]
    [merge] = home.json("project", "merge", "store", "shop")["merges"]
    assert home.json("project", "merge")["merges"] == [merge]
    home.ingest("--reset")
    assert set(projects(home).values()) == {"shop"}
    home.ax(*merge["next"][0]["command"].split()[1:])
    assert projects(home) == before
    assert [sorted(home.sql(f"SELECT * FROM {table}")) for table in tables] == rows


def test_a_merge_that_makes_no_sense_is_refused(home, shop):
    home.ingest()
    assert "itself" in home.run("project", "merge", "shop", str(shop)).err
    assert "No session ran" in home.run("project", "merge", "/nowhere", "shop").err
    assert "was not merged" in home.run("project", "unmerge", "shop").err


@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_arrival_does_not_matter(home, shop, seed):
    steps = [
        lambda: worked(home, home.path / "spaces/shop/a"),
        lambda: worked(home, home.path / "spaces/shop/b").run("git push", PUSHED.format(REMOTE)),
        lambda: worked(home, home.path / "spaces/shop/c").run("git push", PUSHED.format("example.com:acme/api")),
        lambda: worked(home, home.path / "notes/june", "HEAD"),
        lambda: worked(home, home.path / "notes", "HEAD"),
        lambda: worked(home, home.path / "old/blog.worktrees/x").run("git log --oneline", "abcdef1 First post"),
        lambda: worked(home, home.path / "old/blog"),
    ]
    for step in random.Random(seed).sample(steps, len(steps)):
        step()
        gradual = projects(home)
    names = home.sql("SELECT name FROM repository ORDER BY 1")
    shutil.rmtree(home.path / ".local/share/ax")
    assert projects(home) == gradual
    assert home.sql("SELECT name FROM repository ORDER BY 1") == names
