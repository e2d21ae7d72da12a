from dataclasses import replace

import pytest

from gymverse_envs import Prompt, Situation, UsageError

SITUATION = Situation(
    instructions="Rules.",
    history=(("", "look"), ("A door.", ""), ("What?", "open")),
    observation="Open.",
    admissible_actions=("enter", "shut"),
)


def test_the_layout():
    (message,) = Prompt().messages(SITUATION)
    assert message["content"].splitlines() == [
        "Rules.",
        "",
        "Action: look",
        "Observation: A door.",
        "Action: (none)",
        "Observation: What?",
        "Action: open",
        "Observation: Open.",
        "Possible actions: enter; shut",
        "Give your next action in <action></action> tags.",
    ]


@pytest.mark.parametrize(("length", "actions"), [(0, 0), (1, 1), (3, 3), (4, 3), (None, 3)])
def test_history_length_keeps_the_latest_pairs(length, actions):
    text = Prompt(history_length=length).messages(SITUATION)[0]["content"]
    assert text.count("Action: ") == actions
    assert ("Action: open" in text) == (actions > 0)
    assert text.startswith("Rules.")
    assert "Observation: Open." in text


def test_settings_are_saved_and_a_subclass_must_be_named(tmp_path):
    class Mine(Prompt):
        pass

    prompt = Mine(history_length=2, system="Be brief.", chat_template_kwargs={"enable_thinking": False})
    prompt.save(tmp_path)
    assert Mine.load(tmp_path) == prompt
    with pytest.raises(UsageError, match=r"--prompt FILE\.py:Mine"):
        Prompt.load(tmp_path)


def test_the_layout_is_chat_unless_something_asks_for_a_window():
    class Own(Prompt):
        def messages(self, situation, request=None):
            return []

    assert Prompt().layout == "chat"
    assert {Own().layout, Prompt(history_length=0).layout, replace(Prompt(), history_length=2).layout} == {"window"}
    with pytest.raises(UsageError, match=r"Own\.messages is for the window layout"):
        Own(layout="chat")
