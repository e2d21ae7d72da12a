"""Levels above 10, and revisions."""

import json
from collections import Counter

import gymnasium as gym
import pytest

from gymverse_envs import Levels, TaskEnv, UsageError, evaluate, list_envs, read_episodes
from gymverse_envs.cli.main import main
from gymverse_envs.core.packs import DOMAINS, installed
from tests.gymverse_verifiers.faulty_tasks import Sound, solve  # noqa: F401

BASE = Levels(size=(1, 10), width=(5, 5), turns=(6, 15))
TOPS = {env_id: installed()[env_id].load().levels.top for env_id in list_envs()}
TALL, SHORT = (next(env_id for env_id in TOPS if TOPS[env_id] == top) for top in (20, 10))


def test_further_levels_leave_the_first_ten_as_they_are():
    longer = BASE.up_to(12, size=[20, 50]).up_to(14, size=54, turns=19)
    assert [longer.at(level) for level in range(1, 11)] == [BASE.at(level) for level in range(1, 11)]
    assert [tuple(vars(longer.at(level)).values()) for level in (11, 13, 14)] == [(20, 5, 15), (52, 5, 17), (54, 5, 19)]
    assert (BASE.top, longer.top) == (10, 14)


@pytest.mark.parametrize(
    ("top", "knobs", "message"),
    [
        (10, {"size": 20}, "from 11 to 100"),
        (20, {"sise": 20}, "no knob named sise"),
        (20, {"size": [11, 12]}, "or 10 values"),
        (20, {"size": 15, "turns": 90}, "Two levels are the same"),
    ],
)
def test_a_mistake_in_further_levels(top, knobs, message):
    with pytest.raises(ValueError, match=message):
        BASE.up_to(top, **knobs)


def test_half_of_the_suite_reaches_level_twenty_in_all_domains():
    tall = Counter(installed()[env_id].domain for env_id, top in TOPS.items() if top >= 20)
    assert (tall.total() >= 32, set(tall)) == (True, set(DOMAINS))


@pytest.mark.parametrize("env_id", [TALL, SHORT])
def test_a_level_above_the_top_is_refused_with_the_top(env_id, capsys):
    top, env = TOPS[env_id], gym.make(env_id)
    message = f"The top level of {env_id} is {top}."
    assert env.reset(seed=0, options={"complexity": top})[1]["max_complexity"] == top
    with pytest.raises(UsageError, match=message):
        env.reset(options={"complexity": top + 1})
    with pytest.raises(UsageError, match=message):
        gym.make(env_id, complexity=top + 1)
    for command, level in (("eval", f"1,{top + 1}"), ("eval", "1-999999999"), ("play", "500"), ("demos", "500")):
        assert main([command, env_id, "--complexity", level, *["--out", "unwritten.jsonl"] * (command == "demos")]) == 2
        assert message in capsys.readouterr().err


def test_the_list_gives_each_top(capsys):
    main(["list", "--json"])
    listed = {env["id"]: env["max_complexity"] for env in json.loads(capsys.readouterr().out)["environments"]}
    assert TOPS.items() <= listed.items()


def test_above_level_ten_a_mixture_draws_the_members_that_reach_it():
    tall = {env_id for env_id in list_envs("algo", "train") if TOPS[env_id] >= 11}
    env = gym.make("GymVerse/Algo-v0", complexity=11)
    assert {env.reset(seed=seed)[1]["env_id"] for seed in range(30)} == tall
    for options in ({"complexity": 11}, {"env_args": {"complexity": 11}}):
        report = evaluate("GymVerse/Algo-v0", episodes=len(tall), **options)
        assert {(one.env_id, one.complexity) for one in report.episodes} == {(env_id, 11) for env_id in tall}
    with pytest.raises(UsageError, match="The top level of this mixture is"):
        gym.make("GymVerse/Algo-v0", complexity=101)


def test_episodes_record_their_revision_and_two_are_never_mixed(tmp_path, monkeypatch, capsys):
    first, second = tmp_path / "first", tmp_path / "second"
    evaluate(Sound, episodes=3, out=first)
    monkeypatch.setattr(Sound, "revision", 2)
    assert TaskEnv(Sound).reset(seed=0)[1]["revision"] == 2
    evaluate(Sound, episodes=3, out=second)
    assert [{one.revision for one in read_episodes(folder)} for folder in (first, second)] == [{1}, {2}]
    assert main(["compare", str(first), str(second)]) == 2
    assert "revisions 1 and 2 of Sound" in capsys.readouterr().err
    (file := first / "episodes.jsonl").write_text(file.read_text().splitlines(keepends=True)[0])
    with pytest.raises(UsageError, match="revision 1 of Sound, which is now at revision 2"):
        evaluate(Sound, episodes=3, out=first, reuse=True)
