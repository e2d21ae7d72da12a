"""The native engine: one game's state, the commands that it admits, and what they do."""

from collections.abc import Hashable

from gymverse_envs.benchmarks.alfworld.facts import Facts, Row
from gymverse_envs.benchmarks.alfworld.rules import Action, Game

Move = tuple[Action, Row]


class Household:
    def __init__(self, game: Game) -> None:
        self.game = game
        self.facts = Facts(game.facts)
        self.won = False
        self._moves_of = {action: self._find_moves(action) for action in game.rules.actions}
        self._gather()

    def do(self, command: str) -> str:
        """Play one of `moves`, and return the feedback."""
        game, facts = self.game, self.facts
        action, row = self.moves[command]
        firing = [
            (holds, predicate, terms(row))
            for condition, predicate, terms, holds in action.effects
            if condition.rows(facts, row)
        ]
        changed = set()
        for holds, predicate, fact in sorted(firing):  # what is both taken away and added stays
            # The grammar's `not_` facts exist only once an effect has taken the fact away, as in the reference.
            for name, value in ((predicate, holds), (f"not_{predicate}", not holds)):
                if name in game.reads and facts.set(name, fact, value):
                    changed.add(name)
        if changed:
            for other in self._moves_of:
                if not changed.isdisjoint(other.reads):
                    self._moves_of[other] = self._find_moves(other)
            self._gather()
            self.won = any(query.rows(facts) for query in game.goal_queries)
        return action.feedback(facts, game.names, row)

    def state_key(self) -> Hashable:
        changing = sorted(self.game.rules.changing & self.game.reads)
        true = self.facts.true
        return tuple((name, *sorted(true.get(name, ()))) for name in changing if not name.startswith("not_"))

    def _find_moves(self, action: Action) -> dict[str, Move]:
        spelled, moves = self.game.commands, {}
        for row in action.choices(self.facts):
            move = action, row
            if (command := spelled.get(move)) is None:
                command = spelled[move] = action.command(self.facts, self.game.names, row)
            moves[command] = move
        return moves

    def _gather(self) -> None:
        self.moves: dict[str, Move] = {}
        for moves in self._moves_of.values():
            self.moves |= moves
        self.admissible = tuple(sorted(self.moves))
