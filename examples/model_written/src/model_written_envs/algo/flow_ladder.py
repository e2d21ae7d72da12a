"""FlowLadder: MaxFlow's rules and words, on networks that bring in new names and a third lane little by little.

Every instance can be won: each pipe that fills is reported, so the open steps are always known. Pushing along shortest
open paths ends in a maximum flow, and the nodes that s then reaches are a cut. The budget covers the solver's own run.

Levels 1 to 5 shift the mix from four inner nodes through five to six, and level 6 is like MaxFlow's level 3. Small
networks are easy to guess, so every one has a link and takes three pushes or more, and up to level 5 pipes off the cut
often fill too. The cut is drawn after the pipes are laid, so the list of pipes does not give it away.
"""

import re
from collections.abc import Generator, Iterable
from itertools import pairwise
from random import Random

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import listed

Pipe = tuple[str, str]  # its tail and its head
Amounts = dict[Pipe, int]
INNER_NAMES = "abcdefghijklmnop"


def open_paths(flow: Amounts, full: set[Pipe], start: str = "s") -> dict[str, list[str]]:
    """A shortest open path to each node in reach. The order of the pipes breaks ties."""
    steps: dict[str, list[str]] = {}
    for (tail, head), amount in flow.items():
        if (tail, head) not in full:
            steps.setdefault(tail, []).append(head)
        if amount:
            steps.setdefault(head, []).append(tail)
    paths, queue = {start: [start]}, [start]
    for node in queue:
        for after in steps.get(node, []):
            if after not in paths:
                paths[after] = [*paths[node], after]
                queue.append(after)
    return paths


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


def shortest_pushes(capacity: Amounts) -> tuple[list[list[str]], Amounts]:
    """The paths that the Edmonds-Karp method takes, and the maximum flow that they leave in the pipes."""
    flow, paths = dict.fromkeys(capacity, 0), []
    while path := open_paths(flow, {pipe for pipe in flow if flow[pipe] == capacity[pipe]}).get("t"):
        send(capacity, flow, path)
        paths.append(path)
    return paths, flow


def is_only_cut(capacity: Amounts, flow: Amounts, inside: set[str]) -> bool:
    """Whether, under this maximum flow, s reaches just these nodes and all the others reach t."""
    full = {pipe for pipe in flow if flow[pipe] == capacity[pipe]}
    if set(open_paths(flow, full)) != inside:
        return False
    mirrored = {(head, tail): amount for (tail, head), amount in flow.items()}
    outside = open_paths(mirrored, {(head, tail) for tail, head in full}, "t")
    return all(head in inside or head in outside for _, head in capacity)


