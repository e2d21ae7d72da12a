"""Training touches only the files that it has written, and loses no finished run."""

import os
import shutil
import traceback
from pathlib import Path
from random import Random

import pytest

from envrl_trl.runs.checkpoints import is_whole, rollouts_of
from envrl_trl.runs.ledger import draft_in
from gymverse_envs import UsageError, read_episodes
from gymverse_envs.cli.main import main
from tests.envrl_trl.conftest import SMALL
from tests.envrl_trl.tiny import logged, weights_of

SAVING = {"save_strategy": "steps", "save_steps": 1, "episodes_per_rollout": 2, "num_generations": 2, "max_turns": 1}
USERS_FILES = [
    *("summary.json", "training.png", "metrics.json", "trainer_state.json", "README.md", "notes.txt"),
    *("checkpoint-1-best/model.safetensors", "checkpoint-2.tar.gz", "checkpoint-1/notes.txt", "model-old.safetensors"),
    *("evaluations/mine.jsonl", "evaluations/rl-000002.jsonl", "episodes/rollout-000001.jsonl", "adapter_notes.txt"),
]


class Killed(BaseException):
    pass


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def plant(folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"my own {name}")
    return {folder / name: f"my own {name}".encode() for name in names}


@pytest.fixture
def train(build):
    def train(resume=None, **options):
        trainer = build(**SAVING | options)
        trainer.train(resume)
        trainer.save_model()
        trainer.save_state()
        return trainer

    return train


def test_the_command_works_around_the_users_files(tiny, tmp_path):
    mine = plant(tmp_path, USERS_FILES)
    flags = [f"--{name}={value}" for name, value in (SMALL | SAVING | {"save_total_limit": 1}).items()]
    argv = ["train", f"--model={tiny}", "--envs=tests.toy_envs:Walk", f"--output_dir={tmp_path}", *flags]
    for more in ("--resume_from_checkpoint", "--overwrite_output_dir", "--resume_from_checkpoint"):
        assert main([*argv, more]) == 0
        assert contents(tmp_path).items() >= mine.items()
    assert (tmp_path / "gymverse-training.png").read_bytes().startswith(b"\x89PNG")
    assert [path.name for path in tmp_path.glob("checkpoint-*") if is_whole(path)] == ["checkpoint-2"]


@pytest.mark.parametrize("name", ["config.json", "pytorch_model.bin", "checkpoint-2/optimizer.pt", "checkpoint-2"])
@pytest.mark.parametrize("options", [{}, {"overwrite_output_dir": True}, {"resume": True}], ids=str)
def test_a_users_file_where_the_run_would_save_is_refused(train, tmp_path, name, options):
    mine = plant(tmp_path / "run", [name])
    with pytest.raises(UsageError, match="stands where the run would save"):
        train(**options)
    assert contents(tmp_path) == mine


def test_another_runs_checkpoint_does_not_replace_a_run(train, tmp_path):
    train(output_dir=str(tmp_path / "a"))
    train()
    shutil.copytree(tmp_path / "a/checkpoint-2", tmp_path / "run/imported")
    before = contents(tmp_path)
    for checkpoint in ("a/checkpoint-1", "run/imported"):
        with pytest.raises(UsageError, match="holds another run"):
            train(tmp_path / checkpoint)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("place", ["run/best", "elsewhere"])
def test_a_renamed_checkpoint_is_known_by_its_contents(train, tmp_path, place):
    train()
    earlier = read_episodes(tmp_path / "run")
    kept = contents((tmp_path / "run/checkpoint-2").rename(tmp_path / place))
    train(tmp_path / place, num_rollouts=3)
    assert read_episodes(tmp_path / "run")[:-2] == earlier
    assert contents(tmp_path / place) == kept


def test_a_model_that_cannot_take_its_place_is_kept_beside_it(train, build, tmp_path):
    train()
    mine = plant(tmp_path / "mine", ["config.json"]) | contents(tmp_path / "run")
    for folder in ("mine", "run"):
        with pytest.raises(UsageError, match=f"would be replaced. The model is in .*{folder}/model-"):
            build().save_model(str(tmp_path / folder))
        assert len(list(tmp_path.glob(f"{folder}/model-*/model.safetensors"))) == 1
    assert contents(tmp_path).items() >= mine.items()


