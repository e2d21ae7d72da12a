"""Calibration and retirement, on plain data."""

import pytest

from gymverse_envs import Episode, UsageError
from gymverse_evolve import EvolveOptions
from gymverse_evolve.calibration import calibrate
from gymverse_evolve.retirement import has_changed, why_to_retire


def playing(wins_of_ten, error=None):
    def play(level):
        return [Episode(env_id="a", seed=n, success=n < wins_of_ten[level - 1], error=error) for n in range(10)]

    return play


@pytest.mark.parametrize(
    ("wins", "level", "played"),
    [
        ([3, 1, 0, 0], 1, [1]),
        ([10, 10, 10, 9, 6, 2, 0, 0], 5, [1, 5, 6, 7]),
        ([10, 10, 10, 9], 4, [1, 3, 4]),
        ([0, 0, 0, 0], None, [1]),
        ([10, 10, 10, 10], None, [1, 3, 4]),
        ([10, 10, 0, 0], None, [1, 2, 3]),
    ],
)
def test_it_starts_where_it_is_won_about_half_the_time(wins, level, played):
    found = calibrate(playing(wins), 1, len(wins))
    assert (found.level, sorted(found.rates)) == (level, played)


def test_an_error_keeps_it_out():
    found = calibrate(playing([5], "It hung."), 1, 1)
    assert (found.level, found.obstacle) == (None, "It failed at seed 0 of level 1. It hung.")


def history(*progress, episodes=50):
    return [
        {"rollout": 10 * at, "episodes": episodes, "level": int(one) + 1, "success": one % 1, "progress": one}
        for at, one in enumerate(progress, 1)
    ]


@pytest.mark.parametrize(
    ("entries", "reason"),
    [
        (history(2.9), "mastered"),
        (history(1.9), ""),
        (history(2.9, episodes=4), ""),
        (history(0.4, 0.42), ""),
        (history(0.4, 0.42, 0.3), "not got better"),
        (history(0, 0, 0), "not got better"),
        (history(0.4, 0.5, 0.4), ""),
        (history(0.1, 0.5, 0.5, 0.5), "not got better"),
    ],
)
def test_what_is_mastered_at_its_top_or_flat_retires(entries, reason):
    found = why_to_retire(entries, highest=3)
    assert (reason in found, bool(found)) == (True, bool(reason))


def test_it_rejoins_when_it_is_forgotten_or_comes_within_reach():
    cases = [history(2.9, 2.8), history(2.9, 2.4), history(0, 0.4), history(2.9, 2.4, episodes=8), history(2.9)]
    assert [has_changed(entries, left=10) for entries in cases] == [False, True, True, False, False]


@pytest.mark.parametrize(
    "wrong",
    [
        {"writer": " "},
        {"rounds": 0},
        {"rounds": 10, "count": 101},
        {"time_limit": float("nan")},
        {"token_budget": -1},
        {"replies": "one.jsonl"},
    ],
)
def test_options_that_cannot_work_are_named(wrong):
    with pytest.raises(UsageError, match=list(wrong)[-1]):
        EvolveOptions(**{"writer": "model"} | wrong)
