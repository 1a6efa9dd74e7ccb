"""Each view, from the transcripts and commits of `support.story` to values worked out by reading them."""

import pytest
from rich.cells import cell_len
from support.story import ALPHA, BETA, GAMMA

from axctl.insights.views import INSIGHTS

pytestmark = pytest.mark.usefixtures("shas")

NO_PIP = "pip install: pip: command not found"
USE_UV, IN_CENTS = "No, use uv instead of pip", "No, the cart total is in cents"


def texts(examples):
    return [example["text"] for example in examples]


def test_schema(view):
    counts = dict(view("schema", "table count", "--limit=1"))
    expected = {"session": 3, "tool_call": 13, "edited": 3, "git_commit": 5, "fix_chain": 2, "plan": 1, "spawned": 0}
    assert {name: counts[name] for name in expected} == expected
    assert not [name for name in counts if "search_" in name or name.endswith("_row")]


def test_repositories(home, repo, shas):
    [row] = home.json("insights")
    assert row | {"id": None} == {
        "id": None,
        "name": "shop",
        "remote_url": "example.com/team/shop",
        "root_path": str(repo),
        "initial_commit": shas[0],
        "default_branch": "main",
        "checkout_count": 1,
        "checkout_paths": [str(repo)],
        "checkout_branches": ["main"],
        "last_seen": "2026-03-18T12:00:00.000Z",
    }


def test_checkouts(view, repo, shas):
    assert view("checkouts", "path branch head_sha dirty") == [(str(repo), "main", shas[-1], False)]
    counts = "session_count turn_count tool_call_count tool_failure_count produced_count touched_count"
    assert view("checkouts", counts) == [(2, 25, 12, 3, 1, 3)]
    assert view("checkouts", counts, "--since=20") == [(1, 12, 7, 1, 1, 3)]


def test_git(view):
    counts = "name session_count checkout_linked_session_count commit_count touched_count produced_count"
    assert view("git", counts) == [("shop", 2, 2, 5, 9, 1)]


def test_sessions(view, repo):
    columns = "id project checkout tool_call_count tool_failure_count friction_event_count plan_snapshot_count"
    assert view("sessions", columns) == [
        (GAMMA, "notes", None, 1, 1, 1, 0),
        (BETA, "shop", str(repo), 7, 1, 2, 1),
        (ALPHA, "shop", str(repo), 5, 2, 2, 0),
    ]


def test_filters_apply_before_the_limit(view):
    assert view("sessions", "id", "--here", "--limit=1") == [(BETA,)]
    assert view("sessions", "id", "--since=12d") == [(GAMMA,)]


def test_file_evidence(view):
    assert view("file-evidence", "relation source tool evidence edge_count", "--limit=1") == [
        ("edited", "claude", "Edit", "tool_input", 3),
        ("read_file", "claude", "Read", "tool_input", 1),
    ]


def test_graph_health(view):
    assert [count for _, count in view("graph-health", "check count")] == [0] * 6


def test_friction(view):
    assert view("friction", "session kind target project") == [
        (GAMMA, "tool_error", "cat", "notes"),
        (BETA, "user_correction", None, "shop"),
        (BETA, "tool_error", "pip install", "shop"),
        (ALPHA, "user_correction", None, "shop"),
        (ALPHA, "tool_error", "pip install", "shop"),
    ]


def test_tools(view):
    assert view("tools", "name command_norm exit_code failure_count call_count failure_rate sessions") == [
        ("Bash", "pip install", 127, 2, 2, 1.0, 2),
        ("exec_command", "cat", 1, 1, 1, 1.0, 1),
        ("Bash", "pytest", 1, 1, 2, 0.5, 1),
    ]


def test_feedback_loops(view):
    assert view("feedback-loops", "kind command_norm runs errors") == [
        ("environment_blocker", "pip install", 2, 2),
        ("expected_feedback", "pytest", 2, 1),
        ("search_miss", "rg", 1, 1),
        ("workflow_error", "cat", 1, 1),
    ]


def test_verification_gaps(view):
    assert view("verification-gaps", "session edits verification_commands gap") == [(BETA, 2, 0, "never")]


