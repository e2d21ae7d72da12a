"""Options, logs, checkpoints and the output folder."""

import dataclasses
import json
from collections import Counter
from functools import partial
from pathlib import Path

import pytest
import torch
from peft import LoraConfig
from safetensors.torch import load_file
from transformers import TrainerCallback
from trl import GRPOConfig, GRPOTrainer

from envrl_trl import EnvRLConfig, EnvRLTrainer
from envrl_trl.config.checks import HONOURED, unsupported_options
from gymverse_envs import Prompt, UsageError, read_episodes
from gymverse_envs.core import errors
from gymverse_envs.rollout.loop import EVALUATION_SEEDS, TRAINING_SEEDS
from tests.envrl_trl.conftest import HEADS
from tests.envrl_trl.tiny import logged, make_tokenizer, save_model, weights_of
from tests.toy_envs import Ladder, Walk


def test_true_subclasses_whose_config_can_be_copied():
    assert issubclass(EnvRLTrainer, GRPOTrainer)
    config = dataclasses.replace(EnvRLConfig(num_generations=5, episodes_per_rollout=15), num_generations=1)
    assert isinstance(config, GRPOConfig)
    assert (config.num_generations, config.lr_scheduler_type, config.learning_rate) == (1, "constant", 1e-6)


def test_a_misspelt_option_gets_a_suggestion():
    with pytest.raises(TypeError, match="Did you mean num_rollouts"):
        EnvRLConfig(num_rollout=3)


def test_no_inherited_option_is_silently_ignored():
    assert {item.name for item in dataclasses.fields(GRPOConfig)} >= HONOURED
    for name, default in unsupported_options().items():
        other = not default if isinstance(default, bool) else default + 1 if isinstance(default, int | float) else "x"
        with pytest.raises(UsageError, match=f"does not support {name}="):
            EnvRLConfig(**{name: other})
    assert {"repetition_penalty", "max_steps", "per_device_train_batch_size"} <= unsupported_options().keys()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"advantage": "ppo"}, "'grpo', 'gigpo', 'perpo'"),
        ({"loss_type": "vespo"}, "loss_type must be"),
        ({"scale_rewards": "median"}, "scale_rewards must be"),
        ({"num_rollouts": -1}, "num_rollouts must be"),
        ({"max_completion_length": None}, "max_completion_length must be"),
        ({"max_completion_length": 2048}, "no room for a prompt"),
        ({"gamma": 1.5}, "gamma must be a number from 0 to 1"),
        ({"temperature": 0}, "temperature must be"),
        ({"sp_coef": float("nan")}, "sp_coef must be"),
        ({"max_complexity": 0}, "at least 1"),
        ({"eval_complexity": [0]}, "at least 1"),
        ({"num_generations": 3}, "such as 9"),
        ({"num_generations": 1, "advantage": "grpo"}, "or use perpo"),
        ({"steps_per_update": 5, "updates_per_rollout": 2}, "not both"),
        ({"gigpo_similarity": 0.9}, "only with"),
        ({"warm_start_episodes": 5}, "none of envs has one"),
        ({"envs": "GymVerse/Logik-v0"}, "Did you mean GymVerse/Logic-v0"),
        ({"envs": {"id": "GymVerse/Logic-v0", "kwargs": {"complexity": 5}}, "max_complexity": 4}, "starts at"),
        ({"eval_envs": ["GymVerse/OD-v0"]}, "Did you mean GymVerse/OOD-v0"),
        ({"processing_class": make_tokenizer(None)}, "no chat template"),
        ({"model": "./no/such/folder"}, "No model can be loaded"),
        ({"prompt": Prompt(history_length=1), "history_length": 2}, "in one place"),
        ({"prompt": Prompt(layout="chat"), "prompt_layout": "window"}, "in one place"),
        ({"prompt_layout": "chat", "history_length": 2}, "history_length is for the window layout"),
        ({"prompt_layout": "talk"}, "prompt_layout must be"),
        ({"use_tools": True}, "tiny.* cannot take use_tools"),
        ({"step_timeout": 0}, "step_timeout must be"),
        ({"model": "scratch:big"}, "such as scratch:64x2"),
        ({"model": "scratch:60x2"}, "multiple of 16"),
        ({"use_vllm": True}, r"pip install 'gymverse\[vllm\]'"),
    ],
)
def test_a_mistake_is_named_before_the_model_loads(build, monkeypatch, options, message):
    monkeypatch.setattr(GRPOTrainer, "__init__", None)
    monkeypatch.setattr(errors, "find_spec", lambda name: None)
    with pytest.raises(UsageError, match=message):
        build(**options)


