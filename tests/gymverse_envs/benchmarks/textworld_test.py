import re
import shutil

import gymnasium as gym
import pytest

from gymverse_envs import UsageError
from tests.benchmark_data import TEXTWORLD, play
from tests.programs import COMPILER, needs


@pytest.fixture(autouse=True)
def compiled():
    needs(COMPILER)


@pytest.fixture
def game(tmp_path):
    from gymverse_envs.benchmarks.textworld.making import generated

    return shutil.copytree(generated("cooking", "train", 1, 0).parent, tmp_path / "games") / "game.z8"


@pytest.mark.filterwarnings("ignore:Game .* is not fully supported")
def test_a_users_game_reads_as_in_textworld_and_pays_its_score(game):
    import textworld

    env = gym.make(TEXTWORLD, games=game.parent, reward="score").unwrapped
    theirs = textworld.start(str(game), textworld.EnvInfos(admissible_commands=True))
    assert env.reset()[0] == theirs.reset().feedback
    rewards = []
    for action in ["take moon", "i", *env.oracle()]:
        observation, reward, *_, info = env.step(action.upper() + ".")
        assert (observation, info["valid"]) == (theirs.step(action)[0].feedback, action != "take moon")
        rewards += [reward] if reward else []
    assert rewards == pytest.approx([1 / 3] * 3)


def test_a_game_can_be_lost(game):
    env = gym.make(TEXTWORLD, games=game).unwrapped
    env.reset()
    food = next(re.match("take (.*) from", action)[1] for action in env.oracle() if action.startswith("take"))
    _, reward, terminated, _, info = play(env, ["take " + food, "eat " + food])
    assert (reward, terminated, info["success"]) == (0, True, False)


@pytest.mark.parametrize(
    "command", ["save", "script", "quit", "restart", "undo", "print_state", "look. save", "look then save", "i, save"]
)
def test_the_interpreters_own_commands_are_not_passed_on(game, command, monkeypatch):
    env = gym.make(TEXTWORLD, games=game).unwrapped
    env.reset()
    monkeypatch.setattr(env._play, "_engine", None)
    assert env.step(command)[0] == "That is not one command with a verb that this game knows."


@pytest.mark.parametrize(("suffix", "kept"), [(".z8", 0), (".z8", 5000), (".json", 50)])
def test_a_damaged_game_is_named(game, suffix, kept):
    path = game.with_suffix(suffix)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(UsageError, match=re.escape(str(game))):
        gym.make(TEXTWORLD, games=game).reset()


@pytest.mark.parametrize("kind", ["coin", "treasure"])
@pytest.mark.slow
def test_generated_games_are_won_and_kept(kind, monkeypatch):
    env = gym.make(TEXTWORLD, kind=kind, split="test", complexity=2).unwrapped
    opening, info = env.reset(seed=0)
    assert (env.num_tasks, info["task"] % 10) == (100, 1)
    assert play(env, env.oracle())[4]["success"]
    monkeypatch.setattr("subprocess.run", None)
    assert env.reset(seed=0)[0] == opening


@pytest.mark.slow
def test_a_game_is_the_same_wherever_it_is_made(game, tmp_path, monkeypatch):
    monkeypatch.setenv("GYMVERSE_CACHE", str(tmp_path / "other"))
    anew, kept = gym.make(TEXTWORLD, games_per_level=1), gym.make(TEXTWORLD, games=game)
    assert anew.reset(options={"task": 0})[0] == kept.reset()[0]
