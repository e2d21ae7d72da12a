"""Whether training works on this machine, and how fast: make gpu-check, or python perf/gpu_check.py [STAGE]...

It downloads nothing. Its large model is random, in the shape of Qwen2.5-1.5B. Without a GPU, or on one too small for
that model, it runs shrunk. The stages are gradient, learning, speed and memory, then vllm, ddp and fsdp where they can
run. Paste the output into a bug report.
"""

import gc
import subprocess
import sys
import tempfile
import time
import traceback
import warnings
from collections.abc import Callable, Sequence
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from random import Random
from typing import Any

import torch
from datasets import Dataset
from stand_ins import QWEN_1_5B, Parity, Recall, Shape, make_model, make_tokenizer, measuring_peak
from torch import Tensor
from transformers import PreTrainedModel, PrinterCallback, TrainerCallback, TrainerControl, TrainerState
from transformers.utils.logging import disable_progress_bar, set_verbosity_error
from trl import GRPOConfig, GRPOTrainer

from envrl_trl import EnvRLConfig, EnvRLTrainer
from envrl_trl.batching.logits import Scoring
from envrl_trl.batching.passes import Row, plan_passes
from envrl_trl.config import memory
from envrl_trl.config.cards import GIB, this_card
from gymverse_envs import Prompt

GPUS = torch.cuda.device_count()
DEVICE = "cuda" if GPUS else "cpu"
IS_FULL = GPUS and torch.cuda.get_device_properties(0).total_memory > 38 * GIB
LARGE = QWEN_1_5B if IS_FULL else Shape(4, 128, 4, 704, 8000)
SMALL = Shape(2, 128, 2, 128, 8)
QUIET: dict[str, Any] = {"disable_tqdm": True, "report_to": "none"}
BARE = Prompt(reply_format="")


class Failed(Exception):
    pass


def gradient(_: Path) -> None:
    """Packed and in bfloat16, beside row by row in float32."""
    model, rows, limit = make_model(LARGE), _group(), 4096
    tokens = sum(len(row.prompt) + len(row.target) - 1 for row in rows)
    exact = _update(model, rows, 0, False)[0]
    arms = [("packed, float32", "sdpa", limit), ("row by row", "sdpa", 0), ("packed", "sdpa", limit)]
    arms += [("packed, FlexAttention", "flex_attention", limit)] * bool(GPUS)  # a CPU has no backward pass for it
    errors, rates = {}, {}
    print(f"{'':22}  error of the gradient  row tokens/s")
    for name, model.config._attn_implementation, own_limit in arms:
        try:
            for _warm in range(1 + bool(GPUS)):
                found, seconds = _update(model, rows, own_limit, "float32" not in name)
        except Exception as error:
            if "Flex" not in name:
                raise
            print(f"{name:22}  does not run: {type(error).__name__}")
            continue
        errors[name], rates[name] = (
            (found.sub_(exact).norm(dtype=torch.float64) / exact.norm(dtype=torch.float64)).item(),
            tokens / seconds,
        )
        print(f"{name:22}  {errors[name]:21.1e}  {rates[name]:12,.0f}", flush=True)
    right = [name for name in errors if "float32" not in name and errors[name] <= 3 * errors["row by row"]]
    if not (errors["packed, float32"] < 1e-4 and "packed" in right):
        raise Failed("Packing changes the gradient by more than rounding does.")
    print(f"The fastest that is right: {max(right, key=rates.__getitem__)}.")


def learning(folder: Path, **options: Any) -> None:
    """A small model learns a task of two turns from its reward. The run is stopped half way, and resumed."""
    options |= {"num_rollouts": 40, "episodes_per_rollout": 128, "updates_per_rollout": 2, "max_completion_length": 1}
    options |= {"learning_rate": 5e-4, "lr_scheduler_type": "constant", "save_steps": 20, "advantage": "grpo"}
    args = EnvRLConfig(str(folder / "run"), entropy_coef=0.1, **QUIET | options)
    tokenizer = make_tokenizer(SMALL.vocabulary)  # loaded from the folder, it would be taken for Qwen's
    trainer = EnvRLTrainer(str(folder / "small"), Recall, args, prompt=BARE, processing_class=tokenizer)
    trainer.add_callback(_StopHalfWay())
    trainer.remove_callback(PrinterCallback)
    trainer.train()
    with torch.no_grad():  # what it goes on with must come from the checkpoint
        for weight in trainer.model.parameters():
            weight.zero_()
    trainer.train(resume_from_checkpoint=True)
    rates = [logs["success_rate"] for logs in trainer.state.log_history if "success_rate" in logs]
    gap = max(logs.get("sampling/sampling_logp_difference/mean", 0) for logs in trainer.state.log_history)
    if args.process_index == 0:
        print(f"Success: {rates[0]:.0%} at first, {rates[20]:.0%} after resuming, {rates[-1]:.0%} at the end.")
        print(f"The sampler's log-probabilities differ from the trainer's by {gap:.1e}.")
    if not (len(rates) == 40 and rates[-1] > 0.8 and gap < 0.1):
        raise Failed("It has not learnt the task, or samples from other weights than it trains.")


