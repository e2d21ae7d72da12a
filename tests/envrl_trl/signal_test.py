"""What the defaults make of groups without signal, and of heads that a model has not met."""

import warnings
from collections import Counter
from functools import partial
from random import Random

import pytest
import torch

from gymverse_envs import read_episodes
from tests.envrl_trl.tiny import Watcher, logged, weights_of
from tests.toy_envs import Ladder, Plain, Walk


class Hopeless(Walk):
    def step(self, action):
        observation, _, over, _, info = super().step(action)
        return observation, 0.0, over, False, info | {"success": False}


class Lottery(Plain):
    """In one instance of `rarity`, half of all replies win. The others cannot be won."""

    def __init__(self, rarity):
        self.rarity = rarity

    def reset(self, *, seed=None):
        self.can_be_won = Random(seed).randrange(self.rarity) == 0
        return "Say something.", {}

    def step(self, action):
        won = self.can_be_won and sum(map(ord, action)) % 2 == 0
        return "Done.", float(won), True, False, {"success": won}


@pytest.mark.parametrize("advantage", ["grpo", "gigpo", "perpo"])
def test_a_policy_that_never_wins_stays_as_it_is_and_the_run_says_what_to_do(build, advantage):
    trainer = build(
        Hopeless, advantage=advantage, num_rollouts=10, max_turns=2, weight_decay=0.1, beta=0.1, sp_coef=0.2
    )
    before = weights_of(trainer.model)
    with pytest.warns(UserWarning, match="Hopeless has had no win") as said:
        trainer.train()
    advice = [str(one.message) for one in said if "no win" in str(one.message)]
    assert [text.split()[6] for text in advice] == ["5", "10"]
    assert 'reward="dense"' in advice[0]
    assert "solver" not in advice[0], "it has none"
    assert max(logged(trainer, "invalid_action_rate")) > 0
    assert logged(trainer, "updates") == logged(trainer, "tokens/computed") == [0] * 10
    torch.testing.assert_close(weights_of(trainer.model), before, rtol=0, atol=0)


def test_the_papers_rule_learns_from_the_penalty_alone(build):
    trainer = build(Hopeless, require_signal=False, num_rollouts=1)
    watcher = Watcher(trainer)
    trainer.train()
    assert any(part.any() for _, _, gradient in watcher.updates for part in gradient.values())


def test_a_run_that_wins_gets_no_advice(build):
    with warnings.catch_warnings():
        warnings.filterwarnings("error", ".*no win")
        trainer = build(partial(Ladder, 9), num_rollouts=6)
        trainer.train()
    assert logged(trainer, "success_rate") == [1] * 6


@pytest.mark.parametrize("replaces", [True, False])
def test_groups_without_signal_are_replaced_only_where_some_but_few_have_it(build, replaces):
    envs = [{"id": partial(Lottery, rarity), "name": str(rarity)} for rarity in (1, 4, 10**9)]
    sizes = {"num_rollouts": 1, "episodes_per_rollout": 3 * 12 * 8, "num_generations": 8}
    trainer = build(envs, advantage="grpo", replace_groups=replaces, **sizes)
    trainer.train()
    episodes = read_episodes(trainer.args.output_dir)
    useful = {(one.name, one.group) for one in episodes if one.steps[0].advantage}
    at_first = sum(name == "4" and group < 36 for name, group in useful)
    assert 0 < at_first < 6
    groups = Counter(name for name, _ in {(one.name, one.seed) for one in episodes})
    assert groups == {"1": 12, "4": 12 + replaces * (12 - at_first), str(10**9): 12}
    assert logged(trainer, "groups/with_signal") == [len(useful)]
    assert logged(trainer, "updates") == [2], "of the usual 4, as under half of the episodes count"


def test_a_heads_weight_is_held_down_while_its_loss_is_large(build):
    trainer = build(sp_coef=0.2, id_coef=0.001, num_rollouts=3, dynamics_schedule="constant")
    trainer.train()
    limit, losses = trainer.args.dynamics_limit, [10, *logged(trainer, "dynamics/sp_loss")[:-1]]
    assert logged(trainer, "dynamics/sp_coef") == pytest.approx([limit / loss for loss in losses])
    assert logged(trainer, "dynamics/id_coef") == [0.001] * 3
