"""The text is enough to win."""

from statistics import fmean

from gymverse_verifiers.checks import Seen
from gymverse_verifiers.gate_run import GateRun


def solver(gate: GateRun) -> Seen:
    if failure := gate.play_solver():
        gate.faults[:] = [played for played in gate.faults if played.script != failure.reproduction]
        raise failure
    gate.need_working_solver()
    turns = [round(fmean(len(played.actions) for played in gate.solved(level)), 2) for level in gate.levels]
    episodes = gate.count * len(gate.levels)
    return f"It wins all {episodes} episodes, with no invalid move.", {"episodes": episodes, "mean_turns": turns}