def speed(folder: Path) -> None:
    """The same rollouts of one turn, beside TRL's own trainer. The first rollout of each is not timed."""
    episodes, words, reply = (64, 300, 64) if IS_FULL else (8, 60, 4)
    shared = {"num_generations": 8, "max_completion_length": reply, "save_strategy": "no", **QUIET}
    tokenizer, env = make_tokenizer(LARGE.vocabulary), Parity(words)
    rows = [{"prompt": [{"role": "user", "content": env.reset(seed=seed)[0]}]} for seed in range(episodes)]

    def ours() -> Any:
        own: dict[str, Any] = {"num_rollouts": 3, "episodes_per_rollout": episodes, "updates_per_rollout": 1}
        args = EnvRLConfig(str(folder / "speed"), log_episodes=False, require_signal=False, **shared | own)
        return EnvRLTrainer(make_model(LARGE), lambda: Parity(words), args, prompt=BARE, processing_class=tokenizer)

    def stock() -> Any:
        def reward(completions: list[Any], **_: Any) -> list[float]:
            return [env.step(one[0]["content"])[1] for one in completions]

        own = {"per_device_train_batch_size": 8, "gradient_accumulation_steps": episodes // 8, "max_steps": 3}
        on_cpu = {} if GPUS else {"use_cpu": True, "bf16": False}
        args = GRPOConfig(str(folder / "stock"), **shared | own | on_cpu)
        return GRPOTrainer(make_model(LARGE), reward, args, Dataset.from_list(rows), processing_class=tokenizer)

    print(f"{'':12}  tokens/s  peak GiB")
    for name, make in (("EnvRLTrainer", ours), ("GRPOTrainer", stock)):
        _free()
        trainer = make()
        trainer.remove_callback(PrinterCallback)
        trainer.add_callback(clock := _Clock())
        trainer.train()
        rate = 2 * episodes * (words + reply) / (clock.times[-1] - clock.times[0])
        peak = f"{torch.cuda.max_memory_allocated() / GIB:8.1f}" if GPUS else "       -"
        print(f"{name:12}  {rate:8,.0f}  {peak}", flush=True)
        del trainer


def memory_use(folder: Path) -> None:
    """The estimate that `train` makes, beside what an update of the longest passes takes."""
    tokens = 4096 if IS_FULL else 1024
    sizes: dict[str, Any] = {"max_tokens_per_pass": tokens, "max_prompt_tokens": tokens - 8, "max_completion_length": 8}
    print(f"{'MiB':36}  estimated  measured")
    for checkpoints in (True, False)[: 1 if IS_FULL else 2]:
        _free()
        args = EnvRLConfig(str(folder / "memory"), gradient_checkpointing=checkpoints, **sizes | QUIET)
        model = make_model(LARGE).train()
        trainer = EnvRLTrainer(model, Recall, args, processing_class=make_tokenizer(LARGE.vocabulary))
        parts = memory.Job.of(model, trainer.args, trainer._encoder, None, None).parts(this_card(args))
        model.gradient_checkpointing_enable() if checkpoints else None
        words = [tuple(Random(seed).choices(range(900), k=tokens // 2)) for seed in range(4)]
        with measuring_peak() as passes:
            _backward(model, [Row(words[0], words[1]), Row(words[2], words[3])], tokens, bool(args.bf16))
        optimizer = trainer.create_optimizer()
        optimizer.step()
        states = [value for state in optimizer.state.values() for value in state.values()]
        found = {
            "weights": sum(one.nbytes for one in model.parameters()),
            "optimiser": sum(one.nbytes for one in states),
        }
        found[name := f"passes, {'with' if checkpoints else 'without'} checkpointing"] = passes.size
        parts[name] = sum(parts.values()) - parts["weights"] - parts["optimiser"]
        for part in list(found)[0 if checkpoints else 2 :]:
            print(f"{part:36}  {parts[part] / 2**20:9,.0f}  {found[part] / 2**20:8,.0f}")
        if not all(0.85 < parts[part] / size < 1.5 for part, size in found.items()):
            raise Failed("The estimate is off.")
        del model, trainer, optimizer, states


def _apart(stage: str, processes: int = 0) -> Callable[[Path], None]:
    def run(folder: Path) -> None:
        launcher = [
            "-m",
            "torch.distributed.run",
            "--standalone",
            "--local-addr=127.0.0.1",
            f"--nproc-per-node={processes}",
        ]
        command = [sys.executable, *(launcher if processes else ()), __file__, f"inside-{stage}", str(folder)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=400, check=False)
        print(*[line for line in done.stdout.splitlines() if line.startswith(("Success", "The sampler"))], sep="\n")
        if done.returncode:
            raise Failed(done.stderr[-3000:])

    return run


class _StopHalfWay(TrainerCallback):
    def on_save(self, args: EnvRLConfig, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        control.should_training_stop = True


class _Clock(TrainerCallback):
    def __init__(self) -> None:
        self.times: list[float] = []

    def on_step_end(self, *_: Any, **__: Any) -> None:
        self.times.append(_now())


def _group() -> list[Row]:
    """Each turn has a policy row and two heads' rows, each with its own request and target."""
    rng, rows = Random(0), []

    def text(length: int) -> tuple[int, ...]:
        return tuple(rng.choices(range(LARGE.vocabulary), k=length if IS_FULL else length // 5))

    task = text(300)
    for _ in range(8 if IS_FULL else 2):
        history = task
        for _ in range(6 if IS_FULL else 2):
            rows += [Row(history + text(request), text(target)) for request, target in ((20, 60), (25, 50), (90, 10))]
            history += text(55)
    return rows


def _backward(model: PreTrainedModel, rows: Sequence[Row], limit: int, in_bfloat16: bool) -> None:
    for one in plan_passes(rows, limit)[0]:
        with one.run(model, torch.autocast(DEVICE, torch.bfloat16, in_bfloat16)(model), Scoring(True)) as scores:
            scores.log_probs.sum().backward()


def _update(model: PreTrainedModel, rows: Sequence[Row], limit: int, in_bfloat16: bool) -> tuple[Tensor, float]:
    model.zero_grad()
    model.train().gradient_checkpointing_enable()
    began = _now()
    _backward(model, rows, limit, in_bfloat16)
    seconds = _now() - began
    return torch.cat([weight.grad.flatten().cpu() for weight in model.parameters()]), seconds


def _now() -> float:
    torch.cuda.synchronize() if GPUS else None
    return time.perf_counter()


def _free() -> None:
    gc.collect()
    if GPUS:
        torch.cuda.empty_cache()
        torch.cuda.reset_peak_memory_stats()


def main(wanted: Sequence[str]) -> int:
    stages: dict[str, Callable[[Path], None]] = {"gradient": gradient, "learning": learning}
    stages |= {"speed": speed, "memory": memory_use}
    stages |= {"vllm": _apart("vllm"), "ddp": _apart("ddp", max(2, GPUS)), "fsdp": _apart("fsdp", max(2, GPUS))}
    lacking = {"vllm": not (GPUS and find_spec("vllm")), "ddp": GPUS < 2, "fsdp": GPUS < 2}
    if unknown := set(wanted) - stages.keys():
        sys.exit(f"There is no stage {min(unknown)}. Choose from: {', '.join(stages)}.")
    libraries = [f"{name} {version(name)}" for name in ("torch", "transformers", "trl", "vllm") if find_spec(name)]
    machine = f"{GPUS} x {torch.cuda.get_device_name()}" if GPUS else "No GPU"
    print(f"{machine}{'' if IS_FULL else ', shrunk'}; {', '.join(libraries)}")
    failed = []
    for name in wanted or [name for name in stages if not lacking.get(name)]:
        print(f"\n[{name}]", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            for part in (make_model(SMALL), make_tokenizer(SMALL.vocabulary)):
                part.save_pretrained(Path(folder, "small"))
            try:
                _free()
                stages[name](Path(folder))
            except Exception as error:
                print("FAILED:", error if isinstance(error, Failed) else traceback.format_exc())
                failed.append(name)
    left_out = [name for name, lacks in lacking.items() if lacks and not wanted]
    print(f"\nFailed: {', '.join(failed)}." if failed else "\nAll passed.", end=" ")
    print(f"Not run here: {', '.join(left_out)}." if left_out else "")
    return bool(failed)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    disable_progress_bar()
    set_verbosity_error()
    INSIDE: dict[str, Any] = {
        "inside-vllm": {"use_vllm": True},
        "inside-ddp": {},
        "inside-fsdp": {"shard_weights": True},
    }
    if sys.argv[1:] and sys.argv[1] in INSIDE:
        learning(Path(sys.argv[2]), **INSIDE[sys.argv[1]])
    else:
        sys.exit(main(sys.argv[1:]))
