"""A script for TRL's `GRPOTrainer`, with the class name changed."""

import json
from statistics import fmean

import pytest
import torch
from datasets import Dataset
from transformers import AutoModelForSequenceClassification, TrainerCallback
from trl import GRPOConfig, GRPOTrainer

from envrl_trl import EnvRLConfig, EnvRLTrainer
from envrl_trl.inference.agent import Completion
from envrl_trl.inference.sampling import TransformersSampler
from gymverse_envs import UsageError, read_episodes
from gymverse_envs.cli.main import main
from tests.envrl_trl.conftest import SMALL
from tests.envrl_trl.templates_test import tokenizer_for
from tests.envrl_trl.tiny import Watcher, logged, make_model, make_tokenizer, weights_of
from tests.gymverse_envs.task_set_test import add
from tests.toy_envs import Walk

WORDS = ["cat", "horse", "ox", "zebra", "mouse", "eel"]


def rows(as_chat=True):
    prompts = [[{"role": "user", "content": word}] if as_chat else word for word in WORDS]
    return Dataset.from_dict({"prompt": prompts, "length": list(map(len, WORDS))})


def digits(completions, **_):
    texts = [one if isinstance(one, str) else one[0]["content"] for one in completions]
    return [sum(map(str.isdigit, text)) / 4 for text in texts]


def mixed(completion_ids, length, **_):
    """Some groups get one reward for all, and some completions none."""
    return [
        None if ids[0] % 5 == 0 else 0.0 if own == 3 else ids[0] % 7
        for ids, own in zip(completion_ids, length, strict=True)
    ]


def config(folder, **options):
    usual = {"max_completion_length": 4, "num_generations": 4, "use_cpu": True, "bf16": False, "save_strategy": "no"}
    return GRPOConfig(str(folder), **usual | {"disable_tqdm": True, "logging_steps": 1} | options)


class FirstGradient(TrainerCallback):
    def on_pre_optimizer_step(self, args, state, control, model, **_):
        self.found = torch.cat([weight.grad.flatten() for weight in model.parameters()])


@pytest.mark.parametrize(
    ("as_chat", "options"),
    [
        (True, {}),
        (False, {"loss_type": "grpo", "scale_rewards": "batch", "temperature": 0.7}),
        (True, {"loss_type": "dr_grpo", "scale_rewards": "none", "mask_truncated_completions": False, "beta": 0.1}),
    ],
)
def test_the_first_gradient_is_that_of_trl(tiny, tmp_path, as_chat, options):
    def make(kind):
        sizes = {"max_steps": 1, "gradient_accumulation_steps": 2, "max_completion_length": 30, "max_grad_norm": 1e9}
        args = config(tmp_path / kind.__name__, shuffle_dataset=False, reward_weights=[2, 0.01], **sizes | options)
        data = {"train_dataset": rows(as_chat), "reward_funcs": [digits, mixed]}
        return kind(model=tiny, args=args, callbacks=[gradient := FirstGradient()], **data), gradient

    (ours, our_gradient), (stock, its_gradient) = make(EnvRLTrainer), make(GRPOTrainer)
    watcher = Watcher(ours)
    ours.train()
    replies = [trajectory.replies[0] for trajectory in watcher.rollouts[0]]
    assert len({len(reply.completion.ids) for reply in replies}) > 1

    def same_replies(prompt_ids, *_, **__):
        assert [list(reply.prompt) for reply in replies] == prompt_ids
        return [list(reply.completion.ids) for reply in replies], None, None

    stock._generate_single_turn = same_replies
    stock.train()
    assert (our_gradient.found - its_gradient.found).norm() < 1e-5 * its_gradient.found.norm()
    for name in ("reward", "rewards/digits/mean", "rewards/mixed/mean"):
        assert logged(ours, name) == pytest.approx(logged(stock, name), rel=1e-5)


