"""Reading commands out of replies, through a task that has every kind of argument."""

import json
from typing import Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gymverse_envs import Levels, Outcome, Task, TaskEnv, Verbatim, command


class Desk(Task):
    """Rules."""

    levels = Levels(size=(1, 10), turns=(99, 99))
    tags = ("query",)

    def generate(self, rng):
        self.piles = ["A", "b"]

    def goal(self):
        return "Goal."

    @command("take {count} from {pile}", pile="piles")
    def take(self, count: int, pile: str) -> Outcome:
        """Take some."""
        return Outcome(repr((count, pile)))

    @command("turn {ways}")
    def turn(self, ways: list[Literal["left", "right"]]) -> Outcome:
        """Turn."""
        return Outcome(repr(ways))

    @command("query {text}")
    def query(self, text: Verbatim) -> Outcome:
        """Ask."""
        return Outcome(text)


def step(reply):
    env = TaskEnv(Desk)
    env.reset(seed=0)
    observation, *_, info = env.step(reply)
    return observation, info["action"], info["valid"]


CALL = '{"name": "take", "arguments": {"count": 2, "pile": "a"}}'


@pytest.mark.parametrize(
    "reply",
    [
        "take 2 from a",
        "  TAKE   2\tFrom A. ",
        "`take 2 from a`",
        '"take 2 from a".',
        "take '2' from \"a\"",
        "**take +2 from a**",
        "```text\ntake 2 from a\n```",
        "I could <action>take 1 from b</action>, but <ACTION>\ntake 2 from a.\n</ACTION> is better.",
        "<action> is the tag, so: <action>take 2 from a</action>",
        "<think>maybe <action>take 1 from b</action></think>take 2 from a",
        "<action>take 2 from a</action><think>or <action>take 1 from b</action>",
        "begun in the prompt <action>take 1 from b</action></think>\ntake 2 from a",
        r"First \boxed{take 1 from b}, finally $\boxed{\text{take 2 from a}}$.",
        CALL,
        f"Let me see.\n<tool_call>\n{CALL}\n</tool_call>",
        f"<action>{CALL}</action>",
        json.dumps({"name": "Take", "arguments": json.dumps({"pile": "A", "count": "2"})}),
    ],
)
def test_every_form_is_the_same_action(reply):
    assert step(reply) == ("(2, 'A')", "take 2 from A", True)


@pytest.mark.parametrize(
    "reply",
    [
        "<think><action>take 2 from a</action>",
        "take 2",
        "take 2 from a b",
        "take two from a",
        "take ² from a",
        "take 2.5 from a",
        '{"name": "take", "arguments": {"count": true, "pile": "a"}}',
        '{"name": "take", "arguments": {"count": 2}}',
        '{"name": "take", "arguments": ' + "[" * 100_000,
        "take 2 from a" + " " * 1_000_000,
        None,
    ],
    ids=lambda reply: repr(reply)[:40],
)
def test_these_hold_no_action(reply):
    assert step(reply)[1:] == ("", False)


def test_a_refusal_says_what_would_work():
    assert step("take 2")[0] == "Wrong form. Use: take COUNT from PILE"
    assert step("hello")[0] == "No command found. Use: take COUNT from PILE; turn left|right...; query TEXT"
    assert step("take 2 from z") == ("PILE cannot be z. Choose from: A, b.", "take 2 from z", False)


def test_lists_take_commas_and_brackets():
    assert step("turn [Left, right,left]")[0] == "['left', 'right', 'left']"
    assert step('{"name": "turn", "arguments": {"ways": ["right"]}}')[0] == "['right']"


@pytest.mark.parametrize("form", ["QUERY {}", "<action>query {}</action>", "so <query>{}</query>", "`query {}`"])
def test_free_text_stays_verbatim(form):
    text = "SELECT  \"Name\", 'x' FROM t WHERE a < 1."
    assert step(form.format(text)) == (text, f"query {text}", True)


@given(st.text(min_size=1))
def test_a_tool_call_carries_any_text(text):
    text = f"<action>{text}</action>"
    assert step(json.dumps({"name": "query", "arguments": {"text": text}}))[0] == text


PIECES = ["take", "turn", "query", "2", "from", "a", "left", " ", "<action>", "</action>", "<think>", "</think>"]


@given(st.lists(st.sampled_from([*PIECES, "\\boxed{", "}", '"', "`", CALL]) | st.text(max_size=3)).map("".join))
def test_no_reply_raises_and_an_action_is_read_back_as_itself(reply):
    result = step(reply)
    assert result[1] or not result[2]
    if result[1].startswith(("take", "turn")):
        assert step(result[1]) == result


def test_the_tool_schema_comes_from_the_declaration():
    take, turn, _ = (declared.schema()["function"] for declared in Desk._commands)
    assert (take["name"], take["description"]) == ("take", "take COUNT from PILE: Take some.")
    assert take["parameters"]["properties"] == {"count": {"type": "integer"}, "pile": {"type": "string"}}
    assert turn["parameters"]["properties"]["ways"]["items"] == {"type": "string", "enum": ["left", "right"]}


def test_a_range_refuses_with_its_ends():
    class Dial(Desk):
        """Rules."""

        marks = range(2, 90)

        @command("dial {mark}", mark="marks")
        def dial(self, mark: int) -> Outcome:
            """Dial."""
            return Outcome("Done.")

    env = TaskEnv(Dial)
    env.reset(seed=0)
    assert [env.step(f"dial {mark}")[0] for mark in (89, 90)] == ["Done.", "MARK cannot be 90. Choose from 2 to 89."]
