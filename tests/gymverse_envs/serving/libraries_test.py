"""Function calling with OpenAI's client, and TRL's own trainers."""

import itertools
import json

import gymnasium as gym
import openai
import pytest
from datasets import Dataset, load_dataset
from transformers.utils import get_json_schema
from trl import GRPOConfig, GRPOTrainer, SFTConfig, SFTTrainer

from gymverse_envs import Prompt, as_trl_environment, evaluate, list_envs, tool_schemas
from gymverse_envs.cli.main import main
from tests.envrl_trl.tiny import logged, save_model
from tests.servers import transformers_serving
from tests.tool_caller import save_tool_caller
from tests.toy_envs import Fragile

GAME = "GymVerse/Mastermind-v0"
QUIET = {"use_cpu": True, "bf16": False, "report_to": "none", "save_strategy": "no", "logging_steps": 1, "max_steps": 2}


def guesses(*codes):
    return [{"name": "guess", "arguments": {"code": code}} for code in codes]


@pytest.mark.slow
def test_a_real_servers_tool_calls_are_actions(tmp_path):
    model = save_tool_caller(tmp_path / "model", guesses("abca"))
    env = gym.make(GAME, complexity=5)
    messages, prompt_tokens = [{"role": "user", "content": env.reset(seed=0)[0]}], []
    with transformers_serving(model, tmp_path) as url:
        complete = openai.OpenAI(base_url=url, api_key="none").chat.completions.create
        for tools in (openai.omit, tool_schemas(env), tool_schemas(env)):
            answer = complete(model=model, messages=messages, tools=tools, max_tokens=5)
            (call,) = answer.choices[0].message.tool_calls
            prompt_tokens.append(answer.usage.prompt_tokens)
            if tools:
                observation, *_, info = env.step(call.function.model_dump_json())
                messages += [
                    answer.choices[0].message,
                    {"role": "tool", "tool_call_id": call.id, "content": observation},
                ]
    assert (info["action"], info["valid"], info["turn"]) == ("guess abca", True, 2)
    assert prompt_tokens == sorted(set(prompt_tokens))


@pytest.mark.parametrize("env_id", list_envs())
def test_transformers_reads_the_same_tools_from_the_methods(env_id):
    environment = as_trl_environment(env_id)()
    for tool in (tool["function"] for tool in tool_schemas(env_id)):
        read = get_json_schema(getattr(environment, tool["name"]))["function"]
        assert (read["name"], read["description"]) == (tool["name"], tool["description"])
        for name, schema in tool["parameters"]["properties"].items():
            schema.pop("minItems", None)
            assert schema.items() <= read["parameters"]["properties"][name].items()


def test_a_mixture_is_played_with_one_tool_and_an_error_is_no_defeat():
    (episode,) = evaluate("GymVerse/Calendar-v0", episodes=1, complexity=2).episodes
    environment = as_trl_environment("GymVerse/Tool-v0")()
    seed = next(seed for seed in itertools.count() if environment.reset(seed).startswith(episode.task[:40]))
    assert environment.reset(seed, 2, other="column") == gym.make(episode.env_id, complexity=2).reset(seed=seed)[0]
    assert "Use:" in environment.act("nonsense")
    with pytest.warns(UserWarning, match="no column seed"):
        environment.reset()
    broken = as_trl_environment(Fragile, always=True)()
    broken.reset(0)
    assert ([broken.act("a")[:10] for _ in range(3)], broken.get_reward()) == (
        ["More.", "The enviro", "The episod"],
        None,
    )


@pytest.mark.filterwarnings("ignore:You are using 'environment_factory'")
def test_the_stock_grpo_trainer_plays_and_is_rewarded(tmp_path):
    env = gym.make(GAME)
    seed = next(seed for seed in itertools.count() if env.reset(seed=seed) and env.step("guess ab")[1])
    sizes = {"per_device_train_batch_size": 8, "num_generations": 8, "max_completion_length": 200}
    trainer = GRPOTrainer(
        save_tool_caller(tmp_path / "model", guesses("ab", "cc")),
        args=GRPOConfig(str(tmp_path), max_tool_calling_iterations=1, **sizes, **QUIET),
        train_dataset=Dataset.from_dict({"prompt": [[{"role": "user", "content": ""}]] * 2, "seed": [seed] * 2}),
        environment_factory=as_trl_environment(GAME),
    )
    trainer.train()
    rewards = [environment.get_reward() for environment in trainer.environments]
    assert rewards == [float(one._play.episode.steps[0].action == "guess ab") for one in trainer.environments]
    assert 0 < logged(trainer, "reward")[-1] == sum(rewards) / 8 < 1


def test_demos_are_the_prompts_of_eval_and_sft_takes_them(tmp_path):
    path = tmp_path / "demos.jsonl"
    assert main(["demos", GAME, "--episodes=1", "--complexity=3", f"--out={path}"]) == 0
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    assert rows[-1]["prompt"][1::2] == [row["completion"][0] for row in rows[:-1]] != []
    assert rows[0]["prompt"][0]["content"].endswith(Prompt().reply_format)
    data = load_dataset("json", data_files=str(path), split="train", cache_dir=str(tmp_path))
    trainer = SFTTrainer(
        save_model(tmp_path / "model"), SFTConfig(str(tmp_path), learning_rate=0.01, **QUIET), train_dataset=data
    )
    trainer.train()
    first, second = logged(trainer, "loss")
    assert second < first


def test_demos_lose_nothing_on_a_mistake(tmp_path, capsys):
    path = tmp_path / "demos.jsonl"
    assert main(["demos", "tests.toy_envs:Plain", f"--out={path}"]) == 2
    assert main(["demos", GAME, "--env-arg=max_turns=1", "--complexity=10", "--episodes=2", f"--out={path}"]) == 2
    assert list(tmp_path.iterdir()) == []
    path.write_text("mine")
    assert (main(["demos", GAME, f"--out={path}"]), path.read_text()) == (2, "mine")
