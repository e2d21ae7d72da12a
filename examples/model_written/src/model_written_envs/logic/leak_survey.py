"""LeakSurvey: find the leaking nodes from the losses along whole routes, since no node can be tested alone.

Every instance can be won: the generator plays the solver's method, and keeps an instance only if the answers leave one
set of leaks within the budget. The budget is the same for all instances of a level, so it tells nothing of the leaks.
From level 2 it covers neither every route nor one push for each node, and from level 3 only a proved cut wins.
"""

import re
from collections.abc import Generator
from itertools import pairwise
from random import Random

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import listed

Pipe = tuple[str, str]  # its tail and its head
Route = tuple[str, ...]  # the nodes between s and t
INNER_NAMES = "abcdefghijklmno"
SENT = 9
PROOF_RULE = "Your cut wins only if no other set of leaks fits the answers."


def routes_from(node: str, pipes: list[Pipe]) -> list[Route]:
    """Every way from this node to t, without its two ends."""
    heads = [head for tail, head in pipes if tail == node]
    onward: list[Route] = [(head, *rest) for head in heads if head != "t" for rest in routes_from(head, pipes)]
    return [(), *onward] if "t" in heads else onward


class Survey:
    """What the answers so far imply. A case is a set of leaks, and many cases are held as the bits of one integer."""

    def __init__(self, pipes: list[Pipe]) -> None:
        self.every_case = 1
        self.leaking: dict[str, int] = {}  # the cases in which each node leaks
        for index, node in enumerate(sorted({head for _, head in pipes} - {"t"})):
            width = 1 << index
            self.leaking = {other: cases | cases << width for other, cases in self.leaking.items()}
            self.leaking[node] = self.every_case << width
            self.every_case |= self.every_case << width
        self.fitting = self.every_case
        self.useful = routes_from("s", pipes)
        self.splits: dict[Route, list[int]] = {}

    def split(self, route: Route) -> list[int]:
        """The cases in which this route loses 0, 1, 2 and so on."""
        if route not in self.splits:
            by_loss = [self.every_case]
            for node in route:
                leaking, sound = self.leaking[node], self.every_case ^ self.leaking[node]
                by_loss = [same & sound | less & leaking for less, same in pairwise([0, *by_loss, 0])]
            self.splits[route] = by_loss
        return self.splits[route]

    def learn(self, route: Route, loss: int) -> None:
        self.fitting &= self.split(route)[loss]

    def best_route(self) -> Route | None:
        """The route whose worst answer leaves the fewest cases, or None if no route can tell anything new."""
        total = self.fitting.bit_count()
        worst = {route: max((self.fitting & part).bit_count() for part in self.split(route)) for route in self.useful}
        self.useful = [route for route in self.useful if worst[route] < total]
        return min(self.useful, key=worst.__getitem__) if self.useful else None

    def settled_share(self) -> float:
        return sum(self.fitting & cases in (0, self.fitting) for cases in self.leaking.values()) / len(self.leaking)

    def is_complete(self) -> bool:
        return self.fitting.bit_count() == 1


