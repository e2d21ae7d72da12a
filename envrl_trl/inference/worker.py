"""Play episodes with the policy that is being trained. Each process plays its share, and gets all of them back."""

import warnings
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import partial
from random import Random

from tqdm.auto import tqdm

from envrl_trl.algorithms.planning import RolloutError
from envrl_trl.config import EnvRLConfig
from envrl_trl.distributed.ranks import Ranks
from envrl_trl.inference.agent import ModelAgent, Sampler
from envrl_trl.inference.encoding import Encoder
from gymverse_envs.evaluation import inferred_success_note
from gymverse_envs.rollout import UNSCORED, EpisodeSpec, Trajectory, play_episodes

OpenSampler = Callable[[float, frozenset[int]], AbstractContextManager[Sampler]]
"""Gives a sampler of the current weights, for a temperature and the ids that end a reply."""


class RolloutWorker:
    def __init__(
        self, open_sampler: OpenSampler, encoder: Encoder, args: EnvRLConfig, ranks: Ranks, keep_states: bool
    ) -> None:
        self._open_sampler, self._encoder, self._args, self._ranks = open_sampler, encoder, args, ranks
        self._keep_states = keep_states
        self._said: set[object] = set()

    def play_groups(
        self, groups: Sequence[EpisodeSpec], rollout: int, first_group: int, rng: Random
    ) -> list[Trajectory]:
        size = self._args.num_generations
        played = self.play([spec for spec in groups for _ in range(size)], self._args.temperature, rng, "Rollout")
        for index, trajectory in enumerate(played):
            trajectory.episode.rollout, trajectory.episode.group = rollout, first_group + index // size
        for start in range(0, len(played), size):
            group, name = played[start : start + size], played[start].episode.name
            if len({(first.instructions, first.observation) for one in group for first in one.situations[:1]}) > 1:
                self._warn_once(
                    ("seed", name),
                    f"In {name}, episodes with the same seed start with different observations: reset ignores its "
                    "seed. Group advantages then compare different tasks.",
                )
        return played

    def play(self, specs: Sequence[EpisodeSpec], temperature: float, rng: Random, label: str) -> list[Trajectory]:
        """The finished episodes of all processes, in the order of `specs`."""
        args, seed = self._args, rng.getrandbits(63)
        begin = partial(Trajectory, agent="policy", max_turns=args.max_turns, keep_states=self._keep_states)
        seeds = {
            begin(spec, self._encoder.prompt): f"{seed}/{number}"
            for number, spec in self._ranks.own_part(list(enumerate(specs)))
        }
        hidden = args.disable_tqdm or not self._ranks.is_main
        bar = tqdm(total=len(seeds), desc=label, unit="episode", leave=False, disable=hidden, delay=2)
        with bar, self._open_sampler(temperature, self._encoder.stop_ids) as sampler:
            agent = ModelAgent(self._encoder, sampler, seeds.__getitem__)
            for _ in play_episodes(seeds, agent, args.generation_batch_size, args.step_timeout):
                bar.update()
        played = self._ranks.joined(list(seeds))
        for trajectory in played:
            self._report(trajectory)
        return played

    def require_progress(self, trajectories: Sequence[Trajectory], is_first: bool) -> None:
        """Stop a run that cannot learn. Overlong first prompts may be bad luck, unless they are all it has met."""
        episodes = [trajectory.episode for trajectory in trajectories]
        if all(episode.error not in (None, UNSCORED) for episode in episodes):
            first = episodes[0]
            raise RolloutError(
                f"Every episode of rollout {first.rollout} failed. In {first.name}, seed {first.seed}: {first.error}"
            )
        if is_first and not any(episode.steps for episode in episodes):
            raise RolloutError(
                f"No episode could start: the task alone is over the {self._encoder.max_prompt_tokens} tokens that a "
                "prompt may have. Raise max_prompt_tokens, or use a model with a longer context."
            )

    def _report(self, trajectory: Trajectory) -> None:
        name, error = trajectory.episode.name, trajectory.episode.error
        if trajectory.episode.success_is_inferred and not trajectory.opening:
            self._warn_once(("success", name), inferred_success_note(name))
        if error:
            self._warn_once(("error", name), f"{name} lost an episode, as counted in episodes/errors. {error}")
        if trajectory.episode.prompt_too_long:
            self._warn_once(
                ("overflow", name),
                f"An episode of {name} was cut short: its task and observation alone are over max_prompt_tokens. "
                "The metric episodes/prompt_too_long counts them.",
            )

    def _warn_once(self, key: object, message: str) -> None:
        if key not in self._said and self._ranks.is_main:
            self._said.add(key)
            warnings.warn(message, stacklevel=2)
