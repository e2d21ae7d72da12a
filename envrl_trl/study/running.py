"""Do jobs side by side, each in a process of its own. A job is done once its record is there."""

import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from pathlib import Path

import torch
import yaml
from filelock import FileLock

from envrl_trl import train
from envrl_trl.inference.scratch import make_scratch_model
from envrl_trl.study.jobs import Job
from envrl_trl.study.records import RECORD_FILE, provenance, save_record
from gymverse_envs.cli import guarded
from gymverse_envs.core import hidden, write_whole
from gymverse_envs.rollout import distinct, load_entries

LOG_FILE = "log.txt"


def is_done(job: Job) -> bool:
    return (job.folder / RECORD_FILE).exists()


def with_bases(jobs: Sequence[Job]) -> list[Job]:
    """Each job once, after those that make models."""
    bases = [job.base for job in jobs if job.base]
    return list({job.folder: job for job in [*(with_bases(bases) if bases else ()), *jobs]}.values())


def do_jobs(jobs: Sequence[Job], at_once: int) -> Generator[Job, None, None]:
    """Yield each job as it ends, done or not. One whose base has failed is not tried."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__, "envrl_trl.trainer", "envrl_trl.runs.summary"])
    threads = max(1, torch.get_num_threads() // at_once)
    pool, processes = ThreadPoolExecutor(at_once), []
    futures: dict[Path, Future[Job]] = {}

    def do(job: Job) -> Job:
        if job.base is not None and job.base.folder in futures:
            futures[job.base.folder].result()
        if job.base is None or is_done(job.base):
            process = context.Process(target=_work, args=(job, threads, dict(os.environ)))
            process.start()
            processes.append(process)
            process.join()
        return job

    # Or `kill` would end this process and leave its runs going.
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        for job in jobs:
            futures[job.folder] = pool.submit(do, job)
        for future in as_completed(futures.values()):
            yield future.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        for process in processes:
            process.terminate()
        signal.signal(signal.SIGTERM, usual)


def _work(job: Job, threads: int, variables: dict[str, str]) -> None:
    # The fork server has the variables of the first study that this program ran.
    os.environ.clear()
    os.environ.update(variables)
    job.folder.mkdir(parents=True, exist_ok=True)
    # Another study may be at the same job.
    with FileLock(job.folder / ".lock"), (job.folder / LOG_FILE).open("a") as log:
        if is_done(job):
            return
        for stream in (sys.stdout, sys.stderr):
            os.dup2(log.fileno(), stream.fileno())
        torch.set_num_threads(threads)
        began, origin = time.monotonic(), provenance()

        def run(_: Sequence[str]) -> int:
            if (status := _make_model(job) if job.kind == "scratch" else _train(job)) == 0:
                save_record(job, origin | {"threads": threads, "seconds": round(time.monotonic() - began)})
            return status

        guarded(run, [])


def _make_model(job: Job) -> int:
    options = dict(job.options)
    for part in make_scratch_model(distinct(load_entries(options.pop("envs"))), **options):
        part.save_pretrained(job.folder)
    return 0


def _train(job: Job) -> int:
    """The options that the run reads may hold secrets, so they are not the copy that stays in its folder."""
    write_whole(job.folder / "options.yaml", yaml.safe_dump(hidden(job.train_options())))
    with tempfile.TemporaryFile("w") as config:
        config.write(yaml.safe_dump(job.train_options()))
        config.flush()
        config.seek(0)
        if job.launch is None:
            return train.run(["--config", f"/dev/fd/{config.fileno()}"])
        launch = [sys.executable, "-m", "accelerate.commands.launch", "--config_file", job.launch]
        options = f"/proc/{os.getpid()}/fd/{config.fileno()}"
        with subprocess.Popen([*launch, "-m", "envrl_trl.train", "--config", options]) as process:
            signal.signal(signal.SIGTERM, lambda *_: process.terminate())
            return process.wait()