def test_logs_and_episode_files(build):
    envs = ["GymVerse/HornProof-v0", "GymVerse/KnightsKnaves-v0", {"id": Walk, "weight": 4}]
    options = {"num_rollouts": 3, "episodes_per_rollout": 12, "num_generations": 2, "max_turns": 2}
    options |= HEADS | {"require_signal": False}
    trainer = build(envs, eval_envs=[Walk, "GymVerse/Mastermind-v0"], eval_complexity=[2, 3], eval_steps=2, **options)
    trainer.train()
    names = """success_rate invalid_action_rate turns entropy time/rollout time/update dynamics/sp_loss dynamics/id_loss
        env/GymVerse/HornProof-v0/success env/GymVerse/KnightsKnaves-v0/complexity env/Walk/success"""
    assert all(len(logged(trainer, name)) == 3 for name in names.split())
    assert (
        logged(trainer, "dynamics/sp_coef") == logged(trainer, "dynamics/id_coef") == pytest.approx([0.2, 0.15, 0.05])
    )
    assert logged(trainer, "updates") == [4] * 3
    assert [logs["step"] for logs in trainer.state.log_history if "eval_env/Walk/success" in logs] == [2, 3]

    episodes = read_episodes(trainer.args.output_dir)
    assert sorted(Counter(episode.name for episode in episodes).values()) == [6, 6, 24]
    assert Counter((episode.rollout, episode.group) for episode in episodes) == {
        (rollout, group): 2 for rollout in range(3) for group in range(6)
    }
    assert all(isinstance(step.advantage, float) for episode in episodes for step in episode.steps)
    assert all(episode.seed in TRAINING_SEEDS for episode in episodes)
    evaluated = read_episodes(Path(trainer.args.output_dir, "evaluations/rl-000003.jsonl"))
    assert Counter(episode.complexity for episode in evaluated) == {0: 4, 2: 4, 3: 4}
    assert all(episode.seed in EVALUATION_SEEDS for episode in evaluated)


def test_the_share_of_instances_that_training_saw(build):
    trainer = build(partial(Ladder, 0), eval_steps=2, eval_on_start=True, eval_complexity=[1, 2])
    trainer.train()
    assert logged(trainer, "eval_seen_in_training") == [0, 0.5]


def test_only_the_latest_episode_files_are_kept_if_asked(build):
    trainer = build(num_rollouts=4, log_episodes_limit=2, sp_coef=0, id_coef=0)
    trainer.train()
    assert {episode.rollout for episode in read_episodes(trainer.args.output_dir)} == {2, 3}


def test_heads_cost_tokens_in_proportion_and_nothing_when_off(build):
    def tokens(**options):
        trainer = build(num_rollouts=1, episodes_per_rollout=32, overwrite_output_dir=True, **HEADS | options)
        trainer.train()
        steps = [step for episode in read_episodes(trainer.args.output_dir) for step in episode.steps]
        return logged(trainer, "tokens/rows")[0] - sum(
            step.prompt_tokens + step.completion_tokens - 1 for step in steps
        )

    assert tokens(sp_coef=0, id_coef=0) == 0
    assert tokens(dynamics_fraction=0.25) / tokens() == pytest.approx(0.25, abs=0.05)


def test_the_placebo_gives_each_head_its_own_targets_after_other_prompts(build, spy):
    made = spy("rollout_rows")
    for placebo in (False, True):
        build(
            num_rollouts=1, episodes_per_rollout=32, overwrite_output_dir=True, dynamics_placebo=placebo, **HEADS
        ).train()
    for name in ("sp", "id", None):
        true, dealt = (
            [
                (row.prompt, row.target)
                for step in rows.by_step.values()
                for row in step
                if getattr(row, "loss", None) == name
            ]
            for rows in made
        )
        assert [sorted(part) for part in zip(*true, strict=True)] == [sorted(part) for part in zip(*dealt, strict=True)]
        assert (true == dealt) == (name is None)


class Crash(TrainerCallback):
    def on_step_end(self, args, state, control, **_):
        if state.global_step == 5:
            raise KeyboardInterrupt


