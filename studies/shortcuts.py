"""What policies of a few lines win on the task of `make train`: python studies/shortcuts.py [LEVEL]

None of them searches the network, which is the skill that the task asks for. They push along the first pipes that are
not known to be full, and then name a cut by a rule of thumb. They play the instances that `make train` evaluates.
"""

import re
import sys
from collections.abc import Callable
from functools import partial
from itertools import product

from gymverse_envs import evaluate
from gymverse_envs.rollout.conversation import Messages

Pipes = list[tuple[str, str]]
Walks = list[list[str]]

ORDERS: dict[str, Callable[[Pipes], Pipes]] = {
    "as listed": list,
    "from the last": lambda pipes: pipes[::-1],
    "towards nodes with few inlets": lambda pipes: sorted(pipes, key=lambda pipe: [b for _, b in pipes].count(pipe[1])),
}
CUTS: dict[str, Callable[[Pipes, Pipes, Walks], set[str]]] = {
    "s and its open neighbours": lambda pipes, free, walks: {walk[1] for walk in walks},
    "the nodes walked": lambda pipes, free, walks: {node for walk in walks for node in walk},
    "the tails of full pipes": lambda pipes, free, walks: {a for a, _ in {*pipes} - {*free}},
    "those, and the nodes walked": lambda pipes, free, walks: {a for a, _ in {*pipes} - {*free}}.union(*walks),
    "all that no full pipe enters": lambda pipes, free, walks: (
        {a for a, _ in pipes} - {b for _, b in {*pipes} - {*free}}
    ),
}


def policy(order: str, cut: str, messages: Messages) -> str:
    pipes = ORDERS[order](re.findall(r"(\w)->(\w)", messages[0]["content"]))
    full = re.findall(r"(\w)->(\w) \d+ \(full", " ".join(message["content"] for message in messages))
    free = [pipe for pipe in pipes if pipe not in full]
    walks = [[a, b] for a, b in free if a == "s"]
    for walk in walks:
        while onward := [b for a, b in free if a == walk[-1] and b not in walk]:
            walk.append(onward[0])
        if walk[-1] == "t":
            return f"push {' '.join(walk)}"
    return f"cut {' '.join(sorted({'s'} | CUTS[cut](pipes, free, walks)))}"


def main(level: str = "1") -> None:
    rates = {}
    for rules in product(ORDERS, CUTS):
        report = evaluate("GymVerse/MaxFlow-v0", partial(policy, *rules), episodes=500, complexity=int(level))
        rates[rules] = report.overall.successes / len(report.episodes)
    for order, cut in sorted(rates, key=rates.__getitem__, reverse=True)[:3]:
        print(f"{rates[order, cut]:.1%}: pipes {order}; the cut is {cut}")


if __name__ == "__main__":
    main(*sys.argv[1:])
