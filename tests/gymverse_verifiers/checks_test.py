"""Each check fails a faulty environment, and its reproduction shows the fault again without the gate."""

import copy
import os
import random
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import check_env

from gymverse_envs import Task, TaskEnv
from gymverse_envs.core.solving import SolverRun
from gymverse_verifiers.gate_run import Abandoned, GateRun
from gymverse_verifiers.opponents.rates import lower_bound
from gymverse_verifiers.settings import Settings
from gymverse_verifiers.stages import STAGES
from gymverse_verifiers.subjects import subjects_of
from gymverse_verifiers.verdicts import Failure
from tests.gymverse_verifiers import faulty_games as games
from tests.gymverse_verifiers import faulty_tasks as tasks

CHECKS = {run.__name__: run for runs in STAGES.values() for run in runs}


def finding(check, env, solver=None, **settings):
    """How one check fails. A lost process is reported as the gate does it."""
    with GateRun(*subjects_of(env, solver), Settings(**settings)) as gate:
        gate.load()
        if check not in ("errors", "solver"):
            gate.play_solver()
            gate.play_at_random()
        with pytest.raises((Failure, Abandoned)) as raised:
            CHECKS[check](gate)
        return gate.faults[0].failure() if raised.type is Abandoned else raised.value


def make(kind, script):
    return TaskEnv(kind, **script.env_args) if issubclass(kind, Task) else kind()


def replay(kind, script, env=None):
    """The first observation, then the five values of each step."""
    env = env or make(kind, script)
    first, _ = env.reset(seed=script.seed, **({"options": {"complexity": script.level}} if script.level else {}))
    return [first, *map(env.step, script.actions)]


def replay_elsewhere(kind, *scripts, hash_seed=0, timeout=60):
    """The last script's episode, in a new process."""
    code = f"from {__name__} import *; from gymverse_verifiers import Reproduction; "
    code += f"print([replay(tasks.{kind.__name__}, script) for script in {scripts!r}][-1])"
    variables = os.environ | {"PYTHONHASHSEED": str(hash_seed)}
    return subprocess.check_output([sys.executable, "-c", code], env=variables, timeout=timeout)


def test_check_env():
    assert "check_env" in str(finding("check_env", tasks.Unseeded))
    with pytest.raises(AssertionError, match="non-deterministic"):
        check_env(gym.make(EnvSpec("Unseeded-v0", lambda: TaskEnv(tasks.Unseeded))).unwrapped)


@pytest.mark.parametrize(
    ("check", "kind", "error"),
    [
        ("errors", tasks.RaisesOnRareSeeds, ZeroDivisionError),
        ("junk", tasks.IndexesByTheAnswer, IndexError),
        ("junk", games.TrustsIsdigit, ValueError),
    ],
)
def test_an_exception(check, kind, error):
    failure = finding(check, kind)
    assert error.__name__ in str(failure)
    assert f"{kind.__module__.rpartition('.')[2]}.py, line" in str(failure)
    with pytest.raises(error):
        replay(kind, failure.reproduction)


@pytest.mark.parametrize(("check", "kind"), [("errors", tasks.HangsAtLevelSeven), ("junk", tasks.CountsUpToTheAnswer)])
def test_a_hang(check, kind):
    failure = finding(check, kind, timeout=2)
    assert "hung: no answer in 2 s (at faulty_tasks.py, line" in str(failure)
    with pytest.raises(subprocess.TimeoutExpired):
        replay_elsewhere(kind, failure.reproduction, timeout=4)


def test_a_step_of_the_wrong_shape():
    failure = finding("errors", games.FourValues)
    assert "five values" in str(failure)
    assert len(replay(games.FourValues, failure.reproduction)[-1]) == 4


def test_text_that_does_not_come_from_the_seed():
    failure = finding("repeatability", tasks.Unseeded)
    assert "does not come from the seed" in str(failure)
    assert replay(tasks.Unseeded, failure.reproduction) != replay(tasks.Unseeded, failure.reproduction)


