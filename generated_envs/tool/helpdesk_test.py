from collections import Counter
from random import Random

from generated_envs.tool.helpdesk import Helpdesk, remedy_for

POLICY = [
    ([("tier is", "gold"), ("age is at most", 30)], "refund 75%"),
    ([("price is under", 40)], "replace"),
    ([], "deny"),
]


def desk():
    task = Helpdesk()
    task.generate(Random(0))
    task.due = {101: "refund 30", 102: "deny"}
    return task


def test_the_first_rule_that_fits_decides():
    assert remedy_for(POLICY, {"tier": "gold", "age": 30, "price": 20}) == "refund 15"
    assert remedy_for(POLICY, {"tier": "gold", "age": 31, "price": 36}) == "replace"
    assert remedy_for(POLICY, {"tier": "basic", "age": 1, "price": 40}) == "deny"


def test_a_policy_reads_as_it_is_applied():
    task = desk()
    task.policies["late"] = POLICY
    assert task.policy("late").text.splitlines() == [
        "Policy late:",
        "If tier is gold and age is at most 30: refund 75%.",
        "If price is under 40: replace.",
        "Otherwise: deny.",
    ]


def test_exactly_what_is_due_wins_in_any_order():
    task = desk()
    task.deny(102)
    task.refund(101, 30)
    assert task.close().kind == "won"


def test_a_wrong_amount_a_missed_ticket_and_a_stray_order_each_lose():
    for settled in ({101: "refund 31", 102: "deny"}, {101: "refund 30"}, {101: "refund 30", 102: "deny", 103: "deny"}):
        task = desk()
        for number, remedy in settled.items():
            task.settle(number, remedy)
        assert task.close().kind == "lost"


def test_an_order_cannot_be_settled_twice():
    task = desk()
    task.replace(101)
    assert task.refund(101, 30).kind == "refused"
    assert task.settled == {101: "replace"}


def test_no_place_in_a_policy_is_favoured():
    places = Counter()
    for seed in range(200):
        task = Helpdesk(1)
        task.generate(Random(seed))
        ((number, topic),) = task.tickets.items()
        remedies = [remedy_for([([], remedy)], task.orders[number]) for _, remedy in task.policies[topic]]
        places[remedies.index(task.due[number])] += 1
    assert len(places) == 4
    assert max(places.values()) < 70


def test_tickets_are_spread_evenly_over_the_numbers_of_referrals():
    task = Helpdesk(10)
    task.generate(Random(0))
    routes = []
    for number, topic in task.tickets.items():
        routes.append(0)
        while (remedy := remedy_for(task.policies[topic], task.orders[number])).startswith("follow"):
            topic = remedy.split()[-1]
            routes[-1] += 1
    assert sorted(routes) == [0, 0, 1, 1, 2, 2, 3, 3]
