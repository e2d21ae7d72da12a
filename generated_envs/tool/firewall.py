"""Firewall: repair an order of precedence without breaking what already works.

The verdicts wanted are those of a planted order, in which some rules are then displaced, so a right order exists.
Probing a wrong flow and reordering to suit all flows probed so far settles one more flow for good in each round.
The generator plays that strategy through, and sets the budget to its cost plus a spare, below the turn limit.
"""

import re
from collections.abc import Generator
from itertools import product
from random import Random

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import labels, listed

Flow = tuple[int, int]  # a host and a port
Span = tuple[int, int]  # the first and the last, both included
Rule = tuple[str, Span, Span]  # "allow" or "deny", hosts and ports


def random_span(rng: Random, top: int) -> Span:
    first, last = sorted(rng.sample(range(1, top + 1), 2))
    return first, last


def moved(order: list[str], rule: str, position: int) -> list[str]:
    others = [name for name in order if name != rule]
    return [*others[: position - 1], rule, *others[position - 1 :]]


def shown(flows: set[Flow]) -> str:
    return listed((f"{host}:{port}" for host, port in sorted(flows)), " ")


class Firewall(Task):
    """A firewall holds an ordered list of rules, each allowing or denying a range of hosts on a range of ports. A flow
    is written host:port. The first rule that matches a flow decides it, and a flow that matches none is blocked.

    Reorder the rules so that the flows on the ticket get the verdicts requested, and every other flow keeps the
    verdict it had at the start. You see a rule only by probing a flow that it matches. You may commit only once, and
    you lose if any flow is wrong then.
    """

    levels = Levels(
        hosts=(3, 3, 4, 4, 5, 5, 6, 6, 7, 7),
        ports=(3, 4, 4, 5, 5, 6, 6, 7, 7, 8),
        rules=(4, 14),
        displaced=(1, 1, 2, 3, 4, 5, 6, 7, 8, 9),
        longest_ticket=(2, 15),
        rounds=(1, 1, 2, 2, 3, 3, 4, 4, 5, 5),
        spare=(4, 3),
        most_budget=(9, 37),
        turns=(12, 40),
    )

    def generate(self, rng: Random) -> None:
        level = self.level
        self.names = sorted(labels(rng, level.rules))
        self.hosts, self.ports = range(1, level.hosts + 1), range(1, level.ports + 1)
        self.positions = range(1, level.rules + 1)
        rehearsals = 0
        while True:
            self.draw_instance(rng)
            if not 1 <= len(self.ticket) <= level.longest_ticket or (level.rounds == 1 and self.is_easy_to_hit()):
                continue
            steps = self.rehearse()
            rehearsals += 1
            self.budget = len(steps) + level.spare
            rounds = level.rounds - rehearsals // 30  # easing the demand keeps a run of poor draws short
            if sum(step.startswith("probe") for step in steps) >= rounds and self.budget <= level.most_budget:
                return

    def draw_instance(self, rng: Random) -> None:
        level = self.level
        self.rules: dict[str, Rule] = {
            name: (("allow", "deny")[index % 2], random_span(rng, level.hosts), random_span(rng, level.ports))
            for index, name in enumerate(rng.sample(self.names, level.rules))
        }
        self.order = rng.sample(self.names, level.rules)
        self.wanted = self.passing(self.order)
        for name in rng.sample(self.names, level.displaced):
            self.order = moved(self.order, name, rng.randint(1, level.rules))
        self.ticket = self.wrong_flows()

    def is_easy_to_hit(self) -> bool:
        """Whether more than a quarter of the possible first moves settle the ticket."""
        size = len(self.names)
        orders = [moved(self.order, name, position) for name in self.names for position in self.positions]
        return 4 * sum(self.passing(order) == self.wanted for order in orders) > size * (size - 1)

    def rehearse(self) -> list[str]:
        """The probes and moves that the solver makes. The starting order is put back afterwards."""
        start, player = self.order, solve(f"{self.goal()}\n{self.opening()}")
        steps = [next(player)]
        while steps[-1] != "commit":
            verb, first, second = steps[-1].split()
            outcome = self.probe(int(first), int(second)) if verb == "probe" else self.move(first, int(second))
            steps.append(player.send(outcome.text))
        self.order = start
        return steps[:-1]

    def passing(self, order: list[str]) -> set[Flow]:
        flows: set[Flow] = set()
        for name in reversed(order):  # each rule overrides those beneath it
            action, hosts, ports = self.rules[name]
            matched = set(product(range(hosts[0], hosts[1] + 1), range(ports[0], ports[1] + 1)))
            flows = flows | matched if action == "allow" else flows - matched
        return flows

    def wrong_flows(self) -> set[Flow]:
        return self.passing(self.order) ^ self.wanted

    def share_repaired(self, wrong: set[Flow]) -> float:
        return max(0.0, 1 - len(wrong) / len(self.ticket))

    def goal(self) -> str:
        to_pass, to_block = shown(self.ticket & self.wanted), shown(self.ticket - self.wanted)
        network = f"Hosts run from 1 to {self.level.hosts}, and ports from 1 to {self.level.ports}."
        return f"{network}\nThe ticket:\nMust pass: {to_pass}. Must be blocked: {to_block}."

    def opening(self) -> str:
        return f"Order: {' '.join(self.order)}."

    @command("probe {host} {port}", cost=1, host="hosts", port="ports")
    def probe(self, host: int, port: int) -> Outcome:
        """See all the rules that match a flow, in their present order, and its verdict."""
        lines = []
        for name in self.order:
            action, hosts, ports = self.rules[name]
            if hosts[0] <= host <= hosts[1] and ports[0] <= port <= ports[1]:
                lines.append(f"{name}: {action} hosts {hosts[0]}-{hosts[1]} ports {ports[0]}-{ports[1]}")
        flows = self.passing(self.order)
        verdict = "Passes" if (host, port) in flows else "Blocked"
        return Outcome(
            f"{listed(lines, '; ', 'No rule matches')}. {verdict}.", self.share_repaired(flows ^ self.wanted)
        )

    @command("move {rule} {position}", cost=1, rule="names", position="positions")
    def move(self, rule: str, position: int) -> Outcome:
        """Take a rule out and reinsert it at a different position, 1 being first. See which flows are then wrong."""
        if self.order[position - 1] == rule:
            return Outcome.refused(f"Rule {rule} is already at position {position}. Give another position.")
        self.order = moved(self.order, rule, position)
        wrong = self.wrong_flows()
        blocked, passed = shown(wrong & self.wanted), shown(wrong - self.wanted)
        report = f"Must pass but blocked: {blocked}. Must be blocked but pass: {passed}."
        return Outcome(f"{self.opening()}\n{report}", self.share_repaired(wrong))

    @command("commit")
    def commit(self) -> Outcome:
        """Make the present order final."""
        if wrong := self.wrong_flows():
            return Outcome.lost(f"Flows with the wrong verdict: {shown(wrong)}. You lose.")
        return Outcome.won("Every flow has the right verdict. You win.")


def arrange(order: list[str], undecided: list[dict[str, bool]]) -> list[str]:
    """An order that suits the probed flows. Each maps the rules that match it to whether their verdict is right."""
    plan: list[str] = []
    while left := [name for name in order if name not in plan]:
        plan.append(next(name for name in left if all(flow.get(name, True) for flow in undecided)))
        undecided = [flow for flow in undecided if plan[-1] not in flow]
    return plan


def solve(opening: str) -> Generator[str, str, None]:
    order, wrong_flow = re.findall(r"Order: (.*)\.", opening)[0].split(), r"Must .*?(\d+):(\d+)"
    probed: list[dict[str, bool]] = []
    report = opening
    while wrong := re.search(wrong_flow, report):
        reply = yield f"probe {wrong[1]} {wrong[2]}"
        matches = re.findall(r"(\w+): (allow|deny) ", reply)
        probed.append({name: action != matches[0][1] for name, action in matches})  # the first match is the wrong one
        for position, name in reversed(list(enumerate(arrange(order, probed), 1))):
            if order[position - 1] != name and re.search(wrong_flow, report):
                report = yield f"move {name} {position}"
                order = moved(order, name, position)
    yield "commit"
