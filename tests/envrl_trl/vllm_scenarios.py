"""Run by vllm_test.py as: python -m tests.envrl_trl.vllm_scenarios NAME FOLDER."""

import json
import os
import sys
from functools import partialmethod
from pathlib import Path

import torch
from peft import LoraConfig
from trl.generation.vllm_client import VLLMClient
from vllm import LLM
from vllm.model_executor.layers import utils

from envrl_trl import EnvRLConfig, EnvRLTrainer
from gymverse_envs import evaluate, read_episodes
from tests.envrl_trl.tiny import Watcher, logged
from tests.servers import SMALL_MODEL
from tests.toy_envs import Endless, Plain, Walk


def keep_weights_plain(layer, *_, **__):
    """The CPU back end would repack linear weights, after which they cannot be updated."""
    layer.cpu_linear = torch.nn.functional.linear


def train(name, model, folder):
    args = EnvRLConfig(
        output_dir=str(folder / "run"),
        use_vllm=True,
        num_rollouts=3,
        episodes_per_rollout=8,
        num_generations=4,
        max_prompt_tokens=400,
        max_completion_length=8,
        sp_coef=0.2,
        learning_rate=1e-2,
        temperature=0.8,
        **{"top_p": 0.7, "top_k": 20} if name == "lora" else {},
        eval_episodes=4,
        eval_temperature=0.0,
        save_strategy="no",
        disable_tqdm=True,
    )
    lora = LoraConfig(r=4, target_modules="all-linear", task_type="CAUSAL_LM") if name == "lora" else None
    trainer = EnvRLTrainer(model, [Walk], args, eval_envs=[Walk], peft_config=lora)
    engine, watcher = trainer.vllm_generation, Watcher(trainer)
    events, temperatures, cached = [], [], []
    sync, generate = engine.sync_weights, engine.llm.generate

    def watched_generate(prompts, sampling_params, **options):
        events.append(len(prompts))
        temperatures.append(sampling_params[0].temperature)
        outputs = generate(prompts, sampling_params=sampling_params, **options)
        cached.extend(output.num_cached_tokens for output in outputs)
        return outputs

    engine.sync_weights = lambda: events.append("sync") or name == "stale" or sync()
    engine.llm.generate = watched_generate
    if name == "sleep":  # a CPU engine cannot sleep, so these two calls are only recorded
        engine.enable_sleep_mode = engine._llm_weights_sleeping = True
        engine.llm.sleep = lambda level: events.append("sleep")
        engine.llm.wake_up = lambda tags: events.append(f"wake {tags[0]}")
    trainer.train()
    lengths = [[len(trajectory.replies) for trajectory in trajectories] for trajectories in watcher.rollouts]
    return {
        "gaps": logged(trainer, "sampling/sampling_logp_difference/mean"),
        "events": events,
        "temperatures": list(dict.fromkeys(temperatures)),
        "live_episodes": [[sum(length > turn for length in some) for turn in range(max(some))] for some in lengths],
        "prefix_caching": engine.llm.llm_engine.vllm_config.cache_config.enable_prefix_caching,
        "cached_tokens": sum(cached),
    }


def through_a_server(model, folder):
    """Two processes, one of which plays longer episodes. Sending weights needs CUDA, so only that is left out."""
    VLLMClient.init_communicator = lambda *_, **__: None
    VLLMClient.update_named_params = lambda client, shapes, weights: list(weights)  # gathering takes all processes
    sizes = {"episodes_per_rollout": 2, "num_generations": 1, "max_completion_length": 4, "max_turns": 3}
    server = {"use_vllm": True, "vllm_mode": "server", "vllm_server_port": int(os.environ["SERVER_PORT"])}
    args = EnvRLConfig(
        str(folder / "run"),
        num_rollouts=1,
        require_signal=False,
        shard_weights=True,
        save_strategy="no",
        **sizes,
        **server,
    )
    trainer = EnvRLTrainer(model, [Plain, Endless], args)
    watcher = Watcher(trainer)
    trainer.remove_callback(watcher)
    trainer.train()
    turns = [len(trajectory.replies) for trajectory in watcher.rollouts[0]]
    replies = [[one.replies[0].completion.ids for one in trainer._roll_out(number)] for number in (0, 0, 1)]
    return {"gaps": logged(trainer, "sampling/sampling_logp_difference/mean"), "turns": turns, "replies": replies}


def resume(model, folder):
    """The engine is the same, and has sampled for a whole run, when the run's second half is played again."""
    sizes = {"num_rollouts": 2, "episodes_per_rollout": 4, "num_generations": 2, "max_completion_length": 6}
    args = EnvRLConfig(str(folder / "run"), use_vllm=True, save_steps=1, overwrite_output_dir=True, **sizes)
    trainer, runs = EnvRLTrainer(model, Walk, args), []
    for checkpoint in (None, folder / "run/checkpoint-1"):
        trainer.train(checkpoint)
        runs.append([step.response for episode in read_episodes(folder / "run") for step in episode.steps])
    return runs


def pretrained(folder):
    sizes = {"num_rollouts": 2, "episodes_per_rollout": 2, "num_generations": 2, "updates_per_rollout": 1}
    sizes |= {"max_completion_length": 6, "max_prompt_tokens": 250, "max_turns": 2, "eval_episodes": 2}
    options = {"use_vllm": True, "save_strategy": "no", "learning_rate": 1e-4, "require_signal": False}
    trainer = EnvRLTrainer(SMALL_MODEL, Walk, EnvRLConfig(str(folder / "run"), **sizes | options))
    watcher = Watcher(trainer)
    trainer.remove_callback(watcher)
    trainer.train()
    first, second = watcher.rollouts[0][0].replies
    return {
        "gaps": logged(trainer, "sampling/sampling_logp_difference/mean"),
        "norms": logged(trainer, "grad_norm"),
        "grows": second.prompt[: len(first.prompt) + 3] == first.prompt + first.completion.ids[:3],
    }


def replies(agent):
    report = evaluate(Walk, agent, episodes=4, temperature=0, max_tokens=6)
    return [step.response for episode in report.episodes for step in episode.steps]


if __name__ == "__main__":
    name, folder = sys.argv[1], Path(sys.argv[2])
    utils.dispatch_cpu_unquantized_gemm = keep_weights_plain
    if name != "bfloat16":  # vLLM's own choice for a float32 model, whose rounding would hide a small fault
        LLM.__init__ = partialmethod(LLM.__init__, dtype="float32")
    model = str(folder / "model")
    if name == "server":
        result = through_a_server(model, folder)
    elif name == "agents":
        lengths, start = [], LLM.__init__
        LLM.__init__ = lambda llm, **options: lengths.append(options["max_model_len"]) or start(llm, **options)
        result = {kind: replies(f"{kind}:{model}") for kind in ("hf", "vllm")} | {"lengths": lengths}
    elif name == "resume":
        result = resume(model, folder)
    elif name == "pretrained":
        result = pretrained(folder)
    else:
        result = train(name, model, folder)
    if os.environ.get("RANK", "0") == "0":
        (folder / "result.json").write_text(json.dumps(result))
