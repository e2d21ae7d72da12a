"""Imitate the solvers before RL, for models too small to stumble on a win."""

import math
from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import Any

from tqdm.auto import tqdm

from envrl_trl.encoding import Encoder
from envrl_trl.heads import DynamicsHead
from envrl_trl.learner import Learner
from envrl_trl.planning import RolloutError, Rota
from envrl_trl.rows import SupervisedRow, supervised_row, transition_at
from envrl_trl.run_state import RunState
from gymverse_envs import UsageError
from gymverse_envs.agents.game import Game
from gymverse_envs.agents.players import SolverPlayer, has_solver
from gymverse_envs.agents.rollouts import play_out
from gymverse_envs.agents.sources import Source

_LOSS = "warm_start"


def teachers(sources: Sequence[Source]) -> list[Source]:
    found = [source for source in sources if has_solver(source)]
    if not found:
        raise UsageError("A warm start imitates solvers, and none of envs has one. Set warm_start_episodes to 0.")
    return found


def demonstrations(sources: Sequence[Source], state: RunState, rng: Random, number: int) -> list[Game]:
    names = Rota({source.name: source.weight for source in teachers(sources)}).deal(number, len(sources))
    rng.shuffle(names)
    games = list(play_out((Game(*trial) for trial in state.trials(names, rng)), SolverPlayer(), 1))
    won = [game for game in games if game.episode.success]
    if not won:
        cause = games[0].episode.error or "It ran out of turns or lost."
        raise RolloutError(f"The solver won no episode of the warm start. In {games[0].episode.name}: {cause}")
    state.see([game.episode for game in won])
    return won


def imitate(
    games: Sequence[Game],
    heads: Sequence[DynamicsHead],
    encoder: Encoder,
    learner: Learner,
    optimizer: Any,
    step: Callable[[], None],
    args: Any,
) -> list[float]:
    """Return each batch's loss. The run's optimiser does the work, and is left as it was found."""
    size = args.warm_start_batch_size
    batches = math.ceil(len(games) / size)
    own_rates = [group["lr"] for group in optimizer.param_groups]
    coefs = {_LOSS: 1.0} | {head.name: head.coef for head in heads}
    rng, losses = Random(args.seed), []
    for index in (
        bar := tqdm(
            range(batches), desc="Warm start", unit="batch", disable=args.disable_tqdm or args.process_index > 0
        )
    ):
        rows = [row for game in games[index * size : (index + 1) * size] for row in _rows(game, heads, encoder, rng)]
        if rows:
            for group in optimizer.param_groups:
                group["lr"] = args.warm_start_learning_rate * (1 - index / batches)
            losses.append(learner.backward(rows, len(rows), coefs))
            step()
            bar.set_postfix(loss=f"{losses[-1]:.3f}", refresh=False)
    for group, rate in zip(optimizer.param_groups, own_rates, strict=True):
        group["lr"] = rate
    optimizer.state.clear()
    if not losses:
        raise UsageError(
            f"No prompt of the warm start fits in {encoder.max_prompt_tokens} tokens. Raise max_prompt_tokens."
        )
    return losses


def _rows(game: Game, heads: Sequence[DynamicsHead], encoder: Encoder, rng: Random) -> Iterator[SupervisedRow]:
    for turn in range(len(game.episode.steps)):
        transition = transition_at(game, turn)
        lessons: list[tuple[str, str | None, str]] = [(_LOSS, None, encoder.prompt.reply(transition.action))]
        lessons += [(head.name, made.request, made.target) for head in heads if (made := head.example(transition, rng))]
        for loss, request, target in lessons:
            if row := supervised_row(encoder, loss, transition.situation, request, target):
                yield row
