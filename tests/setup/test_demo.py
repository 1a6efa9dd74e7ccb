def test_the_demo_shows_a_rule_broken_then_enforced_then_kept(home):
    shown = " ".join(home.ax("demo").split())
    marks = (
        "Broken on 18 of 30",
        "ax guard: Run `make lint`",
        "The commit goes through",
        "Suggestion: adopted",
        "Broken on 0 of 30",
    )
    places = [shown.index(mark) for mark in marks]
    assert places == sorted(places)
    assert list(home.path.iterdir()) == []
