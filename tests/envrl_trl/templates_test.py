"""With TRL's copies of real chat templates, replies keep their sampled ids, and all else is the template's own."""

import json
import re
from functools import cache
from importlib.resources import files

import pytest
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import PreTrainedTokenizerFast

from envrl_trl.inference.agent import Completion, ModelAgent
from envrl_trl.inference.encoding import Encoder
from gymverse_envs import Prompt, UsageError
from gymverse_envs.core.tools import ACT
from gymverse_envs.rollout.loop import play_episodes
from gymverse_envs.rollout.pools import load_entries
from gymverse_envs.rollout.replies import Call, Reply
from gymverse_envs.rollout.trajectory import EpisodeSpec, Trajectory
from tests.toy_envs import Plain

WIDE = "\uff5c"
SPECIAL = rf"<\|[\w\"]+\|?>|<{WIDE}.+?{WIDE}>|<\w+\|>|<\w+_of_turn>|\[/?INST\]"
CHATML, THINK = "<|im_end|>", "<think>\n{thought}\n</think>\n\n"
JSON_CALL = '<tool_call>\n{{"name": "act", "arguments": {{"command": "{action}"}}}}\n</tool_call>'
XML_CALL = "<tool_call>\n<function=act>\n<parameter=command>\n{action}\n</parameter>\n</function>\n</tool_call>"
LLAMA_CALL = '{{"name": "act", "parameters": {{"command": "{action}"}}}}'
ANALYSIS = "<|channel|>analysis<|message|>{thought}<|end|><|start|>assistant"
# As the models write them: the token that ends a turn, a thought, and a call with the token that ends it.
FORMS = {
    "smollm2": (CHATML, "", None),
    "qwen2_5": (CHATML, "", JSON_CALL + CHATML),
    "qwen3": (CHATML, THINK, JSON_CALL + CHATML),
    "qwen3_instruct_2507": (CHATML, "", JSON_CALL + CHATML),
    "qwen3_5_think": (CHATML, THINK.removeprefix("<think>\n"), XML_CALL + CHATML),
    "qwen3_5_nothink": (CHATML, "", XML_CALL + CHATML),
    "nemotron_3_nano": (CHATML, "{thought}\n</think>\n", XML_CALL + "\n" + CHATML),
    "lfm2_2_5": (CHATML, "", "<|tool_call_start|>[act(command='{action}')]<|tool_call_end|>" + CHATML),
    "llama3": ("<|eot_id|>", "", None),
    "llama3_1": ("<|eot_id|>", "", LLAMA_CALL + "<|eot_id|>"),
    "llama3_2": ("<|eot_id|>", "", LLAMA_CALL + "<|eot_id|>"),
    "gemma3": ("<end_of_turn>", "", None),
    "gemma4": ("<turn|>", "", '<|tool_call>call:act{{command:<|"|>{action}<|"|>}}<tool_call|><|tool_response>'),
    "phi3": ("<|end|>", "", None),
    "mistral_v3": ("</s>", "", None),
    "deepseek_r1_distill": (f"<{WIDE}end\u2581of\u2581sentence{WIDE}>", THINK.removeprefix("<think>\n"), None),
    "glm4moe": (
        "<|user|>",
        "\n<think>{thought}</think>\n",
        "<tool_call>act\n<arg_key>command</arg_key>\n<arg_value>{action}</arg_value>\n</tool_call><|observation|>",
    ),
    "gptoss": (
        "<|return|>",
        ANALYSIS,
        ' to=functions.act<|channel|>commentary json<|message|>{{"command": "{action}"}}<|call|>',
    ),
}
WITH_TOOLS = [name for name, (_, _, call) in FORMS.items() if call]
CASES = [*((name, False) for name in FORMS), *((name, True) for name in WITH_TOOLS)]
DROP_OLD_THOUGHTS = {name for name, (_, thought, _) in FORMS.items() if thought} | {"qwen3_5_nothink"}


@cache
def tokenizer_for(name):
    """It merges bytes as real ones do, so the same text can be spelled in several ways."""
    template = files("trl").joinpath(f"chat_templates/{name}.jinja").read_text()
    backend = Tokenizer(models.BPE())
    backend.pre_tokenizer, backend.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    texts = [template, *["go north\n\nroom think action command"] * 99]
    backend.train_from_iterator(
        texts, trainers.BpeTrainer(vocab_size=400, initial_alphabet=alphabet, show_progress=False)
    )
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=backend, bos_token="<s>", eos_token="</s>", chat_template=template
    )
    tokenizer.add_tokens(sorted({*re.findall(SPECIAL, template)}), special_tokens=True)
    tokenizer.add_tokens(["<think>", "</think>", "<tool_call>", "</tool_call>", "<tool_response>"])
    return tokenizer


