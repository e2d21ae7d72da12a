"""The pool changes between rollouts, and is part of the checkpoint."""

import shutil
from collections import Counter

import pytest
import torch
from transformers import TrainerCallback

from envrl_trl import RolloutError
from gymverse_envs import UsageError, read_episodes
from tests.envrl_trl.tiny import Watcher, weights_of
from tests.toy_envs import Ladder, Sign, Walk

LADDER = {"id": Ladder, "kwargs": {"reach": 9}}


class Changes(TrainerCallback):
    """Makes each change once that many rollouts have been played."""

    def __init__(self, trainer, changes):
        self.pool, self.changes = trainer.pool, changes
        trainer.add_callback(self)

    def on_step_end(self, args, state, control, **_):
        self.changes.get(state.global_step, lambda pool: None)(self.pool)


class Brittle(Walk):
    def step(self, action):
        if self.turn == 2:
            raise RuntimeError("it broke")
        return super().step(action)


def players(trainer):
    """For each rollout, each environment's number of episodes."""
    episodes = read_episodes(trainer.args.output_dir)
    return [Counter(one.name for one in episodes if one.rollout == at) for at in range(trainer.state.global_step)]


def test_environments_join_at_their_level_and_leave(build):
    trainer = build(num_rollouts=5, curriculum_window=1, replace_groups=False)
    Changes(
        trainer,
        {
            1: lambda pool: pool.add(LADDER, complexity=4),
            3: lambda pool: pool.retire("Walk", reason="It is done."),
            4: lambda pool: (pool.rejoin("Walk"), pool.retire("Ladder")),
        },
    )
    trainer.train()
    both = {"Walk": 4, "Ladder": 4}
    assert players(trainer) == [{"Walk": 8}, both, both, {"Ladder": 8}, {"Walk": 8}]
    levels = {one.rollout: one.complexity for one in read_episodes(trainer.args.output_dir) if one.name == "Ladder"}
    assert levels == {1: 4, 2: 5, 3: 6}
    assert [(one.joined, one.left) for one in trainer.pool.values()] == [(0, None), (1, 4)]
    assert [one.rollout for one in trainer.pool.episodes] == [4] * 8


def test_a_retired_environment_keeps_the_share_that_it_is_given(build):
    trainer = build(num_rollouts=5, episodes_per_rollout=4, num_generations=1, replace_groups=False)
    trainer.pool.add(Sign)
    trainer.pool.retire("Walk", share=0.25)
    trainer.train()
    assert (sum(players(trainer), Counter()), trainer.pool.active) == ({"Walk": 4, "Sign": 16}, ["Sign"])


def test_a_resumed_run_has_its_pool_and_its_notes_in_a_folder_that_has_moved(build, tmp_path):
    def trainer_in(name, changes):
        trainer = build(num_rollouts=4, save_strategy="steps", save_steps=2, output_dir=str(tmp_path / name))
        Changes(trainer, changes)
        return trainer

    def change(pool):
        pool.add(LADDER, complexity=3)
        pool.add({"id": f"{tmp_path}/whole/own.py:Walk", "name": "halls", "kwargs": {"word": "hall"}})
        pool.retire("Walk")
        pool.notes["mine"] = [1]

    tmp_path.joinpath("whole").mkdir()
    tmp_path.joinpath("whole/own.py").write_text("from tests.toy_envs import Walk\n")
    (whole := trainer_in("whole", {1: change})).train()
    expected = players(whole)
    shutil.move(tmp_path / "whole", tmp_path / "moved")
    (resumed := trainer_in("resumed", {3: lambda pool: pool.add(LADDER)})).train(tmp_path / "moved/checkpoint-2")
    torch.testing.assert_close(weights_of(resumed.model), weights_of(whole.model), rtol=0, atol=0)
    assert players(resumed)[2:] == expected[2:] == [{"Ladder": 4, "halls": 4}] * 2
    assert resumed.pool["halls"].entry["id"] == f"{tmp_path}/moved/own.py:Walk"
    assert (resumed.pool.notes, resumed.pool["Ladder"].first_level) == ({"mine": [1]}, 3)


def test_adding_again_does_not_bring_back_what_a_resumed_run_had_retired(build):
    first = build(save_strategy="steps")
    first.pool.retire(*first.pool.add(Sign))
    first.train()
    resumed = build(num_rollouts=4)
    Changes(resumed, {3: lambda pool: pool.add(Sign)})
    resumed.train(True)
    assert (resumed.pool.active, players(resumed)[3].keys()) == (["Walk"], {"Walk"})


@pytest.mark.parametrize("envs_per_rollout", [1, 2])
def test_one_on_probation_is_retired_at_its_first_error_and_not_learnt_from(build, envs_per_rollout):
    trainer = build(num_rollouts=3, episodes_per_rollout=16, envs_per_rollout=envs_per_rollout)
    trainer.pool.add(Brittle, on_probation=True)
    watcher = Watcher(trainer)
    with pytest.warns(UserWarning, match="Brittle is retired. It failed at seed"):
        trainer.train()
    played = [one for one in read_episodes(trainer.args.output_dir) if one.name == "Brittle"]
    assert ({one.error is None for one in played}, len({one.rollout for one in played})) == ({True, False}, 1)
    assert {step.advantage for one in played for step in one.steps} == {None}
    assert {one.episode.name for rollout in watcher.rollouts for one in rollout} == {"Walk"}
    assert trainer.pool["Brittle"].fault == next(one for one in played if one.error).to_dict()


def test_a_pool_without_players_stops_the_run(build):
    trainer = build()
    trainer.pool.add(Brittle, on_probation=True)
    trainer.pool.retire("Walk")
    with pytest.raises(RolloutError, match="Every environment"), pytest.warns(UserWarning, match="Brittle"):
        trainer.train()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda pool: pool.add(lambda: Sign()), "at the top of a module"),
        (lambda pool: pool.add({"id": Walk, "name": "far", "kwargs": {"api_key": "a long secret"}}), "a secret"),
        (lambda pool: pool.add("tasks.csv"), "data file"),
        (lambda pool: pool.add({"id": Sign, "name": "Walk", "kwargs": {}}), "another Walk"),
        (lambda pool: pool.add(LADDER, complexity=11), "10"),
        (lambda pool: pool.retire("Wakl"), "Did you mean Walk"),
        (lambda pool: pool.retire("Walk"), "the last environment"),
        (lambda pool: pool.retire("Walk", share=2), "from 0 to 1"),
    ],
)
def test_a_change_that_cannot_work_is_refused_and_changes_nothing(build, change, message):
    pool = build().pool
    before = dict(pool)
    with pytest.raises(UsageError, match=message):
        change(pool)
    assert dict(pool) == before


def test_playing_from_a_callback_leaves_the_run_as_it_was(build, tmp_path):
    plain, played = build(output_dir=str(tmp_path / "plain")), []
    trainer = build()
    Changes(trainer, {1: lambda pool: played.extend(trainer.play([LADDER], 3, complexity=10))})
    plain.train(), trainer.train()
    assert [(one.complexity, one.success) for one in played] == [(10, False)] * 3
    torch.testing.assert_close(weights_of(trainer.model), weights_of(plain.model), rtol=0, atol=0)
