"""CircuitFault: design experiments that expose about half of the remaining faults.

No healthy gate is constant, so any two faults differ when the earlier of their gates is probed under suitable inputs.
The budget covers the deepest branch of the solver's decision tree, and the fault is drawn only after it is fixed.

A fault that stays put shows under half of all inputs, so a player who never changes them finds it half the time. From
level 8 the fault is elusive: a probe that splits the suspects unevenly nearly always leaves the larger part,
and a guess among several suspects loses.
"""

import re
from collections.abc import Callable, Generator
from itertools import count, product
from random import Random

from gymverse_envs import Levels, Outcome, Task, command

Circuit = dict[str, tuple[str, str, str]]  # Each gate's kind and two incoming wires, in evaluation order.
# A set of faults is an integer, in which bit 2 * n + v stands for gate number n (from 0) being stuck at v.
Experiments = dict[int, tuple[str, str]]  # The faults that would read 1, and the input bits and gate to probe.

KINDS: dict[str, tuple[str, Callable[[int, int], int]]] = {
    "AND": ("both are 1", lambda a, b: a & b),
    "OR": ("at least one is 1", lambda a, b: a | b),
    "NAND": ("at least one is 0", lambda a, b: ~(a & b)),
    "NOR": ("both are 0", lambda a, b: ~(a | b)),
    "XOR": ("they differ", lambda a, b: a ^ b),
}
ELUSIVE = (
    "This fault is elusive. At each probe it may move to any gate and value that fit all readings so far, and it "
    "favours the reading that leaves more faults possible. A blame wins only if no other fault fits the readings."
)


class CircuitFault(Task):
    """Exactly one gate of this circuit is stuck: it always gives 0 or always gives 1. Every other gate works correctly
    on the values it receives. Setting the inputs costs only a turn, and probing a gate reads the value it really gives.
    The budget is too small to test every gate at both values. Name the stuck gate and its value. You may answer only
    once.
    """

    revision = 2
    levels = Levels(
        gates=(6, 8, 10, 14, 20, 28, 40, 44, 48, 52),
        inputs=(3, 3, 4, 4, 5, 5, 6, 6, 6, 6),
        kinds=(3, 3, 4, 4, 5, 5, 5, 5, 5, 5),
        width=(2, 2, 3, 3, 4, 4, 5, 5, 6, 6),
        spare=(1, 1, 1, 1, 1, 1, 1, 0, 0, 0),
        elusive=(0, 0, 0, 0, 0, 0, 0, 1, 1, 1),
        turns=(18, 20, 22, 26, 30, 36, 44, 46, 48, 50),
    ).up_to(20, gates=100, inputs=7, width=8, turns=90)

    def generate(self, rng: Random) -> None:
        self.inputs = "abcdefh"[: self.level.inputs]
        self.suspects = (1 << 2 * self.level.gates) - 1
        while True:
            self.circuit = self.draw_circuit(rng)
            needed = worst_case(all_experiments(self.circuit, self.inputs), self.suspects)
            if needed <= self.level.gates and 2 * (needed + self.level.spare) < self.level.turns:
                break
        self.budget = needed + self.level.spare
        self.bits = "0" * len(self.inputs)
        self.values = range(2)
        self.stuck = rng.choice(self.gates), rng.choice(self.values)
        self.reading_seed = rng.getrandbits(32)

    def draw_circuit(self, rng: Random) -> Circuit:
        """Interwoven chains of gates that merge at the end. No gate is nearly constant, or mirrors another wire."""
        rows = 2 ** len(self.inputs)
        always = (1 << rows) - 1
        tables = {name: sum((row >> at & 1) << row for row in range(rows)) for at, name in enumerate(self.inputs)}
        circuit: Circuit = {}
        unused: list[str] = []
        for index in range(self.level.gates):
            surplus = len(unused) + 1 - min(self.level.width, self.level.gates - index)
            for attempt in count():
                wires = rng.sample(unused, min(2, max(0, surplus)) if attempt < 20 else 0)
                wires += rng.sample([wire for wire in tables if wire not in wires], 2 - len(wires))
                kind = rng.choice(list(KINDS)[: self.level.kinds])
                table = KINDS[kind][1](tables[wires[0]], tables[wires[1]]) & always
                is_new = table not in tables.values() and table ^ always not in tables.values()
                if is_new and rows <= 8 * table.bit_count() <= 7 * rows:
                    break
            gate = f"g{index + 1}"
            first, second = sorted(wires, key=list(tables).index)
            circuit[gate], tables[gate] = (kind, first, second), table
            unused = [*(wire for wire in unused if wire not in wires), gate]
        return circuit

    @property
    def gates(self) -> list[str]:
        return list(self.circuit)

    def goal(self) -> str:
        used = [kind for kind, _, _ in self.circuit.values()]
        meanings = ", ".join(f"{kind} if {meaning}" for kind, (meaning, _) in KINDS.items() if kind in used)
        wiring = "\n".join(f"{gate} = {kind}({one}, {other})" for gate, (kind, one, other) in self.circuit.items())
        rules = f"A working gate gives 0 or 1 from the two values it receives. It gives 1 only so: {meanings}."
        return "\n".join([rules, *[ELUSIVE] * self.level.elusive, wiring])

    def opening(self) -> str:
        return f"Inputs: {' '.join(f'{name}={bit}' for name, bit in zip(self.inputs, self.bits, strict=True))}."

    def ruled_out(self) -> float:
        faults = 2 * len(self.circuit)
        return (faults - self.suspects.bit_count()) / (faults - 1)

    def random_bits(self, rng: Random) -> str:
        return "".join(rng.choices("01", k=len(self.inputs)))

    def elude(self, ones: int) -> None:
        """Move the fault into one of the two parts that a probe makes of the suspects, most likely the larger."""
        parts = [self.suspects & ones, self.suspects & ~ones]
        if all(parts):
            rng = Random(f"{self.reading_seed} {parts}")
            (part,) = rng.choices(parts, [part.bit_count() ** 4 for part in parts])
            index, value = divmod(rng.choice([bit for bit in range(part.bit_length()) if part >> bit & 1]), 2)
            self.stuck = self.gates[index], value

    @command("set {bits}", bits=random_bits)
    def set(self, bits: str) -> Outcome:
        """Give a 0 or 1 for each input, in order, as one word. With three inputs, 101 means a=1 b=0 c=1."""
        if len(bits) != len(self.inputs) or bits.strip("01"):
            return Outcome.refused(f"Give {len(self.inputs)} digits, each 0 or 1, written as one word.")
        self.bits = bits
        return Outcome(self.opening(), self.ruled_out())

    @command("probe {gate}", cost=1, gate="gates")
    def probe(self, gate: str) -> Outcome:
        """Read a gate's output under the current inputs."""
        ones = simulate(self.circuit, self.inputs, self.bits)[gate]
        if self.level.elusive:
            self.elude(ones)
        reading = ones >> (2 * self.gates.index(self.stuck[0]) + self.stuck[1]) & 1
        self.suspects &= ones if reading else ~ones
        return Outcome(f"{gate} reads {reading}.", self.ruled_out())

    @command("blame {gate} {value}", gate="gates", value="values")
    def blame(self, gate: str, value: int) -> Outcome:
        """Name the stuck gate and the value, 0 or 1, that it always gives. This is final."""
        if self.level.elusive and self.suspects.bit_count() > 1:
            return Outcome.lost("More than one fault still fits the readings. You lose.")
        if (gate, value) == self.stuck:
            return Outcome.won(f"{gate} is stuck at {value}. You win.")
        return Outcome.lost(f"{gate} is not stuck at {value}. You lose.")


