"""There is no cheap way to win, and no short list of episodes to learn by heart."""

import math
import re
from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import chain

from gymverse_verifiers.checks import Seen
from gymverse_verifiers.checks.blind import BlindPlayer, Lineup
from gymverse_verifiers.gate_run import GateRun
from gymverse_verifiers.opponents.rates import blind_limit, measure, require_clear_wins
from gymverse_verifiers.runner import Played
from gymverse_verifiers.settings import CERTIFICATE_SEEDS, QUICK_SEEDS, spare_seeds
from gymverse_verifiers.verdicts import Failure, Inconclusive, Skip

_MOST_TRIAL_SEEDS = 50
_FINALISTS = 5
_WORD = re.compile(r"\w+")


def blind_players(gate: GateRun) -> Seen:
    require_clear_wins(gate)
    rates, informed = [], True
    for level in gate.levels:
        seeds = gate.seeds(level)
        lineup = Lineup(gate, level, set(seeds[::2]))
        best = _choose(lineup.players(), seeds[1::2][:_MOST_TRIAL_SEEDS], blind_limit(level))
        spare = spare_seeds(gate.settings.first_seed, max(gate.count, CERTIFICATE_SEEDS))
        rates.append(_measure(gate, best, level, [*(() if best.has_learned else seeds[::2]), *spare][: len(spare)]))
        informed &= lineup.is_informed
    if not informed:
        raise Inconclusive(
            "No blind player ever got as far as a proper answer. Give a solver, or let "
            'info["admissible_actions"] or sample_random_action() offer the final answers too.'
        )
    shown = ", ".join(f"{rate:.0%}" for rate in rates)
    return f"The best of them wins {shown}{' at levels 1 to 10' if gate.levels[0] else ''}.", {"best_rate": rates}


def _choose(players: Sequence[BlindPlayer], seeds: Sequence[int], most: float) -> BlindPlayer:
    """A heat long enough for a player at the limit to win about three times, then a final for those that did win."""
    heat = math.ceil(3 / most)
    wins = dict.fromkeys(players, 0)
    for index, seed in enumerate(seeds):
        if index == heat:
            players = [player for player in sorted(players, key=lambda p: -wins[p])[:_FINALISTS] if wins[player]]
        for player in players:
            wins[player] += player.play(seed, True).won
    return max(wins, key=wins.__getitem__)


def _measure(gate: GateRun, player: BlindPlayer, level: int, seeds: Sequence[int]) -> float:
    """A player that looks suspect plays on to 200 episodes."""
    looks = [min(max(gate.count, QUICK_SEEDS), CERTIFICATE_SEEDS // 2)]
    rate = measure(lambda seed: player.play(seed, False), level, [blind_limit(level)], seeds, looks)
    if rate.is_too_high:
        raise rate.failure("A blind player", player.name)
    return rate.share


def variety(gate: GateRun) -> Seen:
    """Takes up to 200 seeds however few were asked for, but stops once a level has shown enough."""
    if not gate.levels[0]:
        raise Skip("It has no levels.")
    gate.need_working_solver()
    counts = []
    for level in gate.levels:
        least = 100 if level == 10 else 20 if level >= 4 else 8
        seeds = list(chain(gate.seeds(level), spare_seeds(gate.settings.first_seed, CERTIFICATE_SEEDS)))
        seen: dict[Hashable, Played] = {}
        repeat = None
        for index, seed in enumerate(seeds[:CERTIFICATE_SEEDS]):
            if len(seen) >= least and index >= gate.count:
                break
            played = gate.solve(level, seed)
            if (twin := seen.setdefault(without_names(played), played)) is not played:
                repeat = repeat or (twin.script, played.script)
        if len(seen) < least and repeat:
            raise Failure(
                f"At level {level}, the solver's episodes on {CERTIFICATE_SEEDS} seeds are only {len(seen)} different "
                f"ones, names aside; {least} are needed. Seed {repeat[0].seed} is the same as the one below.",
                replace(repeat[1], before=repeat[:1]),
            )
        counts.append(len(seen))
    return "Every level has enough different episodes, names aside.", {"distinct": counts}


def without_names(played: Played) -> Hashable:
    """The moves and their answers, with each name replaced by when it first came up.

    A name is a word, or a number of three digits or more, that the environment said before the solver did.
    """
    known: dict[str, str] = {}

    def rename(text: str, is_move: bool) -> str:
        def name(match: re.Match[str]) -> str:
            word = match[0].lower()
            is_name = not is_move and not (word.isdigit() and len(word) < 3)
            return known.setdefault(word, f"#{len(known)}" if is_name else word)

        return _WORD.sub(name, text)

    rename(played.turns[0].observation, False)
    steps = zip(played.actions, played.turns[1:], strict=True)
    return tuple((rename(action, True), rename(turn.observation, False)) for action, turn in steps)
