"""Helpdesk: join records across look-ups, read an ordered policy to the letter, and touch nothing else.

The policies are drawn afresh for each instance, so they must be read. Each can end in at least four remedies. The
tickets are spread evenly over the numbers of referrals that they pass through. A ticket's remedy is drawn evenly from
those that such a route can end in, and its order is then chosen to fit, so neither the place of a rule nor its breadth
tells whether it applies. The budget covers the records that the tickets lead to, and not the customers' other orders.
"""

import re
from collections.abc import Callable, Generator, Mapping
from random import Random
from typing import Any

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import first_names

Rule = tuple[list[tuple[str, Any]], str]  # conditions with their values, and a remedy
End = tuple[int, str]  # how many referrals a case passes through, and its remedy
ITEMS = ("lamp", "kettle", "chair", "phone", "jacket", "drill", "radio", "tent", "clock", "mirror")
TOPICS = ("damaged", "late", "unwanted", "faulty", "incomplete")
TIERS = ("basic", "silver", "gold")
FEWEST_REMEDIES = 4
REMEDIES = ("replace", "deny", "refund 100%", "refund 50%", "refund 25%", "refund 75%")
TESTS: dict[str, Callable[[Mapping[str, Any], Any], bool]] = {
    "tier is": lambda case, tier: case["tier"] == tier,
    "age is over": lambda case, days: int(case["age"]) > int(days),
    "price is under": lambda case, price: int(case["price"]) < int(price),
    "tier is not": lambda case, tier: case["tier"] != tier,
    "age is at most": lambda case, days: int(case["age"]) <= int(days),
    "price is at least": lambda case, price: int(case["price"]) >= int(price),
}


def first_fit(rules: list[Rule], case: Mapping[str, Any]) -> str:
    return next(remedy for tests, remedy in rules if all(TESTS[test](case, value) for test, value in tests))