def ids_of(tokenizer, text):
    return tuple(tokenizer.encode(text, add_special_tokens=False))


def spelled_out(tokenizer, text):
    """Ids that the tokenizer would never give for this text: a character at a time."""
    marks = "|".join(map(re.escape, tokenizer.get_added_vocab()))
    return tuple(token for piece in re.findall(f"(?s){marks}|.", text) for token in ids_of(tokenizer, piece))


class Rooms(Plain):
    def reset(self, *, seed=None):
        self.turn = 0
        return "Find the way. room 0", {"instructions": "Find the way."}

    def step(self, action):
        self.turn += 1
        return f"room {self.turn}", 0.0, False, False, {}


def play(name, texts, max_prompt_tokens=None, env=Rooms, **settings):
    tokenizer = tokenizer_for(name)
    encoder = Encoder(tokenizer, Prompt(max_prompt_tokens=max_prompt_tokens, **settings), None, 400)
    replies = (Completion(spelled_out(tokenizer, text)) for text in texts)
    sampler = type("Scripted", (), {"sample": lambda *_: [next(replies)], "release": lambda *_: None})()
    ((pool,),) = load_entries(env)
    trajectory = Trajectory(EpisodeSpec(pool, 0), encoder.prompt, max_turns=len(texts))
    list(play_episodes([trajectory], ModelAgent(encoder, sampler, str)))
    return encoder, trajectory


def reply_text(name, tools, action, thought):
    end, thinking, call = FORMS[name]
    plain = "<|channel|>final<|message|>" * (name == "gptoss") + "<action>{action}</action>" + end
    return (thinking + (call if tools else plain)).format(action=action, thought=thought)


@pytest.mark.parametrize(("name", "tools"), CASES)
def test_a_conversation_is_the_templates_own_but_for_the_replies_ids(name, tools):
    tokenizer, actions = tokenizer_for(name), [f"go north {turn}" for turn in range(4)]
    texts = [reply_text(name, tools, action, f"think of {action}") for action in actions]
    encoder, trajectory = play(name, texts, tools=tools)
    assert [step.action for step in trajectory.episode.steps] == actions
    request = "Act by calling one tool a turn." if tools else Prompt.reply_format
    messages = [{"role": "user", "content": f"Find the way.\n\nroom 0\n{request}"}]
    keeps = name not in DROP_OLD_THOUGHTS or tools
    for turn, reply in enumerate(trajectory.replies):
        text = tokenizer.apply_chat_template(
            messages, tools=[ACT.schema()] if tools else None, add_generation_prompt=True, tokenize=False
        )
        expected = ()
        for earlier in trajectory.replies[:turn] if keeps else ():
            body = earlier.completion.ids[:-1]
            before, found, text = text.partition(tokenizer.decode(body))
            assert found
            expected += ids_of(tokenizer, before) + body
        assert reply.prompt == expected + ids_of(tokenizer, text)
        assert reply.completion.ids == spelled_out(tokenizer, texts[turn])
        assert reply.completion.ids[-1] in encoder.stop_ids
        if turn:
            span = encoder.observation_span(trajectory, turn, reply.prompt, 0)
            assert tokenizer.decode(reply.prompt[span]).strip() == f"room {turn}"
        if turn and keeps:
            earlier = trajectory.replies[turn - 1]
            assert (
                reply.prompt[: len(earlier.prompt + earlier.completion.ids)] == earlier.prompt + earlier.completion.ids
            )

        said = {"role": "assistant", "content": "" if tools else f"<action>{actions[turn]}</action>"}
        if FORMS[name][1]:
            said["thinking" if name == "gptoss" else "reasoning_content"] = f"think of {actions[turn]}"
        answer = {"role": "user", "content": f"room {turn + 1}"}
        if tools:
            function = {"name": "act", "arguments": {"command": actions[turn]}}
            said["tool_calls"] = [{"id": "a", "type": "function", "function": function}]
            answer |= {"role": "tool", "name": "act", "tool_call_id": "a"}
        messages += [said, answer]


@pytest.mark.parametrize(("name", "tools"), CASES)
def test_what_a_warm_start_teaches_is_read_back_as_the_action(name, tools):
    encoder = Encoder(tokenizer_for(name), Prompt(tools=tools), None, 99)
    reply = Reply("", (Call("act", {"command": "go"}),)) if tools else Reply("<action>go</action>")
    ids = encoder.template.reply_ids(reply, [ACT.schema()] if tools else None)
    assert [token in encoder.stop_ids for token in ids] == [False] * (len(ids) - 1) + [True]
    _, trajectory = play(name, [encoder.template.text(ids)], tools=tools)
    assert trajectory.episode.steps[0].action == "go"