@pytest.mark.parametrize("kind", [GRPOTrainer, EnvRLTrainer])
def test_a_stock_script_learns_under_both(tiny, tmp_path, kind):
    args = config(tmp_path, per_device_train_batch_size=24, num_train_epochs=30, learning_rate=2e-2)
    trainer = kind(model=tiny, args=args, train_dataset=rows(), reward_funcs=digits)
    trainer.train()
    rewards = logged(trainer, "reward")
    assert (len(rewards), rewards[0] < 0.25, fmean(rewards[-3:]) > 0.9) == (30, True, True), rewards


@pytest.mark.parametrize(
    ("options", "episodes", "updates"),
    [
        ({"num_train_epochs": 2}, [8] * 6, 1),
        ({"max_steps": 8, "steps_per_generation": 2, "num_iterations": 2}, [16] * 2, 4),
        ({"max_steps": 1, "steps_per_generation": 1, "gradient_accumulation_steps": 3}, [24], 1),
    ],
)
def test_batches_and_epochs_are_kept(tiny, tmp_path, options, episodes, updates):
    trainer = EnvRLTrainer(tiny, args=config(tmp_path, **options), train_dataset=rows(), reward_funcs=digits)
    trainer.train()
    assert (logged(trainer, "episodes"), set(logged(trainer, "updates"))) == (episodes, {updates})
    order = [episode.task_index for episode in read_episodes(tmp_path)][::4]
    assert sorted(order[:6]) == list(range(6)) != order[:6] != order[6:]


def test_a_base_model_continues_plain_text_from_a_stream(tmp_path):
    data = {"train_dataset": rows(False).to_iterable_dataset(), "reward_funcs": digits}
    args, tokenizer = config(tmp_path, max_steps=1), make_tokenizer(None)
    trainer = EnvRLTrainer(make_model(), args=args, processing_class=tokenizer, **data)
    watcher = Watcher(trainer)
    trainer.train()
    assert {tokenizer.decode(one.replies[0].prompt) for one in watcher.rollouts[0]} == set(WORDS[:2])


def test_a_reward_model_scores_as_in_trl_and_the_held_out_rows_are_evaluated(tiny, tmp_path):
    AutoModelForSequenceClassification.from_pretrained(tiny, num_labels=1).save_pretrained(judge := tmp_path / "judge")
    make_tokenizer().save_pretrained(judge)
    args = config(tmp_path / "run", num_train_epochs=2, eval_strategy="epoch")
    data = {
        "train_dataset": rows().select([0, 1]),
        "eval_dataset": rows().select([2, 3, 4, 5]),
        "reward_funcs": str(judge),
    }
    trainer = EnvRLTrainer(tiny, args=args, **data)
    trainer.train()
    assert (len(logged(trainer, "eval_reward")), logged(trainer, "eval_seen_in_training")) == (2, [0, 0])
    episodes = read_episodes(tmp_path / "run")
    prompts = [rows()[one.task_index]["prompt"] for one in episodes]
    said = [[{"role": "assistant", "content": one.steps[0].response}] for one in episodes]
    theirs = GRPOTrainer(tiny, args=args, **data)._calculate_rewards([{}] * len(said), prompts, said, [])
    assert [one.total_reward for one in episodes] == pytest.approx(theirs[:, 0].tolist(), abs=1e-5)


