"""A reported rate is the true one, or there is none."""

import json
import sys
from functools import partial
from random import Random

import pytest

from gymverse_envs import Prompt, UsageError, evaluate, read_episodes
from gymverse_envs.serving.run_index import RunIndex
from tests.benchmark_data import ALFWORLD, SEARCHQA, WEBSHOP, own_arguments, write_kitchen, write_lines
from tests.toy_envs import Fragile, Plain

GAME = "GymVerse/Mastermind-v0"


class Paying(Plain):
    """Ends at once, pays by the seed, and does not say who has won."""

    def __init__(self, pay=(0.3, 0.3, 0.3, 1.0), info=None, observation="Over."):
        self.pay, self.info, self.observation = pay, info or {}, observation

    def reset(self, *, seed=None):
        self.reward = self.pay[seed % len(self.pay)]
        return "Say anything.", {}

    def step(self, action):
        return self.observation, self.reward, True, False, self.info


class Race(Plain):
    """Is won by a first reply of yes. Any other leads to three more turns and a defeat."""

    def reset(self, *, seed=None):
        self.turn = 0
        return "Well?", {}

    def step(self, action):
        self.turn += 1
        won = self.turn == 1 and action == "yes"
        return f"Turn {self.turn}.", float(won), won or self.turn == 4, False, {"success": won}


@pytest.mark.parametrize(
    ("pay", "rate", "reward"),
    [((0.3, 0.3, 0.3, 1), 0.25, 0.475), ((0,), 0, 0), ((0.3,), None, 0.3), ((3, 10), None, 6.5), ((-1, 0), None, -0.5)],
)
def test_part_credit_is_no_win_and_another_scale_gives_the_reward_alone(pay, rate, reward, tmp_path):
    report = evaluate(partial(Paying, pay), "random", episodes=8, out=tmp_path)
    assert (report.overall.success_rate, report.overall.mean_reward) == (rate, pytest.approx(reward))
    (index := RunIndex(tmp_path)).catch_up(60)
    assert index.summary()["has_rate"] == (rate is not None)


@pytest.mark.parametrize("name", ["success", "valid"])
def test_text_is_no_flag(name):
    report = evaluate(partial(Paying, info={name: "False"}), "random", episodes=1)
    assert report.overall.success_rate is None
    assert f"""info["{name}"] must be True or False, not 'False'""" in report.notes[-1]


def test_a_huge_reward_and_no_last_observation_are_handled():
    score = evaluate(partial(Paying, (1e200,), {"success": True}, None), "random", episodes=2).overall
    assert (score.success_rate, score.mean_reward) == (1, 1e200)


def test_an_error_leaves_no_rate_and_an_interval_that_allows_for_it():
    score = evaluate(Fragile, "random", episodes=100).overall
    assert (score.errors, score.successes, score.success_rate, score.mean_reward) == (50, 50, None, None)
    assert score.confidence_interval == pytest.approx((0.404, 1), abs=1e-3)


@pytest.mark.parametrize("stop", [TimeoutError, KeyboardInterrupt])
def test_broken_off_episodes_go_on_so_that_reruns_add_no_wins(stop, tmp_path):
    rng, first_replies = Random(0), []

    def agent(messages):
        if len(messages) > 1 and rng.random() < 0.4:
            raise stop
        if len(messages) == 1:
            first_replies.append("yes" if rng.random() < 0.3 else "no")
        return first_replies[-1]

    for _ in range(200):
        try:
            if not (report := evaluate(Race, agent, episodes=12, out=tmp_path)).overall.errors:
                break
        except KeyboardInterrupt:
            pass
    assert (len(first_replies), report.overall.success_rate) == (12, first_replies.count("yes") / 12)
    assert len(read_episodes(tmp_path)) == 12


def test_the_reply_on_which_an_environment_failed_is_not_asked_for_again(tmp_path):
    asked = []
    for _ in range(2):
        report = evaluate(partial(Fragile, True), lambda messages: asked.append(1) or "go", episodes=2, out=tmp_path)
    assert (len(asked), report.overall.errors) == (4, 2)


@pytest.mark.parametrize(
    ("message", "reason", "action", "note"),
    [
        ({"content": None}, "length", "", "Replies cut off at the token limit: 1 of 1."),
        ({"content": "<action>guess ab"}, "length", "", "cut off"),
        ({"content": "<action>guess ab</action> since"}, "length", "guess ab", "cut off"),
        ({"content": None}, "content_filter", "", "Replies stopped by a content filter: 1 of 1."),
        ({"content": None, "refusal": "No."}, "stop", "", "content filter"),
        ({"content": [{"type": "text", "text": "guess ab"}]}, "stop", "guess ab", ""),
        ({"tool_calls": [{"function": {"name": "guess", "arguments": '{"code": "ab"}'}}]}, "stop", "guess ab", ""),
    ],
)
def test_an_endpoints_replies_have_no_cap_and_unfinished_ones_are_named(endpoint, message, reason, action, note):
    endpoint.answer, endpoint.finish_reason = lambda messages: message, reason
    report = evaluate(GAME, "openai:m", base_url=endpoint.url, episodes=1, max_turns=1)
    assert not any("tokens" in name for name in endpoint.requests[0])
    assert (report.episodes[0].steps[0].action, len(report.notes)) == (action, bool(note))
    assert note in str(report)


def saying(word):
    return lambda messages: word


class Sayer:
    def __init__(self, word):
        self.settings = {"word": word}

    def __call__(self, messages):
        return self.settings["word"]


