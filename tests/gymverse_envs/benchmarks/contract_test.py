"""What holds for all four benchmarks."""

import copy
import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env

from gymverse_envs import UsageError, evaluate, read_episodes
from gymverse_envs.cli.main import main
from gymverse_envs.core.registry import BENCHMARKS
from gymverse_verifiers import verify
from tests.benchmark_data import ALFWORLD, SEARCHQA, TEXTWORLD, WEBSHOP, own_arguments, play, real_arguments

every_benchmark = pytest.mark.parametrize("env_id", BENCHMARKS)


@pytest.fixture
def env(env_id, tmp_path):
    with gym.make(env_id, **own_arguments(env_id, tmp_path)) as env:
        yield env.unwrapped


def wander(env, seed):
    seen = [env.reset(seed=seed)]
    while len(seen) < 30 and not any(seen[-1][2:4]):
        seen.append(env.step(env.sample_action()))
    return seen


@every_benchmark
def test_the_oracle_wins_through_raw_replies(env):
    _, first = env.reset(seed=3)
    steps = [env.step(f"<think>So: <action>no</action></think> <action>{action}</action>") for action in env.oracle()]
    assert [step[1:4] for step in steps] == [(0, False, False)] * (len(steps) - 1) + [(1, True, False)]
    assert all(step[4]["valid"] for step in steps)
    assert steps[-1][4]["success"]
    assert all(type(step[4][key]) is type(value) for step in steps for key, value in first.items())
    with pytest.raises(ResetNeeded):
        env.step("look")
    env.reset(seed=3)
    assert play(env, [step[4]["action"] for step in steps])[4]["success"]


@every_benchmark
@pytest.mark.parametrize(
    "reply", ["", "\0", "\ud800", None, "x" * 1_000_001, '{"name": "act", "arguments": {}}'], ids=range(6)
)
def test_junk_costs_a_turn_and_changes_nothing(env, reply):
    env.reset(seed=0)
    before = env.state_key()
    _, reward, terminated, _, info = env.step(reply)
    assert (reward, terminated, info["valid"], info["action"], info["turn"]) == (0, False, False, "", 1)
    assert env.state_key() == before


@every_benchmark
@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_plays_on_alone(env, duplicate):
    env.reset(seed=1)
    first, *rest = env.oracle()
    env.step(first)
    twin, before = duplicate(env), env.state_key()
    ending = play(twin, rest)
    assert env.state_key() == before
    assert play(env, rest) == ending


@every_benchmark
def test_episodes_repeat_in_threads_and_leave_the_global_generator_alone(env):
    check_env(env, skip_render_check=True, skip_close_check=True)
    before = random.getstate()
    alone = [wander(env, seed) for seed in range(8)]
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(wander, [copy.deepcopy(env) for _ in alone], range(8))) == alone
    assert random.getstate() == before


@every_benchmark
@pytest.mark.parametrize("options", [{"task": -1}, {"task": 99}, {"task": "0"}, {"complexity": 11}, {"level": 1}])
def test_a_bad_reset_is_refused_and_the_episode_goes_on(env, options):
    env.reset(seed=0)
    with pytest.raises(UsageError):
        env.reset(options=options)
    assert play(env, env.oracle())[4]["success"]


@pytest.mark.parametrize(("env_id", "name"), [(ALFWORLD, "alfworld"), (WEBSHOP, "webshop"), (SEARCHQA, "searchqa")])
def test_missing_data_names_the_folder_and_the_command(env_id, name, tmp_path, capsys):
    assert main(["eval", env_id, "--env-arg", f"data_dir={tmp_path}"]) == 2
    message = capsys.readouterr().err
    assert f"in {tmp_path}." in message
    assert f"`gymverse data {name}`" in message


@pytest.mark.parametrize("env_id", [ALFWORLD, WEBSHOP, SEARCHQA])
def test_levels_share_out_the_tasks_and_evaluation_visits_each_once(env_id, tmp_path):
    arguments = real_arguments(env_id) | ({} if env_id == SEARCHQA else {"split": "test"})
    arguments |= {"split": "valid_unseen"} if env_id == ALFWORLD else {}
    env = gym.make(env_id, **arguments).unwrapped
    assert sorted(task for level in range(1, 11) for task in env.tasks_at(level)) == list(range(env.num_tasks))
    assert env.reset(seed=0)[1]["complexity"] == 0
    env.reset(options={"complexity": 4})
    assert {env.reset(seed=seed)[1]["task"] for seed in range(30)} <= set(env.tasks_at(4))

    def played(**options):
        return [episode.task_index for episode in evaluate(env_id, "random", env_args=arguments, **options).episodes]

    assert played(max_turns=1, out=tmp_path) == played(max_turns=1, episodes=9999) == list(range(env.num_tasks))
    assert [episode.task_index for episode in read_episodes(tmp_path)] == list(range(env.num_tasks))
    assert played(max_turns=1, complexity=7) == sorted(env.tasks_at(7))
    some = played(max_turns=1, episodes=10)
    assert len(set(some)) == 10 < max(some)


@every_benchmark
@pytest.mark.slow
def test_the_gate_passes_it(env_id):
    arguments = real_arguments(env_id)
    if env_id == TEXTWORLD:  # the gate would ask for all ten levels, each a game to generate
        arguments = {"games": str(gym.make(env_id, **arguments).unwrapped._begin(0, {})._path)}
    verdict = verify(env_id, env_args=arguments, seeds=4)
    assert not verdict.failures, str(verdict)
    passed = {check.name for check in verdict.checks if check.status == "passed"}
    assert passed >= {"errors", "repeatability", "junk", "flags", "after_the_end", "farming", "blind_players"}
