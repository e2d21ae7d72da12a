"""Take each candidate from concept to pack. It is saved after every step, and a step can be done twice at no cost."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace

from generated_envs.synthesis import prompts
from generated_envs.synthesis.candidates import Candidate, FailedReply
from generated_envs.synthesis.concepts import read_concept
from generated_envs.synthesis.drafts import Draft, formatted, read_draft
from generated_envs.synthesis.gating import GateResult, staged, try_draft
from generated_envs.synthesis.neighbours import Neighbours
from generated_envs.synthesis.pack import Pack
from generated_envs.synthesis.run_folder import Plan, RunFolder
from gymverse_envs.rollout import Messages
from gymverse_verifiers import Check
from gymverse_verifiers.interface import (
    ModelReply,
    NoVerdict,
    Policy,
    RequestQueue,
    Sample,
    Settings,
    Unreadable,
    Waiting,
    attack,
    fenced,
    found_shortcuts,
    judge,
    side_by_side,
    with_kept,
)

_MOST_SHOWN = 40_000


@dataclass(kw_only=True)
class Workflow:
    plan: Plan
    candidates: Sequence[Candidate]
    folder: RunFolder
    queue: RequestQueue
    pack: Pack
    neighbours: Neighbours
    settings: Settings
    jobs: int
    """Drafts before the gate at once."""
    concurrency: int
    """Candidates at work at once, most of which wait for the model."""
    tell: Callable[[str], object]
    errors: dict[int, str] = field(default_factory=dict)
    """By candidate, what kept it from going on that was not its own fault."""

    def run(self) -> None:
        self._gate = threading.Semaphore(self.jobs)
        self._comparing = threading.Lock()
        self._stop = threading.Event()
        # Concepts are asked for in turn, so that each request lists those before it.
        for candidate in self.candidates:
            self._advance(candidate, self._abstract, until=lambda candidate: candidate.concept is not None)
        work = side_by_side(
            lambda candidate: self._advance(candidate, self._construct),
            [s for s in self.candidates if s.concept],
            self.concurrency,
        )
        try:
            list(work)
        finally:
            self._stop.set()

    def _advance(
        self,
        candidate: Candidate,
        step: Callable[[Candidate], None],
        until: Callable[[Candidate], bool] = lambda _: False,
    ) -> None:
        try:
            while candidate.is_open(self.plan.rounds) and not until(candidate) and not self._stop.is_set():
                step(candidate)
                self.folder.save(candidate)
        except Waiting:
            pass
        except (ConnectionError, NoVerdict) as error:
            self.errors[candidate.number] = str(error)
            self.tell(f"{candidate.label}: {error}")
        except BaseException:
            self._stop.set()
            raise

    def _abstract(self, candidate: Candidate) -> None:
        living = [other for other in self.candidates if not other.is_rejected(self.plan.rounds)]
        reply = self._ask(candidate, "concept", prompts.abstraction(candidate, self.neighbours.rules(living)))
        try:
            concept = read_concept(reply, self.neighbours.rules(self.candidates))
        except Unreadable as error:
            return self._send_back(candidate, "abstraction", str(error), reply.text)
        if copied := self.neighbours.concept_copied(concept["summary"], living, candidate.parent):
            return self._send_back(candidate, "abstraction", copied, reply.text)
        candidate.concept = concept
        self.tell(f"{candidate.label}: has a concept.")

    def _construct(self, candidate: Candidate) -> None:
        reply = self._ask(candidate, "code", prompts.construction(candidate))
        try:
            draft = read_draft(reply, candidate.name)
        except Unreadable as error:
            return self._send_back(candidate, "construction", str(error), reply.text)
        if candidate.shortcuts:
            kept = with_kept("", [Policy(**policy) for policy in candidate.shortcuts])
            draft = replace(draft, shortcuts=formatted(kept, "shortcuts.py"))
        if candidate.passed_gate:
            result = GateResult.from_dict(candidate.passed_gate)
        else:
            with self._gate:
                if self._stop.is_set():
                    return
                result = try_draft(draft, self.settings, self.plan.token)
            if result.shortfalls:
                return self._fail(candidate, "gate", result.shortfalls, draft)
            candidate.passed_gate = result.to_dict()
            self.folder.save(candidate)
            self.tell(f"{candidate.label}: passed the gate.")
        self._admit(candidate, draft, result, reply.model)

    def _admit(self, candidate: Candidate, draft: Draft, result: GateResult, writer: str) -> None:
        """The judge is not paid for a near-copy. A sibling may be packed while it reads, hence the second look."""
        assert result.sample is not None
        with self._comparing:
            if self._rejected_as_copy(candidate, draft, result.sample):
                return
        ask = self.queue.judge(self.plan.judge or self.plan.model)
        try:
            with staged(draft) as subject:
                cheats = attack(subject, result.settings, result.sample, ask)
        except Waiting:
            judge(result.sample, ask)  # so that both requests go into one Batch file
            raise
        if cheats.status == "inconclusive":
            raise NoVerdict(cheats.detail)
        if cheats.status != "passed":
            candidate.shortcuts += map(asdict, found_shortcuts(cheats))
            return self._fail(candidate, "gate", [cheats], draft)
        verdict = judge(result.sample, ask)
        if verdict.status != "passed":
            return self._fail(candidate, "rubric", [verdict], draft)
        with self._comparing:
            if not self._rejected_as_copy(candidate, draft, result.sample):
                origin = {
                    "made_by": "synthesis",
                    "model": writer,
                    "topic": candidate.topic,
                    "repairs": len(candidate.repairs),
                }
                if brief := candidate.brief:
                    origin |= {"kind": brief.kind, "parent": brief.parent, "reason": brief.reason}
                self.pack.add(
                    candidate, draft, result.sample, result.settings, [*result.checks, cheats, verdict], origin
                )
                candidate.packed = True
                self.tell(f"{candidate.label}: packed as {self.pack.env_id(candidate)}.")

    def _rejected_as_copy(self, candidate: Candidate, draft: Draft, sample: Sample) -> bool:
        packed = [
            Sample(**other.passed_gate["sample"]) for other in self.candidates if other.packed and other.passed_gate
        ]
        if copied := self.neighbours.environment_copied(sample, packed, candidate.parent):
            self._send_back(candidate, "diversity", copied, str(draft))
        return bool(copied)

    def _ask(self, candidate: Candidate, kind: str, messages: Messages) -> ModelReply:
        request_id = f"{kind}-{candidate.number:03}-{len(candidate.repairs)}-{self.plan.token[:6]}"
        return self.queue.ask(self.plan.model, request_id, messages)

    def _fail(self, candidate: Candidate, stage: str, checks: Sequence[Check], draft: Draft) -> None:
        problem = "\n".join(f"- {check.name}: {check.detail}" for check in checks)
        if candidate.shortcuts and any(check.name in ("cheating_model", "kept_shortcuts") for check in checks):
            policies = fenced("\n\n".join(policy["code"] for policy in candidate.shortcuts), "python")
            problem += f"\n\nThese policies are kept as tests, so leave the commands that they use:\n\n{policies}"
        self._send_back(candidate, stage, problem, str(draft), tuple(check.name for check in checks))

    def _send_back(
        self, candidate: Candidate, stage: str, problem: str, shown: str, checks: tuple[str, ...] = ()
    ) -> None:
        candidate.failures.append(FailedReply(stage, problem, shown[:_MOST_SHOWN], checks))
        candidate.passed_gate = None
        self.tell(f"{candidate.label}: failed at {stage}. {problem[:160]}")
