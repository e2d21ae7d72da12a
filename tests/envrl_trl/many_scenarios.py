"""Run by many_test.py as: python -m tests.envrl_trl.many_scenarios NAME FOLDER ARGUMENT PROMPT_LAYOUT.

Each rank is forked from this process, which saves importing torch again. No launcher stands by to end the others when
one fails.

This process must show no progress bar before it forks. The first bar makes a lock that all forks would share, and one
that is killed while it holds the lock would block every later one.
"""

import faulthandler
import json
import multiprocessing
import os
import sys
import time
import warnings
from functools import partial
from pathlib import Path
from random import Random

import torch
from peft import LoraConfig
from torch.distributed.tensor import DTensor
from tqdm.std import TqdmDefaultWriteLock
from transformers import AutoModelForCausalLM, TrainerCallback

from envrl_trl import EnvRLConfig, EnvRLTrainer
from envrl_trl.batching.learner import Learner
from envrl_trl.distributed.sharding import reshard, whole
from envrl_trl.runs.checkpoints import is_whole
from envrl_trl.runs.folder import OutputFolder
from envrl_trl.runs.ledger import draft_in
from gymverse_envs import TaskSet
from tests.envrl_trl.tiny import logged, save_model
from tests.servers import free_port
from tests.toy_envs import Ladder, Walk


def first_token(completion_ids):
    return [ids[0] / 10 for ids in completion_ids]


PATIENCE = 200
ENVS = [Walk, {"id": Walk, "name": "halls", "kwargs": {"word": "hall", "padding": 30}}, partial(Ladder, 3)]
USUAL = {
    "num_rollouts": 2,
    "episodes_per_rollout": 9,  # the second group lies on both processes
    "num_generations": 3,
    "updates_per_rollout": 2,
    "max_completion_length": 4,
    "max_tokens_per_pass": 500,
    "eval_episodes": 1,
    "eval_steps": 2,
    "save_strategy": "no",
    "disable_tqdm": True,
    "sp_coef": 0.2,
    "id_coef": 0.2,
}
VARIANTS = {
    "plain": {"beta": 0.5, "warm_start_episodes": 0},
    "lora": {"lora": True, "gradient_checkpointing": True, "beta": 0.5, "advantage": "gigpo"},
    "checkpointing": {"gradient_checkpointing": True, "num_iterations": 2, "pack_prefixes": False, "num_rollouts": 1},
    "one row": {
        "steps_per_update": 1,
        "updates_per_rollout": 4,
        "sp_coef": 0.0,
        "id_coef": 0.0,
        "episodes_per_rollout": 3,
    },
    "data set": {"envs": [Walk, TaskSet([{"prompt": "a"}, {"prompt": "b"}], first_token)], "advantage": "grpo"},
    "one episode": {"episodes_per_rollout": 1, "num_generations": 1, "num_rollouts": 5},  # some have no signal
}


def trainer_for(folder, name, callbacks=(), lora=False, envs=ENVS, **options):
    args = EnvRLConfig(output_dir=str(folder / name), **USUAL | options)
    adapter = LoraConfig(r=4, target_modules=["v_proj", "down_proj"], task_type="CAUSAL_LM") if lora else None
    torch.manual_seed(0)
    return EnvRLTrainer(str(folder / "model"), envs, args, peft_config=adapter, callbacks=list(callbacks))


def start(processes, work):
    assert not hasattr(TqdmDefaultWriteLock, "mp_lock"), "the ranks would share the lock of the progress bars"
    address = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": free_port(), "GLOO_SOCKET_IFNAME": "lo"}

    def as_rank(rank):
        if processes > 1:
            place = {"RANK": rank, "LOCAL_RANK": rank, "WORLD_SIZE": processes, "LOCAL_WORLD_SIZE": processes}
            os.environ.update({name: str(value) for name, value in (address | place).items()})
        faulthandler.dump_traceback_later(PATIENCE - 5)  # a process that is given up on says where it waited
        work()

    forking = multiprocessing.get_context("fork")
    ranks = [forking.Process(target=as_rank, args=(rank,), daemon=True) for rank in range(processes)]
    for rank in ranks:
        rank.start()
    return ranks


def finish(ranks):
    for rank in ranks:
        rank.join(PATIENCE)
        rank.kill()
    return [rank.exitcode for rank in ranks]


class Gradients(TrainerCallback):
    def __init__(self):
        self.seen = []

    def on_pre_optimizer_step(self, args, state, control, model, **_):
        found = {name: weight.grad for name, weight in model.named_parameters() if weight.grad is not None}
        if found:
            self.seen.append(torch.cat([part.flatten() for part in whole(found).values()]))


def gradients(folder, _):
    def work(layout):
        for name, options in VARIANTS.items():
            sharing = {"ddp": {}, "one": {}, "fsdp": {"fsdp": True} if name == "plain" else {"shard_weights": True}}[
                layout
            ]
            watcher = Gradients()
            trainer = trainer_for(
                folder, f"{name}-{layout}", [watcher], optim="sgd", learning_rate=0.1, **options, **sharing
            )
            trainer.train()
            trainer.save_model()
            reshard(trainer.model)
            result = {
                "gradients": watcher.seen,
                "sharded": {isinstance(weight, DTensor) for weight in trainer.model.parameters()},
                "logs": [logged(trainer, metric) for metric in ("loss", "entropy", "grad_norm", "eval_reward")],
            }
            if trainer.args.process_index == 0:
                torch.save(result, folder / f"{name}-{layout}.pt")

    return [finish(start(1 if layout == "one" else 2, partial(work, layout))) for layout in ("one", "ddp", "fsdp")]


