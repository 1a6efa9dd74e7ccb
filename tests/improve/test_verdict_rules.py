import random
from functools import cache

import pytest

from axctl.briefing import notes
from axctl.improve.verdicts import CHECKPOINTS, Rate, difference, judge


@pytest.mark.parametrize(
    ("baseline", "after", "p", "suggestion"),
    [
        ((15, 30), (0, 3), None, "inconclusive"),
        ((15, 30), (0, 10), 0.0039, "adopted"),
        ((15, 30), (3, 10), 0.2332, "inconclusive"),
        ((15, 30), (3, 30), 0.0008, "adopted"),
        ((24, 30), (14, 30), 0.0075, "partial"),
        ((15, 30), (9, 30), 0.0936, "inconclusive"),
        ((15, 30), (14, 30), 0.5, "ignored"),
        ((3, 30), (0, 30), 0.1186, "inconclusive"),
        ((6, 30), (18, 30), 0.0017, "regressed"),
        ((4, 4), (0, 30), None, "inconclusive"),
    ],
)
def test_the_suggestion_follows_the_counts(baseline, after, p, suggestion):
    found = judge(Rate(*baseline), Rate(*after), delivered=after[1])
    assert (found.suggestion, found.p and round(found.p, 4)) == (suggestion, p)


def test_a_change_that_reached_no_session_gets_no_credit():
    assert judge(Rate(15, 30), Rate(1, 30), 0).suggestion == "no_longer_needed"
    assert judge(Rate(15, 30), Rate(9, 30), 0).suggestion == "ignored"


def test_the_interval_matches_newcombes_worked_example():
    assert difference(Rate(48, 80), Rate(56, 70)) == pytest.approx((0.2, 0.0524, 0.3339), abs=1e-4)


RUNS = 2000


@cache
def is_win(baseline, after):
    return judge(baseline, after, after.size).suggestion in ("adopted", "partial")


def worst_of_20(chance, rate):
    return max(sum(chance.random() < rate for _ in range(30)) for _ in range(20))


def trial_wins(withheld_rate, given_rate):
    """The share of trials that any checkpoint calls a win. The history that picked the trigger plays no part."""
    chance, wins = random.Random(1), 0
    for run in range(RUNS):
        worst_of_20(chance, withheld_rate)
        arms = {False: [], True: []}
        while min(map(len, arms.values())) < CHECKPOINTS[-1]:
            is_given = notes.is_given(str(chance.random()), f"exp-{run}")
            arms[is_given].append(chance.random() < (given_rate if is_given else withheld_rate))
        wins += any(is_win(*(Rate(sum(arm[:size]), size) for arm in arms.values())) for size in CHECKPOINTS)
    return wins / RUNS


def before_and_after_wins(rate, later_rate, *, picks_worst):
    chance, wins = random.Random(1), 0
    for _ in range(RUNS):
        hits = worst_of_20(chance, rate) if picks_worst else sum(chance.random() < rate for _ in range(30))
        after = [chance.random() < later_rate for _ in range(30)]
        wins += any(is_win(Rate(hits, 30), Rate(sum(after[:size]), size)) for size in CHECKPOINTS)
    return wins / RUNS


@pytest.mark.parametrize("rate", [0.1, 0.3, 0.5, 0.7])
def test_a_useless_lesson_rarely_wins(rate):
    trial, compared = trial_wins(rate, rate), before_and_after_wins(rate, rate, picks_worst=False)
    print(f"\nfalse wins at {rate:.0%}: trial {trial:.1%}, before and after {compared:.1%}")
    assert trial <= 0.05 and compared <= 0.05


def test_a_real_fall_is_found():
    trial, compared = trial_wins(0.5, 0.1), before_and_after_wins(0.5, 0.1, picks_worst=False)
    print(f"\nfound: trial {trial:.1%}, before and after {compared:.1%}")
    assert trial >= 0.85 and compared >= 0.85


def test_picking_the_worst_trigger_fools_before_and_after():
    fooled = before_and_after_wins(0.5, 0.5, picks_worst=True)
    print(f"\nfalse wins, worst of 20: before and after {fooled:.1%}")
    assert fooled > 0.05
