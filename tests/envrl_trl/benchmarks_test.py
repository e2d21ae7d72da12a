"""The trainer on each benchmark's real data."""

import math

import pytest

from gymverse_envs.core.episode_env import EpisodeEnv
from gymverse_envs.core.registry import BENCHMARKS
from tests.benchmark_data import ALFWORLD, real_arguments
from tests.envrl_trl.conftest import HEADS
from tests.envrl_trl.tiny import Watcher, logged, save_model


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return save_model(tmp_path_factory.mktemp("long"), max_position_embeddings=8192)


@pytest.mark.parametrize("advantage", ["grpo", "gigpo"])
@pytest.mark.parametrize("env_id", BENCHMARKS)
@pytest.mark.slow
def test_both_heads_learn_and_a_group_shares_its_task(build, model, env_id, advantage, monkeypatch):
    envs = [{"id": env_id, "kwargs": real_arguments(env_id)}]
    options = {"num_rollouts": 1, "episodes_per_rollout": 4, "num_generations": 2, "max_turns": 2, "eval_episodes": 1}
    options |= HEADS | {"require_signal": False, "prompt_layout": "chat" if advantage == "grpo" else "window"}
    trainer = build(envs, model, advantage=advantage, max_prompt_tokens=6000, warm_start_episodes=1, **options)
    watcher = Watcher(trainer)
    # A random model never writes a command, and the heads learn from commands. So the environment is sent one.
    step = EpisodeEnv.step
    monkeypatch.setattr(EpisodeEnv, "step", lambda env, reply: step(env, env.oracle()[env._turn]))
    trainer.train()
    (trajectories,) = watcher.rollouts
    assert [trajectory.episode.error for trajectory in trajectories] == [None] * 4
    assert {step.state_key for trajectory in trajectories for step in trajectory.episode.steps} == {None}
    for one, other in (trajectories[:2], trajectories[2:]):
        assert one.episode.task_index == other.episode.task_index is not None
        assert one.situations[0] == other.situations[0]
    for head in ("sp", "id"):
        (loss,) = logged(trainer, f"dynamics/{head}_loss")
        assert 0 < loss < math.inf


def test_the_curriculum_applies_only_if_a_level_is_set(build, model):
    envs = [
        {"id": ALFWORLD, "name": name, "kwargs": real_arguments(ALFWORLD) | {"split": "valid_seen"} | level}
        for name, level in {"all": {}, "levelled": {"complexity": 3}}.items()
    ]
    trainer = build(envs, model, num_rollouts=1, max_turns=1, eval_episodes=1)
    trainer.train()
    assert (logged(trainer, "env/all/complexity"), logged(trainer, "env/levelled/complexity")) == ([], [3])
