"""What a certificate asks for beyond safety."""

from statistics import median

from gymverse_verifiers.checks import Seen
from gymverse_verifiers.gate_run import GateRun
from gymverse_verifiers.verdicts import Failure, excerpt

_FIRST_AT_LEVEL_ONE, _FIRST, _LATER = 1200, 4000, 1500
_MOST_TURNS = 100
_LEAST_TURNS, _FROM_LEVEL = 3, 3


def brevity(gate: GateRun) -> Seen:
    gate.need_native()
    for played in gate.episodes():
        if (turns := played.turns[0].max_turns) > _MOST_TURNS:
            raise Failure(f"The turn limit is {turns}, and may be {_MOST_TURNS} at most.", played.start)
        for index, turn in enumerate(played.turns):
            limit = _LATER if index else _FIRST_AT_LEVEL_ONE if played.start.level == 1 else _FIRST
            if len(turn.observation) >= limit:
                which = "A later" if index else "The first"
                detail = f"{which} observation has {len(turn.observation):,} characters, and must stay under {limit:,}."
                raise Failure(detail, played.up_to(index))
    return "Observations and turn limits are short enough."


def interaction(gate: GateRun) -> Seen:
    gate.need_native()
    gate.need_working_solver()
    for level in gate.levels[_FROM_LEVEL - 1 :]:
        episodes = sorted(gate.solved(level), key=lambda played: len(played.actions))
        if (turns := median(len(played.actions) for played in episodes)) < _LEAST_TURNS:
            detail = f"At level {level} the solver's median is {turns:g} turns, and it must be {_LEAST_TURNS} or more."
            raise Failure(detail, episodes[0].script)
    return f"From level {_FROM_LEVEL}, the solver's median is {_LEAST_TURNS} turns or more."


def silence(gate: GateRun) -> Seen:
    for worker in gate.workers:
        if worker.output and worker.alive:
            said = excerpt(worker.output.decode(errors="replace").strip()[-200:])
            raise Failure(f"It prints {said}. Nothing printed counts, and it would fill a trainer's log.")
    return "It prints nothing."
