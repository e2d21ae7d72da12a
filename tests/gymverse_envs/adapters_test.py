"""GEM, TextArena and reasoning-gym, each with the real package."""

import random
import re

import pytest

from gymverse_envs import UsageError, evaluate
from tests.programs import COMPILER, needs

GUESSING = ["gem:game:GuessTheNumber-v0-easy", "textarena:GuessTheNumber-v0"]


@pytest.fixture(autouse=True)
def installed():
    needs(COMPILER)


def halving(most, form):
    def agent(messages):
        low, high = 1, most
        for message in messages[2::2]:
            guess = (low + high) // 2
            low, high = (guess + 1, high) if "is higher" in message["content"] else (low, guess - 1)
        return form.format((low + high) // 2)

    return agent


@pytest.mark.parametrize(
    ("name", "most", "own_form"), [(GUESSING[0], 10, "I say \\boxed{{{}}}."), (GUESSING[1], 20, "I say [{}].")]
)
def test_a_game_is_won_in_our_reply_form_and_in_its_own(name, most, own_form):
    for form in ("<think>[1] \\boxed{{1}}</think><action>{}</action>", "<think>[1]?</think>" + own_form):
        assert evaluate(name, halving(most, form), episodes=10).overall.success_rate == 1


@pytest.mark.parametrize("name", GUESSING)
def test_a_near_miss_is_no_win(name):
    def counting(messages):
        return f"<action>{1 + len(messages) // 2}</action>"

    episodes = evaluate(name, counting, episodes=30).episodes
    assert any(0.5 < episode.total_reward < 1 for episode in episodes)
    assert [one.success for one in episodes] == ["Congratulations" in one.final_observation for one in episodes]


@pytest.mark.parametrize("name", GUESSING)
def test_an_agent_that_never_wins_has_a_rate_of_zero(name):
    assert evaluate(name, lambda messages: "I give up.", episodes=3).overall.success_rate == 0


def test_a_game_that_pays_its_win_in_parts_is_won_just_when_it_says_so():
    episodes = evaluate("gem:game:Mastermind-v0-easy", "random", episodes=40).episodes
    assert {one.success for one in episodes} == {False, True}
    assert [one.success for one in episodes] == ["Congratulations" in one.final_observation for one in episodes]


def test_gems_board_reaches_the_prompt_however_the_environment_is_named():
    from gymverse_envs.adapters.gem import make_gem

    seen = []
    for env in ("gem:game:Sudoku-v0-easy", lambda: make_gem("game:Sudoku-v0-easy")):
        evaluate(env, lambda messages: seen.append(messages[0]["content"]) or "", episodes=1)
    assert seen[0] == seen[1]
    assert re.search(r"R1 +[\d.] ", seen[0])


def test_episodes_that_draw_on_global_generators_stay_apart():
    def played(concurrency):
        report = evaluate("gem:game:Game2048-v0-easy", "random", episodes=4, max_turns=6, concurrency=concurrency)
        return report.episodes

    before = random.getstate()
    assert (played(1), random.getstate()) == (played(4), before)


def test_a_gem_environment_with_a_complexity_has_levels():
    import gem

    class Levelled(gem.Env):
        def __init__(self, complexity=1):
            self.complexity = complexity

        def reset(self, seed=None):
            return "Rules.", {"suffix": f"Say {self.complexity}."}

        def step(self, action):
            return "", float(action == f"\\boxed{{{self.complexity}}}"), True, False, {}

    report = evaluate(Levelled, lambda messages: "3", episodes=2, complexity=[1, 3])
    assert {level: score.successes for (_, level), score in report.scores.items()} == {1: 0, 3: 2}


def test_textarena_names_an_invalid_move_and_refuses_a_game_for_two():
    (episode,) = evaluate(GUESSING[1], lambda messages: "[99]", episodes=1).episodes
    assert ([step.valid for step in episode.steps], episode.success) == ([False, False], False)
    with pytest.raises(UsageError, match="number of players has to be 2"):
        evaluate("textarena:TicTacToe-v0", "random")


@pytest.mark.parametrize("form", ["<action>{}</action>", "So: <answer>{}</answer>", "{}"])
def test_a_reasoning_gym_task_is_scored_by_its_own_scorer(form):
    def adding(messages, off=0):
        terms = re.search(r"problem: (.*) =", messages[0]["content"])[1].replace("- ", "-").replace("+ ", "")
        return form.format(sum(map(int, terms.split())) + off)

    options = {"episodes": 10, "env_args": {"min_terms": 3, "max_terms": 3}}
    assert evaluate("reasoning-gym:chain_sum", adding, **options).overall.success_rate == 1
    assert evaluate("reasoning-gym:chain_sum", lambda messages: adding(messages, 1), **options).overall.successes == 0


@pytest.mark.parametrize("name", ["gem:game:Sudoku-v0-esy", "textarena:GuessTheNumbr-v0", "reasoning-gym:chainsum"])
def test_a_misspelt_name_gets_a_suggestion(name):
    with pytest.raises(UsageError, match="Did you mean"):
        evaluate(name, "random")
