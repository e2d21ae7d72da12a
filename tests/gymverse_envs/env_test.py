import json
import subprocess
import sys

import gymnasium as gym
import pytest

from gymverse_envs import Levels, Outcome, Task, TaskEnv, UsageError, command, list_envs, solver


class Count(Task):
    """Reach four."""

    levels = Levels(size=(1, 10), turns=(6, 6))

    def generate(self, rng):
        self.total, self.budget, self.steps = 0, 1, [-1, 1, 4]

    def goal(self):
        return "Go."

    @command("add {step}", step="steps")
    def add(self, step: int) -> Outcome:
        """Move."""
        self.total += step
        return Outcome.won("Well done.") if self.total == 4 else Outcome(f"At {self.total}.", self.total / 4)

    @command("peek", cost=1)
    def peek(self) -> Outcome:
        """Look."""
        return Outcome("Nothing.")


def run(*actions, **arguments):
    env = TaskEnv(Count, **arguments)
    env.reset(seed=0)
    return [env.step(action) for action in actions]


def test_the_first_observation_is_complete():
    observation, info = TaskEnv(Count).reset(seed=0)
    assert (
        observation
        == "Reach four.\nCommands, one per turn:\n- add STEP: Move.\n- peek: Look. Costs 1.\nGo.\n\nBudget: 1."
    )
    assert info["admissible_actions"] == ("add -1", "add 1", "add 4", "peek")


def test_progress_is_paid_once():
    steps = run("add 1", "add -1", "add 1", "add 1", "add 1", "add 1", reward="dense")
    assert [step[1] for step in steps] == [0.125, 0, 0, 0.125, 0.125, 0.625]


def test_a_win_on_the_last_turn_is_a_win():
    assert run("junk", "add 4", max_turns=2)[-1][1:4] == (1.0, True, False)
    assert run("junk", "add 1", max_turns=2)[-1][1:4] == (0.0, False, True)


def test_terse_feedback_keeps_facts_and_shrinks_verdicts():
    assert [step[0] for step in run("add 1", "add 2", "add -1", "add 4", feedback="terse")] == [
        "At 1.",
        "Invalid.",
        "At 0.",
        "Won.",
    ]


def test_a_spent_budget_refuses_the_command():
    first, second = run("peek", "peek")
    assert first[0] == "Nothing.\nBudget: 0."
    assert "peek" not in first[4]["admissible_actions"]
    assert (second[0], second[4]["valid"]) == ("The budget does not cover that. Use: add STEP", False)


def test_a_level_set_at_reset_stays():
    env = gym.make("GymVerse/Mastermind-v0", render_mode="ansi")
    env.reset(seed=0, options={"complexity": 7})
    observation, info = env.reset(seed=0)
    assert (info["complexity"], env.render()) == (7, observation)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        *(({"complexity": level}, "from 1 to 20") for level in (0, 21, 2.5, "3", True)),
        ({"feedback": "short"}, "'informative', 'terse'"),
        ({"reward": "Dense"}, "'sparse', 'dense'"),
        ({"max_turns": 0}, "max_turns"),
        ({"split": "dev"}, "'train', 'test', 'all'"),
        ({"split": "held out"}, "split of GymVerse/Logic-v0"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(UsageError, match=message):
        gym.make("GymVerse/Logic-v0", **arguments)


def test_a_mixture_plays_its_members_own_episodes():
    mixture = gym.make("GymVerse/Logic-v0", complexity=2)
    drawn = set()
    for seed in range(60):
        start = mixture.reset(seed=seed)
        drawn.add(start[1]["env_id"])
        assert gym.make(start[1]["env_id"], complexity=2).reset(seed=seed) == start
    assert drawn == set(list_envs("logic", "train"))


def test_each_domain_has_eight_to_train_on_and_eight_held_out():
    seen, held_out = (set(gym.make(f"GymVerse/{name}-v0").unwrapped.members) for name in ("ID", "OOD"))
    assert (len(seen), len(held_out), seen | held_out) == (32, 32, set(list_envs()))
    for domain in ("Tool", "Game", "Algo", "Logic"):
        members = gym.make(f"GymVerse/{domain}-v0", split="test").unwrapped.members
        assert (len(members), len(list_envs(domain.lower())), set(members) <= held_out) == (8, 16, True)


def test_a_solver_needs_a_members_id():
    with pytest.raises(UsageError, match="is a mixture"):
        solver("GymVerse/Logic-v0")
    with pytest.raises(UsageError, match="Did you mean GymVerse/Mastermind-v0"):
        solver("mastermind")


def test_levels_spread_evenly_and_must_differ():
    assert [Levels(size=(2, 20)).at(level).size for level in (1, 2, 10)] == [2, 4, 20]
    with pytest.raises(ValueError, match="Two levels are the same"):
        Levels(size=(1, 5))


def test_importing_the_package_imports_no_environment():
    code = "import sys, gymverse_envs; print([name for name in sys.modules if name.startswith('generated_envs.')])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


def test_another_pack_joins_through_its_entry_point_and_a_broken_one_is_left_out(tmp_path):
    (tmp_path / "acme/game").mkdir(parents=True)
    (tmp_path / "acme/__init__.py").touch()
    (tmp_path / "acme/game/count.py").write_text(f"from {__name__} import Count")
    listing = {"name": "Count", "domain": "game", "split": "train"}
    (tmp_path / "acme/pack.json").write_text(json.dumps({"format": 1, "namespace": "Acme", "environments": [listing]}))
    (tmp_path / "acme-1.dist-info").mkdir()
    (tmp_path / "acme-1.dist-info/METADATA").write_text("Name: acme\nVersion: 1\n")
    (tmp_path / "acme-1.dist-info/entry_points.txt").write_text("[gymverse.packs]\nacme = acme\ngone = missing\n")
    code = f"""
import sys; sys.path.append({str(tmp_path)!r})
import gymnasium, gymverse_envs
print(gymnasium.make("Acme/Count-v0").reset(seed=0)[1]["env_id"], len(gymverse_envs.list_envs()))
"""
    result = subprocess.run([sys.executable, "-c", code], text=True, capture_output=True, check=True)
    assert result.stdout.split() == ["Acme/Count-v0", str(len(list_envs()))]
    assert "pack gone was left out" in result.stderr


def test_the_budget_line_leaves_a_grids_column_numbers_above_their_columns():
    env = gym.make("GymVerse/Sokoban-v0")
    opening = env.reset(seed=0)[0]
    for text in (opening, env.step(solver("GymVerse/Sokoban-v0")(opening))[0]):
        assert "   1 2 3 4 5 6\n1| # # # # # #" in text
