"""FreeCell: dig for low cards with very little spare room, and avoid deadlock.

A deal is kept only if a deterministic search finds a plan for it, and the budget covers that plan. The solver runs the
same search from the same layout, so it finds the same plan. Small deals are also played carelessly a few times, and
kept only if that seldom wins.
"""

import re
from collections.abc import Generator, Iterator, Sequence
from functools import lru_cache
from random import Random
from typing import NamedTuple

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import find_plan

Cards = tuple[str, ...]
SUITS = "hsdc"
STYLES = (("stack", "start", "park"), ("start", "park", "stack"))
NEXT = {f"{suit}{rank}": f"{suit}{rank + 1}" for suit in SUITS for rank in range(1, 9)}


class Layout(NamedTuple):
    columns: tuple[Cards, ...]
    cells: Cards
    due: Cards  # For each suit, the card that goes home next.


class FreeCell(Task):
    """Send every card home. A card such as h3 is a suit and a rank; h and d are red, s and c are black. A card is free
    if it is the last of its column or lies in a cell. After each move, every free card that is the lowest remaining of
    its suit goes home by itself, until none can. Move one free card at a time. A cell holds one card. There is no undo,
    and you lose if cards remain when no move or no budget is left.
    """

    revision = 2
    levels = Levels(
        suits=(2, 2, 2, 4, 4, 4, 4, 4, 4, 4),
        ranks=(4, 5, 6, 3, 4, 4, 5, 5, 6, 6),
        columns=(3, 3, 3, 3, 4, 4, 4, 4, 5, 5),
        cells=(1, 1, 1, 2, 2, 2, 2, 2, 2, 2),
        least_moves=(3, 4, 5, 6, 7, 8, 10, 12, 13, 15),
        slack=(1, 1, 1, 1, 2, 2, 1, 1, 1, 1),
        lucky_wins=(2, 2, 0, 0, 0, 0, 0, 0, 0, 0),  # the most that each careless style may win
        trials=(10, 10, 5, 3, 2, 2, 1, 1, 0, 0),  # in this many games
        turns=(10, 40),
    )

    def generate(self, rng: Random) -> None:
        level = self.level
        deck = [f"{suit}{rank}" for suit in SUITS[: level.suits] for rank in range(1, level.ranks + 1)]
        aces = tuple(deck[:: level.ranks])
        self.deck_size = len(deck)
        while True:
            rng.shuffle(deck)
            columns = tuple(tuple(deck[first :: level.columns]) for first in range(level.columns))
            if all(column[-1] not in aces for column in columns):
                self.layout = Layout(columns, (), aces)
                plan = search(self.layout, level.cells)
                self.budget = budget = len(plan) + level.slack
                if level.least_moves <= len(plan) <= level.turns - level.slack - 2 and all(
                    sum(self.wins_carelessly(rng, style, budget) for _ in range(level.trials)) <= level.lucky_wins
                    for style in STYLES
                ):
                    return

    def wins_carelessly(self, rng: Random, style: tuple[str, ...], budget: int) -> bool:
        """Whether random moves win, taking commands in a style's order of liking and never going back to a layout."""
        layout, seen = self.layout, set()
        for _ in range(budget):
            seen.add(canonical(layout))
            options = [option for option in moves(layout, self.level.cells) if canonical(option[1]) not in seen]
            if not options:
                return False
            rng.shuffle(options)
            _, layout = min(options, key=lambda option: style.index(option[0].split()[0]))
            if not any(layout.columns):
                return True
        return False

    @property
    def in_play(self) -> list[str]:
        return sorted(card for pile in (*self.layout.columns, self.layout.cells) for card in pile)

    def goal(self) -> str:
        return f"Each suit has ranks 1 to {self.level.ranks}. Number of cells: {self.level.cells}."

    def opening(self) -> str:
        columns, cells, due = self.layout
        lines = [f"Column {number}: {' '.join(column) or 'empty'}" for number, column in enumerate(columns, 1)]
        lines.append(f"Cells: {', '.join([*cells, *['empty'] * (self.level.cells - len(cells))])}")
        lines.append(f"Home up to rank: {', '.join(f'{card[0]} {int(card[1]) - 1}' for card in due)}")
        return "\n".join(lines)

    @command("park {card}", cost=1, card="in_play")
    def park(self, card: str) -> Outcome:
        """Move a column's last card into an empty cell."""
        return self.move_card(card, f"park {card}", "Parking needs an empty cell and a card that is in a column.")

    @command("stack {card} {target}", cost=1, card="in_play", target="in_play")
    def stack(self, card: str, target: str) -> Outcome:
        """Move a free card onto a column's last card that is one rank higher and of the other colour."""
        rule = "The target must be the last card of a column, one rank higher and of the other colour."
        return self.move_card(card, f"stack {card} {target}", rule)

    @command("start {card}", cost=1, card="in_play")
    def start(self, card: str) -> Outcome:
        """Move a free card into an empty column."""
        return self.move_card(card, f"start {card}", "No column is empty, so park or stack a card.")

    def move_card(self, card: str, move: str, rule: str) -> Outcome:
        legal = dict(moves(self.layout, self.level.cells))
        if move not in legal:
            free = free_cards(self.layout.columns, self.layout.cells)
            return Outcome.refused(f"{rule if card in free else f'{card} is not free.'} Free cards: {' '.join(free)}.")
        before = self.in_play
        self.layout = legal[move]
        left = self.in_play
        if not left:
            return Outcome.won("Every card is home. You win.")
        text = f"Went home: {' '.join(other for other in before if other not in left) or 'nothing'}.\n{self.opening()}"
        progress = (self.deck_size - len(left)) / self.deck_size
        if self.budget == 1:
            return Outcome.lost(f"{text}\nThe budget is spent. You lose.", progress)
        if not any(moves(self.layout, self.level.cells)):
            return Outcome.lost(f"{text}\nNo move is left. You lose.", progress)
        return Outcome(text, progress)