@pytest.mark.parametrize(("length", "roles"), [(400, "assistant tool assistant"), (63, "assistant")])
def test_tools_are_called_within_the_length_and_their_results_carry_no_loss(tmp_path, monkeypatch, spy, length, roles):
    tokenizer, scored, made = tokenizer_for("qwen3"), [], spy("rollout_rows")
    call = '<tool_call>\n{"name": "add", "arguments": {"first": 1, "second": 2}}\n</tool_call><|im_end|>'

    def sample(self, requests):
        texts = ["It is 3.<|im_end|>" if "\n3\n" in tokenizer.decode(one.prompt) else call for one in requests]
        return [Completion(tuple(tokenizer.encode(text, add_special_tokens=False))) for text in texts]

    def score(completions, completion_ids, trainer_state, log_metric, **_):
        scored.append((completions[0], len(completion_ids[0]), len(completions), trainer_state.max_steps))
        log_metric("own", 7)
        return range(len(completions))

    monkeypatch.setattr(TransformersSampler, "sample", sample)
    model = make_model(vocab_size=len(tokenizer), eos_token_id=tokenizer.eos_token_id)
    args = config(tmp_path, max_steps=1, max_completion_length=length)
    trainer = EnvRLTrainer(
        model, args=args, train_dataset=rows(), reward_funcs=score, tools=[add], processing_class=tokenizer
    )
    trainer.train()
    ((messages, tokens, batch, steps),) = scored
    assert (" ".join(one["role"] for one in messages), batch, steps) == (roles, 8, 1)
    assert (tokens <= length, logged(trainer, "own")) == (True, [7])
    targets = {tokenizer.decode(row.target) for some in made[0].by_step.values() for row in some}
    assert targets == {call, "It is 3.<|im_end|>"} if length == 400 else targets == {call}


def test_a_data_set_mixes_with_an_environment_and_resumes_exactly(tiny, tmp_path):
    def make(name, data=None):
        args = EnvRLConfig(
            str(tmp_path / name), **SMALL | {"num_rollouts": 4, "save_strategy": "steps", "save_steps": 2}
        )
        return EnvRLTrainer(tiny, Walk, args, train_dataset=data or rows(), reward_funcs=digits)

    whole, resumed, checkpoint = make("whole"), make("resumed"), tmp_path / "whole/checkpoint-2"
    whole.train()
    resumed.train(checkpoint)
    assert {one.name for one in read_episodes(tmp_path / "whole")} == {"Walk", "train_dataset"}
    torch.testing.assert_close(weights_of(resumed.model), weights_of(whole.model), rtol=0, atol=0)
    with pytest.raises(UsageError, match="rows"):
        make("other", rows().select([1, 0])).train(checkpoint)


def test_the_command_line_takes_a_file_and_a_function(tmp_path, capsys):
    (tmp_path / "tasks.csv").write_text("\ufeffPrompt;Answer\r\nSay a.;a\r\nSay b.;b\r\n")
    (tmp_path / "own.py").write_text(
        "def has(completions, answer):\n    return list(map(str.count, completions, answer))\n"
    )
    argv = ["train", "--model=scratch:16x1", f"--envs={tmp_path}/tasks.csv", f"--output_dir={tmp_path}/run"]
    argv += ["--num_rollouts=1", "--episodes_per_rollout=16", "--max_completion_length=4"]
    assert main(argv) == 2
    assert "tasks.csv needs a reward function" in capsys.readouterr().err
    assert main([*argv, f"--reward_funcs={tmp_path}/own.py:has", "--json"]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert [one["seen_in_training"] for one in summary["evaluations"]] == [0, 1]
    assert summary["setup"]["environments"] == {"tasks.csv": {"split": "the 2 rows of the data set", "scoring": "has"}}


@pytest.mark.parametrize(
    ("options", "arguments", "message"),
    [
        ({"importance_sampling_level": "sequence"}, {}, "does not support importance_sampling_level"),
        ({"steps_per_generation": 2, "gradient_accumulation_steps": 3}, {}, "must be a multiple"),
        ({"reward_weights": [1, 2]}, {}, "reward_weights must have"),
        ({}, {"reward_funcs": None}, "needs a reward function"),
        ({}, {"tools": [add]}, "its chat template has no tools"),
        ({}, {"environment_factory": Walk}, "pass envs"),
        ({}, {"train_dataset": None, "envs": Walk}, "must be an EnvRLConfig"),
    ],
)
def test_what_cannot_be_kept_is_refused_by_name(tiny, tmp_path, options, arguments, message):
    with pytest.raises(UsageError, match=message):
        EnvRLTrainer(
            tiny, args=config(tmp_path, **options), **{"train_dataset": rows(), "reward_funcs": digits} | arguments
        )
