"""64 episodes whose steps each wait a random 0 to 1 s, beside the slowest of them: python perf/waiting.py"""

import tempfile
import time
from random import Random
from typing import Any

from transformers import PrinterCallback

from envrl_trl import EnvRLConfig, EnvRLTrainer
from envrl_trl.inference.scratch import make_scratch_model
from gymverse_envs import evaluate
from gymverse_envs.rollout.pools import distinct, load_entries

EPISODES, TURNS = 64, 10
waits: list[list[float]] = []


class Slow:
    metadata = {"waits_on_io": True}  # noqa: RUF012

    def reset(self, *, seed: int) -> tuple[str, dict[str, Any]]:
        self.rng, self.waits = Random(seed), list[float]()
        waits.append(self.waits)
        return "Say anything.", {}

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, Any]]:
        self.waits.append(self.rng.random())
        time.sleep(self.waits[-1])
        return "Go on.", 0.0, len(self.waits) == TURNS, False, {"success": False}


def report(label: str, seconds: float) -> None:
    played = [episode for episode in waits if episode]
    slowest, in_step = max(map(sum, played)), sum(map(max, zip(*played, strict=True)))
    print(f"{label}: {seconds:.1f} s for {len(played)} episodes, {seconds / slowest:.2f} times the slowest one's waits")
    print(f"  waiting for all at each turn would take {in_step / slowest:.2f} times")
    waits.clear()


def main() -> None:
    began = time.perf_counter()
    evaluate(Slow, lambda messages: "anything", episodes=EPISODES)
    report("evaluation of a function", time.perf_counter() - began)
    with tempfile.TemporaryDirectory() as folder:
        sizes: dict[str, Any] = {
            "num_rollouts": 1,
            "episodes_per_rollout": EPISODES,
            "num_generations": 1,
            "max_completion_length": 8,
        }
        args = EnvRLConfig(folder, save_strategy="no", disable_tqdm=True, **sizes)
        model, tokenizer = make_scratch_model(distinct(load_entries("GymVerse/MaxFlow-v0")), 0, width=64, layers=2)
        trainer = EnvRLTrainer(model, Slow, args, processing_class=tokenizer)
        trainer.remove_callback(PrinterCallback)
        trainer.train()
    report("training of a small model", trainer.state.log_history[0]["time/rollout"])


if __name__ == "__main__":
    main()
