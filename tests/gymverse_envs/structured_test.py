"""Commands that take what real tools take, in a task without levels."""

import json
from dataclasses import dataclass
from typing import Literal, NotRequired, TypedDict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from transformers.utils import get_json_schema

from gymverse_envs import (
    Outcome,
    Task,
    TaskEnv,
    UsageError,
    Verbatim,
    as_trl_environment,
    command,
    evaluate,
    tool_schemas,
)
from gymverse_envs.core.tools import call_for


class Address(TypedDict):
    city: str
    floor: NotRequired[int]


@dataclass
class Item:
    name: str
    price: float = 1.0


class Office(Task):
    """Run an office."""

    def generate(self, rng):
        self.people, self.got = ["Ann", "Bo"], None

    def goal(self):
        return "Pay 2.5."

    @command("pay {amount} {at_once}")
    def pay(self, amount: float, at_once: bool = False):
        """Pay."""
        self.got = amount, at_once
        return Outcome.won("Paid.") if amount == 2.5 else Outcome("No.")

    @command("mail {to} {subject} {body}", to="people")
    def mail(self, to: str, subject: Verbatim, body: Verbatim):
        """Write."""
        self.got = to, subject, body
        return Outcome("Sent.")

    @command("ship {items} to {address}")
    def ship(self, items: list[Item], address: Address):
        """Ship."""
        self.got = items, address
        return Outcome("Shipped.")

    @command("list files {limit} {order} for {owner}", owner="people")
    def files(self, limit: int | None = 10, order: Literal["New", "Old"] = "New", owner: str | None = None):
        """List."""
        self.got = limit, order, owner
        return Outcome("None.")


def play(action):
    """What the method got. The action that is recorded must mean the same."""
    env, again = TaskEnv(Office), TaskEnv(Office)
    env.reset(seed=0), again.reset(seed=0)
    info = env.step(action)[-1]
    if info["valid"]:
        assert again.step(info["action"])[-1]["action"] == info["action"]
        assert again._play.task.got == env._play.task.got
    return env._play.task.got


def call(name, **arguments):
    return json.dumps({"name": name, "arguments": arguments})


@pytest.mark.parametrize(
    ("action", "wanted"),
    [
        ("pay 1.25", (1.25, False)),
        ("Pay -3, yes.", (-3.0, True)),
        ("<action>pay 1e3 true</action>", (1000.0, True)),
        (call("pay", amount="0.5", at_once=None), (0.5, False)),
        ('mail ann "Lunch, today" See you at 12.', ("Ann", "Lunch, today", "See you at 12.")),
        ("mail Bo 'Hi there' \"Two\\nlines\"", ("Bo", "Hi there", "Two\nlines")),
        ('mail Bo Hi "No" was the answer', ("Bo", "Hi", '"No" was the answer')),
        (call("mail", to="BO", subject=7, body="null"), ("Bo", "7", "null")),
        ('ship [{"name": "Pen"}] to {"city": "Los Angeles"}', ([Item("Pen")], {"city": "Los Angeles"})),
        (call("ship", items=[], address='{"city": "A", "floor": 2.0}'), ([], {"city": "A", "floor": 2})),
        ("list files", (10, "New", None)),
        ("list files null old", (None, "Old", None)),
        (call("files", owner="ann"), (10, "New", "Ann")),
    ],
)
def test_values_are_read_as_meant(action, wanted):
    assert play(action) == wanted


@pytest.mark.parametrize(
    "action",
    [
        *("pay", "pay nan", "pay 1e999", "pay 1,5", "pay 1 maybe", "pay 1 true 2", "list", "list files 1.5"),
        *("mail cy a b", 'mail ann "open b', "mail ann only", 'ship [] to {"floor": 1}', "ship " + "[" * 9000),
        *(
            call("pay", amount=True),
            call("pay", amount=1, tip=2),
            call("pay", amount=None),
            call("pay", amount=10**400),
        ),
        call("ship", items=[{"name": "Pen", "colour": "red"}], address={"city": "A"}),
    ],
    ids=lambda action: action[:40],
)
def test_other_values_are_refused(action):
    assert play(action) is None


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text(), st.text(), st.floats(allow_nan=False, allow_infinity=False))
def test_any_text_and_number_arrives_whole(subject, body, amount):
    assert play(call("mail", to="Ann", subject=subject, body=body)) == ("Ann", subject, body)
    assert play(call("pay", amount=amount)) == (amount, False)


@pytest.mark.parametrize(
    "text", ["<action>pay 1</action>", "a</think>b", "\\boxed{pay 1}", call("pay", amount=1), "Action: pay 1"]
)
def test_a_text_that_looks_like_a_reply_stays_text(text):
    assert play(call("mail", to="Ann", subject=text, body=text)) == ("Ann", text, text)


def test_random_commands_are_valid_and_fit_the_schemas():
    env = TaskEnv(Office)
    schemas = {tool["function"]["name"]: tool["function"]["parameters"] for tool in tool_schemas(env)}
    assert [schemas[name]["required"] for name in ("pay", "files")] == [["amount"], []]
    met = set()
    for seed in range(60):
        env.reset(seed=seed)
        made = call_for(env, "Office", action := env.sample_action())
        Draft202012Validator(schemas[made.name]).validate(made.arguments)
        assert play(action) == play(call(made.name, **made.arguments)) is not None
        met.add(made.name)
    assert met == schemas.keys()


def test_a_tool_call_may_leave_out_what_is_optional():
    assert evaluate(Office, lambda messages: call("pay", amount=2.5), tools=True, episodes=1).overall.success_rate == 1
    stock = as_trl_environment(Office)()
    stock.reset(seed=0)
    assert get_json_schema(stock.pay)["function"]["parameters"]["required"] == ["amount"]
    assert (stock.files(), stock.pay(amount=2.5)) == ("None.", "Paid.")


def test_a_task_needs_no_levels():
    report = evaluate(Office, lambda messages: "pay 1", episodes=2, complexity=[1, 5])
    assert [(episode.complexity, len(episode.steps)) for episode in report.episodes] == [(0, 50)] * 2
    with pytest.raises(UsageError, match="Office has no levels"):
        TaskEnv(Office, complexity=3).reset()


def test_a_type_that_json_lacks_is_named():
    def keep(self, things: set[int]):
        """Keep."""

    with pytest.raises(TypeError, match=r"things of keep cannot be read: set\[int\]"):
        command("keep {things}")(keep)
