"""An episode depends on its level, seed and actions, and on nothing else."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields, replace
from itertools import zip_longest

from gymverse_verifiers.checks import Seen
from gymverse_verifiers.gate_run import GateRun, sound
from gymverse_verifiers.isolation.worker import Fault
from gymverse_verifiers.runner import EpisodeRunner, Played, Turn
from gymverse_verifiers.verdicts import Failure, Reproduction, Skip

_FIRST_OTHER_HASH_SEED = 2
_LEAST_OTHER_PROCESSES = 3
_SEEDS_FOR_A_PROCESS = 25
_MOST_EPISODES_BEFORE = 1000


def repeatability(gate: GateRun) -> Seen:
    """The episodes were played in order on one used object. Here they go backwards, on fresh objects elsewhere."""
    processes = max(_LEAST_OTHER_PROCESSES, gate.count // _SEEDS_FOR_A_PROCESS if gate.levels[0] else 0)
    others = [gate.new_runner(_FIRST_OTHER_HASH_SEED + index) for index in range(min(processes, 8))]
    # Drawing random commands may disturb an episode, so those are played again without.
    wandered = [played for level in gate.levels for played in gate.wandered[level][: _share(gate, level)]]
    known = [played for level in gate.levels for played in gate.solved(level)]
    known += sound(gate.runner.play(played.script, anew=True) for played in wandered)
    if not known:
        raise Skip("No episode ran without an error.")

    def first_mismatch(number: int) -> tuple[Played, Played, int, list[Reproduction]] | None:
        for index in reversed(range(number, len(known), len(others))):
            if (again := others[number].play(known[index].script, fresh=True)).turns != known[index].turns:
                return known[index], again, _FIRST_OTHER_HASH_SEED + number, [one.script for one in known[:index]]
        others[number].worker.close()
        return None

    with ThreadPoolExecutor(len(others)) as threads:
        mismatches = list(threads.map(first_mismatch, range(len(others))))
    for mismatch in filter(None, mismatches):
        raise _diagnose(gate, *mismatch)
    for first, second in _pairs(gate, known):
        _interleave(gate.runner, first, second)
    return f"{len(known)} episodes repeat on fresh and used objects, in turn, and under {len(others)} more hash seeds."


def _share(gate: GateRun, level: int) -> int:
    return max(2, gate.count // 5) if gate.solved(level) else gate.count


def _pairs(gate: GateRun, known: list[Played]) -> list[tuple[Played, Played]]:
    step = max(1, len(known) // (10 + gate.count // 5))
    return list(zip(known[::step], known[1::step], strict=False))


def _diagnose(gate: GateRun, played: Played, again: Played, hash_seed: int, earlier: list[Reproduction]) -> Failure:
    """Find the simplest circumstances in which the episode differs, starting from untouched processes."""
    script, usual = played.script, gate.runner.worker.hash_seed
    first, second, other = (gate.new_runner(seed) for seed in (usual, usual, hash_seed))
    clean = first.play(script, anew=True)

    def differs(circumstance: str, result: Played, **extra: object) -> Failure:
        turn, difference = _difference(clean, result)
        shortest = replace(script, actions=script.actions[:turn], **extra)  # type: ignore[arg-type]
        return Failure(f"The same seed and actions give another episode {circumstance}: {difference}.", shortest)

    if (result := second.play(script, anew=True)).turns != clean.turns:
        return differs("each time, so something does not come from the seed", result)
    if (result := other.play(script, anew=True)).turns != clean.turns:
        circumstance = f"under PYTHONHASHSEED {usual} and {hash_seed}, as when an order is taken from a set or hash()"
        return differs(circumstance, result, hash_seeds=(usual, hash_seed))
    history: list[Reproduction] = []
    for more in ([], earlier[-1:], earlier[-_MOST_EPISODES_BEFORE:]):
        for fresh in (False, True):
            history += [script, *more]
            for episode in more:
                first.play(episode, anew=True)
            if (result := first.play(script, fresh=fresh, anew=True)).turns != clean.turns:
                where = "on a new object, after" if fresh else "on an object that has played"
                circumstance = f"{where} {len(history)} before (the last: {history[-1]}), so state is left over"
                return differs(circumstance, result, before=tuple(history))
    return differs("now and then, after other episodes", played if played.turns != clean.turns else again)


def _interleave(runner: EpisodeRunner, first: Played, second: Played) -> None:
    """A trainer steps many episodes in turn."""
    pair = [runner.play(played.start, slot, anew=True) for played, slot in ((first, "left"), (second, "right"))]
    for actions in zip_longest(first.actions, second.actions):
        for played, action in zip(pair, actions, strict=True):
            if action is not None and not played.over:
                runner.step(played, action)
    for alone, together in zip((first, second), pair, strict=True):
        if together.turns != alone.turns:
            raise Failure(
                f"Two objects disturb each other. Reset one for ({first.script}), then another for this episode, and "
                f"step them in turn: at seed {alone.start.seed}, {_difference(alone, together)[1]}.",
                replace(second.script, before=(first.script,)),
            )


def _difference(one: Played, other: Played) -> tuple[int, str]:
    for index, (mine, theirs) in enumerate(zip(one.turns, other.turns, strict=False)):
        for name in (item.name for item in fields(Turn) if item.compare):
            if (left := str(getattr(mine, name))) != (right := str(getattr(theirs, name))):
                parting = next(at for at, pair in enumerate(zip_longest(left, right)) if pair[0] != pair[1])
                start = max(0, parting - 30)
                shown = " against ".join(repr(text[start : start + 90]) for text in (left, right))
                return index, f"{name} {f'at step {index}' if index else 'at reset'} has {shown}"
    return len(one.actions), f"only once, it {one.fault or other.fault}"


def global_generators(gate: GateRun) -> Seen:
    """To read a generator moves it on, so one comparison finds both reading and seeding."""
    episodes = list(gate.episodes(max(2, gate.count // 5) if gate.facts.native else None))
    worker = gate.runner.worker
    for index, played in enumerate(episodes):
        before = worker.call("generators")
        if gate.runner.play(played.script, fresh=index % 10 == 0, anew=True).fault:
            worker = gate.runner.worker
            continue
        after = worker.call("generators")
        if touched := [name for name in before if before[name] != after[name]]:
            raise Failure(
                f"Making and playing it seeds or draws on the global generator of {' and '.join(touched)}, which "
                "belongs to the trainer. Use a generator of its own.",
                played.script,
            )
    if not episodes:
        raise Skip("No episode ran without an error.")
    return f"They are as they were after each of {len(episodes)} episodes."


def copies(gate: GateRun) -> Seen:
    gate.need_native()
    episodes = list(gate.episodes(1 + gate.count // 50))
    for original in episodes:
        whole = gate.runner.play(original.script, anew=True)
        half = len(whole.actions) // 2
        for way in ("deepcopy", "pickle") if not whole.fault else ():
            played = gate.runner.play(whole.up_to(half), anew=True)
            try:
                gate.runner.worker.call("duplicate", slot="main", into="copy", way=way)
            except Fault as fault:
                raise Failure(f"Copied by {way} after these actions, it {fault}.", played.script) from None
            twin = replace(played, slot="copy", actions=list(played.actions), turns=list(played.turns))
            for one in (twin, played):
                for action in whole.actions[half:]:
                    if not one.over:
                        gate.runner.step(one, action)
                if one.turns != whole.turns:
                    raise Failure(
                        f"A copy made by {way} after {half} actions is not independent. With the rest played on the "
                        f"copy and then on the original, {_difference(whole, one)[1]}.",
                        whole.script,
                    )
    return f"Copies made in the middle of {len(episodes)} episodes play on as the original does."
