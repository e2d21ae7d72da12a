"""Sample replies from vLLM, each with a seed of its own. The engine keeps keys and values in its prefix cache."""

import math
from collections.abc import Callable, Collection, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from random import Random
from typing import Any

from envrl_trl.batching.logits import Filters
from envrl_trl.inference.agent import Completion, Request

_MOST_REQUESTS = 256


@dataclass(kw_only=True)
class _VLLMSampler:
    stop_ids: Collection[int]
    max_tokens: int
    temperature: float
    filters: Filters = field(default_factory=Filters)

    def release(self, episode: Hashable) -> None:
        pass

    def _parameters(self, request: Request) -> dict[str, Any]:
        own = {"seed": Random(request.seed).getrandbits(31), "stop_token_ids": sorted(self.stop_ids), "logprobs": 0}
        return {"temperature": self.temperature, "max_tokens": self.max_tokens, **self.filters._asdict(), **own}


@dataclass(kw_only=True)
class EngineSampler(_VLLMSampler):
    """For an engine in this process, whether a trainer or an evaluation has started it."""

    engine: Any

    def sample(self, requests: Sequence[Request]) -> list[Completion]:
        from vllm import SamplingParams

        outputs = self.engine.generate(
            [{"prompt_token_ids": list(request.prompt)} for request in requests],
            sampling_params=[SamplingParams(**self._parameters(request)) for request in requests],
            use_tqdm=False,
        )
        return [
            Completion(
                tuple(reply.token_ids),
                tuple(found[token].logprob for token, found in zip(reply.token_ids, reply.logprobs, strict=True)),
            )
            for reply in (output.outputs[0] for output in outputs)
        ]


@dataclass(kw_only=True)
class ServerSampler(_VLLMSampler):
    """For TRL's client of a server. That takes one seed for a whole call, so each reply gets a call of its own."""

    client: Any

    def sample(self, requests: Sequence[Request]) -> list[Completion]:
        with ThreadPoolExecutor(_MOST_REQUESTS) as calls:
            return list(calls.map(self._sample, requests))

    def _sample(self, request: Request) -> Completion:
        answer = self.client.generate([list(request.prompt)], generation_kwargs=self._parameters(request))
        values = (math.nan if value is None else value for value, *_ in answer["logprobs"][0])
        return Completion(tuple(answer["completion_ids"][0]), tuple(values))


@dataclass
class CollectiveSampler:
    """Several processes share an engine, or only the first one reaches the server. So all take their turns together."""

    sampler: EngineSampler | ServerSampler | None
    gather: Callable[[Any], list[Any]]
    rank: int
    peers: range
    """The processes whose requests this one's sampler serves."""

    def sample(self, requests: Sequence[Request]) -> list[Completion]:
        return self._take_turn([Request(request.prompt, request.seed) for request in requests]) or []

    def release(self, episode: Hashable) -> None:
        pass

    def serve_the_others(self) -> None:
        """A process whose episodes have ended goes on taking part, until all have ended."""
        while self._take_turn([]) is not None:
            pass

    def _take_turn(self, requests: list[Request]) -> list[Completion] | None:
        if not any(everyones := self.gather(requests)):
            return None
        served = [request for peer in self.peers for request in everyones[peer]]
        found = iter(self.sampler.sample(served) if self.sampler and served else ())
        by_rank = {peer: [next(found) for _ in everyones[peer]] for peer in self.peers if self.sampler}
        return next(some[self.rank] for some in self.gather(by_rank) if self.rank in some)