class LeakSurvey(Task):
    """Water runs from s to t through one-way pipes, and each node between them is either sound or leaking. A push
    sends 9 units along a path from s to t. Every leaking node on it loses exactly 1, and you learn only how much
    arrives. Pushes change nothing in the network.

    To win, cut off the leaks by naming s and exactly the sound nodes. You may name a cut only once, even with no
    budget left.
    """

    levels = Levels(
        lanes=(2, 3, 3, 4, 3, 3, 4, 4, 5, 5),
        layers=(2, 2, 2, 2, 3, 3, 3, 3, 3, 3),
        links=(2, 4, 5, 7, 7, 5, 12, 9, 16, 12),  # this many, or one fewer; fewer links leave fewer simple detours
        proof=(0, 0, 1, 1, 1, 1, 1, 1, 1, 1),
        pushes=(5, 5, 5, 6, 7, 7, 9, 9, 12, 12),
        turns=(8, 8, 8, 10, 11, 11, 14, 14, 18, 18),
    )

    def generate(self, rng: Random) -> None:
        inner = INNER_NAMES[: self.level.lanes * self.level.layers]
        self.nodes = [*inner, "s", "t"]
        self.budget = self.level.pushes
        self.losses: dict[Route, int] = {}
        while True:
            self.pipes = self.lay_pipes(rng, rng.sample(inner, len(inner)))
            self.leaks = [node for node in inner if rng.random() < 0.5]
            if 0 < len(self.leaks) < len(inner) and self.can_be_proved():
                break

    def lay_pipes(self, rng: Random, names: list[str]) -> list[Pipe]:
        """Lay lanes from s to t, and links from each layer to the next."""
        level = self.level
        lanes = [names[index :: level.lanes] for index in range(level.lanes)]
        links: list[Pipe] = []
        for shift in rng.sample(range(1, level.lanes), level.lanes - 1):  # so that all nodes have about as many pipes
            pairs = zip(lanes, lanes[shift:] + lanes[:shift], strict=True)
            more = [(one[layer], other[layer + 1]) for one, other in pairs for layer in range(level.layers - 1)]
            links += rng.sample(more, len(more))
        pipes = [pipe for lane in lanes for pipe in pairwise(["s", *lane, "t"])]
        return sorted(pipes + links[: level.links - rng.randint(0, 1)], key=lambda pipe: (pipe[0] != "s", pipe))

    def loss_on(self, route: Route) -> int:
        return sum(node in self.leaks for node in route)

    def can_be_proved(self) -> bool:
        survey = Survey(self.pipes)
        for _ in range(self.level.pushes):
            if (route := survey.best_route()) is None:
                break
            survey.learn(route, self.loss_on(route))
        return survey.is_complete()

    def known(self) -> Survey:
        survey = Survey(self.pipes)
        for route, loss in self.losses.items():
            survey.learn(route, loss)
        return survey

    def goal(self) -> str:
        text = f"Pipes: {listed(f'{tail}->{head}' for tail, head in self.pipes)}."
        return f"{PROOF_RULE}\n{text}" if self.level.proof else text

    @command("push {nodes}", cost=1, nodes="nodes")
    def push(self, nodes: list[str]) -> Outcome:
        """Send water along a path. List its nodes in order, from s to t."""
        if (nodes[0], nodes[-1]) != ("s", "t") or len(set(nodes)) < len(nodes):
            return Outcome.refused("A path starts at s, ends at t and repeats no node.")
        for here, there in pairwise(nodes):
            if (here, there) not in self.pipes:
                return Outcome.refused(f"No pipe leads from {here} to {there}. Use the listed pipes.")
        route = tuple(nodes[1:-1])
        self.losses[route] = self.loss_on(route)
        return Outcome(f"Sent {SENT}. Arrived: {SENT - self.losses[route]}.", 0.9 * self.known().settled_share())

    @command("flows")
    def flows(self) -> Outcome:
        """See all your pushes again, and how much arrived."""
        shown = [f"s->{'->'.join(route)}->t {SENT - loss}" for route, loss in self.losses.items()]
        return Outcome(f"Arrived so far: {listed(shown)}.", 0.9 * self.known().settled_share())

    @command("cut {nodes}", nodes="nodes")
    def cut(self, nodes: list[str]) -> Outcome:
        """Name s and all the sound nodes, each once."""
        if "s" not in nodes or "t" in nodes or len(set(nodes)) < len(nodes):
            return Outcome.refused("A cut includes s, leaves out t and repeats no node.")
        if self.level.proof and not self.known().is_complete():
            return Outcome.lost("That cut does not follow from the answers. You lose.")
        if set(nodes) != set(self.nodes) - {"t", *self.leaks}:
            return Outcome.lost("Those are not the sound nodes. You lose.")
        return Outcome.won("Those are the sound nodes. You win.")


def solve(opening: str) -> Generator[str, str, None]:
    survey = Survey(re.findall(r"(\w+)->(\w+)", re.findall(r"Pipes: (.*)", opening)[0]))
    while (route := survey.best_route()) is not None:
        reply = yield f"push s {' '.join(route)} t"
        survey.learn(route, SENT - int(re.findall(r"Arrived: (\d+)", reply)[0]))
    sound = [node for node, cases in survey.leaking.items() if not survey.fitting & cases]
    yield f"cut {' '.join(['s', *sound])}"
