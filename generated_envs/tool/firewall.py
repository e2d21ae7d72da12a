"""Firewall: repair an order of precedence without breaking what already works.

The verdicts wanted are those of a second random order, so a right order exists. The budget is the fewest moves that
give those verdicts, so no move can be tried and taken back. Probes are free, and since a rule spans two hosts and two
ports or more, probing the flows whose host and port are both even shows every rule. An instance is drawn again if a
rule of thumb wins it: sending culprits to the bottom or, at the higher levels, taking the move that leaves the fewest
wrong flows.
"""

import re
from collections.abc import Generator
from itertools import product
from random import Random

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import cell_mask, labels, listed

Flow = tuple[int, int]  # a host and a port
Span = tuple[int, int]  # the first and the last, both included
Rule = tuple[str, Span, Span]  # "allow" or "deny", hosts and ports
Effects = dict[
    str, tuple[int, int]
]  # for each rule, masks of the flows that it matches and of those it would get wrong
GREEDY_TRIES = 4


def random_span(rng: Random, top: int) -> Span:
    first, last = sorted(rng.sample(range(1, top + 1), 2))
    return first, last


def moved(order: list[str], rule: str, position: int) -> list[str]:
    others = [name for name in order if name != rule]
    return [*others[: position - 1], rule, *others[position - 1 :]]


def matched(rule: Rule) -> set[Flow]:
    _, hosts, ports = rule
    return set(product(range(hosts[0], hosts[1] + 1), range(ports[0], ports[1] + 1)))


def passing(rules: dict[str, Rule], order: list[str]) -> set[Flow]:
    flows: set[Flow] = set()
    for name in reversed(order):  # each rule overrides those beneath it
        flows = flows | matched(rules[name]) if rules[name][0] == "allow" else flows - matched(rules[name])
    return flows


def effects_of(rules: dict[str, Rule], wanted: set[Flow]) -> Effects:
    good, masks = cell_mask(wanted), {name: cell_mask(matched(rule)) for name, rule in rules.items()}
    return {name: (mask, mask & (~good if rules[name][0] == "allow" else good)) for name, mask in masks.items()}


def wrong_after_moves(effects: Effects, order: list[str]) -> dict[tuple[str, int], int]:
    """How many flows are wrong after each move, of a rule to a position."""
    counts = {}
    for name in order:
        wrong, decided = 0, [0]
        for other in order:
            if other != name:
                wrong |= effects[other][1] & ~decided[-1]
                decided.append(decided[-1] | effects[other][0])
        flows, errors = effects[name]
        for position, above in enumerate(decided, 1):
            counts[name, position] = (wrong & (above | ~flows) | errors & ~above).bit_count()
    return counts


def sinking_wins(effects: Effects, order: list[str], moves: int) -> bool:
    """Whether it is enough to send rules that decide a flow wrongly to the bottom."""
    culprits, decided = [], 0
    for name in order:
        culprits += [name] if effects[name][1] & ~decided else []
        decided |= effects[name][0]
    sunk = (moved(order, name, len(order)) for name in culprits if moves)
    return not culprits or any(sinking_wins(effects, after, moves - 1) for after in sunk)


def shortest_repair(effects: Effects, order: list[str]) -> list[tuple[str, int]]:
    """Build a right order from the top. It never hurts to place a rule that gets no undecided flow wrong, so a choice
    arises only when the next unmoved rule would: either that one is moved, or a later one that can be placed now.
    """
    queue: list[tuple[list[str], list[str], int]] = [([], [], 0)]  # the rules placed and moved, and the flows decided
    seen = set()
    for placed, movers, decided in queue:
        placed, staying = list(placed), [name for name in order if name not in placed and name not in movers]
        loose = [name for name in movers if name not in placed]
        while name := next((name for name in staying[:1] + loose if not effects[name][1] & ~decided), ""):
            (loose if name in loose else staying).remove(name)
            placed.append(name)
            decided |= effects[name][0]
        if not staying:
            break
        useful = [name for name in staying if effects[name][0] & ~decided and not effects[name][1] & ~decided]
        for name in [staying[0], *useful]:
            if (key := frozenset([*movers, name])) not in seen:
                seen.add(key)
                queue.append((placed, [*movers, name], decided))
    plan = []
    for index, name in enumerate(placed):
        if name in movers:
            others = [other for other in order if other != name]
            plan.append((name, others.index(placed[index - 1]) + 2 if index else 1))
            order = moved(order, *plan[-1])
    return plan


def shown(flows: set[Flow]) -> str:
    return listed((f"{host}:{port}" for host, port in sorted(flows)), " ")


