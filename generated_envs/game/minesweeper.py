"""Minesweeper: combine overlapping counts, and tell what is proved from what is only likely.

The generator plays each board with the solver's own `deduce`, and keeps it only if that clears it within the turn
limit. It moves mines one at a time until enough waves need two numbers compared. The deductions are sound and open
cells only add information, so no order of safe moves ever needs a guess.
A guess always loses: a cell counts as a mine if any layout that fits the board puts one there.
At level 10 the player must also name each pair of numbers compared, so a ranking of cells by odds cannot win.
"""

from collections.abc import Generator, Iterable
from functools import cache
from itertools import combinations, product
from random import Random
from string import ascii_lowercase

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import Cell, around, grid_cells, read_grid

Clue = tuple[frozenset[str], int]  # a number's closed cells that are not known mines, and the mines among them
PROOF_RULE = (
    "On this board you must show your proofs. A mine is known once it touches a number that has exactly that many "
    "closed neighbours. A number whose mines are all known clears its other neighbours. Here open cells are not just "
    "skipped: name two of them in an open command, with or without closed cells, to compare their numbers, as in "
    "open b3 c3 d4. Given the known mines, whatever those two numbers alone prove safe is cleared for that move, and "
    "whatever they prove a mine is known from then on, that move included. Known mines are not shown. You lose if the "
    "two prove no safe cell and no new mine, or if you open a cell that is not cleared. More than two are refused."
)


def name_of(cell: Cell) -> str:
    return f"{ascii_lowercase[cell[1] - 1]}{cell[0]}"


@cache
def neighbours(side: int) -> dict[str, frozenset[str]]:
    """Each cell's name, in reading order, with the names of the cells around it."""
    cells = grid_cells(side, side)
    return {name_of(cell): frozenset(map(name_of, around(cell, side, side, diagonals=True))) for cell in cells}


@cache
def board_form(side: int) -> str:
    rows = [f"{row:>2}|{' %s' * side}" for row in range(1, side + 1)]
    return "\n".join(["Board:", f"    {' '.join(ascii_lowercase[:side])}", *rows, "Safe cells left: %s."])


