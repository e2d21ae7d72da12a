"""Updates and warm starts on real ALFWorld games: python perf/update.py ALFWORLD_DIR [MODEL [EPISODES]]

Everything goes through the real trainer, but the replies are random possible actions, so that episodes last 30 turns.
Times are the processor's, so set OMP_NUM_THREADS=1. The model is by default a random one of a million weights.
"""

import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from random import Random
from typing import Any

import torch
from torch.nn import Module
from transformers import PrinterCallback, TrainerCallback

from envrl_trl import EnvRLConfig, EnvRLTrainer
from envrl_trl.algorithms.warm_start import demonstration_rows, demonstrations
from envrl_trl.batching.passes import Row
from envrl_trl.inference.agent import Completion, Request, sampled_replies
from gymverse_envs.rollout.replies import Reply
from gymverse_envs.rollout.trajectory import Trajectory

TURNS, WARM_EPISODES, BATCH = 30, 240, 8


class Wanderer(EnvRLTrainer):
    """Takes random actions in the model's place, and notes when the rollout ended."""

    played: list[Trajectory]

    @contextmanager
    def _open_sampler(self, temperature: float, stop_ids: frozenset[int]) -> Iterator[Any]:
        yield self

    def sample(self, requests: Sequence[Request]) -> list[Completion]:
        completions = []
        for _, seed, episode in requests:
            assert isinstance(episode, Trajectory)
            reply = Reply(self.prompt.reply(Random(seed).choice(episode.admissible_actions[-1])))
            ids = self._encoder.template.reply_ids(reply, None)
            completions.append(Completion(ids, (0.0,) * len(ids)))
        return completions

    def release(self, episode: object) -> None:
        pass

    def _roll_out(self, rollout: int) -> list[Trajectory]:
        self.played = super()._roll_out(rollout)
        self.began = time.process_time()
        return self.played

    def _warm_start(self, model: Module) -> None:
        self.began = time.process_time()
        super()._warm_start(model)


class Stopwatch(TrainerCallback):
    def on_step_end(self, *_: Any, **__: Any) -> None:
        self.ended = time.process_time()


def timed(data: str, model: str, **options: Any) -> tuple[Wanderer, float]:
    with tempfile.TemporaryDirectory() as folder:
        quiet: dict[str, Any] = {"save_strategy": "no", "disable_tqdm": True, "log_episodes": False, "use_cpu": True}
        args = EnvRLConfig(folder, max_turns=TURNS, num_generations=1, require_signal=False, **quiet | options)
        entry = {"id": "GymVerse/ALFWorld-v0", "kwargs": {"data_dir": data, "split": "valid_seen"}}
        trainer = Wanderer(model, [entry], args, callbacks=[stopwatch := Stopwatch()])
        trainer.remove_callback(PrinterCallback)
        trainer.train()
    return trainer, stopwatch.ended - trainer.began


def bare_loop(model: Module, episodes: Sequence[Sequence[Row]], batch: int) -> tuple[int, float]:
    """Tokens and seconds. Each episode is one ready-made sequence, with no padding, and logits only at targets."""
    sequences = [
        (
            torch.tensor([rows[-1].prompt + rows[-1].target[:-1]]),
            torch.tensor([len(row.prompt) - 1 + place for row in rows for place in range(len(row.target))]),
            torch.tensor([token for row in rows for token in row.target]),
        )
        for rows in episodes
    ]
    optimizer, began = torch.optim.AdamW(model.parameters(), fused=True), time.process_time()
    for number, (ids, places, targets) in enumerate(sequences, 1):
        logits = model(input_ids=ids, logits_to_keep=places, use_cache=False).logits[0]
        torch.nn.functional.cross_entropy(logits, targets).backward()
        if number % batch == 0:
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            optimizer.zero_grad()
    return sum(ids.numel() for ids, _, _ in sequences), time.process_time() - began


def beside_bare_loop(label: str, seconds: float, tokens: int, bare: float) -> None:
    print(f"{label}: {tokens / seconds:,.0f} tokens/s, {bare / seconds:.2f} of a bare loop's {tokens / bare:,.0f}")


def main(data: str, model: str = "scratch:128x6", episodes: str = "16") -> None:
    sizes = {"num_rollouts": 1, "episodes_per_rollout": int(episodes), "max_completion_length": 32}
    chat, fast = timed(data, model, list_actions=False, sp_coef=0.2, **sizes)
    rows = [[Row(reply.prompt, reply.completion.ids) for reply in sampled_replies(one)] for one in chat.played]
    tokens, bare = bare_loop(chat.model, rows, max(1, len(rows) // chat.args.updates_per_rollout))
    window, slow = timed(data, model, prompt_layout="window", sp_coef=0.2, id_coef=0.2, **sizes)
    print(f"{chat.model.num_parameters():,} weights; {len(rows)} episodes of {min(map(len, rows))} turns or more")
    print(f"as one sequence each, they have {tokens:,} tokens")
    for label, trainer, seconds in (("chat, state prediction", chat, fast), ("window, list, both heads", window, slow)):
        computed = trainer.state.log_history[0]["tokens/computed"]
        print(f"{label}: {computed:,.0f} tokens computed, {seconds:.1f} s, {seconds / fast:.1f} times chat", flush=True)
    beside_bare_loop("update", fast, tokens, bare)
    if not model.startswith("scratch:"):
        return
    sizes = {"num_rollouts": 0, "warm_start_episodes": WARM_EPISODES, "warm_start_batch_size": BATCH}
    warm, seconds = timed(data, model, list_actions=False, **sizes)
    warm._run.warm_start.batches = 0  # so that the same episodes are played again
    batches = demonstrations(warm._run, warm._encoder, warm._rng("warm"), warm.args)
    shown = [list(demonstration_rows(one, (), warm._encoder, Random())) for batch in batches for one in batch]
    beside_bare_loop("warm start, with the solver's play", seconds, *bare_loop(warm.model, shown, BATCH))


if __name__ == "__main__":
    main(*sys.argv[1:])