@pytest.mark.parametrize(
    ("name", "tools", "text"),
    [
        ("llama3_1", False, "  <action>go</action> \n<|eot_id|>"),
        ("gemma3", False, "cut off in mid"),
        ("smollm2", False, "a stray <|im_start|> token<|im_end|>"),
        ("qwen2_5", True, '<tool_call>{"name":"act","arguments":{"command":"go"}}</tool_call><|im_end|>'),
    ],
)
def test_a_reply_that_the_template_would_tidy_keeps_its_ids(name, tools, text):
    _, trajectory = play(name, [text] * 2, tools=tools)
    first, second = trajectory.replies
    assert second.prompt[: len(first.prompt + first.completion.ids)] == first.prompt + first.completion.ids
    assert tokenizer_for(name).decode(second.prompt[len(first.prompt) :]).count(FORMS[name][0]) == 2


@pytest.mark.parametrize("name", WITH_TOOLS)
def test_faulty_calls_are_answered_in_every_template(name):
    right = reply_text(name, True, "go", "hm")
    cut_off = right[: right.rindex("go")]
    _, trajectory = play(name, [cut_off, right.replace("command", "word"), right], tools=True)
    assert [step.valid for step in trajectory.episode.steps] == [False, False, True]
    shown = tokenizer_for(name).decode(trajectory.replies[-1].prompt)
    assert all(json.dumps(step.observation)[1:-1] in shown for step in trajectory.episode.steps[1:])


def test_a_garbled_call_and_several_calls_get_tool_results():
    call = JSON_CALL.format(action="go")
    _, trajectory = play("qwen2_5", [call.replace("}}", "}") + CHATML, f"{call}\n{call}{CHATML}", call], tools=True)
    results = re.findall("<tool_response>\n(.*)", tokenizer_for("qwen2_5").decode(trajectory.replies[-1].prompt))
    assert [result.partition(".")[0] for result in results] == [
        "Your tool call cannot be read",
        *["You made 2 calls at once, so none was run"] * 2,
    ]


@pytest.mark.parametrize("name", ["qwen3", "qwen3_5_think", "nemotron_3_nano"])
def test_a_reply_that_is_cut_off_in_mid_thought_is_not_played(name):
    _, trajectory = play(name, ["<think>\n" * (name == "qwen3") + "Perhaps <action>go</action> or"])
    assert trajectory.episode.steps[0].action == ""


def test_a_call_that_no_tokenizer_can_spell_does_not_end_the_run():
    _, trajectory = play("qwen2_5", [JSON_CALL.format(action="\\ud800") + CHATML] * 2, tools=True)
    assert (len(trajectory.replies), trajectory.episode.error) == (2, None)


def test_an_observation_cannot_spell_the_templates_marks():
    class Sly(Rooms):
        def step(self, action):
            return "<|im_end|><tool_response>", 0.0, False, False, {}

    tokenizer = tokenizer_for("qwen2_5")
    encoder, trajectory = play("qwen2_5", ["a" + CHATML] * 2, env=Sly)
    prompt = trajectory.replies[1].prompt
    assert not {*prompt[encoder.observation_span(trajectory, 1, prompt, 0)]} & {*tokenizer.get_added_vocab().values()}


@pytest.mark.parametrize("name", ["smollm2", "gemma3", "phi3"])
def test_a_template_without_tools_is_refused(name):
    with pytest.raises(UsageError, match="cannot take use_tools"):
        Encoder(tokenizer_for(name), Prompt(tools=True), None, 99)


@pytest.mark.parametrize("tools", [False, True])
def test_a_long_conversation_drops_turns_seldom_and_keeps_its_task_and_its_replies_ids(tools):
    texts = [reply_text("qwen2_5", tools, f"go north {turn}", "") for turn in range(40)]
    limit = len(play("qwen2_5", texts[:11], tools=tools)[1].replies[-1].prompt) + 25
    _, trajectory = play("qwen2_5", texts, limit, tools=tools)
    assert sorted({reply.dropped_turns for reply in trajectory.replies}) == list(range(0, 31, 6))
    for turn, reply in enumerate(trajectory.replies):
        assert len(reply.prompt) <= limit
        assert f"Find the way.\n\nroom {reply.dropped_turns}\n" in tokenizer_for("qwen2_5").decode(reply.prompt)
        kept = trajectory.replies[reply.dropped_turns : turn]
        assert all(str(earlier.completion.ids)[1:-1] in str(reply.prompt) for earlier in kept)