class Minesweeper(Task):
    """Open every cell that holds no mine before your turns run out. An open cell shows how many of the up to eight
    cells around it hold mines, and a 0 opens all its neighbours for you, even flagged ones. Guessing loses: you lose
    if you open a cell that could hold a mine, given the numbers shown before that move and the total of mines. The
    numbers always prove some closed cell safe. Cells are named by column and row, such as c4. # is a closed cell.
    F is your own flag, a memory aid that is never checked and is not needed to win.
    """

    revision = 2
    levels = Levels(
        side=(4, 5, 6, 6, 7, 8, 9, 10, 11, 12),
        mines=(3, 4, 6, 7, 9, 12, 16, 20, 25, 30),
        waves=(2, 2, 3, 4, 5, 6, 7, 8, 10, 12),
        bottlenecks=(0, 0, 0, 1, 1, 1, 2, 3, 5, 8),
        proofs=(0, 0, 0, 0, 0, 0, 0, 0, 0, 1),
        turns=(12, 16, 22, 26, 34, 44, 56, 70, 85, 100),
    )

    def generate(self, rng: Random) -> None:
        level, near = self.level, neighbours(self.level.side)
        self.names = list(near)
        self.covers = dict.fromkeys(near, "#")  # how each cell looks while it is closed
        while True:
            start = rng.choice(self.names)
            spots = [cell for cell in self.names if cell != start and cell not in near[start]]
            self.mines = set(rng.sample(spots, level.mines))
            found = self.bottlenecks_from(start)
            tight = found >= min(level.bottlenecks, 2) and self.tighten(rng, start, spots, found)
            if tight and (not level.proofs or self.suits_proofs()):
                break
        self.safe_at_start = self.safe_left(self.shown)
        self.known: set[str] = set()

    def suits_proofs(self) -> bool:
        """Whether the solver's proofs fit in the turns, and at least one needs numbers that only partly overlap."""
        near, shown = neighbours(self.level.side), dict(self.shown)
        known: set[str] = set()
        partial: list[bool] = []
        while self.safe_left(shown) and len(partial) <= self.level.turns:
            cells, overlap = proved_move(near, shown, known)
            self.spread(cells, shown)
            partial.append(overlap)
        return any(partial) and len(partial) <= self.level.turns

    def tighten(self, rng: Random, start: str, spots: list[str], found: int) -> bool:
        """Move one mine at a time, and undo each move that loses a bottleneck. Return whether there are enough."""
        for _ in range(300):
            if found >= self.level.bottlenecks:
                break
            before = self.mines
            moved = {rng.choice(sorted(before)), rng.choice([cell for cell in spots if cell not in before])}
            self.mines = before ^ moved
            if (now := self.bottlenecks_from(start)) >= found:
                found = now
            else:
                self.mines = before
        return found >= self.level.bottlenecks

    def bottlenecks_from(self, start: str) -> int:
        """Open the start, and count the waves that need two numbers compared. -1 if the board does not suit."""
        self.shown: dict[str, int] = {}
        self.spread([start], self.shown)
        near, shown = neighbours(self.level.side), dict(self.shown)
        proved_mines: set[str] = set()
        waves = bottlenecks = 0
        while self.safe_left(shown):
            safe, compared = deduce(near, shown, proved_mines)
            if not safe or (compared and not self.level.bottlenecks):
                return -1
            self.spread(safe, shown)
            waves += 1
            bottlenecks += compared
        return (
            bottlenecks if self.level.waves <= waves <= self.level.turns and self.cells_away_from_zeros() >= 2 else -1
        )

    def cells_away_from_zeros(self) -> int:
        """How many safe cells no 0 can open. Each must be named, so one lucky move cannot win."""
        near = neighbours(self.level.side)
        safe = near.keys() - self.mines
        zeros = {cell for cell in safe if near[cell].isdisjoint(self.mines)}
        return sum(near[cell].isdisjoint(zeros) for cell in safe - zeros)

    def spread(self, cells: Iterable[str], shown: dict[str, int]) -> None:
        """Add the numbers of these safe cells to `shown`, and go on from every 0."""
        near, pending = neighbours(self.level.side), list(cells)
        while pending:
            cell = pending.pop()
            if cell not in shown:
                shown[cell] = len(near[cell] & self.mines)
                if shown[cell] == 0:
                    pending += near[cell]

    def safe_left(self, shown: dict[str, int]) -> int:
        return len(self.names) - len(self.mines) - len(shown)

    def goal(self) -> str:
        size = f"The board has {self.level.side} rows, {self.level.side} columns and {len(self.mines)} mines."
        return f"{size}\n{PROOF_RULE}" if self.level.proofs else size

    def opening(self) -> str:
        return board_form(self.level.side) % (*(self.covers | self.shown).values(), self.safe_left(self.shown))

    def look(self) -> Outcome:
        return Outcome(self.opening(), 1 - self.safe_left(self.shown) / self.safe_at_start)

    @command("open {cells}", cells=lambda task, rng: [rng.choice(task.names)])
    def uncover(self, cells: list[str]) -> Outcome:
        """Open one or more cells at once. None may be flagged. Open ones are skipped, but one must be closed."""
        for cell in cells:
            if cell not in self.covers:
                return Outcome.refused(f"There is no cell {cell}. Name cells from a1 to {self.names[-1]}.")
            if self.covers[cell] == "F" and cell not in self.shown:
                return Outcome.refused(f"{cell} is flagged. Take its flag off first, or leave it out.")
        near, pair = neighbours(self.level.side), sorted(self.shown.keys() & cells) if self.level.proofs else []
        if len(pair) > 2:
            return Outcome.refused("Name at most two open cells, those whose numbers you compare.")
        if len(pair) < 2 and all(cell in self.shown for cell in cells):
            return Outcome.refused("Every cell you named is already open. Name a closed cell, shown as #.")
        closed = set(cells) - self.shown.keys()
        if self.level.proofs:
            if flaw := self.flaw_in(pair, closed):
                return Outcome.lost(f"{flaw} You lose.")
        else:
            for cell in sorted(closed - deduce(near, self.shown, set())[0]):
                if cell in self.mines or could_be_mine(cell, near, self.shown, len(self.mines)):
                    return Outcome.lost(f"{cell} could hold a mine. You lose.")
        self.spread(cells, self.shown)
        return self.look() if self.safe_left(self.shown) else Outcome.won("Every safe cell is open. You win.")

    def flaw_in(self, pair: list[str], closed: set[str]) -> str:
        """What the proof of this move lacks, if anything. The mines that it proves become known."""
        near = neighbours(self.level.side)
        clues = clues_of(near, self.shown, self.known)
        safe: set[str] = set()
        if len(pair) == 2:
            safe, mines = compare(*(clues.get(cell, (frozenset(), 0)) for cell in pair))
            if not safe and not mines:
                return f"{pair[0]} and {pair[1]} prove nothing new."
            self.known |= mines
        unproved = closed - safe - cleared(clues_of(near, self.shown, self.known))
        return f"{min(unproved)} is not cleared." if unproved else ""

    @command("flag {cell}", cell="names")
    def flag(self, cell: str) -> Outcome:
        """Put a flag on a closed cell, or take its flag off."""
        if cell in self.shown:
            return Outcome.refused(f"{cell} is open. Flag only closed cells.")
        self.covers[cell] = "F" if self.covers[cell] == "#" else "#"
        return self.look()


