"""The transcript, and how its text and charts are drawn."""

import json
from html.parser import HTMLParser
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from axctl.web import charts
from axctl.web.calls import call_view
from axctl.web.markdown import markdown, marked


def test_pages_hold_every_turn_once(client, home, repo):
    session = home.session(repo)
    for index in range(125):
        session.user(f"question {index}").run(f"step {index}", "broke" if index == 110 else "fine", int(index == 110))
    home.ingest()

    def inspect(**query):
        return client.get(f"/api/sessions/{session.id}/inspect", params=query).json()

    assert [turn["seq"] for page in (1, 2, 3) for turn in inspect(page=page)["turns"]] == list(range(1, 251))
    assert [inspect(turn=turn)["page"] for turn in (1, 100, 101, 250, 999)] == [1, 1, 2, 3, 3]
    [failed] = inspect(show="failures")["turns"]
    assert [(call["command"], call["exit_code"]) for call in failed["calls"]] == [("step 110", 1)]
    assert inspect(q="BROKE")["turns"] == [failed]
    assert inspect(show="prompts")["total_count"] == 125
    total = sum(turn["cost_usd"] or 0 for turn in inspect(limit=1000)["turns"])
    assert total == pytest.approx(home.json("costs", "summary")["total"]["cost_usd"], abs=1e-4)


@pytest.mark.parametrize(
    ("arguments", "lines"),
    [
        ({"old_string": "a\nb", "new_string": "a\nc"}, [" a", "-b", "+c"]),
        ({"edits": [{"oldText": "a", "newText": "b"}, {"oldText": "c", "newText": ""}]}, ["-a", "+b", "@@", "-c"]),
        ({"content": "a\r\nb"}, ["+a", "+b"]),
        ({"input": "*** Begin Patch\n*** Add File: x\n+a\n*** End Patch"}, ["*** Add File: x", "+a"]),
        ({"input": "*** Update File: x\n-a\n+b"}, ["*** Update File: x", "-a", "+b"]),
        (["odd"], []),
    ],
)
def test_an_edit_shows_as_a_diff(arguments, lines):
    call = SimpleNamespace(input=json.dumps(arguments), kind="edit", command=None, target="/work/x")
    view = call_view(call, "/work")
    assert [line for _, line in view.diff] == lines
    assert view.headline == "x"


PIECES = ["<script>", "<img src=x>", "[a](", "![a](", "javascript:", "http://x/", ")", '"', "```html\n", "\n", "<", ">"]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join))
def test_no_text_becomes_active_markup(text):
    class Check(HTMLParser):
        def handle_starttag(self, tag, attributes):
            assert tag not in ("script", "img", "iframe", "style", "link")
            assert set(dict(attributes)) <= {"href", "title", "rel", "target", "class", "start"}
            assert dict(attributes).get("href", "http").lower().startswith("http")

    Check().feed(markdown(text) + marked(text, ["img", "a"]))


def test_a_chart_keeps_empty_days_and_every_value():
    chart = charts.over_time([("2026-01-01", 3), ("2026-01-20", 1.5), ("2026-01-20", 1), (None, 9)])
    assert [bar.value for bar in chart.bars] == [3, *[0] * 18, 2.5]
    long = charts.over_time([("2020-01-01", 3), ("2026-01-20", 2)])
    assert (long.period, sum(bar.value for bar in long.bars)) == ("2 weeks", 5)
