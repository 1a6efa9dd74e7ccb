import json
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from itertools import count

import pytest
from pytest import approx

from axctl.base.model_names import plain_name

_ids = count()
MILLION = 1_000_000


def request(session, model="claude-sonnet-4-5", **usage):
    message = {"id": f"msg_{next(_ids)}", "model": model, "content": [{"type": "text", "text": "ok"}], "usage": usage}
    return session.line(type="assistant", message=message)


def total(home, *flags):
    return home.json("costs", "summary", *flags)["total"]


def test_every_bucket_has_its_own_rate(home, repo):
    written = {"ephemeral_5m_input_tokens": 4000, "ephemeral_1h_input_tokens": 5000}
    tokens = {"input_tokens": 1000, "output_tokens": 2000, "cache_read_input_tokens": 3000}
    request(home.session(repo).user("go"), **tokens, cache_creation_input_tokens=9000, cache_creation=written)
    home.ingest()
    found = total(home)
    assert found["cost_usd"] == approx((1000 * 3 + 2000 * 15 + 3000 * 0.3 + 4000 * 3.75 + 5000 * 6) / MILLION)
    assert (found["cache_write_tokens"], found["prompt_tokens"], found["unpriced_tokens"]) == (9000, 13000, 0)


@pytest.mark.parametrize(
    ("model", "day", "prompts", "rate"),
    [
        ("claude-sonnet-4-5", "2026-01-10", [200_000, 150_000], 3),
        ("claude-sonnet-4-5", "2026-01-10", [200_001], 6),
        ("claude-opus-4-6", "2026-03-12", [300_000], 10),
        ("claude-opus-4-6", "2026-03-13", [300_000], 5),
    ],
)
def test_the_rate_follows_each_requests_day_and_prompt(home, repo, model, day, prompts, rate):
    session = home.session(repo, at=f"{day}T10:00:00Z").user("go")
    for prompt in prompts:
        request(session, model, input_tokens=prompt)
    home.ingest()
    assert total(home)["cost_usd"] == approx(sum(prompts) * rate / MILLION)


@pytest.mark.parametrize(
    "name",
    [
        "us.anthropic.claude-sonnet-4-5-20250929-v1:0",
        "anthropic/claude-sonnet-4.5",
        "claude-sonnet-4-5@20250929",
        "Claude-Sonnet-4-5-20250929[1m]",
    ],
)
def test_decoration_is_no_part_of_a_name(name):
    assert plain_name(name) == "claude-sonnet-4-5"


def test_an_unknown_model_is_unpriced_even_in_a_known_family(home, repo):
    session = request(home.session(repo).user("go"), "claude-sonnet-4-5-turbo", input_tokens=70, output_tokens=7)
    home.ingest()
    assert (total(home)["cost_usd"], total(home)["unpriced_tokens"]) == (None, 77)
    assert "$0" not in home.ax("costs", "summary")
    request(session, output_tokens=MILLION)
    home.ingest()
    found = total(home, "--limit=1")
    assert (found["cost_usd"], found["pricing"], found["unpriced_tokens"]) == (15, "partial", 77)
    assert home.json("pricing")["unpriced_models"] == ["claude-sonnet-4-5-turbo"]


def test_an_override_reprices_the_past_and_the_lessons(home, repo):
    session = request(home.session(repo).user("go"), "house-7b", input_tokens=MILLION, cache_read_input_tokens=50)
    request(request(session, "nickname", output_tokens=MILLION), output_tokens=MILLION, input_tokens=1000)
    home.ingest()
    home.configure(
        """[pricing.models]
        "house-7b" = { input = 2, output = 4 }
        "nickname" = { same_as = "claude-haiku-4-5" }
        "claude-sonnet-4-5" = { output = 1 }"""
    )
    rows = home.json("costs", "summary")["rows"]
    assert [(row["model"], row["cost_usd"], row["pricing"], row["pricing_source"]) for row in rows] == [
        ("nickname", 5, "priced", "override"),
        ("house-7b", 2, "partial", "override"),
        ("claude-sonnet-4-5", approx(1.003), "priced", "override"),
    ]
    assert home.sql("SELECT 1 FROM stage_mark WHERE stage = 'lessons'") == []


@pytest.mark.parametrize("entry", ["{ input = -1 }", "{ inptu = 1 }", '{ same_as = "nothing" }', "{ input = 1 }", "3"])
def test_a_bad_override_is_named(home, entry):
    home.configure(f"[pricing.models]\nmine = {entry}")
    done = home.run("pricing")
    assert done.code == 2
    assert '[pricing.models."mine"]' in done.err


