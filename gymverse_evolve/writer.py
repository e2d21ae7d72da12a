"""The writer's side of a round. `gymverse synthesize` does the work, in a process beside the training."""

import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from generated_envs.synthesis import Candidate, Diagnosis, Pack, RunFolder, commission
from gymverse_envs import UsageError
from gymverse_envs.core import held, read_record, require_extra, write_record
from gymverse_evolve.options import EvolveOptions
from gymverse_verifiers.interface import RequestQueue, certificate_of, require_sandbox, take_replies, waiting_note

_FORMAT = 1
_REASON_CHARACTERS = 1000
_MISUSE = 2


class WaitingForReplies(Exception):
    """Training has stopped at a checkpoint, and goes on once a Batch file has been answered."""


class Writer:
    """A round's file under `rounds/` first marks it as commissioned, and then holds its yield, which never changes."""

    def __init__(self, run: Path, options: EvolveOptions) -> None:
        """Finds what would keep every round from working. Nothing is written yet."""
        require_extra("synth", "Writing environments", "ruff", "sentence_transformers")
        require_sandbox("Model-written environments are never trained on outside it.")
        self._run, self._options, self._folder = run, options, RunFolder(run / "pack")
        given = {"model": options.writer, "judge": options.judge or "", "rounds": options.repairs}
        self._plan = self._folder.plan(
            given | {"namespace": options.namespace, "batch": options.batch, "max_tokens": options.max_tokens}, ""
        )
        self.pack = Pack(self._folder.out, options.namespace)
        self.pack.check_is_free()
        self._queue = RequestQueue(self._folder.path, batch=options.batch, base_url=options.base_url)
        self._log = run / "writer.log"
        self._process: subprocess.Popen[str] | None = None

    def take_replies(self) -> None:
        if self._options.replies:
            with held(self._folder.out, is_folder=True):
                take_replies(self._queue, list(map(Path, self._options.replies)))

    def start(self, number: int, diagnose: Callable[[], Diagnosis]) -> None:
        """Set it to work on a round, unless it is at work or has done so."""
        if self._process or self._yield_of(number) is not None:
            return
        if not self._file(number).exists():
            with held(self._folder.out, is_folder=True, waits=True):
                self._folder.save_plan(self._plan)
                commission(self._folder, self._plan, diagnose(), self._options.count, self._options.advice)
            write_record(self._file(number), _FORMAT, {"yield": None})
        self._report.unlink(missing_ok=True)
        with self._log.open("a") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "gymverse_evolve.writer_process"],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=log,
                text=True,
                env=os.environ | {"CUDA_VISIBLE_DEVICES": ""},
                start_new_session=True,
            )
        print(json.dumps(self._arguments()), file=self._process.stdin, flush=True)  # an address may hold a password
        self._deadline = time.monotonic() + self._options.time_limit

    def is_at_work(self, seconds: float) -> bool:
        """Waits this long for it to finish."""
        if self._process is None or time.monotonic() > self._deadline:
            return False
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(seconds)
        return self._process.returncode is None

    def finish(self, number: int) -> dict[str, Any]:
        """What was written and rejected since the round before.

        Raises `WaitingForReplies`, or `UsageError` if a mistake in the options has kept the model from ever replying.
        """
        if (found := self._yield_of(number)) is not None:
            return found
        problem = self._problem(self.stop())
        earlier = [found for before in range(1, number) if (found := self._yield_of(before))]
        told = {one["candidate"] for found in earlier for one in (*found["written"], *found["rejected"])}
        new = [one for one in self._folder.candidates() if one.number not in told]
        tokens = self._queue.tokens()
        found = {
            "written": [self._written(one) for one in new if one.packed],
            "rejected": [_rejected(one) for one in new if one.is_rejected(self._plan.rounds)],
            "tokens": {kind: tokens[kind] - sum(before["tokens"][kind] for before in earlier) for kind in tokens},
            "problem": problem,
        }
        write_record(self._file(number), _FORMAT, {"yield": found})
        return found

    def stop(self) -> int | None:
        """Its exit status, if it had ended by itself."""
        process, self._process = self._process, None
        if process is None:
            return None
        with process:
            status = process.poll()
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        return status

    @property
    def _report(self) -> Path:
        return self._folder.out / "report.json"

    def _file(self, number: int) -> Path:
        return self._run / "rounds" / f"{number:03}.json"

    def _yield_of(self, number: int) -> dict[str, Any] | None:
        return read_record(self._file(number), _FORMAT)["yield"] if self._file(number).exists() else None

    def _arguments(self) -> list[str]:
        options = self._options
        flags = {"out": self._folder.out, "model": options.writer, "judge": options.judge or options.writer}
        flags |= {"base-url": options.base_url, "rounds": options.repairs, "max-tokens": options.max_tokens}
        flags |= {"token-budget": options.token_budget, "seeds": options.gate_seeds, "jobs": options.gate_jobs}
        flags |= {"embedder": options.embedder}
        return [f"--{name}={value}" for name, value in flags.items() if value is not None] + ["--batch"] * options.batch

    def _problem(self, status: int | None) -> str:
        if status is None:
            return f"The writer was stopped at its time limit of {self._options.time_limit:g} seconds."
        if not self._report.exists():
            said = self._log.read_text(errors="replace").strip().rpartition("\n")[2].removeprefix("gymverse: ")
            if status == _MISUSE and not any(self._queue.replies()):
                raise UsageError(f"The writer cannot start. {said} Then run this again, to go on from the checkpoint.")
            return f"The writer ended with status {status}. {said[-_REASON_CHARACTERS:]}"
        report = json.loads(self._report.read_bytes())
        if report["open_requests"]:
            raise WaitingForReplies(waiting_note(report["open_requests"], sorted(self._folder.out.glob("*.jsonl"))))
        return next((one["reason"] for one in report["environments"] if one["status"] == "error"), "")

    def _written(self, candidate: Candidate) -> dict[str, Any]:
        assert candidate.concept is not None
        return {
            "candidate": candidate.number,
            "name": self.pack.env_id(candidate),
            "kind": candidate.brief.kind if candidate.brief else "new",
            "parent": candidate.parent,
            "reason": candidate.brief.reason if candidate.brief else "",
            "summary": candidate.concept["summary"],
            "certificate": certificate_of(self.pack.file_of(candidate)).relative_to(self._run).as_posix(),
        }


def _rejected(candidate: Candidate) -> dict[str, Any]:
    last = candidate.failures[-1]
    reason = last.problem[:_REASON_CHARACTERS]
    return {"candidate": candidate.number, "name": candidate.label, "stage": last.stage, "reason": reason}
