"""The levels above 10, whose episodes cost too much for the other checks to play them."""

import re
from dataclasses import replace
from statistics import fmean

from gymverse_verifiers.checks import Seen
from gymverse_verifiers.gate_run import GateRun
from gymverse_verifiers.opponents.rates import blind_limit, measure
from gymverse_verifiers.runner import Played
from gymverse_verifiers.settings import plan_seeds
from gymverse_verifiers.verdicts import Failure, Skip

MOST_TOKENS = 32_000

_MOST_TURNS = 300
_SEEDS, _QUICK_SEEDS, _TRACED_SEEDS = 10, 2, 3
_TURNS_GROWTH, _SEARCH_GROWTH = 1.1, 1.5
_TOKEN = re.compile(r"[^\W\d_]{1,5}| (?=[\d ])|[^ ]")
_TEMPLATE_TOKENS = 12


def upper_levels(gate: GateRun) -> Seen:
    """The quick pass plays a little at the top. A thorough one takes three levels, and asks that they be harder."""
    base = gate.levels[-1]
    if gate.top <= base:
        raise Skip(f"It has no levels above {base}." if base else "It has no levels.")
    thirds = {base + -(-(gate.top - base) * third // 3) for third in (1, 2, 3)}
    count = _SEEDS if gate.is_thorough else _QUICK_SEEDS
    seeds = {
        level: plan_seeds(gate.settings.first_seed, level, count)
        for level in (sorted(thirds) if gate.is_thorough else [gate.top])
    }
    wandered = {level: [gate.wander(level, seed) for seed in seeds[level]] for level in seeds}
    for played in (played for episodes in wandered.values() for played in episodes if played.fault):
        gate.faults.remove(played)
        raise played.failure()
    gate.need_working_solver()
    solved = {level: [gate.solve(level, seed) for seed in seeds[level]] for level in seeds}
    for level in seeds:
        _require_thought(gate, wandered[level], solved[level])
        _require_fit(gate, solved[level])
    _require_repeating(gate, [episodes[0] for episodes in solved.values()])
    if gate.is_thorough:
        _require_growth(gate, solved[gate.top])
    turns = {str(level): round(fmean(len(played.actions) for played in solved[level]), 2) for level in solved}
    tokens = max(tokens_in(played) for episodes in solved.values() for played in episodes)
    return (
        f"The solver wins {count} episodes at each of the levels {', '.join(turns)}, in up to {tokens:,} tokens.",
        {"top": gate.top, "episodes": count, "mean_turns": turns, "most_tokens": tokens},
    )


def tokens_in(played: Played) -> int:
    """An estimate on the high side: a token for every digit, sign and five letters, and a chat template's."""
    return len(_TOKEN.findall(played.transcript())) + _TEMPLATE_TOKENS * len(played.turns)


def _require_thought(gate: GateRun, wandered: list[Played], solved: list[Played]) -> None:
    level, by_seed = solved[0].start.level, {played.start.seed: played for played in wandered}
    seeds = list(by_seed)
    players = {
        "random commands": (by_seed.__getitem__, seeds),
        "the actions that won another seed": (
            lambda seed: gate.runner.play(replace(solved[0].script, seed=seed)),
            seeds[1:],
        ),
    }
    for name, (play, its_seeds) in players.items():
        if (rate := measure(play, level, [blind_limit(level)], its_seeds, ())).is_too_high:
            raise rate.failure("A blind player", name)


def _require_fit(gate: GateRun, solved: list[Played]) -> None:
    for played in solved if gate.settings.strict else ():
        if (tokens := tokens_in(played)) > MOST_TOKENS:
            detail = f"The solver's episode has about {tokens:,} tokens, and may have {MOST_TOKENS:,}."
            raise Failure(detail, played.start)
        if (turns := played.turns[0].max_turns) > _MOST_TURNS:
            raise Failure(f"The turn limit is {turns}, and may be {_MOST_TURNS} at most.", played.start)


def _require_repeating(gate: GateRun, solved: list[Played]) -> None:
    runner = gate.new_runner(hash_seed=2)
    for played in solved:
        if runner.play(played.script).turns != played.turns:
            raise Failure("The same seed and actions give another episode in another process.", played.script)
    runner.worker.close()


def _require_growth(gate: GateRun, at_top: list[Played]) -> None:
    groups = gate.solved(gate.levels[-1]), at_top
    before, after = (fmean(len(played.actions) for played in group) for group in groups)
    if after >= _TURNS_GROWTH * before:
        return
    starts = ([played.start for played in group[:_TRACED_SEEDS]] for group in groups)
    less, more = (fmean(gate.run_solver(one.level, one.seed, count_lines=True)[1] for one in group) for group in starts)
    if more < _SEARCH_GROWTH * less:
        raise Failure(
            f"Level {gate.top} asks no more than level {gate.levels[-1]}. The solver's mean turns are {after:.3g} "
            f"against {before:.3g}, and its lines {more:.3g} against {less:.3g}.",
            at_top[0].script,
        )
