"""Sokoban: plan irreversible pushes that get in each other's way.

Every start is found by pulling the boxes off their targets, so those pulls, played backwards as pushes, win within the
budget. The search depends only on the walls and targets, so the solver repeats it and meets the start at that depth.

Up to level 10 the search keeps only the farthest positions, so a shorter plan may exist. Above that it keeps them all,
so the budget is the fewest pushes that can win, and the room is evolved to force pushes that look like steps back.
"""

from collections.abc import Generator, Iterator
from itertools import islice, pairwise, permutations, product
from random import Random
from typing import Literal, NamedTuple

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import DIRECTIONS, ROW_BITS, Cell, cell_mask, draw_grid, read_grid, shifted, steps_from

BEAM, MOST_POSITIONS = 24, 15_000
MOST_PUSHES = 80  # Each shows the board, and a longer episode would outgrow a model's context.
EXACT = "No plan wins with fewer pushes than the budget."
Plan = tuple[tuple[Cell, str], ...]  # For each push, where the box stands and which way it goes.


class Position(NamedTuple):
    distance: int  # Summed over the boxes, to the nearest target.
    boxes: int
    region: int  # The cells that the player can walk to.
    plan: Plan


Trail = tuple[int, int, "Trail | None"]  # The boxes, the player's region, and what they are one push later.


