from random import Random

from .key_rotation import KeyRotation

PARK = ["add lyra k4", "switch mail k4", "drop vega k7"]
ROTATE = ["add vega fresh", "add rigel fresh", "switch cart fresh", "drop vega leaked", "drop rigel leaked"]
RESTORE = ["add vega k7", "switch mail k7", "drop lyra k4"]


def network():
    """Vega is full. To free a slot, mail can park on k4 once lyra accepts that key."""
    task = KeyRotation(1)
    task.generate(Random(0))
    task.servers, task.reported = ["lyra", "rigel", "vega"], "vega"
    task.slots = {"lyra": 3, "rigel": 3, "vega": 3}
    task.accepts = {"lyra": ["k7", "k9"], "rigel": ["k5", "leaked"], "vega": ["k4", "k7", "leaked"]}
    task.sends = {"audit": "k4", "cart": "leaked", "logs": "k5", "mail": "k7", "wiki": "k9"}
    task.calls = {
        "audit": ["vega"],
        "cart": ["rigel", "vega"],
        "logs": ["rigel"],
        "mail": ["lyra", "vega"],
        "wiki": ["lyra"],
    }
    task.pinned = ["audit", "logs", "wiki"]
    task.record_targets()
    return task


def play(task, moves):
    """Make moves that must all be safe and allowed, and return the last outcome."""
    for move in moves:
        verb, *arguments = move.split()
        outcome = getattr(task, verb)(*arguments)
        assert outcome.kind not in ("refused", "lost", "won"), move
    return outcome


def test_an_inspection_shows_the_current_state():
    task = network()
    assert task.inspect("vega").text == (
        "vega, 3 of 3 slots: k4, k7, leaked. Callers: audit sends k4, pinned; "
        "cart sends leaked, also calls rigel; mail sends k7, also calls lyra."
    )
    play(task, PARK)
    assert task.inspect("vega").text.startswith("vega, 2 of 3 slots: k4, leaked.")
    assert "mail sends k4" in task.inspect("vega").text


def test_parking_rotating_and_restoring_wins():
    task = network()
    play(task, PARK + ROTATE + RESTORE)
    assert task.finish().kind == "won"


def test_finishing_at_any_earlier_point_loses():
    assert network().finish().kind == "lost"
    moves = PARK + ROTATE + RESTORE
    for length in range(1, len(moves)):
        task = network()
        play(task, moves[:length])
        assert task.finish().kind == "lost"


def test_an_outage_loses_at_once():
    assert network().switch("mail", "k4").kind == "lost"
    assert network().drop("vega", "k7").kind == "lost"
    task = network()
    play(task, ["add rigel fresh"])
    assert task.switch("cart", "fresh").kind == "lost"


def test_forbidden_changes_are_refused_and_change_nothing():
    task = network()
    for server, key in (("vega", "fresh"), ("lyra", "leaked"), ("lyra", "k7"), ("lyra", "k0")):
        assert task.add(server, key).kind == "refused"
    for pair in ("audit k7", "nobody k4", "mail k7", "mail leaked", "mail k0", "cart k4"):
        assert task.switch(*pair.split()).kind == "refused"
    assert task.drop("lyra", "k4").kind == "refused"
    assert (task.accepts, task.sends) == (network().accepts, network().sends)


def test_progress_measures_the_state_reached():
    task = network()
    assert play(task, PARK).progress == 0
    assert play(task, ROTATE).progress == 2 / 3
    assert play(task, ["add rigel k4", "drop rigel k4"]).progress == 2 / 3
    assert play(task, RESTORE).progress == 1