def test_user_language(view):
    near = "near_correction_count near_failed_tool_count near_edit_count near_verification_count signal_count"
    assert view("user-language", f"ngram n count sessions {near}") == [("cart total", 2, 3, 2, 1, 1, 1, 0, 1)]


def test_message_signals(view):
    assert view("message-signals", "kind label turns sessions avg_confidence") == [
        ("feedback", "approval", 2, 2, 0.92),
        ("ask", "debug_fix", 1, 1, 0.65),
        ("ask", "needs_verification", 1, 1, 0.65),
        ("assistant_behavior", "agent_blocked", 1, 1, 0.78),
        ("assistant_behavior", "implementation_update", 1, 1, 0.68),
        ("assistant_behavior", "verification_claim", 1, 1, 0.74),
        ("correction", "generic_correction", 1, 1, 0.75),
        ("correction", "implementation_preference", 1, 1, 0.85),
    ]


def test_feedback_language(view):
    rows = view("feedback-language", "label turns examples canonical_text")
    assert [(label, turns, texts(examples)) for label, turns, examples, _ in rows] == [
        ("approval", 2, ["yes", "lgtm"]),
        ("generic_correction", 1, [IN_CENTS]),
        ("implementation_preference", 1, [USE_UV]),
    ]
    assert rows[0][3] == "The user agrees."


def test_reactions(view):
    assert view("reactions", "polarity act user_text assistant_text") == [
        ("accept", "approval", "yes", "I see."),
        ("revise", "correction", IN_CENTS, "Finished."),
        ("accept", "approval", "lgtm", "All tests pass."),
        ("revise", "correction", USE_UV, "I cannot proceed without pip."),
    ]
    assert {user - assistant for user, assistant in view("reactions", "user_seq assistant_seq")} == {1}


def test_reaction_themes(view):
    assert view("reaction-themes", "label reactions sessions accept revise reject") == [
        ("approval", 2, 2, 2, 0, 0),
        ("generic_correction", 1, 1, 0, 1, 0),
        ("implementation_preference", 1, 1, 0, 1, 0),
    ]


def test_reaction_events(view):
    assert view("reaction-events", "reaction_type target confidence user_text context") == [
        ("approval", "unknown", 0.82, "yes", None),
        ("correction", "wrong_output", 0.76, IN_CENTS, NO_PIP),
        ("approval", "unknown", 0.82, "lgtm", "pytest: <n> failed"),
        ("direction", "verification", 0.78, "Run the tests", None),
        ("direction", "environment_setup", 0.90, USE_UV, NO_PIP),
    ]


def test_reaction_event_themes(view):
    assert view("reaction-event-themes", "reaction_type target durability events sessions avg_confidence") == [
        ("approval", "unknown", "one_off", 2, 2, 0.82),
        ("correction", "wrong_output", "session_preference", 1, 1, 0.76),
        ("direction", "environment_setup", "repo_preference", 1, 1, 0.90),
        ("direction", "verification", "session_preference", 1, 1, 0.78),
    ]


def test_classifier_results(view):
    rows = view("classifier-results", "classifier_key target evidence signals")
    assert len(rows) == 9
    assert rows[-3:] == [
        ("correction-event", "wrong_output", "no,", []),
        ("direction-event", "tooling_preference", "use uv instead of pip", ["use:uv", "avoid:pip"]),
        ("reaction-event", "environment_setup", "use uv instead of pip", ["use:uv", "avoid:pip", "after_tool_failure"]),
    ]


def test_classifier_facts(view):
    rows = view("classifier-facts", "project user_text previous_assistant recent_tool_failures")
    assert rows[0] == ("shop", "yes", "I see.", [])
    assert rows[-1] == ("shop", USE_UV, "I cannot proceed without pip.", [NO_PIP])


def test_correction_contexts(view):
    assert view("correction-contexts", "classifier_key user_text recent_tool_failures") == [
        ("correction-event", IN_CENTS, [NO_PIP]),
        ("correction-event", USE_UV, [NO_PIP]),
    ]


def test_classifier_outcomes(view):
    calls, outcomes, turns = view("classifier-outcomes", "later_tool_calls later_command_outcomes later_user_turns")[-1]
    assert [call["target"] for call in calls] == ["uv add x", "pytest", "pytest"]
    assert [one["outcome"] for one in outcomes] == ["success", "expected_feedback", "success"]
    assert turns == ["Run the tests", "lgtm"]


