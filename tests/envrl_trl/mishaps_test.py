"""What a long run meets: other settings on resume, a full disk, numbers that are not finite, and too little memory."""

import pytest
import torch
from transformers import TrainerCallback

from envrl_trl.runs.ledger import draft_in
from gymverse_envs import Prompt, UsageError
from tests.envrl_trl.tiny import logged, weights_of
from tests.toy_envs import Walk

SAVING = {"save_strategy": "steps", "save_steps": 1, "save_total_limit": 1, "episodes_per_rollout": 4, "sp_coef": 0.2}


def test_resuming_names_the_setting_that_differs(build, tmp_path):
    build(**SAVING).train()
    for options, message in [
        ({"learning_rate": 0.5}, "learning_rate 0.001, not 0.5"),
        ({"prompt_layout": "window"}, "layout 'chat', not 'window'"),
        ({"seed": 1}, "seed 42, not 1"),
        ({"advantage": "grpo"}, "advantage 'perpo', not 'grpo'"),
        ({"num_rollouts": 3}, "num_rollouts .* 2, not 3"),
        ({"envs": [{"id": Walk, "kwargs": {"word": "hall"}}]}, "kwargs {}, not {'word': 'hall'}"),
        ({"prompt": Prompt(system="Be brief.")}, "system None, not 'Be brief.'"),
    ]:
        with pytest.raises(UsageError, match=message):
            build(**SAVING | options).train(resume_from_checkpoint=True)
    assert build(**SAVING, max_tokens_per_pass=99, eval_episodes=9).train(resume_from_checkpoint=True).global_step == 2


def test_resuming_starts_afresh_only_where_nothing_is_lost(build):
    trainer = build()
    with pytest.warns(UserWarning, match="no checkpoint yet"):
        trainer.train(resume_from_checkpoint=True)
    trainer.save_model()
    with pytest.raises(UsageError, match="no whole checkpoint"):
        build().train(resume_from_checkpoint=True)


@pytest.mark.parametrize("name", ["config.json", "optimizer.pt", "rng_state.pth", "tokenizer.json"])
def test_a_full_disk_leaves_the_last_checkpoint_whole(build, tmp_path, name):
    class Filler(TrainerCallback):
        def on_save(self, *_, **__):
            (draft := draft_in(tmp_path / "run", "checkpoint") / "checkpoint-2").mkdir(parents=True)
            (draft / name).symlink_to("/dev/full")

    with pytest.raises(UsageError, match="Checkpoint 2 cannot be written"):
        build(**SAVING, callbacks=[Filler()]).train()
    assert [path.name for path in tmp_path.glob("run/checkpoint-*")] == ["checkpoint-1"]
    assert build(**SAVING).train(resume_from_checkpoint=True).global_step == 2


@pytest.mark.parametrize("what", ["loss", "gradient"])
def test_what_is_not_finite_never_reaches_the_weights(build, what):
    trainer = build(num_rollouts=1, updates_per_rollout=2, weight_decay=0.1)
    before, norm = weights_of(trainer.model), trainer.model.model.norm
    if what == "loss":
        norm.register_forward_hook(lambda module, inputs, output: output * torch.nan if module.training else output)
    else:
        norm.weight.register_hook(lambda gradient: gradient + torch.inf)
    with pytest.warns(UserWarning, match=f"its {what} is not finite"):
        trainer.train()
    assert logged(trainer, "updates/skipped") == [2]
    torch.testing.assert_close(weights_of(trainer.model), before, rtol=0, atol=0)


def test_running_out_of_memory_names_the_option(build):
    trainer = build()
    trainer.model.model.norm.register_forward_hook(lambda *_: torch.empty(2**50))
    with pytest.raises(UsageError, match="Lower max_tokens_per_pass"):
        trainer.train()