class Diary(TrainerCallback):
    def __init__(self, path):
        self.path = path

    def on_step_begin(self, args, state, control, **_):
        if args.process_index == 0:
            with self.path.open("a") as file:
                file.write(f"{state.global_step} ")


def kills(folder, layout):
    """Returns, for each life of the killed run, its newest whole checkpoint and the rollouts that it began."""
    processes, rng = 1 if layout == "one" else 2, Random(layout)
    saving = {"num_rollouts": 6, "save_strategy": "steps", "save_steps": 1, "save_total_limit": 1, "beta": 0.1}
    options = {"shard_weights": "fsdp" in layout, "lora": "lora" in layout, "learning_rate": 0.01, **saving}
    options |= {"episodes_per_rollout": 6, "num_generations": 2, "max_turns": 2, "max_tokens_per_pass": 4096}

    def work(name, diary):
        trainer = trainer_for(folder, name, [Diary(diary)], lr_scheduler_type="cosine", eval_on_start=True, **options)
        trainer.train(resume_from_checkpoint=True)
        trainer.save_model()

    assert not any(finish(start(processes, partial(work, "alone", folder / "alone.txt"))))
    lives = []
    for moment in ("rollout", "save", "any", "save", "never"):
        with OutputFolder(folder / "killed").held() as killed:
            killed.check(True, "")  # it finishes a checkpoint that was being moved to its place
        whole_ones = [int(path.name[11:]) for path in folder.glob("killed/checkpoint-*") if is_whole(path)]
        newest, diary = max(whole_ones, default=0), folder / f"{len(lives)}.txt"
        diary.touch()
        ranks = start(processes, partial(work, "killed", diary))
        if moment == "never":
            assert not any(finish(ranks))
        else:
            saved = draft_in(folder / "killed", "checkpoint") / f"checkpoint-{newest + 2}"
            wanted, deadline = 1 if moment == "rollout" else 2, time.monotonic() + PATIENCE
            while not (saved.exists() if moment == "save" else len(diary.read_text().split()) >= wanted):
                assert all(rank.is_alive() for rank in ranks)
                assert time.monotonic() < deadline, f"life {len(lives)} has stalled"
                time.sleep(0.001)
            time.sleep(rng.uniform(0, 0.003 if moment == "save" else 0.15))
            for rank in ranks:
                rank.kill()
            finish(ranks)
        torn = any(draft_in(folder / "killed", "checkpoint").glob("*"))
        lives.append([newest, list(map(int, diary.read_text().split())), torn])
    return lives


def failure(folder, layout):
    """The second process fails in the middle of an update."""

    def work():
        sys.stderr = (folder / f"{os.environ['RANK']}.txt").open("w", buffering=1)
        if os.environ["RANK"] == "1":
            Learner._backward_pass = lambda *_: 1 / 0
        trainer_for(folder, "run", shard_weights=layout == "fsdp").train()

    return finish(start(2, work))


def pool(folder, _):
    """Only the first process changes its pool."""

    class Changing(TrainerCallback):
        def on_step_end(self, args, state, control, **_):
            if state.is_world_process_zero and state.global_step == 1:
                self.pool.add({"id": Ladder, "name": "late", "kwargs": {"reach": 5}}, complexity=4)
                self.pool.retire("Walk")

    def work(name):
        trainer = trainer_for(folder, name, [changing := Changing()], num_rollouts=3, optim="sgd")
        changing.pool = trainer.pool
        trainer.train()

    return [finish(start(processes, partial(work, name))) for processes, name in ((1, "one"), (2, "two"))]


def across(folder, _):
    """A sharded run's checkpoint is resumed by one process."""
    options = {"save_strategy": "steps", "save_steps": 1, "learning_rate": 1e-3}
    finish(start(2, lambda: trainer_for(folder, "sharded", shard_weights=True, **options).train()))
    finish(start(1, lambda: trainer_for(folder, "plain", **options).train(folder / "sharded/checkpoint-1")))
    paths = ("sharded/checkpoint-1", "sharded/checkpoint-2", "plain/checkpoint-2")
    first, second, resumed = (
        torch.nn.utils.parameters_to_vector(AutoModelForCausalLM.from_pretrained(folder / path).parameters())
        for path in paths
    )
    return ((resumed - second).norm() / (first - second).norm()).item()


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    name, folder, argument = sys.argv[1], Path(sys.argv[2]), sys.argv[3]
    USUAL["prompt_layout"] = sys.argv[4]
    assert finish(start(1, partial(save_model, folder / "model", tie_word_embeddings=argument != "ddp"))) == [0]
    (folder / "result.json").write_text(json.dumps(globals()[name](folder, argument)))
