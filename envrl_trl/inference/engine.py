"""Sample replies from vLLM. The engine keeps episodes' keys and values by itself, in its prefix cache."""

import math
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from envrl_trl.inference.agent import Completion, Request


@dataclass(kw_only=True)
class EngineSampler:
    """For an engine in this process, whether a trainer or an evaluation has started it."""

    engine: Any
    stop_ids: Collection[int]
    max_tokens: int
    temperature: float

    def sample(self, requests: Sequence[Request]) -> list[Completion]:
        from vllm import SamplingParams

        shared = {"temperature": self.temperature, "max_tokens": self.max_tokens, "stop_token_ids": [*self.stop_ids]}
        outputs = self.engine.generate(
            [{"prompt_token_ids": list(request.prompt)} for request in requests],
            sampling_params=[
                SamplingParams(**shared, logprobs=0, seed=Random(request.seed).getrandbits(31)) for request in requests
            ],
            use_tqdm=False,
        )
        return [
            Completion(
                tuple(reply.token_ids),
                tuple(found[token].logprob for token, found in zip(reply.token_ids, reply.logprobs, strict=True)),
            )
            for reply in (output.outputs[0] for output in outputs)
        ]

    def release(self, episode: Hashable) -> None:
        pass


@dataclass
class CollectiveSampler:
    """For a server, or an engine over several GPUs, to which TRL takes the prompts of all processes in one call."""

    generate: Callable[..., Any]
    gather: Callable[[bool], list[bool]]

    def sample(self, requests: Sequence[Request]) -> list[Completion]:
        self.gather(True)
        # One generation for each prompt: with more, server mode takes the prompts to be repeated.
        _, completions, log_probs, *_ = self.generate([list(request.prompt) for request in requests], None, 1)
        return [
            Completion(tuple(ids), tuple(math.nan if value[0] is None else value[0] for value in values))
            for ids, values in zip(completions, log_probs, strict=True)
        ]

    def release(self, episode: Hashable) -> None:
        pass

    def serve_the_others(self) -> None:
        """A process whose episodes have ended keeps calling, with no prompts, until all have ended."""
        while any(self.gather(False)):
            self.generate([], None, 1)
