"""Episodes as conversations: what an agent is sent, and what becomes of its tool calls."""

import json
from itertools import pairwise

import pytest

from gymverse_envs import Prompt, evaluate, list_envs, tool_schemas
from gymverse_envs.cli.main import main
from tests.benchmark_data import ALFWORLD, SEARCHQA, WEBSHOP, own_arguments
from tests.toy_envs import Endless, Plain, Walk

MASTERMIND = "GymVerse/Mastermind-v0"


def call(name, arguments, number=0):
    return {"id": f"call_{number}", "type": "function", "function": {"name": name, "arguments": arguments}}


def play(endpoint, env, **options):
    (episode,) = evaluate(env, "openai:m", base_url=endpoint.url, episodes=1, **options).episodes
    return episode, [request["messages"] for request in endpoint.requests]


def test_each_turn_adds_the_reply_and_the_observation(endpoint):
    endpoint.answer = lambda messages: f"Thought {len(messages)}. <action>GUESS AA</action>"
    episode, sent = play(endpoint, MASTERMIND, complexity=9, max_turns=3)
    for turn, (before, after) in enumerate(pairwise(sent)):
        assert after == [
            *before,
            {"role": "assistant", "content": episode.steps[turn].response},
            {"role": "user", "content": episode.steps[turn + 1].observation},
        ]
    assert sent[0] == [{"role": "user", "content": f"{episode.steps[0].observation}\n{Prompt().reply_format}"}]
    assert len(sent) == 3


class Briefed(Walk):
    def reset(self, *, seed=None):
        observation, info = super().reset(seed=seed)
        return observation, info | {"system_prompt": "You walk."}


@pytest.mark.parametrize("layout", ["chat", "window"])
def test_an_environments_system_prompt_follows_the_users_and_reasoning_is_asked_for(endpoint, layout):
    _, sent = play(endpoint, Briefed, prompt=Prompt(system="Be brief."), layout=layout, reasoning=True)
    assert {json.dumps(messages[0]) for messages in sent} == {
        '{"role": "system", "content": "Be brief.\\n\\nYou walk."}'
    }
    assert json.dumps(sent[-1]).count("<think></think>") == 1
    assert "Possible actions: go a; go b; go c" in sent[-1][-1]["content"]


def test_the_list_of_actions_can_be_left_out_and_a_task_is_said_once(endpoint, tmp_path):
    episode, sent = play(
        endpoint, {"id": ALFWORLD, "kwargs": own_arguments(ALFWORLD, tmp_path)}, list_actions=False, max_turns=2
    )
    assert (json.dumps(sent[-1]).count(episode.task), "Possible actions" in json.dumps(sent)) == (1, False)


def test_a_call_is_the_action_and_the_observation_its_result(endpoint):
    said = {"content": None, "reasoning_content": "Hm.", "tool_calls": [call("guess", '{"code": "aa"}')]}
    endpoint.answer = lambda messages: said
    episode, sent = play(endpoint, MASTERMIND, tools=True, max_turns=2)
    assert endpoint.requests[0]["tools"] == tool_schemas(MASTERMIND)
    assert [(step.action, step.valid) for step in episode.steps] == [("guess aa", True)] * 2
    assert sent[1][1:] == [
        {"role": "assistant", **said, "content": ""},
        {"role": "tool", "tool_call_id": "call_0", "name": "guess", "content": episode.steps[1].observation},
    ]
    assert "<action>" not in sent[0][0]["content"]


@pytest.mark.parametrize(
    ("calls", "complaint"),
    [
        ([call("act", '{"command": "yes"')], "not a valid JSON object. act takes command."),
        ([call("act", '["yes"]')], "not a valid JSON object"),
        ([call("act", '{"word": "yes"}')], "Wrong arguments. act takes command."),
        ([call("act", '{"command": 1}')], "must be a string"),
        ([call("say", '{"command": "yes"}')], "no tool 'say'. Call one of: act."),
        ([call("act", '{"command": "yes"}', number) for number in (0, 1)], "2 calls at once, so none was run"),
        ([], "You called no tool"),
    ],
)
def test_a_faulty_call_costs_a_turn_and_is_told_what_was_wrong(endpoint, calls, complaint):
    heard, right = [], [call("act", '{"command": "yes"}')]
    endpoint.answer = lambda messages: {"content": "yes", "tool_calls": right if messages[1:] else calls}
    episode, sent = play(endpoint, lambda: Plain(heard), tools=True)
    assert (heard, episode.success, [step.valid for step in episode.steps]) == (["yes"], True, [False, True])
    _, said, *answers = sent[1]
    assert [answer.get("tool_call_id") for answer in answers] == ([one["id"] for one in calls] or [None])
    assert all(complaint in answer["content"] for answer in answers)
    assert all(isinstance(json.loads(one["function"]["arguments"]), dict) for one in said.get("tool_calls", ()))


def test_a_function_may_take_the_tools_and_answer_with_a_message_or_json():
    def agent(messages, tools):
        name = tools[0]["function"]["name"]
        return {"tool_calls": [call(name, {"command": "yes"})]}

    for function in (agent, lambda messages: '{"name": "act", "arguments": {"command": "yes"}}'):
        assert evaluate(Plain, function, episodes=1, tools=True).overall.successes == 1


def test_every_solver_wins_by_tool_calls_with_the_same_actions(tmp_path):
    benchmarks = [{"id": name, "kwargs": own_arguments(name, tmp_path)} for name in (ALFWORLD, WEBSHOP, SEARCHQA)]
    by_text, by_call = (
        evaluate([*list_envs(), *benchmarks], episodes=1, complexity=4, tools=tools).episodes for tools in (False, True)
    )
    for expected, found in zip(by_text, by_call, strict=True):
        assert found.success
        assert [step.action for step in found.steps] == [step.action for step in expected.steps]
        assert all(json.loads(step.response).keys() == {"name", "arguments"} for step in found.steps)


def test_a_conversation_that_outgrows_the_endpoint_drops_half_its_turns_and_says_so(endpoint):
    endpoint.most_messages = 9
    report = evaluate(Endless, "openai:m", base_url=endpoint.url, episodes=1, max_turns=9)
    assert [step.dropped_turns for step in report.episodes[0].steps] == [None] * 5 + [3] * 3 + [6]
    assert "dropped their oldest turns to fit the context: 1." in str(report)
    assert all(request["messages"][0]["content"].startswith("Say yes.") for request in endpoint.requests)
    endpoint.most_messages = 0
    score = evaluate(Endless, "openai:m", base_url=endpoint.url, episodes=1).overall
    assert (score.errors, score.success_rate) == (0, 0)


def test_demos_follow_the_layout_and_carry_their_tools(tmp_path):
    def last_line(*flags):
        path = tmp_path / f"{flags}.jsonl"
        assert main(["demos", MASTERMIND, "--episodes=1", "--complexity=3", f"--out={path}", *flags]) == 0
        return json.loads(path.read_text().splitlines()[-1])

    assert len(last_line("--layout=window")["prompt"]) == 1
    line = last_line("--tools")
    assert line["tools"] == tool_schemas(MASTERMIND)
    assert [message["role"] for message in line["prompt"][:3]] == ["user", "assistant", "tool"]
    assert line["completion"][0]["tool_calls"][0]["function"]["arguments"].keys() == {"code"}
