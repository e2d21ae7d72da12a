"""Policies that once won without the skill. The gate holds each of them to its limits."""


def naive_never_set_inputs(opening):
    """Leave the inputs at 0 and probe from the last gate backwards. Never halves the faults."""
    import re

    gates = re.findall(r"(g\d+) = (\w+)\((\w+), (\w+)\)", opening)
    inputs = re.findall(r"(\w)=0", re.findall(r"Inputs: (.*)", opening)[0])
    budget = int(re.findall(r"Budget: (\d+)", opening)[0])
    faults = [(gate[0], value) for gate in gates for value in (0, 1)]

    def run(bits, fault):
        wires = dict(zip(inputs, map(int, bits), strict=True))
        for gate, kind, first, second in gates:
            table = {"AND": (0, 0, 1), "OR": (0, 1, 1), "NAND": (1, 1, 0), "NOR": (1, 0, 0), "XOR": (0, 1, 0)}[kind]
            wires[gate] = fault[1] if gate == fault[0] else table[wires[first] + wires[second]]
        return wires

    left = {fault: run("0" * len(inputs), fault) for fault in faults}
    for gate, *_ in reversed(gates):
        if budget and len({wires[gate] for wires in left.values()}) > 1:
            reply = yield f"probe {gate}"
            left = {fault: wires for fault, wires in left.items() if f"reads {wires[gate]}" in reply}
            budget -= 1
    yield "blame {} {}".format(*next(iter(left)))


def naive_random_inputs_last_gate(opening):
    """Probe only the last gate under random inputs, then name any fault that fits. Chooses no experiment."""
    import random
    import re

    gates = re.findall(r"(g\d+) = (\w+)\((\w+), (\w+)\)", opening)
    inputs = re.findall(r"(\w)=0", re.findall(r"Inputs: (.*)", opening)[0])
    budget = int(re.findall(r"Budget: (\d+)", opening)[0])
    faults = [(gate[0], value) for gate in gates for value in (0, 1)]

    def run(bits, fault):
        wires = dict(zip(inputs, map(int, bits), strict=True))
        for gate, kind, first, second in gates:
            table = {"AND": (0, 0, 1), "OR": (0, 1, 1), "NAND": (1, 1, 0), "NOR": (1, 0, 0), "XOR": (0, 1, 0)}[kind]
            wires[gate] = fault[1] if gate == fault[0] else table[wires[first] + wires[second]]
        return wires

    last, rows = gates[-1][0], 2 ** len(inputs)
    for row in random.Random(opening).sample(range(rows), min(budget, rows)):
        bits = format(row, f"0{len(inputs)}b")
        yield f"set {bits}"
        reply = yield f"probe {last}"
        faults = [fault for fault in faults if f"reads {run(bits, fault)[last]}" in reply]
    yield "blame {} {}".format(*faults[-1])


def naive_any_uncertain_probe(opening):
    """Under random inputs, probe the last gate whose reading is not yet certain. Never looks for an even split."""
    import random
    import re

    gates = re.findall(r"(g\d+) = (\w+)\((\w+), (\w+)\)", opening)
    inputs = re.findall(r"(\w)=0", re.findall(r"Inputs: (.*)", opening)[0])
    budget = int(re.findall(r"Budget: (\d+)", opening)[0])
    faults = [(gate[0], value) for gate in gates for value in (0, 1)]

    def run(bits, fault):
        wires = dict(zip(inputs, map(int, bits), strict=True))
        for gate, kind, first, second in gates:
            table = {"AND": (0, 0, 1), "OR": (0, 1, 1), "NAND": (1, 1, 0), "NOR": (1, 0, 0), "XOR": (0, 1, 0)}[kind]
            wires[gate] = fault[1] if gate == fault[0] else table[wires[first] + wires[second]]
        return wires

    rng = random.Random(opening)
    while budget and len(faults) > 1:
        bits = "".join(rng.choices("01", k=len(inputs)))
        runs = {fault: run(bits, fault) for fault in faults}
        if uncertain := [gate for gate, *_ in gates if len({wires[gate] for wires in runs.values()}) > 1]:
            yield f"set {bits}"
            reply = yield f"probe {uncertain[-1]}"
            faults = [fault for fault in faults if f"reads {runs[fault][uncertain[-1]]}" in reply]
            budget -= 1
    yield "blame {} {}".format(*faults[0])