def free_cards(columns: Sequence[Cards], cells: Sequence[str]) -> list[str]:
    return [*[column[-1] for column in columns if column], *cells]


def settled(columns: list[Cards], cells: list[str], due: Cards) -> Layout:
    """The layout once every card that can go home has gone."""
    while going := [card for card in free_cards(columns, cells) if card in due]:
        columns = [column[:-1] if column and column[-1] in going else column for column in columns]
        cells = [card for card in cells if card not in going]
        due = tuple(NEXT[card] if card in going else card for card in due)
    return Layout(tuple(columns), tuple(sorted(cells)), due)


def fits(card: str, target: str) -> bool:
    return NEXT[card][1] == target[1] and (card[0] in "hd") != (target[0] in "hd")


def moves(layout: Layout, capacity: int) -> Iterator[tuple[str, Layout]]:
    """Each legal command, with the layout that it leads to."""
    columns, cells, due = layout
    for card in free_cards(columns, cells):
        rest = [column[:-1] if column and column[-1] == card else column for column in columns]
        parked = [other for other in cells if other != card]
        for index, column in enumerate(columns):
            if not column or fits(card, column[-1]):
                move = f"stack {card} {column[-1]}" if column else f"start {card}"
                yield move, settled([*rest[:index], (*column, card), *rest[index + 1 :]], parked, due)
        if card not in cells and len(cells) < capacity:
            yield f"park {card}", settled(rest, [*cells, card], due)


@lru_cache(maxsize=4096)
def burden(column: Cards) -> int:
    """One for each card, and two more if it buries a lower card of its own suit."""
    buries = [any(below[0] == card[0] and below < card for below in column[:at]) for at, card in enumerate(column)]
    return len(column) + 2 * sum(buries)


def canonical(layout: Layout) -> Layout:
    return Layout(tuple(sorted(layout.columns)), layout.cells, layout.due)


def search(start: Layout, capacity: int) -> list[str]:
    """Commands that send every card home, or none if a short search finds no way."""
    plan = find_plan(
        canonical(start),
        lambda layout: [(move, canonical(after)) for move, after in moves(layout, capacity)],
        lambda layout: not any(layout.columns),
        lambda layout: sum(map(burden, layout.columns)) + 2 * len(layout.cells),
        most_states=300,
    )
    return plan or []


def solve(opening: str) -> Generator[str, str, None]:
    capacity = int(re.findall(r"Number of cells: (\d+)", opening)[0])
    columns = tuple(tuple(line.split()) for line in re.findall(r"Column \d+: (.*)", opening))
    aces = tuple(f"{suit}1" for suit in SUITS if any(f"{suit}1" in column for column in columns))
    for move in search(Layout(columns, (), aces), capacity):
        _ = yield move
