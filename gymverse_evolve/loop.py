"""The rounds, as a callback of the trainer.

The run is cut into periods, one more than there are rounds. The first only shows how the agent does. In each later one,
the writer starts from the diagnosis of the period before, and its environments join halfway. Every process takes the
same decisions from the same episodes, but only the first one has the writer.
"""

import sys
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from tqdm import tqdm
from transformers import TrainerCallback, TrainerControl, TrainerState

from envrl_trl import EnvRLConfig, EnvRLTrainer
from envrl_trl.interface import Ranks, highest_level
from generated_envs.synthesis import Diagnosis
from gymverse_envs import UsageError
from gymverse_envs.core import write_record
from gymverse_envs.rollout import STORY_FILE, STORY_FORMAT, load_entries
from gymverse_evolve import calibration, retirement
from gymverse_evolve.options import EvolveOptions
from gymverse_evolve.story import Story
from gymverse_evolve.writer import WaitingForReplies, Writer
from gymverse_verifiers.interface import printable

_CALIBRATIONS = 3
"""An environment that does not suit the agent yet is tried in this many rounds."""
_POLL_SECONDS = 5
_REASON_CHARACTERS = 200


class Rounds(TrainerCallback):
    story: Story

    def __init__(self, trainer: EnvRLTrainer, options: EvolveOptions, writer: Writer, period: int) -> None:
        self._trainer, self._pool, self._args = trainer, trainer.pool, trainer.args
        self._options, self._writer, self._period = options, writer, period
        self._ranks = Ranks(self._args.process_index, self._args.world_size)

    def on_train_begin(self, args: EnvRLConfig, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        if state.global_step and not Story.is_in(self._pool):
            raise UsageError(
                "This checkpoint is not from an evolving run. Give its folder as the model, and another output_dir."
            )
        self.story = Story(self._pool, self._period)
        if self.story.period != self._period:
            raise UsageError(
                f"This run's rounds last {self.story.period} rollouts. To have {self._options.rounds} rounds, set "
                f"num_rollouts to {self.story.period * (self._options.rounds + 1)}."
            )
        self._show()

    def on_step_begin(self, args: EnvRLConfig, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        number, into = divmod(state.global_step, self._period)
        if 1 <= number <= self._options.rounds and into <= self._period // 2:
            if len(self.story.rounds) < number:
                self.story.begin_round(state.global_step)
            if self._ranks.is_main:
                self._writer.start(number, partial(self._diagnose, number))
            if into == self._period // 2:
                self._admit(number, self._await_writer(number))
                self._show()

    def on_step_end(self, args: EnvRLConfig, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        number, into = divmod(state.global_step, self._period)
        self.story.add_episodes(self._pool.episodes)
        if self._note_faults():
            self._show()
        if self._ends_period(state.global_step):
            self.story.end_period(state.global_step)
            if self.story.rounds:
                self._retire(state.global_step)
            control.should_evaluate = True
        if 1 <= number <= self._options.rounds and into == self._period // 2:
            control.should_save = True  # the wait for the writer may be long, or end in a stop for Batch replies

    def on_evaluate(
        self, args: EnvRLConfig, state: TrainerState, control: TrainerControl, metrics: dict[str, float], **_: Any
    ) -> None:
        if self._ends_period(state.global_step):
            self.story.add_evaluation(state.global_step, metrics)
            self._show()

    def on_train_end(self, *_: Any, **__: Any) -> None:
        self._show()

    def _ends_period(self, rollouts: int) -> bool:
        return rollouts % self._period == 0 and 1 <= rollouts // self._period <= self._options.rounds + 1

    def _diagnose(self, number: int) -> Diagnosis:
        results = {name: one for name, one in self.story.results.items() if self._pool[name].fault is None}
        self._tell(f"round {number}: the writer starts.")
        return Diagnosis(
            label=f"round {number}",
            results=results,
            envs={name: self._pool.env(name) for name in results},
            held_out=self._trainer.eval_env_ids,
            outcomes=self.story.outcomes(),
        )

    def _await_writer(self, number: int) -> dict[str, Any]:
        """The processes meet every few seconds, since one long wait would run into their timeout."""
        is_main, seconds = self._ranks.is_main, 0
        while self._ranks.gather(is_main and self._writer.is_at_work(seconds))[0]:
            if not seconds:
                self._tell(f"round {number}: training waits for the writer, whose progress is in writer.log.")
            seconds = _POLL_SECONDS
        found: Any = None
        if is_main:
            try:
                found = self._writer.finish(number)
            except (WaitingForReplies, UsageError) as stop:
                found = stop
        if isinstance(found := self._ranks.gather(found)[0], Exception):
            raise found
        return found

    def _admit(self, number: int, found: dict[str, Any]) -> None:
        story, this = self.story, self.story.rounds[-1]
        this["tokens"], this["problem"] = found["tokens"], found["problem"]
        this["rejected"] += [{key: one[key] for key in ("name", "stage", "reason")} for one in found["rejected"]]
        story.written |= {one["name"]: one | {"round": number, "tries": _CALIBRATIONS} for one in found["written"]}
        # A new environment gets as many episodes as one of the user's own.
        weight = fmean(self._pool.env(name).weight for name, member in self._pool.items() if member.entry is None)
        entries = self._writer.pack.entries()
        for name, written in story.written.items():
            if not written["tries"]:
                continue
            result = self._calibrate(entry := {"id": entries.get(name, name), "weight": weight})
            written["calibration"] = {str(level): rate for level, rate in sorted(result.rates.items())}
            written["obstacle"] = "" if result.level else result.obstacle
            written["tries"] = 0 if result.level or result.fault else written["tries"] - 1
            if result.level:
                this["admitted"] += self._pool.add(entry, complexity=result.level, on_probation=True)
                self._tell(f"round {number}: {name} joins at level {result.level}.")
            elif written["round"] == number:
                this["rejected"].append({"name": name, "stage": "calibration", "reason": result.obstacle})
        for one in this["rejected"]:
            self._tell(f"round {number}: {one['name']} fails at {one['stage']}. {one['reason'][:_REASON_CHARACTERS]}")
        counts = f"{len(this['admitted'])} admitted, {len(this['rejected'])} rejected"
        self._tell(f"round {number}: {counts}. {this['problem']}".strip())

    def _calibrate(self, entry: dict[str, Any]) -> calibration.Calibration:
        try:
            ((env,),) = load_entries([entry])
        except UsageError as error:
            return calibration.Calibration({}, str(error))
        play = partial(self._trainer.play, [entry], calibration.EPISODES)
        return calibration.calibrate(play, self._args.min_complexity, highest_level(env, self._args))

    def _note_faults(self) -> bool:
        """The trainer has retired them already."""
        told = {name for one in self.story.rounds for name in one["retired"] if self._pool[name].fault}
        faulty = [name for name, member in self._pool.items() if member.fault and name not in told]
        for this in self.story.rounds[-1:]:
            this["retired"] += faulty
        return bool(faulty)

    def _retire(self, rollout: int) -> None:
        story, pool, this = self.story, self._pool, self.story.rounds[-1]
        stones = [one for name in pool.active if (one := story.written.get(name)) and one["kind"] == "stepping_stone"]
        aimed_at = {stone["parent"] for stone in stones}
        for name, member in list(pool.items()):
            if member.left is None:
                since = [one for one in story.history(name) if one["rollout"] >= story.rejoined.get(name, 0)]
                highest = pool.highest_level(name) if self._args.curriculum else member.first_level
                is_needed = pool.active == [name] or pool.env(name).env_id in aimed_at
                if not is_needed and (reason := retirement.why_to_retire(since, highest)):
                    pool.retire(name, share=retirement.KEPT_SHARE, reason=reason)
                    this["retired"].append(name)
                    self._tell(f"round {this['round']}: {name} retires. {reason}")
            elif member.share and retirement.has_changed(story.history(name), member.left):
                pool.rejoin(name)
                story.rejoined[name] = rollout
                this["rejoined"].append(name)
                self._tell(f"round {this['round']}: {name} joins again.")

    def _show(self) -> None:
        if self._ranks.is_main:
            record = self.story.to_dict(self._trainer.state.global_step)
            write_record(Path(self._args.output_dir, STORY_FILE), STORY_FORMAT, record)

    def _tell(self, news: str) -> None:
        if self._ranks.is_main:
            tqdm.write(printable(news), file=sys.stderr)
