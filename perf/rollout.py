"""Whole rollouts with their updates: python perf/rollout.py [stock | phases | growth]...

stock: beside TRL's own GRPOTrainer, on the same single-turn work. phases: where the time of a multi-turn rollout goes.
growth: time and peak memory at ten times the episodes or the turns, each in a fresh process, with a small random model.
"""

import cProfile
import pstats
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import gymnasium as gym
import torch
from datasets import Dataset
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer, PrinterCallback
from trl import GRPOConfig, GRPOTrainer

from envrl_trl import EnvRLConfig, EnvRLTrainer
from envrl_trl.inference.loading import NO_HUB_KERNELS
from gymverse_envs import Prompt

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
GAME = "GymVerse/Labyrinth-v0"
SCRATCH = tempfile.TemporaryDirectory()
SHARED: dict[str, Any] = {
    "num_generations": 8,
    "max_completion_length": 16,
    "save_strategy": "no",
    "disable_tqdm": True,
    "bf16": False,
}
PHASES = {
    "reading prompts": ("sampling.py", "_read_prompts"),
    "sampling, that included": ("sampling.py", "_sample"),
    "environments": ("trajectory.py", "take"),
    "tokenizing": ("encoding.py", "encode"),
    "forward and backward": ("learner.py", "backward"),
    "optimiser": ("optimizer.py", "step"),
}


def ours(model: Any, **options: Any) -> Any:
    args = EnvRLConfig(
        SCRATCH.name, num_rollouts=1, overwrite_output_dir=True, require_signal=False, **SHARED | options
    )
    entry = {"id": GAME, "kwargs": {"complexity": 3, "max_turns": 100}}
    return EnvRLTrainer(model, [entry], args, processing_class=AutoTokenizer.from_pretrained(MODEL))


def seconds(trainer: Any) -> float:
    trainer.remove_callback(PrinterCallback)
    began = time.perf_counter()
    trainer.train()
    return time.perf_counter() - began


def pretrained() -> Any:
    return AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32, **NO_HUB_KERNELS)


def stock() -> None:
    """Two groups of eight, one update, no heads, and no activation checkpointing on either side."""
    options = {"max_turns": 1, "updates_per_rollout": 1, "advantage": "grpo"}
    trainer = ours(pretrained(), episodes_per_rollout=16, **options)
    env, rows = gym.make(GAME, complexity=3), []
    for spec in ours(trainer.model, episodes_per_rollout=16)._run.next_groups(trainer._rng("groups")):
        first = f"{env.reset(seed=spec.seed)[0]}\n{Prompt.reply_format}"
        rows.append({"prompt": [{"role": "user", "content": first}], "seed": spec.seed})

    def reward(completions: list[Any], seed: list[int], **_: Any) -> list[float]:
        return [
            float(env.reset(seed=one) and env.step(reply[0]["content"])[1])
            for reply, one in zip(completions, seed, strict=True)
        ]

    sizes = {"per_device_train_batch_size": 16, "max_steps": 1, "activation_checkpointing": False, "use_cpu": True}
    theirs = GRPOTrainer(pretrained(), reward, GRPOConfig(SCRATCH.name, **SHARED, **sizes), Dataset.from_list(rows))
    mine, other = seconds(trainer), seconds(theirs)
    print(f"ours {mine:.1f} s, stock {other:.1f} s: {other / mine:.2f} times as fast")


def phases() -> None:
    trainer = ours(pretrained(), episodes_per_rollout=8, max_turns=6, updates_per_rollout=2)
    with cProfile.Profile() as profile:
        total = seconds(trainer)
    spent: Any = pstats.Stats(profile)
    print(f"one group of eight, six turns, two updates: {total:.1f} s")
    for label, (file, name) in PHASES.items():
        found = [row[3] for (path, _, function), row in spent.stats.items() if path.endswith(file) and function == name]
        print(f"  {label}: {max(found) / total:.1%}")


def growth() -> None:
    print("episodes  turns  tokens a pass  steps  seconds  MB above the start")
    for sizes in ((8, 4, 1024), (80, 4, 1024), (8, 40, 1024), (80, 4, 8192)):
        subprocess.run([sys.executable, __file__, "grown", *map(str, sizes)], check=True)


def grown(episodes: int, turns: int, per_pass: int) -> None:
    def megabytes(name: str) -> float:
        return (
            next(int(line.split()[1]) for line in Path("/proc/self/status").read_text().splitlines() if name in line)
            / 1e3
        )

    shape = {"hidden_size": 64, "intermediate_size": 1024, "num_attention_heads": 4, "num_key_value_heads": 2}
    model = AutoModelForCausalLM.from_config(
        AutoConfig.for_model("llama", vocab_size=49152, num_hidden_layers=4, **shape)
    )
    sizes = {"episodes_per_rollout": episodes, "max_turns": turns, "max_tokens_per_pass": per_pass}
    trainer = ours(model, history_length=2, updates_per_rollout=1, **sizes)
    before, spent = megabytes("VmRSS"), seconds(trainer)
    steps = trainer.state.log_history[0]["turns"] * episodes
    print(f"{episodes:8}  {turns:5}  {per_pass:13}  {steps:5.0f}  {spent:7.1f}  {megabytes('VmHWM') - before:.0f}")


if __name__ == "__main__":
    if sys.argv[1:2] == ["grown"]:
        grown(*map(int, sys.argv[2:]))
    else:
        for part in sys.argv[1:] or ("stock", "phases", "growth"):
            {"stock": stock, "phases": phases, "growth": growth}[part]()
