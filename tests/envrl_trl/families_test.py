"""The models that people train: each family's architecture, tiny and random, under its real chat template."""

import json
import subprocess
import sys

import pytest
import torch

from envrl_trl.batching.exactness import obstacle_to_packing
from envrl_trl.batching.logits import Scoring, has_plain_head
from envrl_trl.batching.passes import Row, plan_passes
from tests.envrl_trl.families import FAMILIES
from tests.envrl_trl.tiny import make_model, make_tokenizer, row_log_probs
from tests.pages import ROOT


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("families")
    subprocess.run([sys.executable, "-m", "tests.envrl_trl.families", folder], check=True, cwd=ROOT)
    return folder


@pytest.mark.slow
def test_each_family_starts_warm_plays_learns_and_resumes_on_one_process_and_two(results):
    for name, family in FAMILIES.items():
        one, two = (json.loads((results / f"{name}-{processes}.json").read_text()) for processes in (1, 2))
        for found in (one, two):
            assert (found["packs"], found["has_tools"], found["updates"]) == (family.packs, family.tools, [1, 1]), name
            assert found["warm_losses"][1] < found["warm_losses"][0], name
            assert found["sampling_gap"] < 1e-4, name
            assert found["resumed_distance"] == 0 < found["moved_distance"], name
        assert one["gradient_norms"] == pytest.approx(two["gradient_norms"], rel=1e-3), name


@pytest.mark.parametrize(
    ("kind", "changes", "packs"),
    [
        ("mistral", {"sliding_window": 4}, True),
        ("mistral", {"sliding_window": 4, "attn_implementation": "eager"}, True),
        ("gemma2", {"sliding_window": 4, "head_dim": 16, "attn_implementation": "eager"}, True),
        (
            "gemma3_text",
            {"sliding_window": 4, "head_dim": 16, "layer_types": ["sliding_attention", "full_attention"]},
            True,
        ),
        ("gpt_oss", {"sliding_window": 4, "head_dim": 16, "num_local_experts": 4, "num_experts_per_tok": 2}, True),
        ("nemotron", {}, True),
        ("doge", {}, False),
        ("bloom", {}, False),
    ],
)
def test_a_model_is_packed_only_where_every_weight_gets_its_gradient(kind, changes, packs):
    model = make_model(kind, **changes).eval()
    assert (obstacle_to_packing(model) is None) == packs
    rows = [Row((1, 2, 3, 4, 5, 6, first, 8, 9), (10, 11, first, 13, 14, 15)) for first in (20, 30, 40)]
    loss = sum(row_log_probs(model, row.prompt, row.target).sum() for row in rows)
    expected = torch.autograd.grad(loss, list(model.parameters()))
    (passes,) = plan_passes(rows, 100 * packs)
    for one in passes:
        with one.run(model, model, Scoring(has_plain_head(model))) as scores:
            scores.log_probs.sum().backward()
    assert len(passes) == (1 if packs else 3)
    torch.testing.assert_close([weight.grad for weight in model.parameters()], list(expected), atol=1e-4, rtol=1e-4)


def test_a_model_that_mixes_neighbours_outside_attention_is_not_packed():
    model = make_model()
    model.model.layers[0].mlp.register_forward_hook(lambda _, __, out: out + out.cumsum(1))
    assert "parts of its own" in obstacle_to_packing(model)


@pytest.mark.parametrize("kind", ["mixtral", "qwen3_moe"])
def test_a_model_that_is_saved_in_another_layout_resumes_with_its_weights(build, kind, tmp_path):
    def trainer_in(name):
        model = make_model(kind, num_local_experts=4, num_experts_per_tok=2, moe_intermediate_size=16, head_dim=16)
        options = {"output_dir": str(tmp_path / name), "save_strategy": "steps", "save_steps": 1, "learning_rate": 0.01}
        return build(model=model, processing_class=make_tokenizer(), **options)

    whole, resumed, untrained = map(trainer_in, ("whole", "resumed", "untrained"))
    whole.train()
    resumed.train(tmp_path / "whole/checkpoint-1")
    torch.testing.assert_close(resumed.model.state_dict(), whole.model.state_dict(), rtol=0, atol=0)
    experts = "model.layers.0.mlp.experts.down_proj"
    assert not torch.equal(whole.model.state_dict()[experts], untrained.model.state_dict()[experts])


@pytest.mark.parametrize("vocabulary", [5, 8, 20, 30, 45])
def test_the_trial_of_packing_stays_inside_a_small_vocabulary(vocabulary):
    assert obstacle_to_packing(make_model(vocab_size=vocabulary)) is None
