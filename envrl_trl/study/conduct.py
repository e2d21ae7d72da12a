"""From the command's arguments to written results. Every study is checked before the first run of any."""

import argparse
import json
import re
import sys
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import yaml
from tqdm import tqdm

from envrl_trl.config.command_line import make_parser
from envrl_trl.config.files import Section, find_file
from envrl_trl.runs.checkpoints import json_in
from envrl_trl.study import results
from envrl_trl.study.design import Actions, Design, Options, checked_seeds, read_design, require_known, trainer_options
from envrl_trl.study.jobs import Job, plan_jobs
from envrl_trl.study.plot import plot_result
from envrl_trl.study.running import LOG_FILE, do_jobs, is_done, with_bases
from gymverse_envs import UsageError
from gymverse_envs.core import check_count, check_plot_file, held, write_whole


@dataclass
class Study:
    design: Design
    scale: str
    jobs: dict[str, list[Job]]
    file: Path
    """Where its result goes."""

    @property
    def runs(self) -> list[Job]:
        return [job for own in self.jobs.values() for job in own]


def prepare(args: argparse.Namespace) -> list[Study]:
    _, actions = make_parser()
    changes = {name: value for text in args.set for name, value in _setting(text, actions).items()}
    studies = []
    for path in args.files:
        design = read_design(file := find_file("study", path), actions)
        require_known(f"{path} has no scale", args.scale, list(design.scales))
        for arm in args.arms or ():
            require_known(f"{path} has no arm", arm, list(design.arms))
        design.arms = {arm: own for arm, own in design.arms.items() if arm in (args.arms or design.arms)}
        design.seeds = checked_seeds(args.seeds or design.seeds)
        # The results beside a study's file are always those of the file as it stands.
        home = args.runs if args.arms or args.seeds or changes or file != path else Path(path).parent
        name = design.name if args.scale == "small" else f"{design.name}-{args.scale}"
        jobs = plan_jobs(design, args.scale, changes, args.runs, actions)
        studies.append(Study(design, args.scale, jobs, home / "results" / f"{name}.json"))
        _require_own(studies[-1].file)
    return studies


def conduct(studies: Sequence[Study], at_once: int | None, show: bool) -> list[dict[str, Any]]:
    """Return the results of the studies whose runs all ended well. Each is written as soon as it is whole."""
    jobs = with_bases([job for study in studies for job in study.runs])
    if at_once is None:
        at_once = 1 if torch.cuda.is_available() or any(job.launch for job in jobs) else torch.get_num_threads()
    check_count("--jobs", at_once)
    names = {
        job.folder: f"{arm}, seed {seed}"
        for study in reversed(studies)
        for arm, own in study.jobs.items()
        for seed, job in zip(study.design.seeds, own, strict=True)
    }
    waiting, found = list(studies), []

    def publish() -> None:
        for study in [study for study in waiting if all(map(is_done, study.runs))]:
            waiting.remove(study)
            found.append(_write(study))
            if show:
                tqdm.write(f"{results.as_table(found[-1])}\nResults: {study.file}, {study.file.with_suffix('.png')}\n")

    publish()
    left = [job for job in jobs if not is_done(job)]
    if left:
        print(f"Each run shows its own progress in {left[0].root / '*' / LOG_FILE}.", file=sys.stderr)
    bar = tqdm(total=len(jobs), initial=len(jobs) - len(left), desc="Study", unit="run", disable=not left)
    with bar, closing(do_jobs(left, at_once)) as ended:
        for job in ended:
            tqdm.write(f"{names.get(job.folder, job.kind)}: {_outcome(job)}", file=sys.stderr)
            bar.update()
            publish()
    return found


def _outcome(job: Job) -> str:
    if is_done(job):
        return f"done, in {job.folder}"
    if job.base is not None and not is_done(job.base):
        return "not run, since its model could not be made"
    log = job.folder / LOG_FILE
    last = log.read_text(errors="replace").strip().splitlines()[-1:] if log.exists() else []
    return " ".join([f"failed; see {log}.", *last])


def _write(study: Study) -> dict[str, Any]:
    result = {"format": results.FORMAT, **results.collect(study.design, study.scale, study.jobs)}
    # Lists of numbers stay on one line.
    text = re.sub(r"(?<=[\[,\d\]])\n +(?=[\[\]\d-])", "", json.dumps(result, indent=1))
    with held(study.file, waits=True):
        _require_own(study.file)
        write_whole(study.file, text + "\n")
        plot_result(result, study.file.with_suffix(".png"))
    return result


def _require_own(file: Path) -> None:
    """A result is replaced by a later one, and its plot with it. No other file is."""
    if not file.exists() and (plot := file.with_suffix(".png")).exists():
        check_plot_file(plot)
    if file.exists() and not json_in(file).keys() >= {"format", "baseline", "arms"}:
        raise UsageError(f"{file} is not a study's result, and would be replaced by one. Move it elsewhere.")


def _setting(text: str, actions: Actions) -> Options:
    name, equals, value = text.partition("=")
    line = f"{json.dumps(name.strip())}: {value}"
    try:
        if equals:
            return trainer_options(Section.parse("--set", line), actions)
    except yaml.YAMLError:
        pass
    raise UsageError(f"Write --set {name!r} as OPTION=VALUE, with the value as it would stand in YAML.")
