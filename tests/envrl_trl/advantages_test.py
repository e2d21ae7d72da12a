import pytest

from envrl_trl.algorithms.advantages import AdvantageRule
from gymverse_envs import Episode, Step, UsageError

HALF = 0.5**0.5  # any two different values normalise to this and its negative


def episode(rewards, *, group=0, env="a", seen=None, states=None, invalid=()):
    steps = [
        Step(
            observation=seen[turn] if seen else f"{id(rewards)} {turn}",
            state_key=states[turn] if states else None,
            response="",
            action="",
            valid=turn not in invalid,
            reward=reward,
        )
        for turn, reward in enumerate(rewards)
    ]
    return Episode(env_id=env, seed=0, group=group, steps=steps)


def check(episodes, expected, tolerance=1e-4, **rule):
    assert AdvantageRule(**rule)(episodes) == [pytest.approx(values, abs=tolerance) for values in expected]


@pytest.mark.parametrize(("convention", "win", "loss"), [("formula", 2.47, -0.35), ("verl-agent", 5.91, -0.17)])
def test_one_short_win_among_seven_long_losses(convention, win, loss):
    episodes = [episode([0] * 9 + [1]), *(episode([0] * 50) for _ in range(7))]
    check(episodes, [[win] * 10, *[[loss] * 50] * 7], 0.005, advantage="grpo", advantage_convention=convention)


@pytest.mark.parametrize(("convention", "invalid", "others"), [("formula", -0.1, 0), ("verl-agent", -17.8, 0.056)])
def test_one_invalid_step_in_a_winless_rollout(convention, invalid, others):
    check(
        [episode([0] * 320, invalid=[0])],
        [[invalid] + [others] * 319],
        0.04,
        advantage_convention=convention,
        require_signal=False,
    )


@pytest.mark.parametrize("convention", ["formula", "verl-agent"])
@pytest.mark.parametrize("advantage", ["grpo", "gigpo", "perpo"])
def test_where_nothing_is_won_nothing_is_learnt(advantage, convention):
    episodes = [episode([0] * 3, invalid=[0, 1]), episode([0]), episode([0, 0], invalid=[1])]
    check(episodes, [[0] * 3, [0], [0] * 2], 0, advantage=advantage, advantage_convention=convention)


def test_the_penalty_falls_only_on_groups_that_have_something_to_gain():
    episodes = [episode([reward], group=place // 2, invalid=[0]) for place, reward in enumerate([0, 0, 1, 1, 0, 0.5])]
    episodes[2].success = episodes[3].success = True
    episodes += [episode([0], group=3, invalid=[0]), episode([0], group=4, env="b", invalid=[0])]
    expected = [0, 0, -0.1, -0.1, -HALF - 0.1, HALF - 0.1, -0.1, 0]
    check(episodes, [[value] for value in expected], advantage="grpo")


def test_equal_rewards_leave_no_rounding_error_to_pass_for_a_signal():
    for count in range(2, 50):
        check([episode([0.1]) for _ in range(count)], [[0]] * count, 0, advantage="grpo")


def test_grpo_keeps_groups_apart_and_gives_a_lone_episode_nothing():
    episodes = [episode([1]), episode([0, 0]), episode([5], group=1), episode([4, 3], group=1), episode([9], group=2)]
    check(episodes, [[HALF], [-HALF] * 2, [-HALF], [HALF] * 2, [0]], advantage="grpo")


def test_perpo_normalises_discounted_returns_within_each_environment():
    # In a, the returns are 0.5, 1 and 0: mean 0.5, deviation 0.5.
    episodes = [episode([0, 1], invalid=[1]), episode([0], group=1), episode([100], env="b"), episode([300], env="b")]
    check(episodes, [[0, 0.9], [-1], [-HALF], [HALF]], gamma=0.5)


def test_without_scaling_only_the_mean_goes():
    check([episode([0, 1]), episode([0])], [[0, 5], [-5]], gamma=0.5, scale_rewards="none", reward_scale=10)


def test_gigpo_compares_steps_in_the_same_state_of_the_same_group():
    episodes = [episode([0, 1], seen="xy"), episode([0, 0], seen="xz"), episode([7], seen="x", group=1)]
    check(episodes, [[3 * HALF, HALF], [-3 * HALF, -HALF], [0]], advantage="gigpo", step_advantage_weight=2)


def test_gigpo_trusts_the_state_over_the_observation():
    episodes = [episode([0, 1], seen="xy", states=[1, 0]), episode([0, 0], seen="xz", states=[2, 0])]
    check(episodes, [[HALF, 2 * HALF], [-HALF, -2 * HALF]], advantage="gigpo")


@pytest.mark.parametrize(("similarity", "size"), [(None, HALF), (0.95, HALF), (0.9, 2 * HALF)])
def test_gigpo_can_join_similar_observations(similarity, size):
    episodes = [episode([1], seen=["abcdefghij"]), episode([0], seen=["abcdefghiX"])]
    check(episodes, [[size], [-size]], advantage="gigpo", gigpo_similarity=similarity)


def test_the_verl_agent_penalty_falls_on_the_invalid_step_alone():
    # Episode terms 9, 10, 2 (mean 7). The returns in state x are 10 * 0.5 - 1 and 2 (mean 3).
    episodes = [episode([0, 1], seen="xy", invalid=[0]), episode([0.2], seen="x")]
    rule = {"advantage_convention": "verl-agent", "scale_rewards": "none", "reward_scale": 10, "gamma": 0.5}
    check(episodes, [[2 + 1, 3], [-5 - 1]], advantage="gigpo", invalid_action_penalty=1, **rule)


def test_a_function_of_ones_own():
    episodes = [episode([0, 1], invalid=[0])]
    episodes[0].success = True
    check(episodes, [[1.9, 3]], advantage=lambda given: [[2, 3]])
    for wrong in ([[1]], [1.0], [[1, float("nan")]], None):
        with pytest.raises(UsageError, match="a finite number per step"):
            AdvantageRule(advantage=lambda given, wrong=wrong: wrong)(episodes)


@pytest.mark.parametrize("advantage", ["grpo", "perpo"])
def test_huge_rewards_are_normalised_like_any(advantage):
    step = {"observation": "", "response": "", "action": "", "valid": True}
    episodes = [Episode(env_id="a", seed=0, group=0, steps=[Step(**step, reward=reward)]) for reward in (0, 1e200)]
    assert AdvantageRule(advantage=advantage)(episodes) == [[pytest.approx(sign * 0.5**0.5)] for sign in (-1, 1)]


@pytest.mark.parametrize(
    ("response", "valid", "is_penalised"),
    [
        ("<think>So.</think><action>fly away</action>", False, False),
        ("<action>look</action>", True, True),
        ("<think>So.</think> look", True, True),
        ("<think><action>look</action>", False, True),
        ("<search>river</search>", True, False),
    ],
)
def test_verl_agents_penalty_minds_only_the_form(response, valid, is_penalised):
    step = Step(observation="", response=response, action="", valid=valid, reward=0)
    rule = AdvantageRule(penalize="malformed", reasoning=True, require_signal=False)
    assert rule([Episode(env_id="a", seed=0, steps=[step])]) == [[-0.1 * is_penalised]]