def test_classifier_themes(view):
    assert view("classifier-themes", "classifier_key target results sessions avg_confidence", "--limit=3") == [
        ("correction-event", "wrong_output", 2, 2, 0.74),
        ("reaction-event", "unknown", 2, 2, 0.82),
        ("direction-event", "tooling_preference", 1, 1, 0.86),
    ]


def test_harness_candidates(view):
    assert view("harness-candidates", "target facts proposed_layer proposed_action") == [
        ("wrong_output", 2, "representation", "add_context_guardrail"),
        ("environment_setup", 1, "environment", "record_environment_preference"),
        ("tooling_preference", 1, "environment", "record_environment_preference"),
        ("test_required", 1, "verification", "add_verification_gate"),
        ("verification", 1, "verification", "add_verification_gate"),
        ("wrong_output", 1, "representation", "add_context_guardrail"),
    ]


def test_token_impact(view):
    assert view("token-impact", "workflow_epoch source total_estimated_tokens avg_prompt_tokens estimated_share") == [
        ("2026-03", "codex", 150_500, 150_000, 0),
        ("2026-03", "claude", 9 * 31_210, 9 * 31_010, 0),
        ("2026-02", "claude", 9 * 31_210, 9 * 31_010, 0),
    ]


def test_cache_health(view):
    assert view("cache-health", "session cache_read_input_tokens cache_read_ratio cache_creation_ratio") == [
        (GAMMA, 30_000, 0.2, 0),
        (ALPHA, 270_000, 0.9674, 0.0322),
        (BETA, 270_000, 0.9674, 0.0322),
    ]


def test_workflow_impact(home, view):
    home.configure('[[epochs]]\nname = "uv"\nstarts_at = 2026-03-05\n')
    columns = "workflow_epoch source sessions avg_turns avg_tool_calls avg_tool_errors avg_user_corrections"
    codex, claude = view("workflow-impact", columns)
    assert claude == ("before uv", "claude", 2, 12.5, 6, 1.5, 1)
    assert codex[:3] == ("uv", "codex", 1)


def test_codex_health(view):
    columns = "session workflow_epoch tool_calls tool_errors estimated_tokens context_pressure"
    assert view("codex-health", columns) == [(GAMMA, "2026-03", 1, 1, 150_500, "high")]


def test_closure(view):
    assert view("closure", "kind commits high_confidence") == [("fix", 3, 2), ("docs", 1, 1), ("feature", 1, 1)]


def test_post_feature_fixes(view, shas):
    assert view("post-feature-fixes", "feature_commit fix_commit overlap_files days_between confidence") == [
        (shas[0], shas[1], ["src/cart/a.py", "src/cart/b.py"], 2, "high"),
        (shas[0], shas[2], ["src/cart/a.py"], 3, "medium"),
    ]


def test_skill_candidates(view):
    [row] = view("skill-candidates", "name trigger_pattern confidence fix_chain_count status proposed_behavior")
    assert row[:5] == ("shop-src-cart-checklist", "src/cart/**", "medium", 2, "candidate")
    assert "src/cart/a.py, src/cart/b.py" in row[5]


def test_every_view_has_a_test_above():
    assert [name for name in INSIGHTS if f"test_{name.replace('-', '_')}" not in globals()] == []


@pytest.mark.parametrize("columns", [80, 120])
def test_every_view_fits_the_terminal(home, monkeypatch, columns):
    monkeypatch.setenv("COLUMNS", str(columns))
    for name in INSIGHTS:
        printed = home.ax("insights", name).split("\n")
        assert len(printed) > 4, name
        # Paths are never cut.
        assert [line for line in printed if cell_len(line) > columns and str(home.path) not in line] == []


def test_filters_that_match_nothing_empty_every_view(home, monkeypatch):
    filtered = [name for name, insight in INSIGHTS.items() if insight.is_filtered]
    assert [name for name in filtered if home.json("insights", name, "--since=1")] == []
    assert "a longer period" in home.ax("insights", "tools", "--since=1")
    monkeypatch.chdir(home.repository("other"))
    assert [name for name in filtered if home.json("insights", name, "--here")] == []
