"""A small agent that guesses at the authoring guide's example, and so wins it sometimes."""

import json

import pytest

from envrl_trl import EnvRLConfig, EnvRLTrainer
from generated_envs.synthesis.pack import Pack
from gymverse_envs.core.packs import module_name
from gymverse_envs.core.storage import read_record, write_record
from tests.generated_envs.synthesis.scripted import SOURCE
from tests.programs import needs

TRAINING = {
    "episodes_per_rollout": 24,
    "num_generations": 4,
    "max_completion_length": 6,
    "learning_rate": 1e-5,
    "eval_episodes": 4,
    "disable_tqdm": True,
    "use_cpu": True,
}


@pytest.fixture(scope="session")
def guesser(tmp_path_factory):
    """Its model's folder, and its environment's entry."""
    folder = tmp_path_factory.mktemp("guesser")
    folder.joinpath("given.py").write_text(SOURCE)
    entry = {"id": f"{folder}/given.py:HiddenNumber", "name": "given"}
    warm = {"warm_start_episodes": 640, "warm_start_learning_rate": 1e-2, "warm_start_mistakes": 0, "num_rollouts": 0}
    trainer = EnvRLTrainer("scratch:32x1", [entry], EnvRLConfig(str(folder / "model"), **TRAINING | warm))
    trainer.train()
    trainer.save_model()
    return str(folder / "model"), entry


@pytest.fixture
def build(guesser, tmp_path):
    needs("bwrap")

    def build(**options):
        args = EnvRLConfig(**{"output_dir": str(tmp_path / "run"), **TRAINING, **options})
        return EnvRLTrainer(guesser[0], [guesser[1]], args)

    return build


@pytest.fixture
def written(tmp_path):
    """Store a round's yield as if the writer had done it: the example, with pieces of its source replaced."""
    run = tmp_path / "run"

    def written(number, kind="new", parent="", **edits):
        (pack := Pack(run / "pack", "Evolved")).begin()
        write_record(run / "pack/synthesis/run.json", 1, {"namespace": "Evolved", "model": "writer"})
        package = run / "pack/src" / pack.package
        manifest, found = read_record(package / "pack.json", 1), []
        for name, (old, new) in edits.items():
            assert old in SOURCE
            package.joinpath("algo").mkdir(exist_ok=True)
            source = SOURCE.replace(old, new).replace("HiddenNumber", name)
            package.joinpath("algo", f"{module_name(name)}.py").write_text(source)
            manifest["environments"].append({"name": name, "domain": "algo", "split": "train"})
            texts = dict.fromkeys(("reason", "summary", "certificate"), "")
            found.append(
                {"candidate": len(found), "name": f"Evolved/{name}-v0", "kind": kind, "parent": parent} | texts
            )
        write_record(package / "pack.json", 1, manifest)
        rest = {"rejected": [], "tokens": {"prompt": 0, "completion": 0}, "problem": ""}
        write_record(run / f"rounds/{number:03}.json", 1, {"yield": {"written": found, **rest}})

    return written


def story_in(run):
    return json.loads((run / "evolve.json").read_text())
