"""Play episodes with the policy that is being trained."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from random import Random
from typing import Any

from tqdm.auto import tqdm

from envrl_trl import sharding, trl_bridge
from envrl_trl.encoding import Encoder
from envrl_trl.model_player import ModelPlayer, Sampler
from envrl_trl.planning import RolloutError
from envrl_trl.sampling import ModelSampler
from envrl_trl.team import Team
from gymverse_envs.agents.evaluation import Trial, inferred_success_note
from gymverse_envs.agents.game import Game
from gymverse_envs.agents.rollouts import play_out


class Actor:
    def __init__(self, trainer: Any, encoder: Encoder, team: Team, keep_states: bool) -> None:
        self._trainer, self._encoder, self._team, self._keep_states = trainer, encoder, team, keep_states
        self.stop_ids = trl_bridge.stop_ids(trainer) | {encoder.end_of_turn}
        self._said: set[object] = set()

    def roll_out(self, groups: Sequence[Trial], rollout: int, rng: Random) -> list[Game]:
        args = self._trainer.args
        size = args.num_generations
        games = self.play([trial for trial in groups for _ in range(size)], args.temperature, rng, "Rollout")
        for index, game in enumerate(games):
            game.episode.rollout, game.episode.group = rollout, index // size
        for start in range(0, len(games), size):
            group, name = games[start : start + size], games[start].episode.name
            if len({(first.instructions, first.observation) for game in group for first in game.situations[:1]}) > 1:
                self._warn_once(
                    ("seed", name),
                    f"In {name}, episodes with the same seed start with different observations: reset ignores its "
                    "seed. Group advantages then compare different tasks.",
                )
        return games

    def play(self, trials: Sequence[Trial], temperature: float, rng: Random, label: str) -> list[Game]:
        """The finished games of all processes, in the order of `trials`."""
        args, seed = self._trainer.args, rng.getrandbits(63)
        seeds = {
            Game(*trial, agent="policy", max_turns=args.max_turns, keep_states=self._keep_states): f"{seed}/{number}"
            for number, trial in self._team.own_part(list(enumerate(trials)))
        }
        hidden = args.disable_tqdm or not self._team.leads
        bar = tqdm(total=len(seeds), desc=label, unit="episode", leave=False, disable=hidden)
        with bar, self._sampler(temperature) as sampler:
            for _ in play_out(
                seeds, ModelPlayer(self._encoder, sampler, seeds.__getitem__), args.generation_batch_size
            ):
                bar.update()
        games = self._team.joined(list(seeds))
        for game in games:
            self._report(game)
        return games

    def require_progress(self, games: Sequence[Game], is_first: bool) -> None:
        """Stop a run that cannot learn. Overlong first prompts may be bad luck, unless they are all it has met."""
        episodes = [game.episode for game in games]
        if all(episode.error for episode in episodes):
            first = episodes[0]
            raise RolloutError(
                f"Every episode of rollout {first.rollout} failed. In {first.name}, seed {first.seed}: {first.error}"
            )
        if is_first and not any(episode.steps for episode in episodes):
            raise RolloutError(
                f"No episode could start: the task alone is over the {self._encoder.max_prompt_tokens} tokens that a "
                "prompt may have. Raise max_prompt_tokens, or use a model with a longer context."
            )

    @contextmanager
    def _sampler(self, temperature: float) -> Iterator[Sampler]:
        trainer = self._trainer
        args, model = trainer.args, trainer.model
        if args.use_vllm:
            with trl_bridge.vllm_sampler(trainer, temperature, self._team) as sampler:
                yield sampler
            return
        was_training = model.training
        model.eval()
        try:
            with trainer.accelerator.autocast(), sharding.gathered(model):
                yield ModelSampler(
                    model=model,
                    stop_ids=self.stop_ids,
                    max_tokens=args.max_completion_length,
                    temperature=temperature,
                    tokens_per_pass=args.max_tokens_per_pass,
                )
        finally:
            model.train(was_training)

    def _report(self, game: Game) -> None:
        name, error = game.episode.name, game.episode.error
        if game.success_is_inferred:
            self._warn_once(("success", name), inferred_success_note(name))
        if error:
            self._warn_once(("error", name), f"{name} lost an episode, as counted in episodes/errors. {error}")
        if game.overflowed:
            self._warn_once(
                ("overflow", name),
                f"An episode of {name} was cut short: its task and observation alone are over max_prompt_tokens. "
                "The metric episodes/prompt_too_long counts them.",
            )

    def _warn_once(self, key: object, message: str) -> None:
        if key not in self._said and self._team.leads:
            self._said.add(key)
            warnings.warn(message, stacklevel=2)
