from collections import Counter
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from envrl_trl.algorithms.curriculum import Curriculum
from envrl_trl.algorithms.planning import GroupScheduler, plan_updates
from tests.envrl_trl.advantages_test import episode


def test_environments_take_turns():
    rota = GroupScheduler(dict.fromkeys("abcdef", 1))
    assert ["".join(rota.deal(4, 2)) for _ in range(4)] == ["aabb", "ccdd", "eeff", "aabb"]
    rota = GroupScheduler({"a": 1, "b": 1})
    assert ["".join(rota.deal(3, 4)) for _ in range(2)] == ["aab", "abb"]


@given(st.lists(st.integers(1, 9), min_size=1, max_size=12), st.integers(1, 16), st.integers(1, 5))
def test_shares_follow_the_weights(weights, groups, most):
    rota = GroupScheduler({str(index): weight for index, weight in enumerate(weights)})
    rollouts = [rota.deal(groups, most) for _ in range(200)]
    assert all(len(dealt) == groups and len(set(dealt)) <= most for dealt in rollouts)
    counts = Counter(name for dealt in rollouts for name in dealt)
    for index, weight in enumerate(weights):
        assert abs(counts[str(index)] - 200 * groups * weight / sum(weights)) <= 3 * groups


@given(st.lists(st.integers(0, 9), max_size=12), st.integers(1, 6), st.none() | st.integers(1, 20))
def test_every_step_is_used_once(lengths, updates, size):
    episodes = [episode([0] * length, group=index // 2, env=str(index // 4)) for index, length in enumerate(lengths)]
    plan = plan_updates(episodes, Random(0), updates, size)
    steps = [(index, turn) for index, length in enumerate(lengths) for turn in range(length)]
    assert sorted(step for update in plan for step in update) == steps
    assert all(plan)
    if size:
        assert len(plan) == -(-len(steps) // size)
        assert all(len(update) <= size for update in plan)
    else:
        assert len(plan) == min(updates, len(steps))
        if sum(map(bool, lengths)) >= updates:
            assert sum(len({index for index, _ in update}) for update in plan) == sum(map(bool, lengths))


def test_updates_mix_environments_keep_groups_together_and_follow_the_seed():
    episodes = [episode([0] * 3, group=index // 4, env=str(index // 16)) for index in range(32)]
    plan = plan_updates(episodes, Random(1), 4)
    for update in plan:
        assert Counter(episodes[index].name for index, _ in update) == {"0": 12, "1": 12}
        assert len({episodes[index].group for index, _ in update}) == 2
    assert plan == plan_updates(episodes, Random(1), 4) != plan_updates(episodes, Random(2), 4)


@pytest.mark.parametrize(
    ("patience", "scores", "levels"),
    [
        (1, [0.8, 1, 1, 0.79, 0.11, 0.1, 0, 0, 0], [3, 4, 4, 4, 4, 3, 2, 1, 1]),
        (2, [1, 0.5, 1, 1, 1, 0, 1, 0, 0], [2, 2, 2, 3, 3, 3, 3, 3, 2]),
    ],
)
def test_the_curriculum_rule(patience, scores, levels):
    curriculum = Curriculum(levels={"a": 2, "b": 2}, patience=patience, tops={"a": 4, "b": 4})
    for score, level in zip(scores, levels, strict=True):
        curriculum.record("a", score)
        curriculum.record("without levels", score)
        assert curriculum.levels == {"a": level, "b": 2}