def test_the_best_checkpoint_outlives_the_limit(train, tmp_path):
    best = {"metric_for_best_model": "turns", "greater_is_better": True, "load_best_model_at_end": True}
    trainer = train(num_rollouts=3, eval_steps=1, save_total_limit=1, **best)
    assert trainer.state.best_model_checkpoint == str(tmp_path / "run/checkpoint-1")
    assert [path.name for path in tmp_path.glob("run/checkpoint-*")] == ["checkpoint-1"]


def test_a_warm_start_goes_on_from_where_it_was_stopped(build, tmp_path):
    options = SAVING | {"warm_start_episodes": 10, "warm_start_batch_size": 2, "warm_start_save_steps": 2, "beta": 0.1}
    options |= {"envs": "GymVerse/Mastermind-v0", "num_rollouts": 1, "eval_on_start": True, "require_signal": False}
    (whole := build(**options, output_dir=str(tmp_path / "whole"))).train()
    steps = []
    for last in (4, 8, None):
        trainer = build(**options)
        apply = trainer._apply_gradient

        def step(apply=apply, last=last):
            steps.append(1)
            if len(steps) == last:
                raise Killed
            apply()

        trainer._apply_gradient = step
        try:
            trainer.train(resume_from_checkpoint=True)
        except Killed:
            assert rollouts_of(tmp_path / "run/checkpoint-0") == 0
    assert {name: one.tolist() for name, one in weights_of(trainer.model).items()} == {
        name: one.tolist() for name, one in weights_of(whole.model).items()
    }
    assert logged(trainer, "warm_start/last_loss") == logged(whole, "warm_start/last_loss")
    assert trainer._run.evaluations == whole._run.evaluations


def run_in_a_child(work, last_change):
    """The child dies, as by SIGKILL, just before it would move or delete a file for that time."""
    if (child := os.fork()) == 0:
        changes = iter(range(last_change))
        for name in ("replace", "rename", "unlink"):
            real = getattr(os, name)
            setattr(os, name, lambda *a, real=real, **k: os._exit(9) if next(changes, None) is None else real(*a, **k))
        try:
            work()
        except UsageError:
            os._exit(2)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_any_sequence_of_training_resuming_overwriting_and_kills(train, tmp_path, seed):
    rng, folder = Random(seed), tmp_path / "run"
    mine = plant(folder, rng.sample(USERS_FILES, 5))
    assert run_in_a_child(lambda: train(output_dir=str(tmp_path / "other")), 10**6) == 0
    mine |= contents(tmp_path / "other")
    finished, statuses = {}, set()
    for _ in range(14):
        own = sorted(filter(is_whole, folder.glob("*/")))
        options = {
            "resume": rng.choice([None, True, True, True, tmp_path / "other/checkpoint-1", *own[:1]]),
            "overwrite_output_dir": rng.random() < 0.25,
            "num_rollouts": rng.choice([2, 3]),
            "save_total_limit": rng.choice([None, 1]),
        }
        before = {path: found for path, found in contents(folder).items() if not any(p[0] == "." for p in path.parts)}
        was_moving = (draft_in(folder, "ready")).exists()
        last_change = rng.randrange(90) if rng.random() < 0.5 else 10**6
        statuses.add(status := run_in_a_child(lambda: train(**options), last_change))  # noqa: B023
        after = contents(tmp_path)
        assert status in (0, 2, 9)
        assert after.items() >= mine.items(), "a file that the run did not write has changed"
        if status == 2 and not was_moving:
            assert after.items() >= before.items()
        if options["overwrite_output_dir"]:
            finished = {}
        model = folder / "model.safetensors"
        for path, found in finished.items():
            has_gone_on = path == model and any(map(Path.exists, folder.glob("episodes/*rollout-000002.jsonl")))
            assert after[path] == found or has_gone_on, "a finished run was lost"
        if status == 0:
            finished = {path: after[path] for path in (model, *folder.glob("episodes/*"))}
        if own and rng.random() < 0.2 and not (folder / "best").exists() and is_whole(own[-1]):
            mine |= contents(Path(shutil.copytree(own[-1], folder / "best")))
        mine |= plant(folder, [name for name in rng.sample(USERS_FILES, 1) if not (folder / name).exists()])
    assert statuses == {0, 2, 9}
    assert run_in_a_child(lambda: train(overwrite_output_dir=True), 10**6) == 0
    assert not list(folder.glob(".*"))
