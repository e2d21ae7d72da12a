"""Training in the chat layout."""

from functools import partial

import pytest
import torch
from transformers import AutoTokenizer

from gymverse_envs import Prompt, evaluate
from tests.envrl_trl.conftest import HEADS
from tests.envrl_trl.learning_test import Knock
from tests.envrl_trl.templates_test import tokenizer_for
from tests.envrl_trl.tiny import Watcher, logged, make_model, row_log_probs
from tests.toy_envs import Endless, Walk


@pytest.fixture
def run(build, spy):
    def run(*args, **options):
        made = spy("rollout_rows")
        trainer = build(*args, **{"num_rollouts": 1, "learning_rate": 0.0, "require_signal": False} | options)
        watcher = Watcher(trainer)
        trainer.train()
        return trainer, watcher.rollouts[0], made[0].by_step

    return run


@pytest.mark.parametrize("limit", [50, 4096])
def test_an_episodes_tokens_are_computed_once_state_prediction_included(run, limit):
    sizes = {"num_generations": 1, "episodes_per_rollout": 4, "max_tokens_per_pass": limit}
    trainer, trajectories, rows = run(sp_coef=0.2, **sizes)
    lasts = [trajectory.replies[-1] for trajectory in trajectories]
    assert logged(trainer, "updates") == [4], "an episode each, so that none shares an opening"
    assert logged(trainer, "tokens/computed") == [sum(len(last.prompt + last.completion.ids) - 1 for last in lasts)]
    predicted = [row for some in rows.values() for row in some[1:]]
    expected = torch.cat([row_log_probs(trainer.model, row.prompt, row.target) for row in predicted])
    assert logged(trainer, "dynamics/sp_loss") == [pytest.approx(-expected.mean().item(), rel=1e-4)]


def test_only_replies_observations_and_the_short_branch_carry_loss(run):
    trainer, trajectories, rows = run(**HEADS)
    decode = trainer.processing_class.decode
    for (index, turn), (policy, *heads) in rows.items():
        trajectory, by_loss = trajectories[index], {row.loss: row for row in heads}
        action, after = trajectory.episode.steps[turn].action, trajectory.situations[turn + 1].observation
        found = row_log_probs(trainer.model, policy.prompt, policy.target)
        torch.testing.assert_close(found, torch.tensor(policy.sampler_log_probs))
        assert ("sp" in by_loss, "id" in by_loss) == (turn + 1 < len(trajectory.replies), bool(action))
        if row := by_loss.get("sp"):
            assert decode(row.target) == after
            assert row.prompt == trajectory.replies[turn + 1].prompt[: len(row.prompt)]
            assert decode(row.prompt).endswith("<|end|><|start|>")
        if row := by_loss.get("id"):
            request = f"\nNext observation: {after}\nName the action that led there, in <action></action> tags."
            assert decode(row.prompt) == decode(policy.prompt[:-3]) + request + "<|end|><|start|>>"
            assert row.prompt[: len(policy.prompt) - 3] == policy.prompt[:-3]
            assert decode(row.target) == f"<action>{action}</action><|end|>"


def test_dropped_turns_are_counted_in_training_and_in_evaluation(run):
    trainer, _, rows = run(Endless, max_prompt_tokens=150, max_turns=12, eval_steps=1, sp_coef=0.2)
    assert max(len(row.prompt) for some in rows.values() for row in some) <= 150
    for name in ("prompts/history_dropped_ratio", "eval_prompts/history_dropped_ratio"):
        assert 0 < logged(trainer, name)[0] < 1
    trainer.save_model()
    report = evaluate(Endless, f"hf:{trainer.args.output_dir}", episodes=2, max_turns=12, max_tokens=4)
    assert "dropped their oldest turns to fit the context: 2." in str(report)


def test_a_model_learns_to_call_tools_and_is_evaluated_with_them(build):
    tokenizer = tokenizer_for("qwen3")
    sizes = {"warm_start_episodes": 90, "warm_start_batch_size": 1, "warm_start_learning_rate": 1e-2}
    sizes |= {"num_rollouts": 1, "learning_rate": 0.0, "max_completion_length": 50, "eval_temperature": 0.0}
    model = make_model(vocab_size=len(tokenizer), eos_token_id=tokenizer.eos_token_id)
    trainer = build(Knock, model, processing_class=tokenizer, use_tools=True, eval_steps=1, **sizes)
    trainer.train()
    trainer.save_model()
    assert logged(trainer, "eval_success_rate") == [1, 1]
    assert Prompt.load(trainer.args.output_dir).tools
    (episode,) = evaluate(Knock, f"hf:{trainer.args.output_dir}", episodes=1, temperature=0, max_tokens=50).episodes
    assert (episode.success, episode.steps[0].response) == (True, '{"name": "knock", "arguments": {}}')


def test_a_scratch_model_spells_any_text_exactly_and_is_the_same_each_time(build):
    make = partial(build, ["GymVerse/Calendar-v0", Walk], "scratch:32x1")
    first, second = make(), make()
    torch.testing.assert_close(first.model.state_dict(), second.model.state_dict(), rtol=0, atol=0)
    first.save_model()
    tokenizer = AutoTokenizer.from_pretrained(first.args.output_dir)
    for text in ("<action>book Elm at 13:00 for Mia  Jack</action>", "s->a, ##.#\n search[x_1.pdf] unheardof 12 3 ."):
        assert tokenizer.decode(tokenizer.encode(text)) == text


def test_without_rollouts_there_is_only_the_warm_start(build):
    trainer = build(Knock, num_rollouts=0, warm_start_episodes=16, eval_on_start=True)
    watcher = Watcher(trainer)
    trainer.train()
    assert [evaluation.stage for evaluation in trainer._run.evaluations] == ["before", "warm start"]
    assert (watcher.rollouts, [bool(gradient) for _, _, gradient in watcher.updates]) == ([], [True, True, False])