def remedy_for(rules: list[Rule], case: Mapping[str, Any]) -> str:
    """What the first rule that fits says, with a refund worked out as an amount."""
    return re.sub(r"(\d+)%", lambda share: str(int(case["price"]) * int(share[1]) // 100), first_fit(rules, case))


def random_case(rng: Random, round_figures: bool) -> dict[str, Any]:
    """Round figures often fall exactly on the limit in a rule."""
    if round_figures:
        return {"tier": rng.choice(TIERS), "price": 20 * rng.randint(1, 9), "age": 5 * rng.randint(1, 11)}
    return {"tier": rng.choice(TIERS), "price": 4 * rng.randint(3, 50), "age": rng.randint(1, 60)}


class Helpdesk(Task):
    """Settle each ticket as the shop's policy for its topic demands, then close the desk. In a policy, the first rule
    that fits decides. A refund is a share of the order's price. An order can be settled only once, and orders that
    no ticket is about must be left alone.
    """

    revision = 2
    levels = Levels(
        tickets=(1, 1, 2, 2, 3, 3, 4, 5, 6, 8),
        orders=(2, 5),
        rules=(3, 4, 4, 5, 5, 6, 6, 7, 7, 8),
        conditions=(1, 1, 1, 2, 2, 2, 3, 3, 3, 3),
        referrals=(0, 0, 0, 0, 1, 1, 2, 2, 3, 4),
        hops=(0, 0, 0, 0, 1, 1, 2, 2, 3, 3),  # the most referrals that one ticket passes through
        round_figures=(0, 0, 0, 0, 0, 0, 1, 1, 1, 1),
        turns=(8, 8, 13, 13, 19, 19, 24, 28, 32, 39),
    )

    def generate(self, rng: Random) -> None:
        level = self.level
        cases = [random_case(rng, level.round_figures) for _ in range(24 + 3 * level.tickets)]
        ends = self.write_policies(rng, cases)
        routes = [level.hops - ticket % (level.hops + 1) for ticket in range(level.tickets)]
        if level.hops:
            rng.shuffle(routes)
        numbers = iter(rng.sample(range(100, 1000), level.tickets * level.orders))
        self.tiers: dict[str, str] = {}
        self.orders: dict[int, dict[str, Any]] = {}
        self.tickets: dict[int, str] = {}
        self.due: dict[int, str] = {}
        consulted = set()
        for name, hops in zip(first_names(rng, level.tickets), routes, strict=True):
            topic = rng.choice([topic for topic in TOPICS if any(end[0] == hops for end in ends[topic])])
            drawn = rng.choice(sorted({end for end in ends[topic] if end[0] == hops}))
            case = rng.choice([case for case, end in zip(cases, ends[topic], strict=True) if end == drawn])
            self.tiers[name] = case["tier"]
            for item in rng.sample(ITEMS, level.orders):
                record = {"tier": case["tier"], "owner": name, "item": item}
                self.orders[next(numbers)] = random_case(rng, level.round_figures) | record
            number = rng.choice(self.orders_of(name))
            self.orders[number] |= case
            self.tickets[number], self.due[number] = topic, f"follow policy {topic}"
            while self.due[number].startswith("follow"):
                consulted.add(topic := self.due[number].split()[-1])
                self.due[number] = remedy_for(self.policies[topic], case)
        self.budget = 2 * level.tickets + len(consulted)
        self.seen_orders: list[int] = []
        self.settled: dict[int, str] = {}

    def write_policies(self, rng: Random, cases: list[dict[str, Any]]) -> dict[str, list[End]]:
        """Set the policies. Return, by topic, how each case ends."""
        self.policies: dict[str, list[Rule]] = {topic: [] for topic in TOPICS}
        ends: dict[str, list[End]] = {}
        for index, topic in enumerate(rng.sample(TOPICS, len(TOPICS))):
            hops = min(index + 1 + self.level.referrals - len(TOPICS), self.level.hops)
            targets = [other for other in ends if any(end[0] == hops - 1 for end in ends[other])]
            while topic not in ends:
                rules = self.policies[topic] = self.random_policy(rng)
                if targets:  # all are earlier policies, so referrals always end
                    for at in rng.sample(range(len(rules)), hops):
                        rules[at] = rules[at][0], f"follow policy {rng.choice(targets)}"
                found = [(0, first_fit(rules, case)) for case in cases]
                for at, (_, remedy) in enumerate(found):
                    if remedy.startswith("follow"):
                        further, remedy = ends[remedy.split()[-1]][at]
                        found[at] = further + 1, remedy
                longest = {remedy for passed, remedy in found if passed == max(hops, 0)}
                if len({remedy for _, remedy in found}) >= FEWEST_REMEDIES and len(longest) >= 3:
                    ends[topic] = found
        return ends

    def random_policy(self, rng: Random) -> list[Rule]:
        values: dict[str, Any] = {"tier": TIERS, "age": range(10, 55, 5), "price": range(40, 180, 20)}
        rules: list[Rule] = []
        for remedy in rng.sample(REMEDIES * (1 + self.level.rules // len(REMEDIES)), self.level.rules + 1):
            fields = rng.sample(list(values), self.level.conditions) if len(rules) < self.level.rules else []
            tests = [(rng.choice([test for test in TESTS if test.startswith(field)]), field) for field in fields]
            rules.append(([(test, rng.choice(values[field])) for test, field in tests], remedy))
        return rules

    def orders_of(self, name: str) -> list[int]:
        return [number for number, order in self.orders.items() if order["owner"] == name]

    def goal(self) -> str:
        tickets = [(self.orders[number], topic) for number, topic in self.tickets.items()]
        return "\n".join(f"Ticket from {order['owner']}: {order['item']}, topic {topic}." for order, topic in tickets)

    @command("customer {name}", cost=1, name="tiers")
    def customer(self, name: str) -> Outcome:
        """See a customer's tier and order numbers."""
        self.seen_orders = sorted({*self.seen_orders, *self.orders_of(name)})
        orders = ", ".join(f"{number} ({self.orders[number]['item']})" for number in self.orders_of(name))
        return Outcome(f"{name}: tier {self.tiers[name]}. Orders: {orders}.")

    @command("order {number}", cost=1, number="seen_orders")
    def order(self, number: int) -> Outcome:
        """See an order's price and age."""
        return Outcome("Order {}: {item}, price {price}, age {age} days.".format(number, **self.orders[number]))

    @command("policy {topic}", cost=1, topic="policies")
    def policy(self, topic: str) -> Outcome:
        """See the rules for a topic."""
        lines = [f"Policy {topic}:"]
        for tests, remedy in self.policies[topic]:
            condition = " and ".join(f"{test} {value}" for test, value in tests)
            lines.append(f"If {condition}: {remedy}." if tests else f"Otherwise: {remedy}.")
        return Outcome("\n".join(lines))

    @command("refund {number} {amount}", number="seen_orders", amount=lambda _, rng: rng.randint(3, 200))
    def refund(self, number: int, amount: int) -> Outcome:
        """Settle an order by paying back a whole amount."""
        return self.settle(number, f"refund {amount}")

    @command("replace {number}", number="seen_orders")
    def replace(self, number: int) -> Outcome:
        """Settle an order by sending a new item."""
        return self.settle(number, "replace")

    @command("deny {number}", number="seen_orders")
    def deny(self, number: int) -> Outcome:
        """Settle an order by turning the claim down."""
        return self.settle(number, "deny")

    def settle(self, number: int, remedy: str) -> Outcome:
        if number in self.settled:
            return Outcome.refused(f"Order {number} is already settled. Settle another, or close the desk.")
        self.settled[number] = remedy
        right = len(self.settled.items() & self.due.items())
        return Outcome(f"Order {number} is settled: {remedy}.", (2 * right - len(self.settled)) / len(self.due))

    @command("close")
    def close(self) -> Outcome:
        """End the day. Your work is then judged."""
        wrong = {number for number, _ in self.settled.items() ^ self.due.items()}
        if wrong:
            return Outcome.lost(f"Orders not handled as due: {', '.join(map(str, sorted(wrong)))}. You lose.")
        return Outcome.won("Every ticket got what was due. You win.")


def read_policy(text: str) -> list[Rule]:
    lines = re.findall(r"^(?:If |Otherwise)(.*): (.*)\.$", text, re.MULTILINE)
    return [(re.findall(r"(\w+ is.*?) (\w+)(?: and |$)", condition), remedy) for condition, remedy in lines]


def solve(opening: str) -> Generator[str, str, None]:
    policies: dict[str, list[Rule]] = {}
    for name, item, topic in re.findall(r"Ticket from (\w+): (\w+), topic (\w+)", opening):
        customer = yield f"customer {name}"
        number = re.findall(rf"(\d+) \({item}\)", customer)[0]
        order = yield f"order {number}"
        case = dict(re.findall(r"(tier|price|age) (\w+)", f"{customer} {order}"))
        verb, rest = "follow", [topic]
        while verb == "follow":
            if rest[-1] not in policies:
                policies[rest[-1]] = read_policy((yield f"policy {rest[-1]}"))
            verb, *rest = remedy_for(policies[rest[-1]], case).split()
        yield " ".join([verb, number, *rest])
    yield "close"
