import pytest
import torch

from envrl_trl.algorithms.muon import Muon
from tests.envrl_trl.tiny import make_model, weights_of


def test_it_steps_as_torchs_muon_and_adamw_do():
    ours, theirs = make_model(), make_model()
    start = weights_of(ours)
    hidden = [weight for name, weight in theirs.named_parameters() if "proj" in name]
    others = [weight for name, weight in theirs.named_parameters() if "proj" not in name]
    optimizers = [
        Muon(ours, 0.01, (0.9, 0.999), 1e-8, 0.0),
        torch.optim.Muon(hidden, 0.01, 0.0, momentum=0.9, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, 0.01, weight_decay=0.0),
    ]
    for _ in range(3):
        for one, other in zip(ours.parameters(), theirs.parameters(), strict=True):
            one.grad, other.grad = (gradient := torch.randn_like(one)), gradient.clone()
        for optimizer in optimizers:
            optimizer.step()
    for (name, found), expected in zip(weights_of(ours).items(), weights_of(theirs).values(), strict=True):
        tolerance = 0.05 if "proj" in name else 1e-4  # torch's Muon works in bfloat16
        assert (found - expected).norm() < tolerance * (expected - start[name]).norm(), name


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_run_with_it_resumes_exactly(build, tmp_path):
    options = {"optim": "muon", "save_strategy": "steps", "save_steps": 1}
    whole, resumed = build(**options), build(output_dir=str(tmp_path / "resumed"), **options)
    whole.train()
    resumed.train(tmp_path / "run/checkpoint-1")
    assert isinstance(whole.optimizer.optimizer, Muon)
    torch.testing.assert_close(weights_of(resumed.model), weights_of(whole.model), rtol=0, atol=0)