class Sokoban(Task):
    """Push the boxes until each stands on a target; any box may take any target. A push moves one box one cell. The
    cell ahead must hold no wall or box, and you must be able to walk to the cell behind the box without diagonal steps
    or crossing walls or boxes. The walking is done for you, and you end where the box stood. You can never pull or
    undo. You lose if the budget runs out or no push is possible before you finish.
    Legend: # wall, . floor, * empty target, @ you, + you on a target. Boxes are letters, in capitals when on a target.
    """

    revision = 2
    levels = Levels(
        size=(4, 5, 5, 5, 6, 6, 7, 7, 8, 8),
        walls=(1, 3, 3, 4, 6, 8, 12, 13, 19, 20),
        boxes=(1, 1, 2, 2, 2, 3, 4, 5, 6, 7),
        pushes=(3, 4, 5, 7, 9, 13, 18, 22, 26, 30),  # In an evolved room, only what it aims to exceed.
        spare=(1, 1, 1, 1, 1, 0, 0, 0, 0, 0),
        tangled=(0, 0, 0, 0, 0, 1, 1, 1, 1, 1),
        effort=(0, 0),  # Thousands of positions searched to evolve a room, for each number of boxes.
        turns=(7, 50),
    ).up_to(
        20,
        size=(8, 8, 8, 8, 9, 9, 9, 9, 9, 9),
        walls=(31, 30, 30, 29, 44, 44, 43, 43, 42, 42),
        boxes=(4, 4, 4, 4, 4, 5, 5, 5, 5, 5),
        pushes=(28, 30, 32, 34, 36, 38, 40, 42, 45, 48),
        effort=(14, 17, 20, 24, 28, 28, 31, 34, 37, 40),
        turns=[150] * 10,
    )

    def generate(self, rng: Random) -> None:
        start = self.evolve(rng) if self.level.effort else self.scramble(rng)
        cells = [cell for cell in self.floor if bit(cell) & start.boxes]
        self.boxes = dict(zip("abcdefgh", rng.sample(cells, len(cells)), strict=False))
        self.player = rng.choice([cell for cell in self.floor if bit(cell) & start.region])
        self.start_distance = start.distance
        self.budget = len(start.plan) + self.level.spare

    def scramble(self, rng: Random) -> Position:
        starts: list[Position] = []
        while not starts:
            self.floor = self.build_room(rng)
            usable = [cell for cell in self.floor if pull_ways(cell, self.floor)]
            self.targets = rng.sample(usable, self.level.boxes)
            for layer in islice(pull_layers(self.floor, self.targets), self.level.pushes, self.level.pushes + 1):
                distant = [position for position in layer if 3 * position.distance >= self.level.pushes]
                starts = [position for position in distant if len({way for _, way in position.plan}) > 1]
        return max(starts, key=difficulty) if self.level.tangled else rng.choice(starts)

    def evolve(self, rng: Random) -> Position:
        """Add boxes one by one, and after each keep any change of the room that makes its hardest start no easier.

        While the room falls short of its share of the level's pushes, it gets up to three times the effort.
        """
        self.floor, self.targets = self.build_room(rng), []
        for count in range(2, self.level.boxes + 1):
            best, work, is_short = 0, 0, True
            while not best or work < (3000 if is_short else 1000) * self.level.effort:
                floor = self.move_wall(rng) if rng.random() < 0.6 and (best or work > 1000) else self.floor
                targets = [cell for cell in self.targets if cell in floor]
                if best and floor is self.floor:
                    targets.remove(rng.choice(targets))
                targets += rng.sample([cell for cell in floor if cell not in targets], count - len(targets))
                score, position, searched = hardest_start(floor, targets)
                work += searched + 100
                score -= searched * 3 ** (self.level.boxes - count) // 2000  # An open room is slow to evolve.
                if score >= max(1, best):
                    best, start, self.floor, self.targets = score, position, floor, targets
                    is_short = len(start.plan) * (self.level.boxes + 2) < self.level.pushes * (count + 2)
        return start

    def move_wall(self, rng: Random) -> list[Cell]:
        span = range(2, self.level.size + 2)
        walls = [cell for cell in product(span, span) if cell not in self.floor]
        while True:
            floor = sorted([rng.choice(walls), *rng.sample(self.floor, len(self.floor) - 1)])
            if flood(bit(floor[0]), cell_mask(floor)) == cell_mask(floor):
                return floor

    def build_room(self, rng: Random) -> list[Cell]:
        """The floor of a square room, with inner walls that leave it connected."""
        span = range(2, self.level.size + 2)
        cells = list(product(span, span))
        room = cell_mask(cells)
        for cell in rng.sample(cells, len(cells)):
            rest = room & ~bit(cell)
            if len(cells) - room.bit_count() < self.level.walls and flood(rest & -rest, rest) == rest:
                room = rest
        return [cell for cell in cells if bit(cell) & room]

    def goal(self) -> str:
        return f"Boxes to place: {', '.join(self.boxes)}." + (f" {EXACT}" if self.level.effort else "")

    def opening(self) -> str:
        symbols = {cell: "*" if cell in self.targets else "." for cell in self.floor}
        symbols |= {cell: box.upper() if cell in self.targets else box for box, cell in self.boxes.items()}
        symbols[self.player] = "+" if self.player in self.targets else "@"
        board = draw_grid(self.level.size + 2, self.level.size + 2, lambda cell: symbols.get(cell, "#"))
        placed = sum(cell in self.targets for cell in self.boxes.values())
        return f"{board}\nBoxes on targets: {placed} of {len(self.boxes)}."

    def legal_pushes(self) -> list[str]:
        free = cell_mask(self.floor) & ~cell_mask(self.boxes.values())
        region = flood(bit(self.player), free)
        return [
            f"{box} {way}"
            for (box, cell), way in product(self.boxes.items(), DIRECTIONS)
            if bit(shifted(cell, way)) & free and bit(shifted(cell, way, -1)) & region
        ]

    def closeness(self) -> float:
        distance = target_distances(self.floor, self.targets)
        return max(0.0, 1 - sum(distance[cell] for cell in self.boxes.values()) / self.start_distance)

    @command("push {box} {direction}", cost=1, box="boxes")
    def push(self, box: str, direction: Literal["up", "down", "left", "right"]) -> Outcome:
        """Walk behind a box and push it one cell up, down, left or right."""
        ahead, legal = shifted(self.boxes[box], direction), self.legal_pushes()
        if f"{box} {direction}" not in legal:
            blocked = ahead not in self.floor or ahead in self.boxes.values()
            reason = "The cell ahead of that box is blocked" if blocked else "You cannot reach the cell behind that box"
            return Outcome.refused(f"{reason}. Legal pushes: {', '.join(legal)}.")
        self.player, self.boxes[box] = self.boxes[box], ahead
        if all(cell in self.targets for cell in self.boxes.values()):
            return Outcome.won(f"{self.opening()} You win.")
        if self.budget == 1:
            return Outcome.lost(f"{self.opening()} That was your last push. You lose.", self.closeness())
        if not self.legal_pushes():
            return Outcome.lost(f"{self.opening()} No push is possible. You lose.", self.closeness())
        return Outcome(self.opening(), self.closeness())

    @command("options")
    def options(self) -> Outcome:
        """Show the board and the pushes that are legal now, good or bad."""
        return Outcome(f"{self.opening()}\nLegal pushes: {', '.join(self.legal_pushes())}.", self.closeness())


def bit(cell: Cell) -> int:
    return 1 << (cell[0] * ROW_BITS + cell[1])


def flood(region: int, free: int) -> int:
    """Grow a region over all the free cells that are connected to it."""
    while (grown := (region | region << 1 | region >> 1 | region << ROW_BITS | region >> ROW_BITS) & free) != region:
        region = grown
    return region


def pull_ways(cell: Cell, floor: list[Cell]) -> list[str]:
    """The directions in which the walls let a box be pulled from this cell."""
    return [way for way in DIRECTIONS if shifted(cell, way) in floor and shifted(cell, way, 2) in floor]


def target_distances(floor: list[Cell], targets: list[Cell]) -> dict[Cell, int]:
    """The steps from each cell to its nearest target, ignoring boxes."""
    return steps_from(targets, lambda cell: [near for way in DIRECTIONS if (near := shifted(cell, way)) in floor])


def difficulty(position: Position) -> int:
    """How far the boxes are from the targets, plus how often the plan switches between boxes."""
    return position.distance + sum(shifted(*push) != cell for push, (cell, _) in pairwise(position.plan))


