"""Every update of a real run has the gradient of the plain reference."""

import copy
import math

import pytest
import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM

from tests.envrl_trl import reference
from tests.envrl_trl.conftest import HEADS
from tests.envrl_trl.tiny import Watcher, logged, make_model, make_tokenizer
from tests.toy_envs import Walk

ENVS = [Walk, {"id": Walk, "name": "halls", "kwargs": {"word": "hall"}}]
LORA = {"r": 4, "target_modules": ["q_proj", "v_proj", "down_proj"], "task_type": "CAUSAL_LM", "lora_dropout": 0.5}


@pytest.fixture
def compare(build, spy, layout):
    def compare(plain, **options):
        """`plain` is a model like the trainer's that no trainer has touched."""
        plans, rows = spy("plan_updates"), spy("rollout_rows")
        usual = {"updates_per_rollout": 2, "max_grad_norm": 0, "learning_rate": 5e-3, "temperature": 0.7}
        trainer = build(ENVS, prompt_layout=layout, **usual | HEADS | options)
        watcher, args = Watcher(trainer), trainer.args
        trainer.train()

        def policy(weights):
            model = copy.deepcopy(plain).eval()
            assert not model.load_state_dict(weights, strict=False).unexpected_keys
            return model

        updates = [steps for plan in plans for steps in plan]
        assert len(updates) >= 4
        for steps, (rollout, weights, gradient) in zip(updates, watcher.updates, strict=True):
            trajectories = watcher.rollouts[rollout]
            episodes = [trajectory.episode for trajectory in trajectories]
            assert len({index for index, _ in rows[rollout].by_step}) == len(episodes), "every group has signal"
            sampled_with = next(weights for number, weights, _ in watcher.updates if number == rollout)
            models = [policy(weights), policy(sampled_with), policy(watcher.updates[0][1])]
            replies = [
                (trajectories[index].replies[turn], reference.advantage(episodes, episodes[index], turn, args))
                for index, turn in steps
            ]
            loss = reference.policy_loss(models, replies, args)
            decay = (1 + math.cos(math.pi * rollout / args.num_rollouts)) / 2
            for name, coef in (("sp", args.sp_coef), ("id", args.id_coef)):
                own = [row for step in steps for row in rows[rollout].by_step[step] if getattr(row, "loss", "") == name]
                # In a conversation, nothing follows an episode's last turn.
                goes_on = any(turn + 1 < len(episodes[index].steps) for index, turn in steps)
                assert bool(own) == bool(coef and (name, layout, goes_on) != ("sp", "chat", False))
                loss = loss + coef * decay * reference.head_loss(models[0], own)
            loss.backward()
            expected = {name: weight.grad for name, weight in models[0].named_parameters() if weight.grad is not None}
            assert gradient.keys() == expected.keys()
            ours, theirs = (torch.cat([found[name].flatten() for name in expected]) for found in (gradient, expected))
            assert (ours - theirs).norm() < 1e-5 * theirs.norm()
        return trainer

    return compare


@pytest.fixture
def plain(tiny):
    return AutoModelForCausalLM.from_pretrained(tiny)


@pytest.mark.parametrize("packed", [True, False])
@pytest.mark.parametrize("coef", [0.3, 0.0])
@pytest.mark.parametrize("advantage", ["grpo", "gigpo", "perpo"])
def test_each_advantage(compare, plain, advantage, coef, packed):
    trainer = compare(plain, advantage=advantage, sp_coef=coef, id_coef=coef / 2, pack_prefixes=packed)
    assert max(logged(trainer, "clip_ratio/region_mean")) > 0, "the updates are large enough to reach the clip"
    assert (logged(trainer, "tokens/computed") < logged(trainer, "tokens/rows")) == packed