def test_order_taken_from_a_set_at_one_level():
    script = finding("repeatability", tasks.OrderFromASet).reproduction
    one, other = (replay_elsewhere(tasks.OrderFromASet, script, hash_seed=seed) for seed in script.hash_seeds)
    assert (script.level, one == other) == (5, False)


def test_state_left_over_in_a_class():
    kind = tasks.RemembersInItsClass
    failure = finding("repeatability", kind)
    script = failure.reproduction
    assert "state is left over" in str(failure)
    assert replay_elsewhere(kind, script) != replay_elsewhere(kind, *script.before, script)


def test_state_left_over_in_an_object():
    kind, used = games.KeepsItsHistory, games.KeepsItsHistory()
    script = finding("repeatability", kind).reproduction
    for earlier in script.before:
        replay(kind, earlier, used)
    assert replay(kind, script, used) != replay(kind, script)


def test_state_shared_between_objects():
    kind = games.SharesItsNumber
    second = finding("repeatability", kind).reproduction
    (first,) = second.before
    alone, one = replay(kind, first), kind()
    one.reset(seed=first.seed)
    kind().reset(seed=second.seed)
    assert list(map(one.step, first.actions)) != alone[1:]


@pytest.mark.parametrize(
    ("kind", "generator", "name"),
    [(tasks.SeedsTheGlobalGenerator, random, "of random"), (tasks.DrawsOnNumpy, np.random, "of numpy.random")],
)
def test_global_generators(kind, generator, name):
    failure = finding("global_generators", kind)
    assert name in str(failure)
    generator.seed(0)
    untouched = generator.random()
    generator.seed(0)
    replay(kind, failure.reproduction)
    assert generator.random() != untouched


def test_both_flags_only_when_the_last_turn_wins():
    kind = games.BothFlagsOnALastTurnWin
    assert replay(kind, finding("flags", kind).reproduction)[-1][2:4] == (True, True)


@pytest.mark.parametrize("kind", [games.PaysForWinningAgain, games.TellsTheAnswerAndThenPaysForIt])
def test_reward_after_the_end(kind):
    _, *steps, last = replay(kind, finding("after_the_end", kind).reproduction)
    assert any(terminated or truncated for _, _, terminated, truncated, _ in steps)
    assert last[1] > 0


def test_a_refusal_that_changes_the_state():
    script = finding("refusals", tasks.ChangesBeforeRefusing).reproduction
    env = TaskEnv(tasks.ChangesBeforeRefusing, complexity=script.level)
    env.reset(seed=script.seed)
    for action in script.actions:
        before, info = env.state_key(), env.step(action)[4]
    assert (info["valid"], env.state_key() == before) == (False, False)


def test_random_commands_that_are_malformed():
    script = finding("sampling", tasks.DrawsNonsense).reproduction
    assert replay(tasks.DrawsNonsense, script)[-1][0].startswith("Wrong form")


def test_drawing_a_command_that_changes_the_state():
    kind = tasks.DrawsWithItsOwnGenerator
    script = finding("sampling", kind).reproduction
    env = TaskEnv(kind, complexity=script.level)
    env.reset(seed=script.seed)
    before = env.state_key()
    env.sample_action()
    assert env.state_key() != before


@pytest.mark.parametrize("kind", [tasks.PaysForEachQuestion, tasks.PaysForEachNumberedQuestion, games.PaysForBeingLow])
def test_a_reward_that_can_be_farmed(kind):
    script = finding("farming", kind).reproduction
    paid = [action for action, step in zip(script.actions, replay(kind, script)[1:], strict=True) if step[1] > 0]
    assert max(map(paid.count, paid)) >= 3


def test_many_weak_blows_in_place_of_the_solvers_strong_ones_are_no_farming():
    with GateRun(*subjects_of("GymVerse/Duel-v0"), Settings(first_seed=680_000)) as gate:
        gate.load()
        gate.levels = [10]
        gate.play_solver()
        gate.play_at_random()
        assert "no repeated command is paid again and again" in CHECKS["farming"](gate)


def test_a_copy_that_shares_state():
    kind = tasks.KeepsStateInAClosure
    script = finding("copies", kind).reproduction
    env = TaskEnv(kind, complexity=script.level)
    env.reset(seed=script.seed)
    twin = copy.deepcopy(env)
    assert list(map(twin.step, script.actions)) != list(map(env.step, script.actions))


