"""Run by families_test.py as: python -m tests.envrl_trl.families FOLDER."""

import json
import sys
import warnings
from functools import partial
from pathlib import Path
from typing import NamedTuple

import torch
from transformers import AutoConfig, AutoModelForImageTextToText

from envrl_trl import EnvRLConfig, EnvRLTrainer
from envrl_trl.batching.exactness import obstacle_to_packing
from gymverse_envs import Levels, Outcome, Task, command
from tests.envrl_trl.many_scenarios import finish, start
from tests.envrl_trl.templates_test import FORMS, tokenizer_for
from tests.envrl_trl.tiny import Watcher, logged, make_model, row_log_probs


class Family(NamedTuple):
    kind: str
    template: str
    tools: bool = True
    packs: bool = True
    config: tuple = ()
    vision: tuple = ()
    thinks: bool | None = None


_SLIDING = ("sliding_window", 16), ("layer_types", ["sliding_attention", "full_attention"]), ("head_dim", 16)
_LINEAR = (
    *(("layer_types", ["linear_attention", "full_attention"]), ("head_dim", 32)),
    *((f"linear_{name}", 8) for name in ("key_head_dim", "value_head_dim")),
    *((f"linear_num_{name}_heads", 2) for name in ("key", "value")),
)
_TOWER = ("hidden_size", 16), ("intermediate_size", 16)
FAMILIES = {
    "Qwen2.5": Family("qwen2", "qwen2_5"),
    "Qwen3 thinking": Family("qwen3", "qwen3", config=(("head_dim", 16),), thinks=True),
    "Qwen3": Family("qwen3", "qwen3", config=(("head_dim", 16),), thinks=False),
    "Qwen3.5": Family(
        "qwen3_5",
        "qwen3_5_think",
        packs=False,
        config=_LINEAR,
        vision=(*_TOWER, ("depth", 1), ("num_heads", 2), ("out_hidden_size", 32)),
    ),
    "Llama 3": Family("llama", "llama3_2"),
    "Gemma 3": Family(
        "gemma3",
        "gemma3",
        tools=False,
        config=_SLIDING,
        vision=(*_TOWER, ("num_hidden_layers", 1), ("num_attention_heads", 2), ("image_size", 32)),
    ),
    "gpt-oss": Family("gpt_oss", "gptoss", config=(*_SLIDING, ("num_local_experts", 4), ("num_experts_per_tok", 2))),
}


class Doors(Task):
    """Knock twice."""

    levels = Levels(size=(1, 10), turns=(2, 2))

    def generate(self, rng):
        self.door, self.knocks = rng.randrange(9), 0

    def goal(self):
        return f"Door {self.door}."

    @command("knock")
    def knock(self) -> Outcome:
        """Do."""
        self.knocks += 1
        return Outcome.won("In.") if self.knocks == 2 else Outcome("Again.")


def solve(opening):
    yield "knock"
    yield "knock"


def save(family, folder):
    tokenizer = tokenizer_for(family.template)
    ends = tokenizer.convert_tokens_to_ids(FORMS[family.template][0])
    own = {"vocab_size": len(tokenizer), "eos_token_id": ends, **dict(family.config)}
    model = make_model(f"{family.kind}_text" if family.vision else family.kind, **own)
    if family.vision:
        parts = {"text_config": model.config.to_dict(), "vision_config": dict(family.vision)}
        model = AutoModelForImageTextToText.from_config(AutoConfig.for_model(family.kind, **parts))
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def train(folder, name, processes):
    family = FAMILIES[name]

    def trainer_for(run):
        args = EnvRLConfig(
            str(folder / f"{name}-{processes}-{run}"),
            use_tools=family.tools,
            chat_template_kwargs=None if family.thinks is None else {"enable_thinking": family.thinks},
            **{"warm_start_episodes": 4, "warm_start_batch_size": 2, "warm_start_learning_rate": 0.05, "optim": "sgd"},
            **{"num_rollouts": 2, "episodes_per_rollout": 4, "num_generations": 2, "updates_per_rollout": 1},
            **{"max_completion_length": 4, "save_steps": 1, "learning_rate": 0.05, "disable_tqdm": True},
            router_aux_loss_coef=0,  # it alone depends on how the rows are shared out
            advantage=lambda episodes: [[len(step.response) - 2.5 for step in one.steps] for one in episodes],
        )
        return EnvRLTrainer(str(folder / name), Doors, args)

    whole, resumed = trainer_for("whole"), trainer_for("resumed")
    watcher = Watcher(whole)
    whole.train()
    resumed.train(folder / f"{name}-{processes}-whole/checkpoint-1")
    ends = [torch.nn.utils.parameters_to_vector(one.model.parameters()) for one in (whole, resumed)]
    whole.model.load_state_dict(watcher.updates[-1][1], strict=False)
    before = torch.nn.utils.parameters_to_vector(whole.model.parameters())
    gaps = [
        row_log_probs(whole.model, reply.prompt, reply.completion.ids) - torch.tensor(reply.completion.log_probs)
        for trajectory in watcher.rollouts[1]
        for reply in trajectory.replies
        if reply.completion.log_probs
    ]
    result = {
        "packs": obstacle_to_packing(whole.model) is None,
        "has_tools": "knock" in json.dumps(watcher.rollouts[0][0].tools),
        "warm_losses": logged(whole, "warm_start/first_loss") + logged(whole, "warm_start/last_loss"),
        "updates": logged(whole, "updates"),
        "gradient_norms": logged(whole, "grad_norm"),
        "sampling_gap": max((gap.abs().max().item() for gap in gaps), default=0),
        "resumed_distance": (ends[0] - ends[1]).norm().item(),
        "moved_distance": (ends[0] - before).norm().item(),
    }
    if whole.args.process_index == 0:
        (folder / f"{name}-{processes}.json").write_text(json.dumps(result))


def save_all(folder):
    for name, family in FAMILIES.items():
        save(family, folder / name)


def train_all(folder, processes):
    for name in sys.argv[2:] or FAMILIES:
        train(folder, name, processes)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    folder = Path(sys.argv[1])
    assert finish(start(1, partial(save_all, folder))) == [0]
    sys.exit(any(code for count in (1, 2) for code in finish(start(count, partial(train_all, folder, count)))))