@pytest.mark.parametrize(
    ("first", "same", "other"),
    [
        (lambda messages: "yes", lambda messages: "yes", lambda messages: "no"),
        (saying("yes"), saying("yes"), saying("no")),
        (Sayer("yes"), Sayer("yes"), Sayer("no")),
        tuple(partial(lambda word, messages: word, word) for word in ("yes", "yes", "no")),
    ],
)
def test_another_agent_of_the_same_name_is_refused(tmp_path, first, same, other):
    evaluate(Plain, first, episodes=2, out=tmp_path)
    assert f"Episodes reused from {tmp_path}: 2 of 2." in str(evaluate(Plain, same, episodes=2, out=tmp_path))
    with pytest.raises(UsageError, match="the agent has changed"):
        evaluate(Plain, other, episodes=2, out=tmp_path)
    assert evaluate(Plain, other, episodes=2, out=tmp_path, reuse=True).setup["reused"] == 2


def test_another_server_behind_the_same_name_is_refused(endpoint, tmp_path):
    evaluate(Plain, "openai:m", base_url=endpoint.url, episodes=1, out=tmp_path)
    with pytest.raises(UsageError, match="the agent has changed"):
        evaluate(Plain, "openai:m", base_url=f"{endpoint.url}/other", episodes=1, out=tmp_path)


def test_an_edit_to_what_an_environment_imports_is_refused(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "quiz_word.py").write_text("WORD = 'yes'")
    source = "from tests.toy_envs import Plain\ndef make():\n    import quiz_word\n    return Plain()"
    (tmp_path / "quiz_env.py").write_text(source)
    evaluate("quiz_env:make", "random", episodes=1, out=tmp_path / "out")
    assert evaluate("quiz_env:make", "random", episodes=1, out=tmp_path / "out").setup["reused"] == 1
    (tmp_path / "quiz_word.py").write_text("WORD = 'no'")
    with pytest.raises(UsageError, match="quiz_env:make has changed"):
        evaluate("quiz_env:make", "random", episodes=1, out=tmp_path / "out")
    del sys.modules["quiz_env"], sys.modules["quiz_word"]


def test_edited_questions_are_refused(tmp_path):
    arguments = own_arguments(SEARCHQA, tmp_path)
    evaluate(SEARCHQA, env_args=arguments, out=tmp_path / "out")
    write_lines(tmp_path / "questions.jsonl", [{"question": "Why", "golden_answers": ["So"]}] * 2)
    with pytest.raises(UsageError, match="has changed"):
        evaluate(SEARCHQA, env_args=arguments, out=tmp_path / "out")


def test_a_benchmark_is_held_out_and_scored_as_published_and_the_report_says_so(tmp_path):
    for split in ("train", "valid_unseen"):
        write_kitchen(tmp_path, hot=split != "train", split=split)
    play = partial(evaluate, ALFWORLD, saying("Go to the fridge 1."), max_turns=1, prompt=Prompt(list_actions=False))
    report = play(env_args={"data_dir": str(tmp_path)})
    assert (report.episodes[0].task_type, report.overall.valid_rate) == ("heat", 0)
    assert str(report).splitlines()[-3:] == [
        "Agent: <lambda>, seed 0, max_turns 1.",
        "Prompt: chat, list_actions False.",
        f"Split of {ALFWORLD}: valid_unseen. Scoring: strict commands, as published.",
    ]
    report = play(env_args={"data_dir": str(tmp_path), "split": "train", "strict": False})
    assert (report.episodes[0].task_type, report.overall.valid_rate) == ("pick", 1)
    assert "train. Scoring: lenient" in str(report)


def test_an_oracle_and_the_remaining_differences_are_named(tmp_path):
    envs = [{"id": name, "kwargs": own_arguments(name, tmp_path)} for name in (SEARCHQA, WEBSHOP)]
    setup = json.loads(json.dumps(evaluate(envs, episodes=1).to_dict()))["setup"]
    assert setup["agent"] == f"solver, which in {SEARCHQA} is an oracle that sees hidden state"
    assert "bm25s" in setup["environments"][WEBSHOP]["scoring"]
    assert setup["environments"][SEARCHQA]["scoring"].startswith("exact match as published")


@pytest.mark.parametrize(
    ("known", "answer", "wins"),
    [
        ("['Rhine', 'Rhein']", "Rhein", True),
        ('["Rhine"]', "rhine", True),
        ("[REC]", "REC", True),
        ([1945.0], "1945", True),
        ([2.5], "2.5", True),
        (["A"], "?", False),
        (["A"], "the", False),
        (["A"], "a", True),
        ([""], "?", False),
    ],
)
def test_known_answers_as_spreadsheets_save_them(tmp_path, known, answer, wins):
    arguments = own_arguments(SEARCHQA, tmp_path)
    write_lines(tmp_path / "questions.jsonl", [{"question": "Which", "golden_answers": known}])
    assert evaluate(SEARCHQA, saying(f"<answer>{answer}</answer>"), env_args=arguments).overall.success_rate == wins


@pytest.mark.parametrize("known", ["['Rhine' 'Rhein']", "[]", [float("nan")], "['a', 'b' c']"])
def test_known_answers_that_cannot_be_read_are_refused_by_name(tmp_path, known):
    arguments = own_arguments(SEARCHQA, tmp_path)
    write_lines(tmp_path / "questions.jsonl", [{"question": "Which", "golden_answers": known}])
    with pytest.raises(UsageError, match=r"Line 1 .* Its golden_answers"):
        evaluate(SEARCHQA, env_args=arguments)