def pull_layers(floor: list[Cell], targets: list[Cell]) -> Iterator[list[Position]]:
    """Yield the farthest new positions after 0, 1, 2... pulls. The order of the cells given makes no difference."""
    room, solved, distance = cell_mask(floor), cell_mask(targets), target_distances(floor, targets)
    opposite = {"up": "down", "down": "up", "left": "right", "right": "left"}
    pulls: dict[int, list[tuple[int, int, int, Plan]]] = {bit(cell): [] for cell in floor}
    for cell in floor:
        for way in pull_ways(cell, floor):
            to, beyond = shifted(cell, way), shifted(cell, way, 2)
            pulls[bit(cell)].append((bit(to), bit(beyond), distance[to] - distance[cell], ((to, opposite[way]),)))
    seen: dict[int, int] = {}  # For each placing of the boxes, the player's cells that have been covered.
    candidates: list[tuple[int, int, int, Plan]] = [(0, solved, bit(cell), ()) for cell in floor if cell not in targets]
    while candidates:
        layer: list[Position] = []
        for total, boxes, player, plan in sorted(candidates, reverse=True):
            if len(layer) < BEAM and not seen.get(boxes, 0) & player:
                region = flood(player, room & ~boxes)
                seen[boxes] = seen.get(boxes, 0) | region
                layer.append(Position(total, boxes, region, plan))
        yield layer
        candidates = [
            (total + gain, boxes ^ box ^ new_box, new_player, push + plan)
            for total, boxes, region, plan in layer
            for box in pulls
            if box & boxes
            for new_box, new_player, gain, push in pulls[box]
            if new_box & region and new_player & region
        ]


def every_pull(floor: list[Cell], targets: list[Cell]) -> Iterator[list[Trail]]:
    """Yield all the positions that need exactly 0, 1, 2... pushes."""
    room, solved = cell_mask(floor), cell_mask(targets)
    regions = sorted({flood(bit(cell), room & ~solved) for cell in floor if cell not in targets})
    layer: list[Trail] = [(solved, region, None) for region in regions]
    seen = {solved: room}
    while layer:
        yield layer
        trails, layer = layer, []
        for trail in trails:
            boxes, region, _ = trail
            for step in 1, ROW_BITS:
                pairs = region & region >> step
                for ahead, movable in (True, boxes & pairs >> step), (False, boxes & pairs << 2 * step):
                    while movable:
                        movable ^= (box := movable & -movable)
                        to, player = (box << step, box << 2 * step) if ahead else (box >> step, box >> 2 * step)
                        if not (covered := seen.get(after := boxes ^ box ^ to, 0)) & player:
                            reach = flood(player, room ^ after)
                            seen[after] = covered | reach
                            layer.append((after, reach, trail))


def plan_of(trail: Trail, floor: list[Cell]) -> Plan:
    cells, plan = {bit(cell): cell for cell in floor}, []
    while later := trail[2]:
        cell, to = cells[trail[0] & ~later[0]], cells[later[0] & ~trail[0]]
        plan.append((cell, next(way for way in DIRECTIONS if shifted(cell, way) == to)))
        trail = later
    return tuple(plan)


def hardest_start(floor: list[Cell], targets: list[Cell]) -> tuple[int, Position, int]:
    """A score, a start that needs the most pushes, and the positions searched.

    The score counts pushes, and twice more those beyond what the boxes would need if none were in another's way.
    """
    searched = 0
    for layer in islice(every_pull(floor, targets), MOST_PUSHES + 1):
        if (searched := searched + len(layer)) > MOST_POSITIONS:
            break
    boxes, region, _ = layer[0]
    plan, cells = plan_of(layer[0], floor), [cell for cell in floor if bit(cell) & boxes]
    pulls = {cell: [shifted(cell, way) for way in pull_ways(cell, floor)] for cell in floor}
    alone = [steps_from([target], pulls.__getitem__) for target in targets]
    costs = [[steps.get(cell, len(plan)) for cell in cells] for steps in alone]
    least = min(sum(map(list.__getitem__, costs, order)) for order in permutations(range(len(cells))))
    distance = sum(map(target_distances(floor, targets).__getitem__, cells))
    return 3 * len(plan) - 2 * least, Position(distance, boxes, region, plan), searched


def solve(opening: str) -> Generator[str, str, None]:
    grid = read_grid(opening)
    floor = [cell for cell, symbol in grid.items() if symbol != "#"]
    targets = [cell for cell, symbol in grid.items() if symbol in "*+" or symbol.isupper()]
    letters = {cell: symbol.lower() for cell, symbol in grid.items() if symbol.isalpha()}
    boxes, player = cell_mask(letters), cell_mask(cell for cell, symbol in grid.items() if symbol in "@+")
    if EXACT in opening:
        trails = (trail for layer in every_pull(floor, targets) for trail in layer)
        plan = plan_of(next(trail for trail in trails if trail[0] == boxes and trail[1] & player), floor)
    else:
        positions = (position for layer in pull_layers(floor, targets) for position in layer)
        plan = next(position.plan for position in positions if position.boxes == boxes and position.region & player)
    for cell, way in plan:
        letters[shifted(cell, way)] = letter = letters.pop(cell)
        yield f"push {letter} {way}"
