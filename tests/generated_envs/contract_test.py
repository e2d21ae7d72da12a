"""What holds for every environment, beyond what the gate checks. An environment's own rules are tested beside it."""

import copy
import json
import os
import pickle
import random
import subprocess
import sys
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env

from gymverse_envs import list_envs, solver
from gymverse_envs.core.registry import MIXTURES

ENVS = list_envs()
IDS = [*ENVS, *MIXTURES]
LEVELS = range(1, 11)
INFO_TYPES = {
    "env_id": str,
    "revision": int,
    "complexity": int,
    "max_complexity": int,
    "turn": int,
    "max_turns": int,
    "instructions": str,
    "admissible_actions": tuple,
    "success": bool,
}
JUNK = ["", " ", "\0", "²", "-1", "1e999", "9" * 5000, "\ud800", "<action></action>", "{" * 3000, "x" * 1_000_001]


def play(env, seed, choose=None):
    """The results of reset and of each step, and the actions. The solver plays unless `choose` does."""
    results, actions = [env.reset(seed=seed)], []
    choose = choose or solver(results[0][1]["env_id"])
    while len(results) == 1 or not any(results[-1][2:4]):
        actions.append(choose(results[-1][0]))
        results.append(env.step(actions[-1]))
    return results, actions


def at_random(env):
    return lambda observation: env.unwrapped.sample_action()


@pytest.mark.parametrize("env_id", IDS)
def test_gymnasiums_checker_has_no_complaint(env_id):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(gym.make(env_id).unwrapped)
        play(gym.make(env_id), 0)


@pytest.mark.parametrize("mode", ["sync", "async"])
@pytest.mark.parametrize("env_id", IDS)
def test_a_vector_environment_plays_as_single_ones_do(env_id, mode):
    singles = [play(gym.make(env_id, complexity=3), seed) for seed in (5, 6)]
    envs = gym.make_vec(env_id, 2, vectorization_mode=mode, complexity=3)
    observations, _ = envs.reset(seed=5)
    assert list(observations) == [results[0][0] for results, _ in singles]
    for turn in range(max(len(actions) for _, actions in singles) + 1):
        observations, rewards, *_ = envs.step([[*actions, "²"][min(turn, len(actions))] for _, actions in singles])
        for index, (results, actions) in enumerate(singles):
            if turn < len(actions):
                assert (observations[index], rewards[index]) == results[turn + 1][:2]
    envs.close()


@pytest.mark.parametrize("env_id", ENVS)
def test_terse_feedback_is_enough_for_the_solver_and_its_commands_are_canonical(env_id):
    for level in LEVELS:
        env = gym.make(env_id, complexity=level, feedback="terse")
        ((_, info), *steps), actions = play(env, level)
        assert [step[1] for step in steps] == [0.0] * (len(steps) - 1) + [1.0], level
        assert steps[-1][2:4] == (True, False)
        assert [step[4]["success"] for step in steps] == [False] * (len(steps) - 1) + [True]
        assert [step[4]["action"] for step in steps] == actions
        for before, action in zip([info, *(step[4] for step in steps)], actions, strict=False):
            assert not before["admissible_actions"] or action in before["admissible_actions"]


@pytest.mark.parametrize("env_id", ENVS)
def test_dense_rewards_sum_to_one_only_for_a_win(env_id):
    paid_early = False
    for level in (1, 4, 10):
        env = gym.make(env_id, complexity=level, reward="dense")
        for seed in range(3):
            for choose in (None, at_random(env)):
                (_, *steps), _ = play(env, seed, choose)
                rewards = [step[1] for step in steps]
                assert min(rewards) >= 0
                assert sum(rewards) == 1 if steps[-1][4]["success"] else sum(rewards) < 1
                paid_early |= any(rewards[:-1])
    assert paid_early


@pytest.mark.parametrize("env_id", ENVS)
def test_info_keeps_its_keys_and_types_and_refusals_change_nothing(env_id):
    for level in (1, 6):
        env = gym.make(env_id, complexity=level, reward="dense").unwrapped
        for seed in range(3):
            observation, info = env.reset(seed=seed)
            assert {key: type(value) for key, value in info.items()} == INFO_TYPES
            assert observation.startswith(info["instructions"])
            for turn in range(1, info["max_turns"] + 1):
                before = env.state_key()
                observation, reward, terminated, truncated, info = env.step(env.sample_action())
                assert {key: type(value) for key, value in info.items()} == INFO_TYPES | {"action": str, "valid": bool}
                assert (type(reward), info["turn"]) == (float, turn)
                assert info["action"], "a sampled command is well formed"
                assert info["valid"] or (env.state_key(), reward, terminated) == (before, 0, False)
                if terminated or truncated:
                    break
            assert terminated != truncated
            with pytest.raises(ResetNeeded):
                env.step("anything")


@pytest.mark.parametrize("env_id", ENVS)
def test_junk_costs_a_turn_and_nothing_else(env_id):
    env = gym.make(env_id, complexity=4, max_turns=10_000).unwrapped
    results, actions = play(env, 3)
    env.reset(seed=3)
    for action, expected in zip(actions, results[1:], strict=True):
        before = env.state_key()
        wild = [f"{action.rpartition(' ')[0] or action} {junk}x" for junk in JUNK[2:8]]
        for junk in JUNK + wild:
            observation, *rest, info = env.step(junk)
            assert (*rest, info["valid"], env.state_key()) == (0.0, False, False, False, before), junk[:50]
            assert len(observation) < 1500
        assert env.step(action)[:4] == expected[:4]


@pytest.mark.parametrize("env_id", IDS)
def test_an_episode_depends_on_its_seed_alone(env_id):
    used = gym.make(env_id, complexity=9)
    play(used, 99, at_random(used))
    used.reset(seed=1, options={"complexity": 5})
    random.seed(1)
    np.random.seed(1)
    generators = pickle.dumps((random.getstate(), np.random.get_state()))
    first = play(used, 7)
    assert pickle.dumps((random.getstate(), np.random.get_state())) == generators
    random.seed(2)
    np.random.seed(2)
    assert play(gym.make(env_id, complexity=5), 7) == first


def transcripts():
    envs = [gym.make(env_id, complexity=5) for env_id in IDS]
    return json.dumps([(play(env, 0), play(env, 0, at_random(env)), env.unwrapped.state_key()) for env in envs])


@pytest.mark.parametrize("hash_seed", ["1", "2"])
def test_another_process_gives_the_same_text_and_never_imports_torch(hash_seed):
    code = f"import sys, {__name__} as t; print(t.transcripts()); assert 'torch' not in sys.modules"
    output = subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": hash_seed})
    assert json.loads(output) == json.loads(transcripts())


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("env_id", IDS)
def test_copies_are_independent_and_sampling_disturbs_nothing(env_id, duplicate):
    env = gym.make(env_id, complexity=5)
    results, actions = play(env, 2)
    env.reset(seed=2)
    env.step(actions[0])
    other = duplicate(env)
    for one in (other, env):
        one.unwrapped.sample_action()
        assert [one.step(action) for action in actions[1:]] == results[2:]
