"""The trainer on each benchmark's real data."""

import pytest
import torch

from gymverse_envs import read_episodes
from gymverse_envs.core.episode_env import EpisodeEnv
from gymverse_envs.core.registry import BENCHMARKS
from tests.benchmark_data import ALFWORLD, real_arguments, write_kitchen
from tests.envrl_trl.conftest import HEADS
from tests.envrl_trl.tiny import Watcher, logged, save_model


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return save_model(tmp_path_factory.mktemp("long"), max_position_embeddings=8192)


@pytest.mark.parametrize(
    ("env_id", "advantage", "layout"),
    [(ALFWORLD, "grpo", "window"), *((env_id, "gigpo", "chat") for env_id in BENCHMARKS)],
)
@pytest.mark.slow
def test_both_heads_learn_and_a_group_shares_its_task(build, model, env_id, advantage, layout, monkeypatch):
    envs = [{"id": env_id, "kwargs": real_arguments(env_id)}]
    options = {
        "num_rollouts": 5,
        "episodes_per_rollout": 2,
        "num_generations": 2,
        "max_turns": 2,
        "list_actions": False,
    }
    options |= HEADS | {"require_signal": False, "dynamics_schedule": "constant", "learning_rate": 1e-2}
    trainer = build(envs, model, advantage=advantage, prompt_layout=layout, max_prompt_tokens=6000, **options)
    watcher = Watcher(trainer)
    # A random model never writes a command, and the heads learn from commands. So the environment is sent one.
    step = EpisodeEnv.step
    monkeypatch.setattr(EpisodeEnv, "step", lambda env, reply: step(env, env.oracle()[env._turn]))
    trainer.train()
    for one, other in watcher.rollouts:
        assert {step.state_key for step in one.episode.steps + other.episode.steps} == {None}
        assert {step.advantage for step in one.episode.steps + other.episode.steps} == {0}, "only the heads can learn"
        assert one.episode.task_index == other.episode.task_index is not None
        assert one.situations[0] == other.situations[0]
    for head in ("sp", "id"):
        first, *_, last = logged(trainer, f"dynamics/{head}_loss")
        assert last < first - 0.7


def test_evaluation_in_training_plays_held_out_tasks_strictly(build, tmp_path):
    for split in ("train", "valid_unseen"):
        write_kitchen(tmp_path, hot=split != "train", split=split)
    envs = {"id": ALFWORLD, "kwargs": {"data_dir": str(tmp_path), "split": "train"}}
    build(envs, num_rollouts=1, max_turns=1, eval_steps=1).train()
    trained, evaluated = (read_episodes(tmp_path / "run" / part)[0] for part in ("episodes", "evaluations"))
    assert (trained.task_type, "strict" in trained.env_args) == ("pick", False)
    assert (evaluated.task_type, evaluated.env_args["strict"]) == ("heat", True)


def test_the_curriculum_applies_only_if_a_level_is_set(build, model):
    envs = [
        {"id": ALFWORLD, "name": name, "kwargs": real_arguments(ALFWORLD) | {"split": "valid_seen"} | level}
        for name, level in {"all": {}, "levelled": {"complexity": 3}}.items()
    ]
    trainer = build(envs, model, num_rollouts=1, max_turns=1, eval_episodes=1)
    trainer.train()
    assert (logged(trainer, "env/all/complexity"), logged(trainer, "env/levelled/complexity")) == ([], [3])


def test_a_model_made_for_a_benchmark_starts_with_a_head_that_looks_at_the_previous_token(build, tmp_path):
    write_kitchen(tmp_path / "games")
    model = build([{"id": ALFWORLD, "kwargs": {"data_dir": tmp_path / "games"}}], "scratch:64x2").model
    model.set_attn_implementation("eager")
    weights = model(torch.arange(10, 90)[None], output_attentions=True).attentions[0][0, 0]
    assert weights[1:].argmax(-1).tolist() == list(range(79))
