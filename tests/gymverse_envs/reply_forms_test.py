"""Replies as models really write them. Each is played as it was meant, or refused: never as another move."""

import gymnasium as gym
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gymverse_envs import evaluate
from gymverse_envs.core.replies import MAX_REPLY_CHARACTERS, finished_part
from tests.benchmark_data import ALFWORLD, SEARCHQA, WEBSHOP, own_arguments
from tests.toy_envs import Plain

FORMS = [
    "Action: {}",
    "Thought: try it.\n**Action:** {}",
    "Thought: try it. Action: {}",
    "**Action**: `{}`",
    "Action 3:\n{}\n\nThat should work.",
    "Next action: {}\nIt tells me more.",
    "<action>{}",
    "<action>{}</",
    "<Action >{}</action>",
    "<action>Action: {}</action>",
    "Let me try.\n```\n{}\n```",
    "```plain\n{}\n```\nThat should work.",
    "Let me try this:\n{}",
    "{}\nThat should work.",
    "> {}",
    "<action>{}</action>\nI put my command in <action></action> tags.",
    "<action>{}</action> It is in the `<action>` tag, as in <action>your action</action>.",
    "<action>{other}</action> is bad. Final: <action>{}",
    "Maybe <action>{other}</action>? No.\nAction: {}",
    "Action: {other}\nNo, wait.\nAction: {}",
    "<thinking>Maybe <action>{other}</action></thinking>\n{}",
    "[THINK]Action: {other}[/THINK]{}",
    "<action>{}</action>\nObservation: 1 exact\n<action>{other}</action>",
    "<action>{}</action><observation>1 exact</observation><action>{other}</action>",
    "<action>{}\n**Observation 2:** 1 exact\n<action>{other}</action>",
    "Action: {}\r\nObservation: 1 exact\r\nAction: {other}",
    "{}\nObservation: 1 exact\nAction: {other}",
    "{}<|im_end|>\n<|im_start|>user\nfine<|im_end|>\n<action>{other}</action>",
    "Observation: nothing yet.\nSo <action>{}</action>",
    '{{"thought": "so", "action": "{}"}}',
]
UNCLEAR = [
    "<action>{other}</action> No, rather:\n```\n{}\n```",
    "<action>{other}</action> No, rather\n{}",
    "{other}\nNo, wait: {} is better.",
    "I could play either:\n{other}\n{}\nWhich?",
    "<action>{other}</action> is bad. Final: <action>",
    "<thinking>Maybe <action>{other}</action>",
]
MOVES = {
    "GymVerse/Mastermind-v0": ("guess abca", "guess bbbb"),
    ALFWORLD: ("go to fridge 1", "go to shelf 1"),
    WEBSHOP: ("search[stone mug]", "search[scarf]"),
    SEARCHQA: ("search old mill", "answer Lyon"),
}


def played(env_id, reply, folder=None, **arguments):
    arguments |= own_arguments(env_id, folder) if folder and env_id in (ALFWORLD, WEBSHOP, SEARCHQA) else {}
    env = gym.make(env_id, **arguments or {"complexity": 5})
    env.reset(seed=0)
    return env.step(reply)[4]["action"]


@pytest.mark.parametrize("env_id", MOVES)
def test_ordinary_forms_are_played_and_unclear_ones_refused(env_id, tmp_path):
    meant, other = MOVES[env_id]
    arguments = own_arguments(env_id, tmp_path) if env_id in (ALFWORLD, WEBSHOP, SEARCHQA) else {}
    found = {form: played(env_id, form.format(meant, other=other), **arguments) for form in FORMS + UNCLEAR}
    assert found == dict.fromkeys(FORMS, meant) | dict.fromkeys(UNCLEAR, "")


@pytest.mark.parametrize(
    "reply",
    [
        '{"name": "guess", "parameters": {"code": "abca"}}',
        '<|python_tag|>{"name": "guess", "parameters": {"code": "abca"}}<|eom_id|>',
        '{"type": "function", "function": {"name": "guess", "arguments": {"code": "abca"}}}',
        "<tool_call>\n<function=guess>\n<parameter=code>\nabca\n</parameter>\n</function>\n</tool_call>",
        '<function=guess>{"code": "abca"}</function>',
        '<invoke name="guess"><parameter name="code">abca</parameter></invoke>',
        "<tool_call>guess\n<arg_key>code</arg_key>\n<arg_value>abca</arg_value>\n</tool_call>",
        'guess(code="abca")',
        "Action: guess\nAction Input: abca",
        "<answer>guess abca</answer>",
        '{"name": "guess", "arguments": {"code": "abca"}}\n<tool_response>1</tool_response>\nAction: guess bbbb',
    ],
)
def test_calls_in_every_syntax(reply):
    assert played("GymVerse/Mastermind-v0", reply) == "guess abca"


@pytest.mark.parametrize(
    ("reply", "action"),
    [
        ("<search>q</search><information>made up</information><answer>Lyon</answer>", "search q"),
        ("<information>quoted</information> So: <answer>Lyon</answer>", "answer Lyon"),
        ("<answer>Ash</answer> I put it between `<answer>` and `</answer>`.", "answer Ash"),
        ("<answer>Ash</answer> It is between <answer> and </answer>.", "answer Ash"),
        ("<answer>My Way</answer>", "answer My Way"),
        ("I know it. <answer>Ash", "answer Ash"),
        ("Final answer: Ash", "answer Ash"),
        ("Thought: hm.\nAction: Search[old mill]", "search old mill"),
        ("<action>Answer Ash</action>", "answer Ash"),
        ("Answer is unclear, I need more.", ""),
        ("answer is unclear", ""),
        ("Search results show nothing.\nI am stuck.", ""),
        ("I will write <answer> once I know it.", ""),
    ],
)
def test_search_qa(reply, action, tmp_path):
    assert played(SEARCHQA, reply, tmp_path) == action


@given(st.sampled_from(FORMS), st.integers(0, 70))
def test_a_reply_that_is_cut_off_never_becomes_a_shorter_command(form, length):
    reply = form.format("guess abca", other="guess abca")[:length]
    assert played("GymVerse/Mastermind-v0", finished_part(reply, is_free_text=False)) in ("", "guess abca")


@pytest.mark.parametrize("reply", ["<action>yes", "<action>yes</action>\nObservation: no\n<action>no</action>"])
def test_other_peoples_environments_get_the_same_tag(reply):
    assert evaluate(Plain, lambda messages: reply, episodes=1).overall.success_rate == 1


@pytest.mark.parametrize(
    "piece",
    [
        "<action>",
        "Action: ",
        "\nObservation: ",
        "```",
        "\n",
        " ",
        '{"name": ',
        "<function=a>",
        "guess a\n",
        "</",
        '"action": "',
    ],
)
def test_the_longest_reply_is_read_without_a_hang(piece):
    reply = (piece * (MAX_REPLY_CHARACTERS // len(piece) - 40)) + "\n\n<action>guess abca</action>"
    assert played("GymVerse/Mastermind-v0", reply) in ("guess abca", "guess a", "")
