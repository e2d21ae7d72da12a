"""The trainer's side of the rounds, with yields that are stored already."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from gymverse_envs import UsageError, read_episodes
from gymverse_envs.serving.run_story import RunStory
from gymverse_evolve import EvolveOptions, evolve
from tests.gymverse_evolve.conftest import TRAINING, story_in
from tests.servers import free_port

SAME = ("bits=(3, 12)", "bits=(3, 13)")
NEVER_WON = ("number == self.hidden", "False")
BROKEN = ("self.top = 2**self.level.bits", "self.top = 1 / 0")
BUDGET = "self.budget = self.level.bits"
CRASHES_LATER = (BUDGET, f"{BUDGET}\n        re.calls = getattr(re, 'calls', 0) + 1\n        assert re.calls < 45")


def options(rounds):
    return EvolveOptions(writer="writer", batch=True, rounds=rounds)


def names(*short):
    return [f"Evolved/{name}-v0" for name in short]


def test_only_what_is_won_sometimes_joins_and_what_stays_flat_retires(build, written, tmp_path):
    written(1, Fitting=SAME, Hopeless=NEVER_WON, Broken=BROKEN)
    written(2), written(3)
    trainer = build(num_rollouts=8, episodes_per_rollout=48, learning_rate=0.0)
    story = evolve(trainer, options(3))
    first = story["rounds"][0]
    assert first["admitted"] == names("Fitting")
    assert [(one["name"], one["stage"]) for one in first["rejected"]] == [
        (name, "calibration") for name in names("Hopeless", "Broken")
    ]
    assert ("0% at level 1" in first["rejected"][0]["reason"], "ZeroDiv" in first["rejected"][1]["reason"]) == (1, 1)
    joined = [one.rollout for one in read_episodes(tmp_path / "run") if one.name.startswith("Evolved")]
    assert (min(joined), story["environments"][1]["joined"]) == (3, 3)
    assert [one["began"] for one in story["rounds"]] == [2, 4, 6]
    assert all(one["held_out"]["by_env"].keys() == {"given"} for one in [story["start"], *story["rounds"]])
    (retired,) = [name for one in story["rounds"] for name in one["retired"]]
    assert (trainer.pool[retired].share, "not got better" in trainer.pool[retired].reason) == (0.1, True)
    assert story_in(tmp_path / "run") == {"format": 1, **story}
    assert "Evolved/Fitting-v0" in json.dumps(RunStory(tmp_path / "run").shown("", None, None))


def test_the_parent_of_a_stepping_stone_stays(build, written):
    trainer = build(num_rollouts=8, learning_rate=0.0)
    written(1), written(2, "stepping_stone", trainer.pool.env("given").env_id, Stone=SAME), written(3)
    evolve(trainer, options(3))
    assert trainer.pool.active == ["given", *names("Stone")]


def test_one_that_crashes_after_it_has_joined_is_retired_with_the_episode(build, written, tmp_path):
    written(1, Treacherous=CRASHES_LATER), written(2)
    with pytest.warns(UserWarning, match="is retired"):
        story = evolve(build(num_rollouts=6), options(2))
    assert [one["retired"] for one in story["rounds"]] == [names("Treacherous"), []]
    assert "AssertionError" in story["environments"][1]["fault"]["error"]
    own = [one for one in read_episodes(tmp_path / "run") if one.name.startswith("Evolved")]
    assert {step.advantage for one in own for step in one.steps} == {None}


def test_a_finished_run_can_be_given_more_rounds_of_the_same_length(build, written):
    written(1), written(2, Late=SAME)
    evolve(build(num_rollouts=4), options(1))
    with pytest.raises(UsageError, match="set num_rollouts to 6"):
        evolve(build(num_rollouts=9), options(2))
    assert [one["admitted"] for one in evolve(build(num_rollouts=6), options(2))["rounds"]] == [[], names("Late")]


@pytest.mark.parametrize(
    ("changes", "message"),
    [({"num_rollouts": 3}, "num_rollouts of 4 or more"), ({"overwrite_output_dir": True}, "have been paid for")],
)
def test_what_cannot_work_is_refused_before_training(build, tmp_path, changes, message):
    with pytest.raises(UsageError, match=message):
        evolve(build(**changes), options(1))
    assert not list(tmp_path.glob("run/*"))


def test_a_file_of_the_users_is_not_replaced(build, tmp_path):
    trainer = build(num_rollouts=4)
    tmp_path.joinpath("run").mkdir(exist_ok=True)
    tmp_path.joinpath("run/evolve.json").write_text("{}")
    with pytest.raises(UsageError, match="would be replaced"):
        evolve(trainer, options(1))
    assert story_in(tmp_path / "run") == {}


@pytest.mark.slow
def test_two_processes_admit_and_play_what_one_does(build, guesser, written, tmp_path):
    written(1, Fitting=SAME, Hopeless=NEVER_WON)
    shutil.copytree(tmp_path / "run", two := tmp_path / "two")
    story = evolve(build(num_rollouts=4, learning_rate=0.0, eval_strategy="no"), options(1))
    settings = {"model": guesser[0], "envs": [guesser[1]], "eval_envs": [guesser[1]], "eval_strategy": "no"}
    tmp_path.joinpath("run.yaml").write_text(json.dumps(TRAINING | settings | {"learning_rate": 0, "num_rollouts": 4}))
    launch = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    flags = ["--config", tmp_path / "run.yaml", "--output_dir", two, "--writer=writer", "--batch", "--rounds=1"]
    command = [sys.executable, *launch, f"--master-port={free_port()}", "-m", "gymverse_envs", "evolve", *flags]
    subprocess.run(command, check=True, env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"})
    assert story["rounds"][0]["admitted"] == names("Fitting")
    assert (story_in(two), read_episodes(two)) == (story_in(tmp_path / "run"), read_episodes(tmp_path / "run"))


def test_a_plain_run_is_not_taken_over(build):
    build(num_rollouts=2).train()
    with pytest.raises(UsageError, match="not from an evolving run"):
        evolve(build(num_rollouts=4), options(1))
