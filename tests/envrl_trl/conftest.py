import pytest

from envrl_trl import EnvRLConfig, EnvRLTrainer
from envrl_trl.algorithms import updates
from tests.envrl_trl.tiny import save_model
from tests.toy_envs import Walk

HEADS = {"sp_coef": 0.2, "id_coef": 0.2, "dynamics_limit": 0}
SMALL = {
    "num_rollouts": 2,
    "episodes_per_rollout": 8,
    "num_generations": 4,
    "max_completion_length": 4,
    "learning_rate": 1e-3,
    "eval_episodes": 4,
    "save_strategy": "no",
    "disable_tqdm": True,
    "use_cpu": True,
}


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    return save_model(tmp_path_factory.mktemp("tiny"))


@pytest.fixture
def build(tiny, tmp_path):
    """A small trainer. Keywords go to the trainer if it takes them, else to its config."""

    def build(envs=(Walk,), model=tiny, **options):
        names = ("eval_envs", "prompt", "heads", "processing_class", "callbacks", "peft_config")
        own = {name: options.pop(name) for name in names if name in options}
        return EnvRLTrainer(
            model, envs, EnvRLConfig(**{"output_dir": str(tmp_path / "run"), **SMALL, **options}), **own
        )

    return build


@pytest.fixture(params=["chat", "window"])
def layout(request):
    return request.param


@pytest.fixture
def spy(monkeypatch):
    """Collect the results of a function that is called in learning from a rollout."""

    def spy(name):
        results, real = [], getattr(updates, name)
        monkeypatch.setattr(updates, name, lambda *a, **k: results.append(real(*a, **k)) or results[-1])
        return results

    return spy
