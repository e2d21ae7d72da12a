"""Where the training games keep each kind of object. It is all that the solver knows beforehand."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from gymverse_envs.benchmarks.alfworld.rules import Game
from gymverse_envs.benchmarks.alfworld.solver import Odds, kind_of
from gymverse_envs.benchmarks.files import Stamp, built_once

_FORMAT = 1
_FILE = "odds.json"
_EMPTY_PLACES = 20
"""Each count starts with this many fruitless looks, so that a rare receptacle is not ranked by one lucky find."""


def load_odds(games: Sequence[Path]) -> Odds:
    def build(folder: Path) -> None:
        (folder / _FILE).write_text(json.dumps(_count(games)))

    return json.loads((built_once("alfworld-odds", _FORMAT, list(map(Stamp.of, games)), build) / _FILE).read_bytes())


def _count(games: Sequence[Path]) -> Odds:
    finds: dict[str, Counter[str]] = defaultdict(Counter)
    turns: dict[str, Counter[str]] = defaultdict(Counter)
    for game in map(Game, games):
        kinds = {name: kind_of(shown) for name, shown in game.names.items()}
        closed = {place for (place,) in game.facts.get("openable", ())}
        costs: Counter[str] = Counter()
        for place, _ in game.facts.get("receptacleatlocation", ()):
            costs[kinds[place]] += 1 + (place in closed)
        kept = {(kinds[thing], place) for thing, place in game.facts.get("inreceptacle", ())}
        for kind, place in kept:
            finds[kind][kinds[place]] += 1
        for kind in {kind for kind, _ in kept}:
            turns[kind].update(costs)
    return {
        kind: {place: count / (turns[kind][place] + _EMPTY_PLACES) for place, count in found.items()}
        for kind, found in finds.items()
    }
