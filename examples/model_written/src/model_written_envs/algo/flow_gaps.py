"""FlowGaps: MaxFlow in its own words, on networks that lack some of the usual pipes.

Every instance can be won: each pipe that fills is reported, so the open steps are always known. Pushing along shortest
open paths ends in a maximum flow, and the nodes that s then reaches are a cut. The budget covers the solver's own run.
That same search skips the gaps, takes in the dead ends that they leave, and leaves out the feeders.

Two lanes are easy to guess, so networks of two pushes are a minority, and from level 3 most have a third lane.
"""

import re
from collections.abc import Generator, Iterable
from itertools import count, pairwise
from random import Random

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import cheapest_first, listed, steps_from

Pipe = tuple[str, str]  # its tail and its head
Amounts = dict[Pipe, int]
INNER_NAMES = [*"abcdefghijklmnopqruvwxyz", "aa"]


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
        pipe, change = ((here, there), amount) if (here, there) in capacity else ((there, here), -amount)
        flow[pipe] += change
    return amount


def shortest_pushes(capacity: Amounts) -> tuple[list[list[str]], int, set[str]]:
    """The paths that the solver takes, the maximum flow, and the nodes that s reaches in the end."""
    flow, total = dict.fromkeys(capacity, 0), 0
    paths = []
    while "t" in (reach := open_paths(flow, {pipe for pipe in flow if flow[pipe] == capacity[pipe]})):
        total += send(capacity, flow, reach["t"])
        paths.append(reach["t"])
    return paths, total, set(reach)


def smaller_end_cut(capacity: Amounts) -> int:
    """What can leave s or what can enter t, whichever is less. Only pipes on a path from s to t count."""
    from_s = steps_from(["s"], lambda node: [head for tail, head in capacity if tail == node])
    to_t = steps_from(["t"], lambda node: [tail for tail, head in capacity if head == node])
    live = [(tail, head) for tail, head in capacity if tail in from_s and head in to_t]
    return min(sum(capacity[pipe] for pipe in live if end in pipe) for end in "st")


def in_order(capacity: Amounts) -> Amounts:
    return {pipe: capacity[pipe] for pipe in sorted(capacity, key=lambda pipe: (pipe[0] != "s", pipe))}


