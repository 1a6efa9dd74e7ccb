import json

import pytest

from axctl.store import database


def fixture_file(home, *cases):
    path = home.path / "cases.json"
    path.write_bytes(
        b"\xef\xbb\xbf" + json.dumps({"name": "mine", "cases": cases}, indent=1).replace("\n", "\r\n").encode()
    )
    return path


def case(user, *expect, **more):
    wanted = [dict(zip(("classifier", "label", "target"), one.split(), strict=True)) for one in expect]
    return {"name": user, "window": {"user": user, "previous_assistant": "Done."}, "expect": wanted, **more}


def test_bundled_fixtures_pass_and_cover_every_target(home):
    result = home.json("classifiers", "eval")
    assert result["failed"] == 0
    listed = home.json("classifiers", "list")
    assert sum(one["fixtures"] for one in listed) == result["total"]
    assert all(one["fixtures"] > len(one["targets"]) for one in listed)
    assert not (home.path / ".local").exists()


def test_eval_reports_what_is_missing_and_unexpected(home):
    wanted = "correction-event correction wrong_output"
    path = fixture_file(
        home,
        case("No, the other one", wanted),
        case("Thanks", wanted),
        case("No, again", reject=[{"classifier": "correction-event"}]),
        case("Run the tests"),
    )
    done = home.run("classifiers", "eval", f"--path={path.parent}", "--json")
    result = json.loads(done.out)
    assert done.code == 1
    assert [(len(one["missing"]), len(one["unexpected"])) for one in result["cases"]] == [
        (0, 0),
        (1, 0),
        (0, 1),
        (0, 2),
    ]
    assert result["labels"][0] == {"label": "correction", "expected": 2, "precision": 0.5, "recall": 0.5}
    assert "FAIL  mine: Thanks" in home.run("classifiers", "eval", f"--path={path}").out


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (case("x", "nope a b"), "nope"),
        (case("x", rejects=[]), "rejects"),
        (case("x", reject=[{"classifier": "reaction-event", "label": "aproval"}]), "aproval"),
        ({"name": "x"}, "window"),
    ],
)
def test_a_bad_fixture_is_named(home, bad, cause):
    done = home.run("classifiers", "eval", f"--path={fixture_file(home, bad)}")
    assert done.code == 2 and cause in done.err and "cases.json" in done.err


def turn_id(home, text):
    return home.sql("SELECT id FROM turn WHERE text = ?", text)[0][0]


def test_explain(home, shas):
    found = home.json("classifiers", "explain", turn_id(home, "No, use uv instead of pip")[:8])
    assert found["files_edited"] == ["src/cart/a.py"]
    assert [(one["rule"], one["confidence"]) for one in found["results"]] == [
        ("correction-event/wrong_output", 0.74),
        ("direction-event/tooling_preference", 0.86),
        ("reaction-event/environment_setup", 0.90),
    ]
    assert "intent is assistant" in home.ax("classifiers", "explain", turn_id(home, "Finished."))
    assert "No rule matches" in home.ax("classifiers", "explain", turn_id(home, "Add the cart total"))
    assert home.run("classifiers", "explain", "zzzz").code == 1


def test_graph(home, shas):
    rows = home.json("classifiers", "graph")
    assert [(one["turns_eligible"], one["turns_labelled"]) for one in rows] == [(5, 2), (8, 1), (8, 1), (5, 5)]


def test_stale_results_are_made_again_by_the_command_shown(home, shas):
    with database.writing() as store:
        store.run("""UPDATE rule_result SET classifier_version = 0 WHERE classifier_key = 'direction-event';
            UPDATE stage_mark SET version = 0 WHERE stage = 'classifiers'""")
    [stale] = [one for one in home.json("classifiers", "lifecycle") if one["status"] != "ready"]
    assert (stale["key"], stale["status"]) == ("direction-event", "stale")
    home.ax(*stale["next_command"].split()[1:])
    assert {one["status"] for one in home.json("classifiers", "lifecycle")} == {"ready"}


def test_workflow_candidates(home, shas):
    def targets(*flags):
        return [row["target"] for row in home.json("classifiers", "workflow-candidates", *flags)]

    assert targets("--classifier=direction") == ["tooling_preference"]
    assert targets("--search=RUN THE") == ["test_required", "verification"]
    assert targets("--search=%") == []
    assert len(home.json("classifiers", "workflow-candidates", "--examples=1")[0]["examples"]) == 1


@pytest.fixture
def review(home, shas):
    """A mined file, and a way to give some of its entries a verdict."""
    path = home.path / "review.jsonl"
    mined = home.json("classifiers", "label-mining", "--since=90", f"--out={path}")
    assert (mined["considered"], mined["by_family"]) == (8, {"correction": 1, "unlabelled": 3})
    entries = [json.loads(line) for line in path.read_text().splitlines()]

    def apply(changes):
        path.write_text("".join(json.dumps(entry | changes.get(entry["text"], {})) + "\r\n" for entry in entries))
        return home.run("classifiers", "label-mining", f"--apply={path}")

    return apply


def test_reviews_override_the_rules_and_outlive_a_reset(home, review, view):
    assert home.json("classifiers", "lifecycle")[0]["pending_reviews"] == 1
    revised = {"status": "revised", "label": "direction", "target": "output_expectation"}
    assert review({"No, the cart total is in cents": {"status": "rejected"}, "Fix the cart total": revised}).code == 0
    home.ingest("--reset")
    assert view("classifier-facts", "user_text target confidence", "--since=20") == [
        ("yes", "unknown", 0.82),
        ("Fix the cart total", "output_expectation", 1.0),
    ]
    assert home.json("classifiers", "label-mining", "--since=90")["written"] == 2


@pytest.mark.parametrize(
    "fault", [{"status": "acepted"}, {"status": "revised"}, {"label": "praise"}, {"turn_id": "gone"}]
)
def test_one_bad_review_stores_none(home, review, fault):
    done = review(
        {"No, the cart total is in cents": {"status": "rejected"}, "Fix the cart total": {"status": "accepted"} | fault}
    )
    assert done.code == 2 and "line 3" in done.err
    assert home.sql("SELECT DISTINCT status FROM label_review") == [("pending",)]


def test_mining_never_overwrites_reviews(home, review):
    assert home.run("classifiers", "label-mining", "--since=90", f"--out={home.path / 'review.jsonl'}").code == 2
