"""What changes a request's price, and what stands in when none is listed."""

import pytest
from pytest import approx
from support.stores import CWD, PiSession, Rollout, thread_id

TOKENS = {"input_tokens": 100_000, "output_tokens": 10_000}


def request(session, model, **usage):
    return session.user("go").line(type="assistant", message={"model": model, "content": [], "usage": TOKENS | usage})


def costs(home):
    home.ingest()
    return home.sql("SELECT cost_usd, pricing_source, unpriced_tokens FROM usage_cost ORDER BY ts")


def test_where_and_how_a_request_was_served_sets_its_price(home):
    cases = [
        ("global.anthropic.claude-opus-4-6-v1", {}, 0.75),
        ("us.anthropic.claude-opus-4-6-v1", {}, 0.825),
        ("eu.anthropic.claude-sonnet-4-20250514-v1:0", {}, 0.45),
        ("claude-opus-4-6@default", {}, 0.75),
        ("claude-opus-4-7", {"inference_geo": "us"}, 0.825),
        ("claude-opus-4-6", {"speed": "fast"}, 4.5),
        ("claude-opus-4-6", {"server_tool_use": {"web_search_requests": 3}}, 0.78),
    ]
    session = home.session(CWD, at="2026-03-10T10:00:00Z")
    for model, usage, _ in cases:
        request(session, model, **usage)
    assert [cost for cost, _, _ in costs(home)] == approx([cost for _, _, cost in cases])


def test_a_cheaper_service_tier_is_priced_as_such(home):
    rollout = Rollout(thread_id(0)).prompt("go").tokens(1000, 100)
    rollout.add("turn_context", service_tier="flex").tokens(1000, 100).save(home)
    [(standard, _, _), (flex, _, _)] = costs(home)
    assert flex == approx(standard / 2)


@pytest.mark.parametrize("is_guess", [False, True])
def test_a_model_with_no_price_costs_what_claude_code_recorded(home, is_guess):
    session = request(request(request(home.session(CWD), "claude-next"), "claude-next"), "claude-opus-4-6")
    totals = {"inputTokens": 200_000, "outputTokens": 20_000, "costUSD": 3}
    usage = {"claude-next[1m]": totals, "claude-opus-4-6": totals}
    home.ingest()
    session.line(type="cost-state", modelUsage=usage, hasUnknownModelCost=is_guess)
    unlisted = (None, None, 110_000) if is_guess else (approx(1.5), "recorded", 0)
    assert costs(home) == [unlisted, unlisted, (approx(0.75), "bundled", 0)]


def test_a_request_with_its_own_recorded_cost(home):
    pi = PiSession("p").message("user", "go")
    for total in (0.25, 0):
        pi.entry("usage", model="house-model", usage={"input": 10, "cost": {"total": total}})
    pi.save(home)
    assert costs(home) == [(0.25, "recorded", 0), (None, None, 10)]