class Firewall(Task):
    """A firewall holds an ordered list of rules, each allowing or denying a range of hosts on a range of ports. A flow
    is written host:port. The first rule that matches a flow decides it, and a flow that matches none is blocked.

    Reorder the rules so that the flows on the ticket get the verdicts requested, and every other flow keeps the
    verdict it had at the start. You see a rule only by probing a flow that it matches; each spans at least two hosts
    and two ports. The budget has no move to spare. You may commit only once, and you lose if any flow is wrong then.
    """

    revision = 2
    levels = Levels(
        hosts=(3, 3, 4, 4, 5, 5, 6, 7, 7, 8),
        ports=(3, 4, 4, 5, 5, 6, 7, 7, 8, 8),
        rules=(5, 6, 8, 9, 11, 12, 14, 15, 16, 18),
        fewest=(1, 2, 2, 2, 3, 3, 3, 3, 4, 4),  # moves
        most=(1, 2, 2, 3, 3, 4, 4, 5, 5, 6),
        beats_greed=(0, 0, 0, 0, 0, 0, 0, 1, 1, 1),
        turns=(12, 40),
    )

    def generate(self, rng: Random) -> None:
        level = self.level
        self.names = sorted(labels(rng, level.rules))
        self.hosts, self.ports = range(1, level.hosts + 1), range(1, level.ports + 1)
        self.positions = range(1, level.rules + 1)
        while not self.draw_instance(rng):
            pass
        self.ticket = self.wrong_flows()

    def draw_instance(self, rng: Random) -> bool:
        """Draw rules and the verdicts wanted, and try a few starting orders."""
        level = self.level
        self.rules: dict[str, Rule] = {
            name: (("allow", "deny")[index % 2], random_span(rng, level.hosts), random_span(rng, level.ports))
            for index, name in enumerate(rng.sample(self.names, level.rules))
        }
        self.wanted = passing(self.rules, rng.sample(self.names, level.rules))
        effects = effects_of(self.rules, self.wanted)
        for _ in range(4):
            self.order = rng.sample(self.names, level.rules)
            self.budget = len(shortest_repair(effects, self.order))
            if level.fewest <= self.budget <= level.most and not self.is_easy(rng, effects):
                return True
        return False

    def is_easy(self, rng: Random, effects: Effects) -> bool:
        """Whether many single moves settle the ticket, or this level's rule of thumb does."""
        if self.budget == 1:
            wins = [move for move, count in wrong_after_moves(effects, self.order).items() if not count]
            reach = max(abs(self.order.index(name) + 1 - position) for name, position in wins)
            return len(wins) > 2 or rng.random() > 1 / reach  # long moves are the likeliest to be the only ones
        if not self.level.beats_greed:
            return sinking_wins(effects, self.order, self.budget)
        for _ in range(GREEDY_TRIES):
            order = self.order
            for _ in range(self.budget):
                counts = wrong_after_moves(effects, order)
                if not (fewest := min(counts.values())):
                    return True
                order = moved(order, *rng.choice([move for move, count in counts.items() if count == fewest]))
        return False

    def wrong_flows(self) -> set[Flow]:
        return passing(self.rules, self.order) ^ self.wanted

    def share_repaired(self, wrong: set[Flow]) -> float:
        return max(0.0, 1 - len(wrong) / len(self.ticket))

    def goal(self) -> str:
        to_pass, to_block = shown(self.ticket & self.wanted), shown(self.ticket - self.wanted)
        network = f"Hosts run from 1 to {self.level.hosts}, and ports from 1 to {self.level.ports}."
        return f"{network}\nThe ticket:\nMust pass: {to_pass}. Must be blocked: {to_block}."

    def opening(self) -> str:
        return f"Order: {' '.join(self.order)}."

    @command("probe {host} {port}", host="hosts", port="ports")
    def probe(self, host: int, port: int) -> Outcome:
        """See all the rules that match a flow, in their present order, and its verdict."""
        lines = []
        for name in self.order:
            action, hosts, ports = self.rules[name]
            if hosts[0] <= host <= hosts[1] and ports[0] <= port <= ports[1]:
                lines.append(f"{name}: {action} hosts {hosts[0]}-{hosts[1]} ports {ports[0]}-{ports[1]}")
        flows = passing(self.rules, self.order)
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


def solve(opening: str) -> Generator[str, str, None]:
    order = re.findall(r"Order: (.*)\.", opening)[0].split()
    hosts, ports = map(int, re.findall(r"from 1 to (\d+)", opening))
    rules: dict[str, Rule] = {}
    for host, port in product(range(2, hosts + 1, 2), range(2, ports + 1, 2)):
        if len(rules) < len(order):
            reply = yield f"probe {host} {port}"
            for name, action, *ends in re.findall(r"(\w+): (\w+) hosts (\d+)-(\d+) ports (\d+)-(\d+)", reply):
                rules[name] = action, (int(ends[0]), int(ends[1])), (int(ends[2]), int(ends[3]))
    ticket = {(int(host), int(port)) for host, port in re.findall(r"(\d+):(\d+)", opening)}
    for name, position in shortest_repair(effects_of(rules, passing(rules, order) ^ ticket), order):
        yield f"move {name} {position}"
    yield "commit"
