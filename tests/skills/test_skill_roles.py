import json

import pytest
from support.model_server import ModelServer, completion
from support.skills import install, rows, use


@pytest.fixture
def used(home, repo):
    """plan-it is used twice, kit:check three times, and build five times."""
    install(home.path / ".claude/skills", "plan-it", extra="role: [Framing, execution]\n")
    install(home.path / ".claude/skills", "build")
    for name, count in (("plan-it", 2), ("kit:check", 3), ("build", 5)):
        session = home.session(repo)
        for _ in range(count):
            use(session.user("Go"), name)
    home.ingest()
    return repo / ".ax/tasks"


def fill(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def test_weighted_takes_the_highest_effective_role(home, used):
    keys = "rank skill sessions weight score"
    assert rows(home, "skills", "weighted", keys=keys) == [
        (1, "plan-it", 1, 3, 6),
        (2, "build", 1, 1, 5),
        (3, "kit:check", 1, 1, 3),
    ]
    home.configure("[roles.weights]\nframing = 0.5\nexecution = 0.25\n")
    assert rows(home, "skills", "weighted", keys="skill score")[-1] == ("plan-it", 1)
    home.configure("[roles.weights]\nframing = 'high'\n")
    refused = home.run("skills", "weighted")
    assert refused.code == 2 and "roles.weights.framing" in refused.err


def test_the_doctor_counts_what_classify_picks(home, used):
    assert home.json("skills", "weighted")["doctor"] == {"unclassified_count": 2, "threshold": 5, "advice": None}
    assert "ax skills classify" in home.json("skills", "weighted", "--doctor-threshold=2")["doctor"]["advice"]
    assert rows(home, "skills", "classify", "--dry-run", keys="skill") == [("build",), ("kit:check",)]
    assert not used.exists()


def test_a_removed_skill_leaves_the_ranking_and_keeps_its_history(home, used):
    home.ax("skills", "rm", "build", "--yes")
    assert rows(home, "skills", "weighted", keys="skill") == [("plan-it",), ("kit:check",)]
    assert home.json("skills", "stats", "build")["total"] == 5


def test_the_strongest_source_is_effective(home, used):
    home.ax("skills", "classify", "plan-it")
    fill(used / "classify-plan-it.md", "primary_role:", "primary_role: repair")
    home.ax("skills", "lint")
    tag = ("skills", "tag", "plan-it", "Scout", "--confidence=0.5")
    assert [home.json(*tag)["outcome"] for _ in range(2)] == ["tagged", "unchanged"]
    assert rows(home, "skills", "roles", "plan-it", keys="role source effective") == [
        ("scout", "user", True),
        ("framing", "frontmatter", False),
        ("repair", "brief", False),
        ("execution", "frontmatter", False),
    ]
    assert rows(home, "skills", "by-role", "scout", keys="skill invocations confidence") == [("plan-it", 2, 0.5)]
    assert {("scout", 1, 1), ("framing", 3, 0)} < set(rows(home, "roles", keys="role weight skill_count"))
    home.ax(*tag, "--remove")
    assert rows(home, "skills", "by-role", "repair", keys="skill source") == [("plan-it", "brief")]


@pytest.mark.parametrize("arguments", [["9lives"], ["a b"], ["ok", "--confidence=1.5"], ["ok", "--confidence=nan"]])
def test_a_bad_tag_is_refused(home, used, arguments):
    assert home.run("skills", "tag", "build", *arguments).code == 2
    assert rows(home, "skills", "roles", "build", keys="role") == []


def test_a_brief_goes_from_pending_to_applied(home, used):
    home.ax("skills", "classify")
    assert rows(home, "skills", "lint", keys="status") == [("pending",), ("pending",)]
    brief = used / "classify-kit__check.md"
    fill(brief, "primary_role:\nsecondary: []", "primary_role: Verification\nsecondary: [repair]")
    assert rows(home, "skills", "classify", keys="status") == [("exists",), ("exists",)]
    assert rows(home, "skills", "lint", "--dry-run", keys="status")[1] == ("applied",) and brief.exists()
    home.ax("skills", "lint")
    assert not brief.exists()
    assert rows(home, "skills", "roles", "check", keys="role source") == [
        ("repair", "brief"),
        ("verification", "brief"),
    ]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("primary_role: repair", "primary_role: [", "YAML"),
        ("primary_role: repair", "primary_role: two words", "not a role"),
        ("primary_role: repair", "primary_role: false", "not a role"),
        ("primary_role:", "primary-role:", "primary_role"),
        ("secondary: []", "secondary: {a: b}", "secondary"),
        ("confidence: 1.0", "confidence: 0,8", "confidence"),
        ("ax_classify: build", "ax_classify: nothing", "No skill"),
        ("---\n", "", "must start"),
    ],
)
def test_a_bad_brief_stays_and_fails(home, used, old, new, cause):
    home.ax("skills", "classify", "build")
    brief = used / "classify-build.md"
    fill(brief, "primary_role:", "primary_role: repair")
    fill(brief, old, new)
    done = home.run("skills", "lint", "--json")
    assert done.code == 1 and cause in json.loads(done.out)["rows"][0]["error"] and brief.exists()
    assert rows(home, "skills", "roles", "build", keys="role") == []


def test_a_model_answers_a_brief_for_the_user_to_apply(home, used):
    assert home.run("skills", "classify", "--ai").code == 2 and not used.exists()
    home.ax("skills", "classify", "build")
    answer = {"rationale": "It says: build #1", "primary_role": "producer", "secondary": [], "confidence": 0.7}
    with ModelServer() as server:
        home.configure(f'[ai]\nbase_url = "{server.url}/v1"\nmodel = "mock"\n')
        server.will_say(completion(json.dumps(answer)))
        assert rows(home, "skills", "classify", "build", "--ai", keys="status roles") == [("answered", ["producer"])]
    assert rows(home, "skills", "roles", "build", keys="role") == []
    home.ax("skills", "lint")
    assert rows(home, "skills", "roles", "build", keys="role confidence rationale") == [
        ("producer", 0.7, answer["rationale"])
    ]
