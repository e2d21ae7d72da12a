"""A language model as an agent. It keeps the very token ids that it read and sampled."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from jinja2 import TemplateError

from envrl_trl.batching.packing import Tokens
from envrl_trl.inference.encoding import Context, Encoder
from gymverse_envs.rollout import Agent, OutOfTokensError, PromptTooLongError, Reply, Trajectory


class Request(NamedTuple):
    prompt: Tokens
    seed: str
    """Each reply draws on its own, so it does not depend on which others are sampled beside it."""
    episode: Hashable = None
    """An episode's next prompt usually begins with its last prompt and reply."""


@dataclass(frozen=True)
class Completion:
    ids: Tokens
    log_probs: tuple[float, ...] | None = None
    """As the sampler saw them, where it tells."""


class Sampler(Protocol):
    def sample(self, requests: Sequence[Request]) -> list[Completion]: ...

    def release(self, episode: Hashable) -> None:
        """No further request will come for this episode."""


@dataclass(frozen=True, kw_only=True)
class SampledReply(Reply):
    prompt: Tokens
    completion: Completion
    decoded: str = ""

    @property
    def ids(self) -> Tokens:
        return self.prompt + self.completion.ids

    @property
    def as_written(self) -> str:
        return self.decoded


def sampled_replies(trajectory: Trajectory) -> list[SampledReply]:
    return [reply for reply in trajectory.replies if isinstance(reply, SampledReply)]


class ModelAgent(Agent):
    def __init__(
        self, encoder: Encoder, sampler: Sampler, seed_of: Callable[[Trajectory], str], concurrency: int = 32
    ) -> None:
        self._encoder, self._sampler, self._seed_of = encoder, sampler, seed_of
        self._contexts: dict[Trajectory, Context] = {}
        self.concurrency = concurrency

    def replies(self, trajectories: Sequence[Trajectory]) -> list[Reply | Exception]:
        answers: dict[Trajectory, Reply | Exception] = {}
        requests = {}
        for one in trajectories:
            earlier = [reply.completion.ids for reply in sampled_replies(one)]
            try:
                self._contexts[one] = self._encoder.encode(one, earlier, self._contexts.get(one))
                if self._room(one) <= 0:
                    raise OutOfTokensError
                requests[one] = Request(self._contexts[one].ids, f"{self._seed_of(one)}/{len(earlier)}", one)
            except (PromptTooLongError, OutOfTokensError, TemplateError) as error:
                answers[one] = error
        completions = self._sampler.sample(list(requests.values())) if requests else []
        for one, whole in zip(requests, completions, strict=True):
            room = self._room(one)
            completion = Completion(whole.ids[:room], whole.log_probs and whole.log_probs[:room])
            _, ids, dropped = self._contexts[one]
            is_cut_off = completion.ids[-1] not in self._encoder.stop_ids
            answers[one] = SampledReply(
                **self._encoder.template.read(completion.ids, ids, one.tools, is_cut_off),
                cut_off="length" if is_cut_off else None,
                prompt_tokens=len(ids),
                completion_tokens=len(completion.ids),
                dropped_turns=dropped,
                prompt=ids,
                completion=completion,
                decoded=self._encoder.template.text(completion.ids, skips_special=True) if one.opening else "",
            )
        return [answers[one] for one in trajectories]

    def _room(self, trajectory: Trajectory) -> int:
        """How many tokens the next reply may have. A task set's `max_tokens` is for all that follows its prompt."""
        limit = trajectory.pool.task_set and trajectory.pool.task_set.max_tokens
        if not limit:
            return self._encoder.max_reply_tokens
        now = len(self._contexts[trajectory].ids)
        return limit - (now - trajectory.replies[0].prompt_tokens if trajectory.replies else 0)

    def forget(self, trajectory: Trajectory) -> None:
        self._contexts.pop(trajectory, None)
        self._sampler.release(trajectory)
