"""The curriculum's window, and each environment's own top."""

from collections import Counter
from random import Random

import pytest

from envrl_trl.algorithms.curriculum import Curriculum
from gymverse_envs import UsageError, read_episodes
from tests.toy_envs import Ladder


def entry(name, **kwargs):
    return {"id": Ladder, "name": name, "kwargs": {"reach": 99, **kwargs}}


@pytest.mark.parametrize(("level", "lowest", "window"), [(9, 1, [6, 7, 8, 9]), (3, 2, [2, 3])])
def test_half_of_the_draws_are_at_the_current_level_and_the_rest_just_under_it(level, lowest, window):
    curriculum, rng = Curriculum(levels={"a": level}, tops={"a": 20}, lowest=lowest, window=4), Random(0)
    drawn = Counter(curriculum.draw("a", rng) for _ in range(1000))
    assert (sorted(drawn), drawn[level]) == (window, pytest.approx(500, abs=50))


@pytest.mark.parametrize(("ceiling", "reached"), [(None, {"usual": 10, "tall": 13}), (11, {"usual": 10, "tall": 11})])
def test_each_environment_rises_to_its_own_top(build, ceiling, reached):
    envs = [entry("usual", complexity=9), entry("tall", complexity=9, max_complexity=13)]
    trainer = build(envs, num_rollouts=6, max_complexity=ceiling, curriculum_window=1)
    trainer.train()
    assert {one.name: one.complexity for one in read_episodes(trainer.args.output_dir)} == reached


def test_wins_at_an_easier_level_do_not_raise_the_level(build):
    trainer = build(entry("a", reach=4, complexity=5), num_rollouts=12, curriculum_down=-1, logging_steps=1)
    trainer.train()
    logs = [logs for logs in trainer.state.log_history if "env/a/complexity" in logs]
    assert {one["env/a/complexity"] for one in logs} == {5}
    assert {5} < {one["env/a/played_complexity"] for one in logs} <= {2, 3, 4, 5}
    levels = {(one.rollout, one.complexity) for one in read_episodes(trainer.args.output_dir)}
    assert len(levels) == 12, "the groups of a rollout share their level"


@pytest.mark.parametrize("options", [{"min_complexity": 11}, {"eval_complexity": [11], "eval_on_start": True}])
def test_a_level_above_the_top_is_refused_before_training(build, options):
    with pytest.raises(UsageError, match="The top level of a is 10"):
        build(entry("a"), **options)


def test_a_run_says_when_it_goes_on_with_another_revision(build, monkeypatch):
    saving = {"save_strategy": "steps", "save_steps": 1}
    build(entry("a"), num_rollouts=1, **saving).train()
    reset = Ladder.reset
    monkeypatch.setattr(
        Ladder, "reset", lambda self, **given: (reset(self, **given)[0], {"complexity": 1, "revision": 2})
    )
    with pytest.warns(UserWarning, match="played revision 1 of a, and goes on with revision 2"):
        build(entry("a"), num_rollouts=2, **saving).train(resume_from_checkpoint=True)
