"""An update with both heads, packed, beside row by row with and without them: python perf/update.py [ALFWORLD_DIR]

SmolLM2-135M-Instruct learns from a group of eight episodes of six turns. Each episode makes its own random moves, so
they share no more than a policy's would. All arms use the same kernels and take logits only at targets.
"""

import sys
import time
from random import Random
from types import SimpleNamespace
from typing import Any

import torch
from accelerate import Accelerator
from transformers import AutoModelForCausalLM, AutoTokenizer

from envrl_trl import EnvRLConfig, InverseDynamicsHead, StatePredictionHead
from envrl_trl.encoding import Encoder
from envrl_trl.learner import Learner
from envrl_trl.model_player import ModelPlayer
from envrl_trl.passes import Row
from envrl_trl.rows import PolicyRow, rollout_rows
from envrl_trl.sampling import Completion
from envrl_trl.team import Team
from gymverse_envs import Prompt
from gymverse_envs.agents.game import Game
from gymverse_envs.agents.sources import load_entries

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
EPISODES, TURNS = 8, 6


def group(entry: dict[str, Any], encoder: Encoder) -> list[Row]:
    ((source,),), rng, games = load_entries([entry]), Random(0), list[Game]()

    def sample(*_: object) -> list[Completion]:
        action = rng.choice(game.admissible_actions[-1] or [game.unwrapped.sample_action()])
        return [Completion(encoder.encode_target(encoder.prompt.reply(action)))]

    while len(games) < EPISODES:
        game = Game(source, 0, source.complexity, max_turns=TURNS).start()
        while not game.over:
            game.take(ModelPlayer(encoder, sample, str).replies([game])[game])
        games += [game] * (len(game.replies) == TURNS)
    for step in (step for game in games for step in game.episode.steps):
        step.advantage = rng.gauss()
    heads = [StatePredictionHead(), InverseDynamicsHead()]
    made = rollout_rows(games, encoder, heads, temperature=1, dynamics_fraction=1, stop_ids=None, seed="", team=Team())
    return [row for rows in made.by_step.values() for row in rows]


def timed(model: Any, rows: list[Row], packed: bool) -> SimpleNamespace:
    args = EnvRLConfig(pack_prefixes=packed)
    learner = Learner(model, model, Accelerator(), args, Team())
    began = time.perf_counter()
    learner.backward(rows, EPISODES * TURNS, {"sp": 0.2, "id": 0.2})
    return SimpleNamespace(seconds=time.perf_counter() - began, tokens=learner.computed_tokens)


def gradient(model: Any) -> torch.Tensor:
    found = torch.cat([weight.grad.flatten() for weight in model.parameters()]).double()
    model.zero_grad()
    return found


def main(alfworld: str = "") -> None:
    model, tokenizer = (
        AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32),
        AutoTokenizer.from_pretrained(MODEL),
    )
    workloads: dict[str, Any] = {"Labyrinth": ({"id": "GymVerse/Labyrinth-v0", "kwargs": {"complexity": 3}}, None)}
    if alfworld:
        workloads["ALFWorld, history 2"] = {"id": "GymVerse/ALFWorld-v0", "kwargs": {"data_dir": alfworld}}, 2
    for name, (entry, history) in workloads.items():
        rows = group(entry, Encoder(tokenizer, Prompt(history_length=history), 8192, 512))
        timed(model, rows[:3], True)
        gradient(model)
        packed, ours = timed(model, rows, True), gradient(model)
        # Each loss has its own denominator, so the two parts add up to the whole update, in time and in gradient.
        policy = timed(model, [row for row in rows if isinstance(row, PolicyRow)], False)
        heads, theirs = timed(model, [row for row in rows if not isinstance(row, PolicyRow)], False), gradient(model)
        print(f"{name}: the gradients differ by {(ours - theirs).norm() / theirs.norm():.1e}")
        print(f"  packed, both heads:     {packed.tokens:6} tokens, {packed.seconds:5.1f} s")
        for label, arms in (("both heads:", (policy, heads)), ("no heads:", (policy,))):
            tokens, seconds = sum(arm.tokens for arm in arms), sum(arm.seconds for arm in arms)
            ratio = f"{seconds / packed.seconds:.2f} times packed"
            print(f"  row by row, {label:11} {tokens:6} tokens, {seconds:5.1f} s, {ratio}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
