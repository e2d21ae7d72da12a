"""The solvers of ALFWorld and WebShop, which read only the observations, and the mistakes that they recover from."""

import re

import gymnasium as gym
import pytest

import gymverse_envs
from gymverse_envs import Prompt, UsageError, evaluate
from gymverse_envs.agents.erring import ErringAgent
from gymverse_envs.agents.scripted import as_demonstration
from gymverse_envs.benchmarks.alfworld.games import find_games
from gymverse_envs.rollout.loop import play_episodes
from gymverse_envs.rollout.pools import load_entries
from gymverse_envs.rollout.trajectory import EpisodeSpec, Trajectory
from tests.benchmark_data import ALFWORLD, SEARCHQA, WEBSHOP, real, real_arguments, write_kitchen
from tests.gymverse_envs.benchmarks.alfworld_test import in_newer_wording


def solve(env, player, **start):
    observation, info = env.reset(**start)
    actions, ends = [], []
    while not any(ends):
        actions.append(player(observation))
        observation, _, *ends, info = env.step(actions[-1])
    return info["success"], actions


def test_it_searches_in_the_listed_order_until_training_games_show_where_things_are_kept(tmp_path):
    write_kitchen(tmp_path / "new", split="valid_seen", hot=True)
    arguments = {"data_dir": tmp_path / "new", "split": "valid_seen", "strict": True}
    assert solve(gym.make(ALFWORLD, **arguments), gymverse_envs.solver(ALFWORLD, **arguments)) == (
        True,
        [
            *("go to fridge 1", "open fridge 1", "take egg 2 from fridge 1", "go to microwave 1"),
            *("heat egg 2 with microwave 1", "go to shelf 1", "move egg 2 to shelf 1"),
        ],
    )
    game = write_kitchen(tmp_path / "new", split="train")
    game.write_text(re.sub(r"(inReceptacle Egg_bar_\d) Fridge", r"\1 Shelf", game.read_text()))
    arguments["data_dir"] = (tmp_path / "new").rename(tmp_path / "known")
    _, actions = solve(gym.make(ALFWORLD, **arguments), gymverse_envs.solver(ALFWORLD, **arguments))
    assert actions[:4] == ["go to shelf 2", "go to shelf 1", "examine shelf 1", "go to fridge 1"]


@pytest.mark.parametrize("newer", [False, True])
@pytest.mark.parametrize("split", ["valid_seen", "valid_unseen"])
def test_it_wins_alfworld_in_both_wordings(split, newer, tmp_path):
    env = gym.make(ALFWORLD, **real_arguments(ALFWORLD), split=split, strict=True)
    games = [in_newer_wording(path, tmp_path) if newer else path for path in find_games(real("alfworld"), split)]
    wins = [solve(env, env.unwrapped.solver(), options={"game": game})[0] for game in games]
    assert sum(wins) >= 0.95 * len(games) > 120


def test_the_disjoint_splits_share_no_room():
    rooms = {
        split: {path.parent.parent.name.rpartition("-")[2] for path in find_games(real("alfworld"), split)}
        for split in ("train", "disjoint_train", "disjoint_test")
    }
    assert rooms["disjoint_train"] == rooms["train"] - rooms["disjoint_test"] != rooms["train"]


@pytest.mark.parametrize("mode", ["text", "text_rich"])
def test_it_compares_products_and_wins_most_of_webshop(mode):
    report = evaluate(WEBSHOP, env_args=real_arguments(WEBSHOP) | {"observation_mode": mode}, episodes=100)
    assert (report.overall.success_rate > 0.65, report.overall.valid_rate) == (True, 1)
    assert any(one.success and "click[< prev]" in [step.action for step in one.steps] for one in report.episodes)


def test_a_benchmark_without_a_solver_names_its_oracle():
    with pytest.raises(UsageError, match="has an oracle in place of a solver"):
        gymverse_envs.solver(SEARCHQA)


@pytest.mark.parametrize("env_id", [ALFWORLD, WEBSHOP, "GymVerse/Labyrinth-v0"])
def test_a_solver_carries_on_from_mistakes(env_id):
    follows = env_id in (ALFWORLD, WEBSHOP)
    ((pool,),) = load_entries(env_id, real_arguments(env_id) if follows else {})
    waiting = (Trajectory(EpisodeSpec(pool, seed, pool.complexity)) for seed in range(60))
    played = [as_demonstration(one, Prompt()) for one in play_episodes(waiting, ErringAgent(0.15))]
    won = [one for one in played if one.episode.success]
    turns = [turn for one in won for turn in zip(one.replies, one.episode.steps, strict=True)]
    assert len(won) >= (25 if env_id == WEBSHOP else 54)
    assert {step.valid for reply, step in turns if reply.is_mistake} == {False, follows}
    assert 0.03 < sum(reply.is_mistake for reply, _ in turns) / len(turns) < 0.2


def test_lenient_alfworld_takes_articles_and_a_receptacle_at_the_same_spot(tmp_path):
    write_kitchen(tmp_path)
    commands = ["go to the fridge 1", "open fridge 1", "take egg 1 from fridge 1", "go to shelf 2", "go to shelf 2"]
    commands += ["go to shelf 1", "put the egg 1 in the shelf 1"]
    env = gym.make(ALFWORLD, data_dir=tmp_path)
    env.reset(seed=0)
    steps = [env.step(command) for command in commands]
    assert [step[4]["valid"] for step in steps] == [True] * 4 + [False, True, True]
    assert (steps[-2][0], steps[-1][4]["success"]) == ("On the shelf 1, you see nothing.", True)


def test_a_remixed_game_is_new_repeats_by_its_seed_and_can_be_won():
    arguments = real_arguments(ALFWORLD) | {"strict": True}
    remixed, openings = gym.make(ALFWORLD, remix=True, **arguments), []
    for seed in range(40):
        start = {"seed": seed, "options": {"task": seed % 4}}
        opening, info = remixed.reset(**start)
        assert (opening, info) == remixed.reset(**start)
        openings.append(opening)
        assert solve(remixed, gymverse_envs.solver(ALFWORLD, **arguments), **start)[0]
    assert len(set(openings)) > 30
    assert len({opening.partition("Your task")[2] for opening in openings}) > 10