def simulate(circuit: Circuit, inputs: str, bits: str) -> dict[str, int]:
    """For each wire, the faults under which it carries 1. The integer -1 has every bit set."""
    ones = {name: -int(bit) for name, bit in zip(inputs, bits, strict=True)}
    for index, (gate, (kind, first, second)) in enumerate(circuit.items()):
        stuck_at_zero = 1 << 2 * index
        ones[gate] = (KINDS[kind][1](ones[first], ones[second]) & ~stuck_at_zero) | (stuck_at_zero << 1)
    return ones


def all_experiments(circuit: Circuit, inputs: str) -> Experiments:
    experiments: Experiments = {}
    for bits in map("".join, product("01", repeat=len(inputs))):
        ones = simulate(circuit, inputs, bits)
        for gate in circuit:
            experiments.setdefault(ones[gate], (bits, gate))
    return experiments


def best_split(experiments: Experiments, suspects: int) -> tuple[Experiments, int]:
    """The experiments that still tell suspects apart, and the key of the one that splits them most evenly."""
    useful = {part: test for ones, test in experiments.items() if (part := ones & suspects) and part != suspects}
    size = suspects.bit_count()
    return useful, min(useful, key=lambda ones: abs(2 * ones.bit_count() - size))


def worst_case(experiments: Experiments, suspects: int) -> int:
    """The most probes that the solver takes to single out one of these faults."""
    if suspects.bit_count() == 1:
        return 0
    useful, ones = best_split(experiments, suspects)
    return 1 + max(worst_case(useful, ones), worst_case(useful, suspects ^ ones))


def solve(opening: str) -> Generator[str, str, None]:
    lines = re.findall(r"(g\d+) = (\w+)\((\w+), (\w+)\)", opening)
    circuit = {gate: (kind, first, second) for gate, kind, first, second in lines}
    inputs = "".join(re.findall(r"(\w)=0", re.findall(r"Inputs: (.*)", opening)[0]))
    experiments, suspects = all_experiments(circuit, inputs), (1 << 2 * len(circuit)) - 1
    current = "0" * len(inputs)
    while suspects.bit_count() > 1:
        experiments, ones = best_split(experiments, suspects)
        bits, gate = experiments[ones]
        if bits != current:
            current = bits
            yield f"set {bits}"
        reply = yield f"probe {gate}"
        suspects = ones if "reads 1" in reply else suspects ^ ones
    index, value = divmod(suspects.bit_length() - 1, 2)
    yield f"blame {list(circuit)[index]} {value}"
