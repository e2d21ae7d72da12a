"""The environment runs, and ends its episodes as Gymnasium says."""

import re
from dataclasses import replace

from gymverse_verifiers.checks import Seen
from gymverse_verifiers.checks.junk import wild_commands
from gymverse_verifiers.gate_run import GateRun
from gymverse_verifiers.isolation.worker import Fault
from gymverse_verifiers.runner import Played
from gymverse_verifiers.verdicts import Failure, Inconclusive, Skip, excerpt

_WORD = re.compile(r"(?<![\w</])(-?\w+(?:\.\d+)?)(?![\w>])")
"""A word or a number, but not the name of a tag."""
_MOST_REVEALED_WORDS = 12


def loading(gate: GateRun) -> Seen:
    gate.load()
    return f"{gate.facts.class_name} is imported, made and reset."


def check_env(gate: GateRun) -> Seen:
    gate.need_native()
    try:
        gate.runner.worker.call("check_env", slow=True)
    except Fault as fault:
        raise Failure(f"Under gymnasium.utils.env_checker.check_env, it {fault}.") from None
    return "Gymnasium's checker has no complaint."


def unit_tests(gate: GateRun) -> Seen:
    # Tests may leave anything behind, so they get a process of their own.
    worker = gate.new_runner(hash_seed=0).worker
    try:
        passed = worker.call("unit_tests", slow=True)
    except Fault as fault:
        raise Failure(f"A unit test {fault}.") from None
    finally:
        worker.close()
    if passed is None:
        raise Skip("Its unit tests need pytest, which is not installed.")
    if not passed:
        raise Skip("It has no unit tests beside it, in a file named like its own with _test added.")
    return f"{passed} unit tests pass.", {"passed": passed}


def errors(gate: GateRun) -> Seen:
    """Runs again after the other checks, to answer for every fault that none of them took as its own."""
    gate.play_at_random()
    episodes = sum(map(len, gate.wandered.values()))
    if gate.faults:
        raise gate.faults[0].failure()
    return f"Nothing raises or hangs in {episodes} episodes of random play, nor in those of the other checks."


def flags(gate: GateRun) -> Seen:
    ended = [
        played for played in [*gate.episodes(), *_stalled(gate), *_won_at_the_limit(gate)] if played.turns[-1].over
    ]
    for played in ended:
        if played.turns[-1].terminated and played.turns[-1].truncated:
            raise Failure("The last step sets both terminated and truncated.", played.script)
    if not ended:
        raise Inconclusive("No episode came to an end. Give a solver, or a limit on turns.")
    return f"Each of {len(ended)} endings sets one flag."


def _stalled(gate: GateRun) -> list[Played]:
    """One command again and again, which reaches the turn limit where random play ends sooner."""
    firsts = (played for played in gate.episodes(2) if played.actions)
    episodes = (gate.runner.play(replace(played.script, actions=(played.actions[0],) * 300)) for played in firsts)
    return [played for played in episodes if not played.fault]


def _won_at_the_limit(gate: GateRun) -> list[Played]:
    """Wins that are put off, by repeating another move, until the last turn that is allowed."""
    limits = {played.start.level: len(played.actions) for played in gate.episodes() if played.turns[-1].truncated}
    episodes = []
    for level in gate.levels:
        for won in [played for played in gate.solved(level) + gate.wandered[level] if played.won][:3]:
            spare = limits.get(level, won.turns[0].max_turns) - len(won.actions)
            for filler in dict.fromkeys(["", won.actions[0]]) if spare > 0 else ():
                episodes.append(gate.runner.play(replace(won.script, actions=(filler,) * spare + won.script.actions)))
    return [played for played in episodes if not played.fault]


def after_the_end(gate: GateRun) -> Seen:
    ended = [played for played in gate.episodes() if played.turns[-1].over]
    kinds: dict[object, list[Played]] = {}
    for played in ended:
        kinds.setdefault((played.start.level, played.won, played.turns[-1].truncated), []).append(played)
    chosen = [played for alike in kinds.values() for played in alike[: max(2, gate.count // 10)]]
    for played in chosen:
        winners = [won for won in gate.solved(played.start.level) if won.start.seed == played.start.seed]
        offered = played.turns[0].admissible[:20] or played.actions[:5]
        _step_past_the_end(gate, played, [played.actions[-1], *(winners[0].actions[-1:] if winners else offered)])
        for answer in () if played.won or gate.facts.native else _revealed(played):  # a Task cannot be stepped there
            _step_past_the_end(gate, played, [answer])
    if not chosen:
        raise Inconclusive("No episode came to an end. Give a solver, or a limit on turns.")
    return f"No step after the end of {len(chosen)} episodes earns anything."


def _revealed(played: Played) -> list[str]:
    """The last action, with its last word replaced by one of the last observation's, which may tell the answer."""
    *opening, _, closing = pieces if len(pieces := _WORD.split(played.actions[-1])) > 1 else ("", "")
    words = dict.fromkeys(reversed(_WORD.findall(played.turns[-1].observation)))
    return [f"{''.join(opening)}{word}{closing}" for word in list(words)[:_MOST_REVEALED_WORDS]]


def _step_past_the_end(gate: GateRun, original: Played, actions: list[str]) -> None:
    played = gate.runner.play(original.script)
    for action in actions if played.over and not played.fault else ():
        fault = gate.runner.step(played, action).fault
        if fault:
            if not fault.fatal:
                gate.faults.remove(played)  # to raise here is right
            return
        if (reward := played.turns[-1].reward) > 0:
            detail = f"The episode ends at step {len(original.actions)}, yet {excerpt(action)} then earns {reward:g}."
            raise Failure(detail, played.script)


def refusals(gate: GateRun) -> Seen:
    gate.need_native()
    watched = []
    for level in gate.levels:
        refused = [played for played in gate.wandered[level] if not all(turn.valid for turn in played.turns[1:])]
        watched += [gate.runner.play(played.script, watch=True) for played in refused[: max(3, gate.count // 5)]]
    known = list(gate.episodes(2))
    for command in wild_commands(known[:4]) if known else ():
        watched.append(gate.runner.play(replace(known[0].start, actions=(command,)), brief=True, watch=True))
        if watched[-1].fault:
            gate.faults.remove(watched.pop())  # it is for the junk check to report
    count = sum(_check_refusal(played, turn) for played in watched for turn in range(1, len(played.turns)))
    return f"None of {count} refusals changes the state."


def _check_refusal(played: Played, turn: int) -> bool:
    """Whether a turn of a watched episode was a refusal. Raises if it was one and had an effect."""
    before, after = played.turns[turn - 1 : turn + 1]
    if after.valid is False and after.state != before.state:
        detail = f"{excerpt(played.actions[turn - 1])} is refused, yet the task's attributes change."
        raise Failure(f"{detail} Check before changing.", played.up_to(turn))
    return after.valid is False


def sampling(gate: GateRun) -> Seen:
    gate.need_native()
    for level in gate.levels:
        for played in gate.wandered[level]:
            for turn in range(1, len(played.turns)):
                if not played.turns[turn].action:
                    detail = f"sample_action() drew {excerpt(played.actions[turn - 1])}, which is not well formed."
                    raise Failure(detail, played.up_to(turn))
        for played in gate.wandered[level][:2]:
            alone, drawing = (gate.runner.play(played.script, watch=True, draws=draws) for draws in (0, 3))
            if [turn.state for turn in alone.turns] != [turn.state for turn in drawing.turns]:
                raise Failure("Calling sample_action() between the steps changes the task's attributes.", played.script)
    return "Random commands are well formed, and drawing them disturbs nothing."
