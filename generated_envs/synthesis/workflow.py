"""Take each slot from concept to pack. A slot is saved after every step, and a step can be done twice at no cost."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace

from generated_envs.synthesis import prompts
from generated_envs.synthesis.concepts import read_concept
from generated_envs.synthesis.drafts import Draft, read_draft
from generated_envs.synthesis.neighbours import Neighbours
from generated_envs.synthesis.pack import Pack
from generated_envs.synthesis.run_folder import Plan, RunFolder
from generated_envs.synthesis.slots import Setback, Slot
from generated_envs.synthesis.trial import Trial, staged, try_draft
from gymverse_envs.rollout.conversation import Messages
from gymverse_verifiers import rubric
from gymverse_verifiers.isolation.apart import side_by_side
from gymverse_verifiers.models.desk import Desk, Waiting
from gymverse_verifiers.models.replies import ModelReply, NoVerdict, Unreadable, fenced
from gymverse_verifiers.opponents import cheating
from gymverse_verifiers.opponents.policies import Policy, with_kept
from gymverse_verifiers.settings import Settings
from gymverse_verifiers.specimen import Specimen
from gymverse_verifiers.verdicts import Check

_MOST_SHOWN = 40_000


@dataclass(kw_only=True)
class Workflow:
    plan: Plan
    slots: Sequence[Slot]
    folder: RunFolder
    desk: Desk
    pack: Pack
    neighbours: Neighbours
    settings: Settings
    jobs: int
    """Drafts before the gate at once."""
    concurrency: int
    """Slots at work at once, most of which wait for the model."""
    tell: Callable[[str], object]
    errors: dict[int, str] = field(default_factory=dict)
    """By slot, what kept it from going on that was not its own fault."""

    def run(self) -> None:
        self._gate = threading.Semaphore(self.jobs)
        self._comparing = threading.Lock()
        self._stop = threading.Event()
        # Concepts are asked for in turn, so that each request lists those before it.
        for slot in self.slots:
            self._advance(slot, self._abstract, until=lambda slot: slot.concept is not None)
        work = side_by_side(
            lambda slot: self._advance(slot, self._construct), [s for s in self.slots if s.concept], self.concurrency
        )
        try:
            list(work)
        finally:
            self._stop.set()

    def _advance(
        self, slot: Slot, step: Callable[[Slot], None], until: Callable[[Slot], bool] = lambda _: False
    ) -> None:
        try:
            while slot.is_open(self.plan.rounds) and not until(slot) and not self._stop.is_set():
                step(slot)
                self.folder.save(slot)
        except Waiting:
            pass
        except (ConnectionError, NoVerdict) as error:
            self.errors[slot.number] = str(error)
            self.tell(f"{slot.label}: {error}")
        except BaseException:
            self._stop.set()
            raise

    def _abstract(self, slot: Slot) -> None:
        living = [other for other in self.slots if not other.is_rejected(self.plan.rounds)]
        reply = self._ask(slot, "concept", prompts.abstraction(slot, self.neighbours.rules(living)))
        try:
            concept = read_concept(reply, self.neighbours.rules(self.slots))
        except Unreadable as error:
            return self._set_back(slot, "abstraction", str(error), reply.text)
        if copied := self.neighbours.concept_copied(concept["summary"], living):
            return self._set_back(slot, "abstraction", copied, reply.text)
        slot.concept = concept
        self.tell(f"{slot.label}: has a concept.")

    def _construct(self, slot: Slot) -> None:
        reply = self._ask(slot, "code", prompts.construction(slot))
        try:
            draft = read_draft(reply, slot.name)
        except Unreadable as error:
            return self._set_back(slot, "construction", str(error), reply.text)
        if slot.shortcuts:
            draft = replace(draft, shortcuts=with_kept("", [Policy(**policy) for policy in slot.shortcuts]))
        if slot.passed_gate:
            trial = Trial.from_dict(slot.passed_gate)
        else:
            with self._gate:
                if self._stop.is_set():
                    return
                trial = try_draft(draft, self.settings, self.plan.token)
            if trial.shortfalls:
                return self._fail(slot, "gate", trial.shortfalls, draft)
            slot.passed_gate = trial.to_dict()
            self.folder.save(slot)
            self.tell(f"{slot.label}: passed the gate.")
        self._admit(slot, draft, trial, reply.model)

    def _admit(self, slot: Slot, draft: Draft, trial: Trial, writer: str) -> None:
        """The judge is not paid for a near-copy. A sibling may be packed while it reads, hence the second look."""
        assert trial.specimen is not None
        with self._comparing:
            if self._rejected_as_copy(slot, draft, trial.specimen):
                return
        ask = self.desk.judge(self.plan.judge or self.plan.model)
        try:
            with staged(draft) as subject:
                attack = cheating.attack(subject, trial.settings, trial.specimen, ask)
        except Waiting:
            rubric.judge(trial.specimen, ask)  # so that both requests go into one Batch file
            raise
        if attack.status == "inconclusive":
            raise NoVerdict(attack.detail)
        if attack.status != "passed":
            slot.shortcuts += map(asdict, cheating.shortcuts_of(attack))
            return self._fail(slot, "gate", [attack], draft)
        verdict = rubric.judge(trial.specimen, ask)
        if verdict.status != "passed":
            return self._fail(slot, "rubric", [verdict], draft)
        with self._comparing:
            if not self._rejected_as_copy(slot, draft, trial.specimen):
                origin = {"made_by": "synthesis", "model": writer, "topic": slot.topic, "repairs": len(slot.repairs)}
                self.pack.add(slot, draft, trial.specimen, trial.settings, [*trial.checks, attack, verdict], origin)
                slot.packed = True
                self.tell(f"{slot.label}: packed as {self.pack.env_id(slot)}.")

    def _rejected_as_copy(self, slot: Slot, draft: Draft, specimen: Specimen) -> bool:
        packed = [
            Specimen(**other.passed_gate["specimen"]) for other in self.slots if other.packed and other.passed_gate
        ]
        if copied := self.neighbours.environment_copied(specimen, packed):
            self._set_back(slot, "diversity", copied, str(draft))
        return bool(copied)

    def _ask(self, slot: Slot, kind: str, messages: Messages) -> ModelReply:
        request_id = f"{kind}-{slot.number:03}-{len(slot.repairs)}-{self.plan.token[:6]}"
        return self.desk.ask(self.plan.model, request_id, messages)

    def _fail(self, slot: Slot, stage: str, checks: Sequence[Check], draft: Draft) -> None:
        problem = "\n".join(f"- {check.name}: {check.detail}" for check in checks)
        if slot.shortcuts and any(check.name in ("cheating_model", "kept_shortcuts") for check in checks):
            policies = fenced("\n\n".join(policy["code"] for policy in slot.shortcuts), "python")
            problem += f"\n\nThese policies are kept as tests, so leave the commands that they use:\n\n{policies}"
        self._set_back(slot, stage, problem, str(draft), tuple(check.name for check in checks))

    def _set_back(self, slot: Slot, stage: str, problem: str, shown: str, checks: tuple[str, ...] = ()) -> None:
        slot.setbacks.append(Setback(stage, problem, shown[:_MOST_SHOWN], checks))
        slot.passed_gate = None
        self.tell(f"{slot.label}: failed at {stage}. {problem[:160]}")