@pytest.mark.parametrize("lora", [False, True])
@pytest.mark.parametrize("damaged", ["trainer_state.json", "optimizer.pt", "*model.safetensors"])
@pytest.mark.slow
def test_a_resumed_run_passes_over_a_broken_checkpoint_and_ends_as_an_unbroken_one(
    build, tmp_path, damaged, lora, layout
):
    def trainer(folder, **options):
        envs = [partial(Ladder, 3), Walk, {"id": Walk, "name": "third"}]
        usual = {"num_rollouts": 6, "episodes_per_rollout": 4, "num_generations": 2, "updates_per_rollout": 2}
        usual |= HEADS | {"prompt_layout": layout}
        peft_config = LoraConfig(r=2, target_modules=["v_proj"], task_type="CAUSAL_LM") if lora else None
        saving = {"save_strategy": "steps", "save_steps": 2, "output_dir": str(tmp_path / folder)}
        return build(envs, beta=0.1, curriculum_patience=2, peft_config=peft_config, **usual, **saving, **options)

    unbroken = trainer("unbroken")
    unbroken.train()
    with pytest.raises(KeyboardInterrupt):
        trainer("broken", callbacks=[Crash()]).train()
    (file,) = (tmp_path / "broken/checkpoint-4").glob(damaged)
    file.write_bytes(file.read_bytes()[:-30])
    resumed = trainer("broken")
    with pytest.warns(UserWarning, match="checkpoint-4 is not whole"):
        resumed.train(resume_from_checkpoint=True)
    torch.testing.assert_close(weights_of(resumed.model), weights_of(unbroken.model), rtol=0, atol=0)
    assert read_episodes(tmp_path / "broken") == read_episodes(tmp_path / "unbroken")
    for name in ("kl", "env/Ladder/complexity", "dynamics/sp_coef"):
        assert logged(resumed, name) == logged(unbroken, name)


@pytest.mark.parametrize("lost", [[], ["model.norm.weight"]])
def test_resuming_calls_a_weight_missing_only_if_it_was_not_loaded(build, tmp_path, monkeypatch, lost):
    model, said = save_model(tmp_path / "tied", tie_word_embeddings=True), []
    build(model=model, num_rollouts=1, save_strategy="steps", save_steps=1).train()
    monkeypatch.setattr("transformers.trainer.logger.warning", said.append)
    monkeypatch.setattr(
        "safetensors.torch.load_file",
        lambda *args, **options: {name: one for name, one in load_file(*args, **options).items() if name not in lost},
    )
    build(model=model).train(resume_from_checkpoint=True)
    assert [line.partition(": ")[2] for line in said if "missing keys" in line] == ([f"{lost}."] if lost else [])


def test_another_run_is_never_overwritten_unasked(build, tmp_path):
    def contents():
        return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    folder = tmp_path / "run"
    build(
        save_strategy="steps", save_steps=1, advantage=lambda given: [[1] * len(item.steps) for item in given]
    ).train()
    (folder / "notes.txt").write_text("mine")
    before = contents()
    with pytest.raises(UsageError, match="holds another run"):
        build().train()
    with pytest.raises(UsageError, match="checkpoints after checkpoint-1"):
        build().train(resume_from_checkpoint=folder / "checkpoint-1")
    with pytest.raises(UsageError, match=r"was trained with envs \['Walk'\]"):
        build(partial(Ladder, 1)).train(resume_from_checkpoint=True)
    with pytest.raises(UsageError, match="would delete the model"):
        build(model=folder / "checkpoint-2", overwrite_output_dir=True).train()
    assert contents() == before
    assert json.loads(before[folder / "checkpoint-2/envrl_state.json"])["format"] == 5

    build(num_rollouts=1, overwrite_output_dir=True).train()
    assert {path.name for path in contents()} == {
        "notes.txt",
        "README.md",
        "metrics.json",
        "rollout-000000.jsonl",
        "gymverse_files.json",
    }


def test_the_users_own_readme_stays(build, tmp_path):
    (tmp_path / "README.md").write_text("mine")
    build(num_rollouts=1, save_strategy="steps", output_dir=str(tmp_path)).train()
    assert (tmp_path / "README.md").read_text() == "mine"


def test_evaluation_works_without_training_and_changes_nothing(build):
    trainer = build(partial(Ladder, 1), eval_complexity=[1, 2])
    assert trainer.evaluate(metric_key_prefix="test")["test_success_rate"] == 0.5
    assert not any(Path(trainer.args.output_dir).iterdir())


def test_the_best_checkpoint_goes_by_success(build):
    trainer = build(eval_steps=1, save_strategy="steps", save_steps=1, load_best_model_at_end=True, eval_episodes=16)
    trainer.train()
    assert trainer.state.best_metric == max(logged(trainer, "eval_success_rate"))


def test_bfloat16_autocast_trains(build):
    trainer, kinds = build(bf16=True, beta=0.1), set()
    layer, before = trainer.model.model.layers[0].mlp, weights_of(trainer.model)
    layer.register_forward_hook(lambda module, inputs, output: kinds.add((module.training, output.dtype)))
    trainer.train()
    assert {(False, torch.bfloat16), (True, torch.bfloat16)} <= kinds, "in sampling and in updates"
    assert logged(trainer, "sampling/sampling_logp_difference/mean")[0] < 0.05
    moves = [(weight - before[name]).abs().max() for name, weight in weights_of(trainer.model).items()]
    assert all(5e-4 < move < 2e-2 for move in moves), "eight steps of Adam at 1e-3"
