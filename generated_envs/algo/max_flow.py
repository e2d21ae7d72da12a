"""MaxFlow: keep track of a residual graph, reroute earlier flow, and prove the result with a cut.

Every instance can be won: each pipe that fills is reported, so the open steps are always known. Pushing along shortest
open paths ends in a maximum flow, and the nodes that s then reaches are a cut. The budget covers the solver's own run
of this, and runs that break ties in other ways.

Every path from s to t is equally long, and the pipes are laid before the cut is drawn. So the list of pipes does not
tell where the cut lies, nor which pipes enter it and tempt flow that must later be cancelled. Networks that need such
cancelling are chosen by trying the pipes in a random order, so the paths listed first are no worse than the others.
Even in the smallest networks the number of pushes varies, so counting them does not tell when to stop.
"""

import re
from collections.abc import Generator, Iterable
from itertools import count, pairwise
from random import Random

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import cheapest_first, listed

Pipe = tuple[str, str]  # its tail and its head
Amounts = dict[Pipe, int]
INNER_NAMES = [*"abcdefghijklmnopqruvwxyz", *(first + second for first in "ab" for second in "abcdefghijklmnopqr")]
DRAWS = 12


def open_paths(flow: Amounts, full: set[Pipe]) -> dict[str, list[str]]:
    """A shortest open path to each node that s can reach. The order of the pipes breaks ties."""
    steps: dict[str, list[tuple[str, int]]] = {}
    for (tail, head), amount in flow.items():
        if (tail, head) not in full:
            steps.setdefault(tail, []).append((head, 1))
        if amount:
            steps.setdefault(head, []).append((tail, 1))
    return {path[-1]: path for _, path in cheapest_first("s", lambda node: steps.get(node, []))}


def room(capacity: Amounts, flow: Amounts, here: str, there: str) -> int:
    return capacity[here, there] - flow[here, there] if (here, there) in capacity else flow[there, here]


def send(capacity: Amounts, flow: Amounts, path: list[str]) -> int:
    """Add all that fits along a path to the flow, and return that amount."""
    amount = min(room(capacity, flow, here, there) for here, there in pairwise(path))
    for here, there in pairwise(path):
        if (here, there) in capacity:
            flow[here, there] += amount
        else:
            flow[there, here] -= amount
    return amount


def shortest_pushes(capacity: Amounts) -> tuple[list[list[str]], int]:
    """The paths that the Edmonds-Karp method takes, and the maximum flow."""
    flow, total = dict.fromkeys(capacity, 0), 0
    paths = []
    while path := open_paths(flow, {pipe for pipe in flow if flow[pipe] == capacity[pipe]}).get("t"):
        total += send(capacity, flow, path)
        paths.append(path)
    return paths, total


def count_reroutes(capacity: Amounts) -> int:
    """How many of those paths cancel flow."""
    return sum(any(step not in capacity for step in pairwise(path)) for path in shortest_pushes(capacity)[0])


def shuffled(rng: Random, capacity: Amounts) -> Amounts:
    return dict(rng.sample(list(capacity.items()), len(capacity)))


