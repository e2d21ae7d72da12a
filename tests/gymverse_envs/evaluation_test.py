from collections import Counter
from functools import partial

import gymnasium as gym
import pytest

from gymverse_envs import Prompt, UsageError, evaluate, list_envs, read_episodes
from gymverse_envs.evaluation.report import wilson
from gymverse_envs.rollout.loop import EVALUATION_SEEDS, TRAINING_SEEDS
from tests import toy_envs
from tests.toy_envs import Endless, Fragile, Ladder, Plain, Walk

LOGIC = "GymVerse/Logic-v0"


def saying(text):
    return lambda messages: text


def test_a_mixtures_members_take_turns_at_each_level():
    report = evaluate(LOGIC, episodes=24, complexity=[5, 1])
    assert {key: (score.episodes, score.success_rate) for key, score in report.scores.items()} == {
        (env_id, level): (3, 1.0) for env_id in list_envs("logic", "train") for level in (1, 5)
    }


def test_a_record_replays():
    for episode in evaluate(
        "GymVerse/ID-v0", "random", episodes=16, env_args={"reward": "dense", "complexity": 2}
    ).episodes:
        env = gym.make(episode.env_id, **episode.env_args)
        observation, info = env.reset(seed=episode.seed)
        assert (episode.task, episode.complexity, episode.agent) == (info["instructions"], 2, "random")
        for step in episode.steps:
            assert step.observation == observation
            observation, reward, _, truncated, info = env.step(step.response)
            assert (step.reward, step.action, step.valid) == (reward, info["action"], info["valid"])
        assert (episode.final_observation, episode.success, episode.truncated) == (
            observation,
            info["success"],
            truncated,
        )


def test_seeds_differ_between_runs_and_from_training():
    first, second = ({item.seed for item in evaluate(LOGIC, episodes=50, seed=seed).episodes} for seed in (0, 10**12))
    assert len(first | second) == 100
    assert all(seed in EVALUATION_SEEDS and seed not in TRAINING_SEEDS for seed in first | second)


def test_the_instance_digest_sees_hidden_state():
    episodes = evaluate("GymVerse/Mastermind-v0", episodes=300).episodes
    assert len({episode.steps[0].observation for episode in episodes}) == 1
    assert len({episode.instance for episode in episodes}) == 5**2


@pytest.mark.parametrize(
    ("successes", "trials", "expected"), [(0, 10, (0, 0.2775)), (81, 263, (0.2553, 0.3662)), (29, 29, (0.8830, 1))]
)
def test_wilsons_interval(successes, trials, expected):
    assert wilson(successes, trials) == pytest.approx(expected, abs=1e-4)


def test_resuming_plays_only_what_is_missing(tmp_path):
    calls = Counter()

    def agent(messages):
        calls["made"] += 1
        if calls["made"] in (2, 3):
            raise TimeoutError
        return "yes"

    assert evaluate(Plain, agent, episodes=6, out=tmp_path).overall.errors == 2
    file = tmp_path / "episodes.jsonl"
    file.write_bytes(file.read_bytes()[:-20])
    with pytest.warns(UserWarning, match="cut off"):
        report = evaluate(Plain, agent, episodes=6, out=tmp_path, concurrency=2)
    assert (calls["made"], report.overall.successes) == (9, 6)
    assert sorted(read_episodes(tmp_path), key=lambda episode: episode.seed) == report.episodes


