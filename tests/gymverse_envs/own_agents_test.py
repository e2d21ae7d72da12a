"""The user's own agents, repeats, and the totals of a report."""

import asyncio
import json
from collections import Counter
from itertools import count

import pytest

from gymverse_envs import UsageError, evaluate, list_envs
from gymverse_envs.cli.main import main
from gymverse_envs.evaluation.report import wilson

GAME = "GymVerse/Mastermind-v0"


class Echo:
    """Shows its seed, and is won by yes."""

    def reset(self, seed):
        return f"seed {seed}", {}

    def step(self, action):
        return "", float(action == "yes"), True, False, {"success": action == "yes"}


def test_an_agent_is_named_by_its_file(tmp_path, capsys):
    (file := tmp_path / "mine.py").write_text("async def agent(messages): return messages[0]['content']\nnumber = 3")
    command = ["eval", GAME, "--system", "guess ab", "--episodes=2", "--json", "--agent"]
    assert main([*command, f"{file}:agent"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["setup"]["agent"], report["overall"]["valid_rate"]) == (f"{file}:agent", 1)
    for agent, message in [
        (f"{file}:number", "must be a function"),
        (f"{file}:agnt", "mean agent"),
        ("opnai:m", "mean open"),
    ]:
        assert (main([*command, agent]), message in capsys.readouterr().err) == (2, True)


def test_async_agents_wait_together_on_one_loop():
    loops, barrier = set(), asyncio.Barrier(4)

    async def agent(messages):
        loops.add(asyncio.get_running_loop())
        await asyncio.wait_for(barrier.wait(), 60)
        return "yes"

    assert (evaluate(Echo, agent, episodes=4).overall.successes, len(loops)) == (4, 1)


@pytest.mark.parametrize("is_class", [False, True])
def test_a_factory_makes_an_agent_for_each_episode_and_can_get_the_tools(is_class):
    class Agent:
        def __init__(self, tools):
            self.name, self.codes = tools[0]["function"]["name"], iter(["aaaa", "bbbb"])

        def __call__(self, messages):
            return json.dumps({"name": self.name, "arguments": {"code": next(self.codes)}})

    factory = Agent if is_class else lambda tools: Agent(tools)
    report = evaluate(GAME, factory, episodes=3, complexity=5, tools=True, max_turns=2, concurrency=3)
    assert [[step.action for step in one.steps] for one in report.episodes] == [["guess aaaa", "guess bbbb"]] * 3
    with pytest.raises(UsageError, match="is a factory, and must return a function"):
        evaluate(GAME, lambda: "guess ab")


def test_an_endpoint_gets_the_extra_body_and_its_tokens_are_added_up(endpoint, tmp_path):
    options = {"base_url": endpoint.url, "episodes": 3, "out": tmp_path}
    report = evaluate(Echo, "openai:m", extra_body={"top_k": 20, "api_key": "very-private"}, **options)
    assert {(request["top_k"], request["api_key"]) for request in endpoint.requests} == {(20, "very-private")}
    assert "Tokens: 33 in prompts and 9 in replies." in str(report)
    assert "very-private" not in str(report) + (tmp_path / "settings.json").read_text()
    with pytest.raises(UsageError, match="top_k 20, not 5"):
        evaluate(Echo, "openai:m", extra_body={"top_k": 5, "api_key": "very-private"}, **options)


def test_repeats_give_both_pass_rates_and_count_as_one_trial(tmp_path):
    replies, calls = ["yes"] * 4 + ["no", "yes", "no", "no"] + ["no"] * 4, count()
    options = {"episodes": 3, "repeats": 4, "out": tmp_path, "reuse": True}
    report = evaluate(Echo, lambda messages: replies[next(calls)], **options)
    assert report.passes == {"pass@4": 2 / 3, "pass^4": 1 / 3}
    assert report.passes.items() <= report.to_dict()["results"][0].items()
    assert (report.overall.success_rate, report.overall.confidence_interval) == (5 / 12, wilson(5 / 4, 3))
    assert str(report).splitlines()[0].split()[-2:] == ["pass@4", "pass^4"]
    assert evaluate(Echo, lambda messages: 1 / 0, **options).episodes == report.episodes


def test_random_play_differs_between_repeats_of_one_instance():
    episodes = evaluate(GAME, "random", episodes=1, repeats=3, complexity=5).episodes
    assert (len({one.instance for one in episodes}), len({one.steps[0].action for one in episodes})) == (1, 3)


def test_the_whole_suite_is_played_and_summed_up_by_domain_and_split():
    suite = ["GymVerse/ID-v0", "GymVerse/OOD-v0"]
    report = evaluate(suite, "random", max_turns=1)
    assert Counter(episode.name for episode in report.episodes) == dict.fromkeys(list_envs(), 1)
    assert {kind: {name: score.episodes for name, score in own.items()} for kind, own in report.subtotals.items()} == {
        "domain": dict.fromkeys(("algo", "game", "logic", "tool"), 16),
        "split": {"test": 32, "train": 32},
    }
    assert "than episodes: 24 of 64." in str(evaluate(suite, "random", max_turns=1, episodes=20))