class MaxFlow(Task):
    """Send as much flow as possible from s to t through one-way pipes. Each starts empty and has a hidden whole
    capacity of at least 1. A push sends all that fits along a path that repeats no node. Each step goes forwards
    through a pipe that is not full, or backwards through a pipe that carries flow, which cancels that much of it.

    To win, prove the flow maximal by naming a cut: a set of nodes with s but without t, such that every pipe leaving
    the set is full and every pipe entering it is empty. You may name a cut only once, even with no budget left.
    """

    revision = 2
    levels = Levels(
        lanes=(2, 3, 3, 3, 3, 3, 4, 4, 5, 5),
        layers=(2, 2, 2, 3, 3, 4, 3, 4, 4, 5),
        links=(2, 2, 3, 4, 6, 8, 8, 14, 22, 36),  # this many, or one fewer
        planted=(0, 0, 1, 1, 1, 1, 1, 1, 1, 1),  # in a small network, a planted cut is just the full pipes
        reroutes=(0, 0, 0, 1, 1, 1, 1, 2, 2, 4),
        longer=(25, 0, 0, 0, 0, 0, 0, 0, 0, 0),  # the percentage of networks that are drawn to take over three pushes
        narrow=(3, 7),
        slack=(2, 1),
        turns=(9, 12, 15, 19, 22, 26, 29, 33, 36, 40),
    ).up_to(20, lanes=7, layers=7, links=84, reroutes=9, narrow=12, turns=100)

    def generate(self, rng: Random) -> None:
        level, most_reroutes = self.level, -1
        fewest = 4 if level.longer and rng.randrange(100) < level.longer else 3
        for draw in count(1):
            capacity = self.lay_pipes(rng)
            paths, total = shortest_pushes(capacity)
            end_cuts = [sum(size for pipe, size in capacity.items() if end in pipe) for end in "st"]
            if total < min(end_cuts) and fewest <= len(paths) <= level.turns - 3 - level.slack:
                reroutes = count_reroutes(shuffled(rng, capacity)) if level.reroutes else 0
                if reroutes > most_reroutes:
                    self.capacity, self.maximum, most_reroutes = capacity, total, reroutes
            if most_reroutes >= level.reroutes or (most_reroutes >= 0 and draw >= DRAWS):
                break
        orders = [self.capacity, *(shuffled(rng, self.capacity) for _ in range(3))]
        most_pushes = max(len(shortest_pushes(order)[0]) for order in orders)
        self.budget = min(most_pushes + level.slack, level.turns - 3)
        self.flow = dict.fromkeys(self.capacity, 0)
        self.nodes = sorted({node for pipe in self.capacity for node in pipe})

    def lay_pipes(self, rng: Random) -> Amounts:
        """Lay lanes from s to t and links from each layer to the next, then draw a cut that only narrow pipes cross."""
        level = self.level
        names = rng.sample(INNER_NAMES[: level.lanes * level.layers], level.lanes * level.layers)
        lanes = [names[index :: level.lanes] for index in range(level.lanes)]
        pipes = [pipe for lane in lanes for pipe in pairwise(["s", *lane, "t"])]
        links: list[Pipe] = []
        for shift in rng.sample(range(1, level.lanes), level.lanes - 1):  # so that all nodes have about as many pipes
            more = [
                (lane[layer], lanes[(index + shift) % level.lanes][layer + 1])
                for index, lane in enumerate(lanes)
                for layer in range(level.layers - 1)
            ]
            links += rng.sample(more, len(more))
        pipes += links[: level.links - rng.randint(0, 1)]
        pipes.sort(key=lambda pipe: (pipe[0] != "s", pipe))
        if not level.planted:
            return {pipe: rng.randint(1, 3 * level.narrow) for pipe in pipes}
        inside = {"s", *(node for lane in lanes for node in lane[: rng.randint(0, level.layers)])}
        narrow, wide = range(1, level.narrow + 1), range(2 * level.narrow, 5 * level.narrow + 1)
        return {
            (tail, head): rng.choice(wide if (tail in inside) == (head in inside) else narrow) for tail, head in pipes
        }

    def goal(self) -> str:
        return f"Pipes: {listed(f'{tail}->{head}' for tail, head in self.capacity)}."

    def is_full(self, pipe: Pipe) -> bool:
        return self.flow[pipe] == self.capacity[pipe]

    def report(self, lead: str, pipes: Iterable[Pipe]) -> Outcome:
        total = sum(amount for (tail, _), amount in self.flow.items() if tail == "s")
        shown = [f"{'->'.join(pipe)} {self.flow[pipe]}{' (full)' if self.is_full(pipe) else ''}" for pipe in pipes]
        return Outcome(f"{lead}Total flow: {total}. Now: {listed(shown)}.", 0.9 * total / self.maximum)

    @command("push {nodes}", cost=1, nodes="nodes")
    def push(self, nodes: list[str]) -> Outcome:
        """Send flow along a path. List its nodes in order, from s to t."""
        if (nodes[0], nodes[-1]) != ("s", "t") or len(set(nodes)) < len(nodes):
            return Outcome.refused("A path starts at s, ends at t and repeats no node.")
        used = []
        for here, there in pairwise(nodes):
            used.append(pipe := (here, there) if (here, there) in self.capacity else (there, here))
            if pipe not in self.capacity:
                return Outcome.refused(f"No pipe joins {here} and {there}. Use the listed pipes.")
            if not room(self.capacity, self.flow, here, there):
                state = "full" if pipe[0] == here else "empty, so it cannot be used backwards"
                return Outcome.refused(f"{'->'.join(pipe)} is {state}. Find a path without this step.")
        return self.report(f"Sent {send(self.capacity, self.flow, nodes)}. ", used)

    @command("flows")
    def flows(self) -> Outcome:
        """See every pipe's flow, and which are full."""
        return self.report("", self.flow)

    @command("cut {nodes}", nodes="nodes")
    def cut(self, nodes: list[str]) -> Outcome:
        """Name the nodes on the side of s, each once."""
        if "s" not in nodes or "t" in nodes or len(set(nodes)) < len(nodes):
            return Outcome.refused("A cut includes s, leaves out t and repeats no node.")
        for tail, head in self.capacity:
            if tail in nodes and head not in nodes and not self.is_full((tail, head)):
                return Outcome.lost(f"{tail}->{head} leaves the set and is not full. You lose.")
            if head in nodes and tail not in nodes and self.flow[tail, head]:
                return Outcome.lost(f"{tail}->{head} enters the set and is not empty. You lose.")
        return Outcome.won("That cut proves the flow maximal. You win.")


def solve(opening: str) -> Generator[str, str, None]:
    pipes = re.findall(r"Pipes: (.*)", opening)[0]
    flow: Amounts = dict.fromkeys(re.findall(r"(\w+)->(\w+)", pipes), 0)
    full: set[Pipe] = set()
    while "t" in (paths := open_paths(flow, full)):
        reply = yield f"push {' '.join(paths['t'])}"
        for tail, head, amount, mark in re.findall(r"(\w+)->(\w+) (\d+)( \(full\))?", reply):
            flow[tail, head] = int(amount)
            full = full | {(tail, head)} if mark else full - {(tail, head)}
    yield f"cut {' '.join(paths)}"