def deduce(near: dict[str, frozenset[str]], shown: dict[str, int], mines: set[str]) -> tuple[set[str], bool]:
    """Closed cells that are proved safe, and whether two numbers had to be compared. Adds proved mines to `mines`."""
    closed = near.keys() - shown.keys()
    undecided = closed - mines
    frontier = [
        (near[cell] & closed, number)
        for cell, number in shown.items()
        if number and not near[cell].isdisjoint(undecided)
    ]
    for cells, number in frontier:
        if len(cells) == number:
            mines.update(cells)
    compared = False
    while True:
        clues = [(cells - mines, number - len(cells & mines)) for cells, number in frontier if not cells <= mines]
        safe = {cell for cells, missing in clues if missing == 0 for cell in cells}
        if safe:
            return safe, compared
        compared, known = True, len(mines)
        overlapping = [(one, other) for one, other in combinations(clues, 2) if not one[0].isdisjoint(other[0])]
        for (first, more), (second, fewer) in overlapping + [pair[::-1] for pair in overlapping]:
            # If the first clue's extra mines fill the cells that only it sees, the shared cells satisfy the second.
            if more >= fewer and more - fewer == len(first - second):
                mines.update(first - second)
                safe.update(second - first)
        if safe or len(mines) == known:
            return safe, compared


def clues_of(near: dict[str, frozenset[str]], shown: dict[str, int], known: set[str]) -> dict[str, Clue]:
    """The numbers that still say something. Adds to `known` the mines that one number proves."""
    closed = near.keys() - shown.keys()
    undecided = closed - known
    frontier = {cell: near[cell] & closed for cell in shown if not near[cell].isdisjoint(undecided)}
    known.update(*(cells for cell, cells in frontier.items() if len(cells) == shown[cell]))
    return {cell: (cells - known, shown[cell] - len(cells & known)) for cell, cells in frontier.items()}


def cleared(clues: dict[str, Clue]) -> set[str]:
    return {cell for cells, missing in clues.values() if not missing for cell in cells}


def compare(one: Clue, other: Clue) -> tuple[set[str], set[str]]:
    """All the safe cells and all the mines that two clues prove, from the bounds on the mines that they share."""
    (first, a), (second, b) = one, other
    low, high = max(0, a - len(first - second), b - len(second - first)), min(len(first & second), a, b)
    parts = [(first & second, low, high), (first - second, a - high, a - low), (second - first, b - high, b - low)]
    safe = {cell for cells, _, most in parts if not most for cell in cells}
    return safe, {cell for cells, least, _ in parts if least == len(cells) for cell in cells}


def proved_move(near: dict[str, frozenset[str]], shown: dict[str, int], known: set[str]) -> tuple[list[str], bool]:
    """The cells to name under the proof rule, and whether only a partial overlap would do. Updates `known`."""
    clues = clues_of(near, shown, known)
    if safe := cleared(clues):
        return sorted(safe), False
    seen = {cell: clues[cell][0] for cell in sorted(clues)}
    pairs = [(a, b) for a, b in combinations(seen, 2) if not seen[a].isdisjoint(seen[b])]
    for partial, a, b in sorted((not (seen[a] <= seen[b] or seen[b] <= seen[a]), a, b) for a, b in pairs):
        safe, mines = compare(clues[a], clues[b])
        if safe or mines:
            known |= mines
            return [a, b, *sorted(safe | cleared(clues_of(near, shown, known)))], partial
    return [], False


def could_be_mine(target: str, near: dict[str, frozenset[str]], shown: dict[str, int], total: int) -> bool:
    """Whether some layout of `total` mines fits every number and has one on this closed cell."""
    closed = near.keys() - shown.keys()
    unset = {cell: set(near[cell] & closed) for cell in near if cell in shown and not near[cell].isdisjoint(closed)}
    clues = list(unset)
    ways = {tuple(shown[clue] for clue in clues): 1}  # the mines that each clue lacks, to a bit for each total so far
    cell = target
    while ways:
        closed.remove(cell)
        touched = [(index, unset[clue]) for index, clue in enumerate(clues) if cell in unset[clue]]
        for _, cells in touched:
            cells.remove(cell)
        before, ways = ways, {}
        for (lacking, totals), mine in product(before.items(), (1,) if cell == target else (0, 1)):
            if all(0 <= lacking[index] - mine <= len(cells) for index, cells in touched):
                after = list(lacking)
                for index, _ in touched:
                    after[index] -= mine
                ways[tuple(after)] = ways.get(tuple(after), 0) | totals << mine
        if not any(unset.values()):
            break
        begun = [cells for clue, cells in unset.items() if cells and near[clue] - shown.keys() != cells]
        shortest = min(begun or [cells for cells in unset.values() if cells], key=len)
        cell = min(shortest)  # finishing clues early keeps `ways` small
    return any(totals >> used & 1 for totals in ways.values() for used in range(max(total - len(closed), 0), total + 1))


def solve(opening: str) -> Generator[str, str, None]:
    near, view = neighbours(max(read_grid(opening))[0]), opening
    mines: set[str] = set()
    while True:
        shown = {name_of(cell): int(symbol) for cell, symbol in read_grid(view).items() if symbol.isdigit()}
        cells = proved_move(near, shown, mines)[0] if PROOF_RULE in opening else sorted(deduce(near, shown, mines)[0])
        view = yield f"open {' '.join(cells)}"