@pytest.mark.parametrize(
    "options",
    [
        *({"max_tokens_per_pass": limit} for limit in (1, 200, 333, 100_000)),
        {"beta": 0.5},
        {"beta": 0.5, "use_bias_correction_kl": False, "pack_prefixes": False},
        {"num_iterations": 2, "epsilon": 0.1, "epsilon_high": 0.3, "delta": 1.35},
        {"updates_per_rollout": 4, "steps_per_update": 7},
        {"mask_truncated_completions": True, "max_completion_length": 40, "max_turns": 2},
        {"gradient_checkpointing": True},
        {"sp_coef": 0.0},
        {"entropy_coef": 0.3, "top_entropy_quantile": 0.4},
        {"top_k": 5, "beta": 0.5},
        {"top_p": 0.6, "min_p": 0.05, "entropy_coef": 0.1},
        *(
            {"loss_type": kind, "max_completion_length": 30, "beta": 0.1}
            for kind in ("grpo", "dr_grpo", "bnpo", "sapo")
        ),
        {"loss_type": "cispo", "epsilon_high": 1.1},
    ],
    ids=str,
)
@pytest.mark.slow
def test_each_option(compare, plain, options):
    compare(plain, **{"max_tokens_per_pass": 500} | options)


@pytest.mark.parametrize("options", [{}, {"pack_prefixes": False}, {"gradient_checkpointing": True}], ids=str)
@pytest.mark.slow
def test_lora_with_kl(compare, plain, options):
    trainer = compare(get_peft_model(plain, LoraConfig(**LORA)), peft_config=LoraConfig(**LORA), beta=0.5, **options)
    assert logged(trainer, "kl")[-1] > 0


@pytest.mark.parametrize(
    ("kind", "changes", "packs"),
    [
        ("qwen2", {"tie_word_embeddings": True, "attention_dropout": 0.5}, True),
        ("qwen3", {"head_dim": 16}, True),
        ("llama", {"attn_implementation": "eager"}, True),
        ("gpt2", {}, True),
        ("granite", {"logits_scaling": 3.0}, True),
        ("mistral", {"sliding_window": 16}, True),
        ("bloom", {}, False),
    ],
)
@pytest.mark.filterwarnings("ignore:This model trains one sequence")
@pytest.mark.slow
def test_other_architectures(compare, layout, kind, changes, packs):
    model = make_model(kind, **changes)
    trainer = compare(copy.deepcopy(model), model=model, processing_class=make_tokenizer(), beta=0.1)
    # Without packing, only a row that another begins with is saved, as every turn of a conversation is.
    share = sum(logged(trainer, "tokens/computed")) / sum(logged(trainer, "tokens/rows"))
    assert (share < 0.9) == (packs or layout == "chat")


def test_the_router_loss_is_the_models_own_and_can_be_set(build, tmp_path):
    def router_gradient(name, **options):
        model = make_model("mixtral", num_local_experts=4, router_aux_loss_coef=0.5)
        nothing = {
            "advantage": lambda episodes: [[0] * len(one.steps) for one in episodes],
            "invalid_action_penalty": 0,
        }
        sizes = {"episodes_per_rollout": 1, "num_generations": 1, "max_turns": 1, "num_rollouts": 1, "max_grad_norm": 0}
        options |= nothing | sizes | {"require_signal": False, "output_dir": str(tmp_path / name)}
        trainer = build(model=copy.deepcopy(model), processing_class=make_tokenizer(), **options)
        watcher = Watcher(trainer)
        trainer.train()
        (reply,) = watcher.rollouts[0][0].replies
        model(torch.tensor([reply.prompt + reply.completion.ids[:-1]]), output_router_logits=True).aux_loss.backward()
        return next((watcher.updates[0][2][key], one.grad) for key, one in model.named_parameters() if "gate." in key)

    for name, options, coef in (("own", {}, 0.5), ("set", {"router_aux_loss_coef": 2.0}, 2)):
        found, expected = router_gradient(name, **options)
        assert expected.any()
        torch.testing.assert_close(found, coef * expected)


def test_an_adaptive_entropy_bonus_moves_after_each_update_and_resumes(build):
    options = {"use_adaptive_entropy": True, "entropy_target": 9, "save_strategy": "steps", "updates_per_rollout": 1}
    build(**options).train()
    (trainer := build(**options, num_rollouts=3)).train(resume_from_checkpoint=True)
    assert logged(trainer, "entropy_coef") == pytest.approx([0.005, 0.01, 0.015])
