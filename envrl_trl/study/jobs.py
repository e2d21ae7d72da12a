"""The jobs behind a study. Each one's folder is named by a digest of all that it depends on.

So what two studies share is done once, and a job under other settings never meets an earlier one's files.
"""

import json
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import yaml

import envrl_trl
import gymverse_envs
from envrl_trl.config.command_line import read_options
from envrl_trl.inference.named import files_of
from envrl_trl.inference.scratch import check_shape
from envrl_trl.study.design import Actions, Design, Options
from gymverse_envs import UsageError
from gymverse_envs.core import digest, file_digest, hidden, load_reference, source_digest
from gymverse_envs.evaluation import env_digest
from gymverse_envs.rollout import distinct, load_entries, with_rewards

MODEL = "model_name_or_path"


@dataclass(frozen=True)
class Job:
    kind: Literal["scratch", "start", "arm"]
    options: Options
    """Those that differ from the defaults."""
    base: "Job | None"
    """The job that makes its model."""
    launch: str | None
    root: Path
    defaults: str
    """A digest of the trainer's defaults and code, so that a change in them counts as one of settings."""

    @cached_property
    def folder(self) -> Path:
        own = hidden(self.options), _local_files(self.options)
        inputs = self.kind, own, self.defaults, self.base and self.base.folder.name
        return self.root / f"{self.kind}-{digest([json.dumps(inputs, sort_keys=True)])}"

    @property
    def learns(self) -> bool:
        return self.options.get("num_rollouts") != 0

    def train_options(self) -> Options:
        """What `gymverse train` is given."""
        options = self.options | {"output_dir": str(self.folder), "resume_from_checkpoint": True, "log_episodes": True}
        if self.base is not None:
            options[MODEL] = str(self.base.folder)
        evaluation = {"eval_on_start": self.kind == "arm", "eval_strategy": "no"}
        if self.learns:
            return options | {"eval_strategy": "steps", "save_strategy": "steps"}
        return options | {"use_vllm": False, "save_strategy": "steps"} | evaluation


def plan_jobs(design: Design, scale_name: str, changes: Options, root: Path, actions: Actions) -> dict[str, list[Job]]:
    """Each arm's job for each seed. Whatever the trainer would refuse in their options is refused here."""
    scale = design.scales[scale_name]
    defaults = {action.dest: action.default for action in reversed(list(actions.values()))}
    stamp = digest([json.dumps(defaults, sort_keys=True, default=str), _own_code()])
    _entry_digest.cache_clear()

    def job(kind: Any, options: Options, base: Job | None) -> Job:
        own = {name: value for name, value in options.items() if value != defaults.get(name) or name == "seed"}
        own.pop("output_dir", None)
        return Job(kind, own, base, scale.launch, root, stamp)

    def arm_job(options: Options, seed: int) -> Job:
        options, start, base = options | {"seed": seed}, {"seed": seed} | scale.start, None
        if not options.get(MODEL) and scale.scratch:
            envs = start.get("envs") or options.get("envs")
            base = job("scratch", {"envs": envs, "seed": start["seed"], **scale.scratch}, None)
        if scale.start:
            base = job("start", start | {MODEL: options.pop(MODEL, None), "num_rollouts": 0}, base)
        return job("arm", options, base)

    jobs = {}
    for arm, own in design.arms.items():
        options = scale.options | changes | own | scale.arms.get(arm, {})
        try:
            if scale.scratch:
                check_shape(scale.scratch)
            if "seed" in options:
                raise UsageError("It sets seed, which the study's seeds replace. Leave it out.")
            jobs[arm] = [arm_job(options, seed) for seed in design.seeds]
            _check(jobs[arm][0])
        except UsageError as error:
            raise UsageError(f"In the arm {arm} of {design.name}: {error}") from None
    return jobs


def _check(job: Job | None) -> None:
    if job is None or job.kind == "scratch":
        return
    with TemporaryDirectory() as folder:
        (config := Path(folder, "options.yaml")).write_text(yaml.safe_dump(job.train_options()))
        script, _, args = read_options(["--config", str(config)])
    for entries in filter(None, script.data_sets().settle(None, script.envs, script.eval_envs, args)[:2]):
        for pool in distinct(load_entries(entries)):
            pool.close()
    _check(job.base)


def _local_files(options: Options) -> list[object]:
    """Environments, the prompt and the model count by what they hold, not only by their names."""
    shared = {name: options.get(name) for name in ("reward_funcs", "tools")}
    entries = with_rewards([*options.get("envs", ()), *options.get("eval_envs", ())], **shared)
    found: list[object] = [_entry_digest(json.dumps(entry, sort_keys=True)) for entry in entries]
    found += [source_digest(load_reference(options["prompt"]))] if options.get("prompt") else []
    is_local = MODEL in options and Path(options[MODEL]).is_dir()
    return found + [file_digest(file, samples=True) for file in (files_of(options[MODEL]) if is_local else ())]


@cache
def _entry_digest(entry: str) -> list[str]:
    pools = distinct(load_entries([json.loads(entry)]))
    for pool in pools:
        pool.close()
    return list(map(env_digest, pools))


def _own_code() -> str:
    """A result of the trainer as it was is no result of the trainer as it is."""
    folders = (Path(str(package.__file__)).parent for package in (envrl_trl, gymverse_envs))
    return digest(file_digest(file) for folder in folders for file in sorted(folder.rglob("*.py")))