def test_the_priority_multiplier_needs_evidence(home, repo):
    session = request(home.session(repo).user("go"), output_tokens=MILLION)
    request(session, output_tokens=MILLION, speed="fast")
    home.configure("[pricing]\npriority_multiplier = 3")
    home.ingest()
    assert total(home)["cost_usd"] == 15 + 45


def test_a_refresh_wins_over_the_bundled_table_and_a_failed_one_changes_nothing(home, repo, tmp_path, monkeypatch):
    request(home.session(repo).user("go"), output_tokens=MILLION)
    home.ingest()
    model = {"id": "claude-sonnet-4-5", "match": {"equals": "x"}, "prices": {"input_mtok": 1, "output_mtok": 7}}
    provider = {"id": "anthropic", "name": "A", "api_pattern": "x", "model_match": {"equals": "x"}, "models": [model]}
    (tmp_path / "prices.json").write_text(json.dumps([provider]))
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("AX_PRICES_URL", f"http://127.0.0.1:{server.server_port}/prices.json")
        first = home.json("pricing", "--refresh", "--query=SONNET")["prices"][0]
        (tmp_path / "prices.json").write_text("<html>")
        failed = home.run("pricing", "--refresh")
        server.shutdown()
    assert (first["output"], first["source"]) == (7, "refreshed")
    assert (failed.code, "old ones were kept" in failed.err) == (1, True)
    assert total(home)["cost_usd"] == 7


def test_groups_and_the_window_go_by_request(home, repo, monkeypatch):
    monkeypatch.setenv("AX_NOW", "2026-02-03T12:00:00Z")
    session = request(home.session(repo, at="2026-02-01T23:59:50Z").user("go"), output_tokens=MILLION)
    session.fields["gitBranch"] = "cart"
    request(session, output_tokens=2 * MILLION)
    request(home.session(home.repository("blog"), at="2026-02-03T09:00:00Z").user("go"), output_tokens=4 * MILLION)
    home.ingest()

    def by(name, *flags):
        return [(row["key"], row["cost_usd"]) for row in home.json("costs", "summary", "--by", name, *flags)["rows"]]

    assert by("day") == [("2026-02-03", 60), ("2026-02-02", 30), ("2026-02-01", 15)]
    assert by("repository") == [("blog", 60), ("shop", 45)]
    assert by("branch", "--here") == [("cart", 30), ("main", 15)]
    assert total(home, "--since=1d")["cost_usd"] == 60
    assert home.json("costs", "for", "--branch", "cart")["total"]["cost_usd"] == 30


def test_a_session_without_counters_is_an_estimate(home, repo):
    message = {"id": "m", "model": "claude-sonnet-4-5", "content": [{"type": "text", "text": "\u00e9" * 20}]}
    home.session(repo).user("hello").line(type="assistant", message=message)
    home.ingest()
    found = total(home)
    assert (found["quality"], found["estimated_tokens"], found["input_tokens"]) == ("estimate", 12, None)
    assert "~12" in home.ax("costs", "summary")


def test_text_selects_whole_sessions_once(home, repo):
    request(home.session(repo).user("fix the cart and the invoice"), output_tokens=MILLION)
    request(home.session(repo).user("invoices are late"), output_tokens=2 * MILLION)
    request(home.session(repo).user("something else"), output_tokens=4 * MILLION)
    home.ingest()
    assert home.json("costs", "for", "--terms", "cart,invoice")["total"]["cost_usd"] == 45
    assert home.json("costs", "for", "--query", "cart invoice")["total"]["cost_usd"] == 15
    assert home.json("costs", "for", "--query", "invoice", "--limit=1")["truncated"]
    assert home.run("costs", "for", "--query=a", "--branch=b").code == home.run("costs", "for").code == 2


def test_a_pull_request_counts_its_sessions_and_its_branch(home, repo, monkeypatch):
    url = "https://github.com/acme/shop/pull/12"
    home.session(repo, "opener", gitBranch="cart").user("go").run("gh pr create --fill", url)
    home.session(repo, "helper", gitBranch="cart").user("go").say("done")
    home.session(repo, "linker").user("go").say("done").line(type="pr-link", prNumber=12, prUrl=url)
    home.session(repo, "reader").user("go").run("gh pr view 12", url).run("gh pr create", url + "3")
    home.session(home.repository("blog"), "stranger").user("go").run("gh pr create", url.replace("shop", "blog"))
    home.ingest()
    found = home.json("costs", "for", "--pr", "12")
    assert sorted(row["session_id"] for row in found["sessions"]) == ["helper", "linker", "opener"]
    assert found["total"]["output_tokens"] == 600
    monkeypatch.chdir(home.path)
    assert "blog, shop" in home.run("costs", "for", "--pr", "12").err
