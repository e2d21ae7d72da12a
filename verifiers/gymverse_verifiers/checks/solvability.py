"""The text is enough to win."""

from statistics import fmean

from gymverse_verifiers.checks import Seen
from gymverse_verifiers.examination import Examination


def solver(exam: Examination) -> Seen:
    if failure := exam.play_solver():
        exam.faults[:] = [played for played in exam.faults if played.script != failure.reproduction]
        raise failure
    exam.need_working_solver()
    turns = [round(fmean(len(played.actions) for played in exam.solved(level)), 2) for level in exam.levels]
    episodes = exam.count * len(exam.levels)
    return f"It wins all {episodes} episodes, with no invalid move.", {"episodes": episodes, "mean_turns": turns}
