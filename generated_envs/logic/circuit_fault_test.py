from random import Random

from .circuit_fault import CircuitFault, simulate


def two_gates(gate, value, kind="AND"):
    task = CircuitFault(1)
    task.generate(Random(0))
    task.circuit = {"g1": (kind, "a", "b"), "g2": ("OR", "c", "g1")}
    task.stuck, task.suspects = (gate, value), 0b1111
    return task


def read(task, bits, gate):
    task.set(bits)
    return int(task.probe(gate).text[-2])


def test_working_gates_follow_their_definitions():
    tables = {"AND": [0, 0, 0, 1], "OR": [0, 1, 1, 1], "NAND": [1, 1, 1, 0], "NOR": [1, 0, 0, 0], "XOR": [0, 1, 1, 0]}
    for kind, table in tables.items():
        task = two_gates("g2", 0, kind)
        assert [read(task, bits, "g1") for bits in ("000", "010", "100", "110")] == table


def test_a_stuck_gate_ignores_what_it_receives():
    for value in (0, 1):
        task = two_gates("g1", value)
        assert [read(task, bits, "g1") for bits in ("000", "110")] == [value, value]


def test_an_error_travels_on_unless_it_is_masked():
    task = two_gates("g1", 0)
    assert read(task, "110", "g2") == 0
    assert read(task, "111", "g2") == 1


def test_setting_needs_one_bit_for_each_input():
    task = two_gates("g1", 0)
    assert [task.set(bits).kind for bits in ("10", "1010", "121", "abc")] == ["refused"] * 4
    assert task.opening() == "Inputs: a=0 b=0 c=0."
    assert task.set("101").text == "Inputs: a=1 b=0 c=1."


def test_progress_counts_the_faults_ruled_out():
    task = two_gates("g1", 1)
    assert [task.probe(gate).progress for gate in ("g2", "g2", "g1")] == [2 / 3, 2 / 3, 1]


def test_a_blame_needs_the_gate_and_the_value():
    kinds = [two_gates("g1", 1).blame(*blamed).kind for blamed in (("g1", 1), ("g1", 0), ("g2", 1))]
    assert kinds == ["won", "lost", "lost"]


def test_an_elusive_fault_is_announced_and_fits_every_reading():
    task, rng = CircuitFault(8), Random(0)
    task.generate(rng)
    assert "elusive" in task.goal()
    assert "elusive" not in two_gates("g1", 0).goal()
    tests = [(task.random_bits(rng), rng.choice(task.gates)) for _ in range(30)]
    readings = [read(task, *test) for test in tests]
    fault = 2 * task.gates.index(task.stuck[0]) + task.stuck[1]
    assert readings == [simulate(task.circuit, task.inputs, bits)[gate] >> fault & 1 for bits, gate in tests]


def test_an_elusive_fault_cannot_be_guessed():
    task = CircuitFault(8)
    task.generate(Random(0))
    assert task.blame(*task.stuck).kind == "lost"