class FlowLadder(Task):
    """Send as much flow as possible from s to t through one-way pipes. Each starts empty and has a hidden whole
    capacity of at least 1. A push sends all that fits along a path that repeats no node. Each step goes forwards
    through a pipe that is not full, or backwards through a pipe that carries flow, which cancels that much of it.

    To win, prove the flow maximal by naming a cut: a set of nodes with s but without t, such that every pipe leaving
    the set is full and every pipe entering it is empty. You may name a cut only once, even with no budget left.
    """

    levels = Levels(
        familiar=(50, 50, 50, 0, 0, 0, 0, 0, 0, 0),  # the percentage of networks whose names skip no letter
        width=(3, 3, 3, 3, 3, 3, 3, 4, 4, 4),
        thinned=(100, 55, 18, 8, 0, 0, 0, 0, 0, 0),  # the percentage of layers that have one node fewer
        layers=(2, 2, 2, 2, 2, 2, 3, 3, 4, 4),
        links=(2, 2, 2, 2, 2, 3, 8, 11, 17, 26),  # this many, or one fewer
        planted=(0, 1, 1, 1, 1, 1, 1, 1, 1, 1),  # whether the drawn cut must be the only smallest one
        narrow=(9, 5, 5, 5, 5, 4, 4, 4, 4, 5),  # the most that a pipe across the drawn cut holds
        wide_from=(1, 3, 3, 3, 3, 8, 8, 10, 14, 20),
        wide_to=(9, 9, 9, 9, 9, 20, 20, 24, 30, 40),
        reroutes=(0, 0, 0, 0, 0, 0, 1, 1, 2, 4),  # sought for as many networks as `draws` says
        draws=(1, 1, 1, 1, 1, 1, 4, 4, 6, 12),
        usual_budget=(5, 5, 6, 6, 6, 7, 7, 7, 7, 7),  # from 5 to this, or more if the network needs it
        turns=(8, 8, 9, 9, 9, 10, 17, 21, 28, 36),
    )

    def generate(self, rng: Random) -> None:
        level, most_reroutes, draws = self.level, -1, 0
        lanes = self.lay_lanes(rng)  # only once, so that drawing again does not change the mix of shapes
        while most_reroutes < level.reroutes and draws < level.draws:
            capacity, paths, flow = self.draw_network(rng, lanes)
            total = sum(amount for (tail, _), amount in flow.items() if tail == "s")
            end_cuts = [sum(size for pipe, size in capacity.items() if end in pipe) for end in "st"]
            if total < min(end_cuts) and 3 <= len(paths) <= level.turns - 3:
                draws += 1
                reroutes = sum(any(step not in capacity for step in pairwise(path)) for path in paths)
                if reroutes > most_reroutes:
                    self.capacity, self.maximum, most_reroutes = capacity, total, reroutes
        pipes = list(self.capacity.items())
        orders = [pipes, *(rng.sample(pipes, len(pipes)) for _ in range(3))]
        most_pushes = max(len(shortest_pushes(dict(order))[0]) for order in orders)
        self.budget = min(max(rng.randint(5, level.usual_budget), most_pushes + 1), level.turns - 2)
        self.flow = dict.fromkeys(self.capacity, 0)
        self.nodes = sorted({node for pipe in self.capacity for node in pipe})

    def lay_lanes(self, rng: Random) -> list[list[str]]:
        """The inner nodes of each lane. Two lanes share a node where a layer is too narrow for all of them."""
        level = self.level
        widths = [level.width - int(rng.randrange(100) < level.thinned) for _ in range(level.layers)]
        letters = sum(widths) if rng.randrange(100) < level.familiar else max(6, sum(widths))
        names = rng.sample(INNER_NAMES[:letters], sum(widths))
        layers = [[names.pop() for _ in range(width)] for width in widths]
        return [[layer[index % len(layer)] for layer in layers] for index in range(max(widths))]

    def lay_pipes(self, rng: Random, lanes: list[list[str]]) -> list[Pipe]:
        """The pipes of the lanes, and links from each layer to the next."""
        pipes = [pipe for lane in lanes for pipe in pairwise(["s", *lane, "t"])]
        wanted = len(set(pipes)) + self.level.links - rng.randint(0, 1)
        for shift in rng.sample(range(1, len(lanes)), len(lanes) - 1):  # so that all nodes have about as many pipes
            pairs = zip(lanes, lanes[shift:] + lanes[:shift], strict=True)
            links = [link for lane, other in pairs for link in zip(lane[:-1], other[1:], strict=True)]
            pipes += rng.sample(links, len(links))
        return sorted(list(dict.fromkeys(pipes))[:wanted], key=lambda pipe: (pipe[0] != "s", pipe))

    def draw_cut(self, rng: Random, lanes: list[list[str]]) -> set[str]:
        """Draw evenly from the sets of s and a prefix of every lane, but not s alone or everything but t."""
        while True:
            depths = [rng.randint(0, len(lane)) for lane in lanes]
            inside = {node for lane, depth in zip(lanes, depths, strict=True) for node in lane[:depth]}
            outside = {node for lane, depth in zip(lanes, depths, strict=True) for node in lane[depth:]}
            if inside and outside and not inside & outside:
                return {"s", *inside}

    def draw_network(self, rng: Random, lanes: list[list[str]]) -> tuple[Amounts, list[list[str]], Amounts]:
        """Pipes with their capacities, the solver's paths through them, and its final flow."""
        level = self.level
        pipes, inside = self.lay_pipes(rng, lanes), self.draw_cut(rng, lanes)
        narrow, wide = range(1, level.narrow + 1), range(level.wide_from, level.wide_to + 1)
        while True:  # Every other cut has a wide pipe that leaves it, so some draw succeeds.
            capacity = {
                (tail, head): rng.choice(wide if (tail in inside) == (head in inside) else narrow)
                for tail, head in pipes
            }
            paths, flow = shortest_pushes(capacity)
            if not level.planted or is_only_cut(capacity, flow, inside):
                return capacity, paths, flow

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
