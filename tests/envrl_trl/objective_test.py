import math

import pytest
import torch

from envrl_trl import EnvRLConfig
from envrl_trl.algorithms.objective import Objective
from envrl_trl.batching.passes import Scores
from envrl_trl.batching.rows import PolicyRow
from envrl_trl.runs.metrics import Means


@pytest.mark.parametrize(
    ("options", "weights"),
    [
        ({}, [2, 3, 0.25, 1]),
        ({"vllm_importance_sampling_clip_min": 0.5}, [2, 3, 0.5, 1]),
        ({"vllm_importance_sampling_mode": "token_mask"}, [2, 0, 0.25, 1]),
        ({"vllm_importance_sampling_mode": "sequence_truncate"}, [3, 3, 0.25, 0.25]),
        ({"vllm_importance_sampling_mode": "sequence_mask"}, [0, 0, 0.25, 0.25]),
        ({"vllm_importance_sampling_correction": False}, [1, 1, 1, 1]),
    ],
)
def test_the_correction_for_vllms_probabilities(options, weights):
    """The trainer finds the tokens 2, 4 and 1/4 times as likely as vLLM did; for the last, vLLM gave no figure."""
    rows = [
        PolicyRow((1,), (2, 3), advantage=1.0, sampler_log_probs=(-2 - math.log(2), -2 - math.log(4))),
        PolicyRow((1,), (4, 5), advantage=1.0, sampler_log_probs=(-2 + math.log(4), math.nan)),
    ]
    log_probs = torch.full((4,), -2.0, requires_grad=True)
    objective = Objective(rows, 2, {}, EnvRLConfig(use_vllm=True, **options), Means())
    objective.share(rows, Scores(log_probs, torch.zeros(4))).backward()
    assert (-4 * log_probs.grad).tolist() == pytest.approx(weights)