class FlowGaps(Task):
    """Send as much flow as possible from s to t through one-way pipes. Each starts empty and has a hidden whole
    capacity of at least 1. A push sends all that fits along a path that repeats no node. Each step goes forwards
    through a pipe that is not full, or backwards through a pipe that carries flow, which cancels that much of it.

    To win, prove the flow maximal by naming a cut: a set of nodes with s but without t, such that every pipe leaving
    the set is full and every pipe entering it is empty. You may name a cut only once, even with no budget left.
    """

    levels = Levels(
        small_percent=(100, 100, 20, 15, 8, 0, 0, 0, 0, 0),  # two lanes, whatever `lanes` says
        lanes=(2, 2, 3, 3, 3, 3, 4, 4, 5, 5),
        layers=(2, 2, 2, 2, 2, 2, 3, 4, 4, 5),
        links=(2, 2, 2, 2, 2, 3, 8, 14, 22, 36),  # this many, or one fewer
        short_percent=(30, 30, 15, 10, 0, 0, 0, 0, 0, 0),  # of two lanes: no links, or a gap at one end
        stray_percent=(0, 60, 100, 100, 100, 0, 0, 0, 0, 0),  # of two lanes without a gap: a feeder is added
        gap_percent=(0, 0, 60, 60, 60, 60, 100, 100, 100, 100),  # of more lanes: some lane pipes are missing
        gaps=(1, 1, 1, 1, 1, 1, 1, 2, 2, 2),
        mixed_percent=(0, 20, 40, 60, 100, 100, 100, 100, 100, 100),  # otherwise a to d make the first two lanes
        planted=(0, 0, 0, 0, 0, 0, 1, 1, 1, 1),
        reroutes=(0, 0, 0, 0, 0, 0, 1, 2, 2, 4),
        pushes=(3, 3, 5, 5, 5, 5, 25, 29, 32, 36),  # at most
        narrow=(3, 3, 3, 3, 3, 3, 6, 6, 7, 7),
        slack=(2, 2, 2, 2, 2, 2, 1, 1, 1, 1),
        turns=(8, 8, 9, 9, 9, 9, 29, 33, 36, 40),
    )

    def generate(self, rng: Random) -> None:
        level = self.level
        small = rng.randrange(100) < level.small_percent
        short = small and rng.randrange(100) < level.short_percent
        gaps = level.gaps if not small and rng.randrange(100) < level.gap_percent else 0
        links = [level.links - 1, level.links]
        if short:
            gaps, links = (1, [2]) if rng.randrange(3) == 0 else (0, [0])
        has_stray = small and not gaps and rng.randrange(100) < level.stray_percent
        size = (2 if small else level.lanes) * level.layers
        names = INNER_NAMES[: size + has_stray]
        shuffled = len(names) if rng.randrange(100) < level.mixed_percent else 4
        names[:shuffled] = rng.sample(names[:shuffled], shuffled)
        lanes = [names[first : first + level.layers] for first in range(0, size, level.layers)]
        capacity, self.maximum = self.draw_network(rng, lanes, links, gaps, 2 if short else 3)
        if has_stray:
            capacity[names[-1], "t" if rng.random() < 0.7 else rng.choice(lanes)[-1]] = level.narrow
        self.capacity: Amounts = in_order(capacity)
        pipes = list(self.capacity.items())
        orders = [pipes, *(rng.sample(pipes, len(pipes)) for _ in range(3))]
        most_pushes = max(len(shortest_pushes(dict(order))[0]) for order in orders)
        self.budget = min(max(most_pushes + level.slack, 5), level.turns - 3)
        self.flow: Amounts = dict.fromkeys(self.capacity, 0)
        self.nodes = sorted({node for pipe in self.capacity for node in pipe})

    def draw_network(
        self, rng: Random, lanes: list[list[str]], links: list[int], gaps: int, fewest_pushes: int
    ) -> tuple[Amounts, int]:
        """Pipes and their maximum flow. Seek reroutes if the cut is planted, or on three lanes a cut drawn first."""
        level, best_merit, inside = self.level, -1, {"s"}
        wanted, draws = (level.reroutes, 12) if level.planted else (int(len(lanes) > 2), 30)
        for draw in count(1):
            if level.planted or draw == 1:
                inside = {"s", *(node for lane in lanes for node in lane[: rng.randint(0, level.layers)])}
            capacity = self.lay_pipes(rng, lanes, rng.choice(links), gaps, inside)
            paths, total, reached = shortest_pushes(capacity)
            reroutes = sum(any(step not in capacity for step in pairwise(path)) for path in paths)
            merit = reroutes if level.planted else int(reached == inside)
            if merit > best_merit and fewest_pushes <= len(paths) <= level.pushes and total < smaller_end_cut(capacity):
                best, best_merit = (capacity, total), merit
            if best_merit >= wanted or (best_merit >= 0 and draw >= draws):
                break
        return best

    def lay_pipes(self, rng: Random, lanes: list[list[str]], links: int, gaps: int, inside: set[str]) -> Amounts:
        """Lay lanes with gaps, and links from each layer to the next. Only narrow pipes cross a planted cut."""
        level, narrow = self.level, self.level.narrow
        pipes = [pipe for lane in lanes for pipe in pairwise(["s", *lane, "t"])]
        for gap in rng.sample([pipe for pipe in pipes if len(lanes) > 2 or "s" in pipe or "t" in pipe], gaps):
            pipes.remove(gap)
        spare: list[Pipe] = []
        for shift in rng.sample(range(1, len(lanes)), len(lanes) - 1):  # so that all nodes have about as many pipes
            pairs = zip(lanes, lanes[shift:] + lanes[:shift], strict=True)
            more = [(lane[layer], other[layer + 1]) for lane, other in pairs for layer in range(level.layers - 1)]
            spare += rng.sample(more, len(more))
        capacity: Amounts = {}
        for tail, head in pipes + spare[:links]:
            low, high = (2 * narrow, 5 * narrow) if (tail in inside) == (head in inside) else (1, narrow)
            capacity[tail, head] = rng.randint(low, high) if level.planted else rng.randint(1, 3 * narrow)
        return in_order(capacity)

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