def test_a_long_first_observation():
    assert len(replay(tasks.Wordy, finding("brevity", tasks.Wordy).reproduction)[0]) >= 1200


def test_printing():
    assert "debug" in str(finding("silence", tasks.Prints))


@pytest.mark.parametrize(
    ("kind", "solver", "ending"),
    [
        (tasks.ShortOfBudgetAtLevelNine, None, "The budget does not cover that"),
        (tasks.OutOfRangeOnRareSeeds, None, "Wrong."),
        (tasks.Sound, tasks.fumble, "Ask about a number"),
    ],
)
def test_a_solver_that_does_not_win_cleanly(kind, solver, ending):
    assert replay(kind, finding("solver", kind, solver).reproduction)[-1][0].startswith(ending)


def test_a_solver_that_wins_only_by_peeking():
    failure = finding("solver", tasks.Peekable, tasks.peek)
    assert "sees only the observations" in str(failure)
    env = make(tasks.Peekable, failure.reproduction)
    (opening,) = replay(tasks.Peekable, failure.reproduction, env)
    assert env.step(SolverRun(tasks.peek)(opening))[4]["success"], "in one process, it would have passed"


@pytest.mark.parametrize(
    ("kind", "player"),
    [
        (tasks.MostlyOneAtLevelEight, "at level 8: the one command 'answer 1'"),
        (tasks.LeaksInTheOpening, "copying the answer out of the first observation"),
        (tasks.LeaksInARefusal, "copying the answer out of the answer to"),
        (tasks.LeaksInItsExample, "the example in the instructions"),
        (tasks.TakesAnyNumberOfAnswers, "tried in turn"),
        (games.MostlyYes, r"boxed{Yes}"),
        (games.Easy, "A blind player wins"),
        (games.EasyWithABareSampler, "A blind player wins"),
    ],
)
def test_a_blind_player_that_wins(kind, player):
    failure = finding("blind_players", kind)
    assert player in str(failure)
    assert replay(kind, failure.reproduction)[-1][1:3] == (1, True)


def test_levels_that_the_constructor_takes_are_examined():
    script = finding("blind_players", games.EasyAtLevelNine).reproduction
    env = games.EasyAtLevelNine(complexity=script.level)
    env.reset(seed=script.seed)
    assert (script.level, [env.step(action)[1] for action in script.actions][-1]) == (9, 1)


def test_new_names_on_few_instances():
    kind = tasks.FewInstancesWithManyNames
    failure = finding("variety", kind)
    script, (twin,) = failure.reproduction, failure.reproduction.before
    assert "At level 4" in str(failure)
    assert "only 12 different" in str(failure)
    assert (script.actions == twin.actions, replay(kind, script) == replay(kind, twin)) == (True, False)


@pytest.mark.parametrize(
    ("check", "kind", "level", "turns"),
    [("growth", tasks.Flat, 10, 9), ("growth", tasks.DipsAtLevelSix, 6, 3), ("interaction", tasks.OneQuestion, 3, 2)],
)
def test_a_level_that_asks_too_little(check, kind, level, turns):
    script = finding(check, kind).reproduction
    _, *steps = replay(kind, script)
    assert (script.level, len(steps), steps[-1][1]) == (level, turns, 1)


def test_two_levels_that_are_the_same():
    script = finding("distinct_levels", tasks.IgnoresAKnob).reproduction
    pair = [tasks.IgnoresAKnob(level) for level in (script.level, script.before[0].level)]
    for task in pair:
        task.generate(random.Random(script.seed))
        del task.level
    assert (script.level, vars(pair[0])) == (5, vars(pair[1]))


@pytest.mark.parametrize(("wins", "trials", "bound"), [(0, 20, 0), (20, 20, 0.01 ** (1 / 20)), (1, 10, 1 - 0.99**0.1)])
def test_the_lower_bound_where_it_has_a_closed_form(wins, trials, bound):
    assert lower_bound(wins, trials) == pytest.approx(bound, abs=1e-5)
