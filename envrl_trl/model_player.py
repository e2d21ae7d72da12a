"""A language model as a player. It keeps the very token ids that it read and sampled."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from envrl_trl.encoding import Encoder
from envrl_trl.packing import Tokens
from envrl_trl.sampling import Completion
from gymverse_envs.agents.game import Game, PromptTooLongError, Reply
from gymverse_envs.agents.rollouts import Player

Sampler = Callable[[Sequence[Tokens], Sequence[str]], list[Completion]]
"""Takes prompts and a seed for each. An engine has its own generator, and ignores the seeds."""


@dataclass(frozen=True, kw_only=True)
class SampledReply(Reply):
    prompt: Tokens
    completion: Completion
    history_dropped: int


class ModelPlayer(Player):
    def __init__(
        self, encoder: Encoder, sampler: Sampler, seed_of: Callable[[Game], str], concurrency: int = 32
    ) -> None:
        self._seed_of = seed_of
        self._encoder = encoder
        self._sampler = sampler
        self.concurrency = concurrency

    def replies(self, games: Sequence[Game]) -> Mapping[Game, Reply | Exception]:
        answers: dict[Game, Reply | Exception] = {}
        prompts = {}
        for game in games:
            try:
                prompts[game] = self._encoder.encode_prompt(game.situations[-1])
            except PromptTooLongError as error:
                answers[game] = error
        seeds = [f"{self._seed_of(game)}/{len(game.replies)}" for game in prompts]
        completions = self._sampler([ids for ids, _ in prompts.values()], seeds) if prompts else []
        for (game, (ids, dropped)), completion in zip(prompts.items(), completions, strict=True):
            answers[game] = SampledReply(
                text=self._encoder.decode(completion.ids),
                prompt_tokens=len(ids),
                completion_tokens=len(completion.ids),
                prompt=ids,
                completion=completion,
                history_dropped=dropped,
            )
        return answers