@pytest.mark.parametrize(
    "change",
    [
        {"agent": "random"},
        {"seed": 1},
        {"complexity": 2},
        {"env_args": {"feedback": "terse"}},
        {"history": 1},
        {"layout": "window"},
        {"tools": True},
    ],
    ids=str,
)
def test_other_settings_are_refused_and_nothing_is_lost(tmp_path, change):
    evaluate(LOGIC, episodes=2, out=tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(UsageError, match="with layout" if "history" in change else f"with {next(iter(change))}"):
        evaluate(LOGIC, episodes=2, out=tmp_path, **change)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_episodes_of_unknown_origin_are_not_overwritten(tmp_path):
    (tmp_path / "episodes.jsonl").write_text("mine")
    with pytest.raises(UsageError, match="unknown settings"):
        evaluate(LOGIC, out=tmp_path)


@pytest.mark.parametrize(
    ("reply", "raw", "heard"),
    [
        ("<think><action>no</action></think>So <action> yes </action>", False, "yes"),
        (r"Hm, \boxed{yes}", False, r"Hm, \boxed{yes}"),
        ("So <action>yes</action>", True, "So <action>yes</action>"),
    ],
)
def test_what_a_foreign_environment_receives(reply, raw, heard):
    received = []
    evaluate(partial(Plain, received), saying(reply), episodes=1, raw_replies=raw)
    assert received == [heard]


def test_every_way_to_name_a_foreign_environment(monkeypatch):
    monkeypatch.setitem(gym.registry, "Toy/Plain-v0", gym.envs.registration.EnvSpec("Toy/Plain-v0", lambda: Ladder(1)))
    names = ["Toy/Plain-v0", "tests.toy_envs:Plain", f"{toy_envs.__file__}:Plain", Plain, {"id": Plain, "name": "mine"}]
    report = evaluate(names, saying("yes"), episodes=2)
    assert [score.successes for score in report.scores.values()] == [2] * 5
    assert len(report.notes) == 1
    assert "a reward of 1 at the end" in report.notes[0]


def test_only_an_environment_with_levels_gets_them():
    report = evaluate([partial(Ladder, 2), Plain], saying("yes"), episodes=2, complexity=[2, 3])
    assert {key: score.successes for key, score in report.scores.items()} == {
        ("Ladder", 2): 2,
        ("Ladder", 3): 0,
        ("Plain", 0): 2,
    }


def test_an_environment_that_raises_loses_only_that_episode():
    report = evaluate(Fragile, "random", episodes=10)
    assert (report.overall.errors, report.overall.episodes, report.overall.success_rate) == (5, 5, None)
    assert {episode.error for episode in report.episodes} == {None, "OSError: the disk is on fire"}


@pytest.mark.parametrize(("limit", "turns"), [(None, 200), (3, 3)])
def test_an_endless_environment_is_cut_off(limit, turns):
    (episode,) = evaluate(Endless, saying("x"), episodes=1, max_turns=limit).episodes
    assert (len(episode.steps), episode.truncated) == (turns, True)


def test_windows_hold_actions_without_reasoning_and_list_only_foreign_choices():
    seen = []

    def agent(messages):
        seen.append(messages[-1]["content"])
        return "Secretly I think. <action>GUESS AA</action>"

    evaluate("GymVerse/Mastermind-v0", agent, episodes=1, complexity=9, max_turns=2, layout="window")
    assert "Action: guess aa" in seen[1]
    assert "Secretly" not in seen[1]
    assert seen[1].count("Find the hidden code") == 1
    evaluate("GymVerse/Labyrinth-v0", agent, episodes=1, max_turns=1)
    assert "Possible actions" not in seen[-1]
    evaluate(Walk, agent, episodes=1, max_turns=1, prompt=Prompt(reply_format="Well?", layout="window"))
    assert seen[-1].endswith("Observation: room 0\nPossible actions: go a; go b; go c\nWell?")


@pytest.mark.parametrize(
    ("envs", "message"),
    [
        ([], "at least one"),
        ("GymVerse/Logik-v0", "Did you mean GymVerse/Logic-v0"),
        ("gymverse_envs:GymVerse/Logik-v0", "Did you mean GymVerse/Logic-v0"),
        ("CartPole-v1", "not a text environment"),
        ("tests.toy_envs:Plane", "Did you mean Plain"),
        ("missing.py:Env", "cannot be imported"),
        (Plain(), "function or class that makes a new one"),
        (Plain, "has no solver"),
        ({"id": LOGIC, "wieght": 2}, "Did you mean weight"),
        ({"id": LOGIC, "weight": 0}, "above 0"),
        ({"id": LOGIC, "kwargs": {"complexty": 2}}, "complexty"),
        ([LOGIC, {"id": LOGIC, "kwargs": {"complexity": 2}}], "Give each a name"),
    ],
)
def test_a_bad_entry_is_named(envs, message):
    with pytest.raises(UsageError, match=message):
        evaluate(envs)
