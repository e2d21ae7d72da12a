from dataclasses import replace
from random import Random

import pytest

from envrl_trl import InverseDynamicsHead, StatePredictionHead, Transition
from envrl_trl.algorithms.heads import scheduled
from gymverse_envs import Situation

TRANSITION = Transition(
    situation=Situation(instructions="Rules.", observation="A door."),
    action="open door",
    next_observation="A hall.",
    admissible_actions=("wait", "knock", "leave"),
)


def test_state_prediction_is_given_the_action_and_not_the_answer():
    example = StatePredictionHead().example(TRANSITION, Random(0))
    assert example.target == "<observation>A hall.</observation>"
    assert "open door" in example.request
    assert "hall" not in example.request


def test_inverse_dynamics_hides_the_action_among_shuffled_choices():
    orders = set()
    for seed in range(40):
        example = InverseDynamicsHead().example(TRANSITION, Random(seed))
        assert example.target == "<action>open door</action>"
        seen, choices, _ = example.request.splitlines()
        assert seen == "Next observation: A hall."
        order = choices.removeprefix("Possible actions: ").split("; ")
        assert sorted(order) == ["knock", "leave", "open door", "wait"]
        orders.add(order.index("open door"))
    assert orders == {0, 1, 2, 3}


def test_inverse_dynamics_without_choices_or_without_a_command():
    head = InverseDynamicsHead()
    assert "open door" not in head.example(replace(TRANSITION, admissible_actions=()), Random(0)).request
    assert head.example(replace(TRANSITION, action=""), Random(0)) is None


@pytest.mark.parametrize(
    ("schedule", "expected"),
    [("cosine", [0.2, 0.15, 0.1, 0.05, 0]), ("linear", [0.2, 0.4 / 3, 0.1, 0.2 / 3, 0]), ("constant", [0.2] * 5)],
)
def test_schedules(schedule, expected):
    assert [scheduled(0.2, schedule, finished, 150) for finished in (0, 50, 75, 100, 150)] == pytest.approx(expected)
