"""A solver that now and then plays a wrong move and carries on, so that its demonstrations show how to recover."""

import copy
import re
from contextlib import suppress
from dataclasses import replace
from random import Random

from gymverse_envs.agents.scripted import SolverAgent, has_own_solver
from gymverse_envs.rollout.replies import Reply
from gymverse_envs.rollout.trajectory import Trajectory

_WORD = re.compile(r"\w+")
_TRIES = 3
_OWN_MISTAKES = 0.7
"""The share of mistakes that come from the solver, where it knows how agents err in its environment."""


class ErringAgent(SolverAgent):
    """A benchmark's solver follows any move. Others cannot, so they get only wrong moves that are refused."""

    def __init__(self, share: float) -> None:
        super().__init__()
        self._share = share
        self._meant: dict[Trajectory, str] = {}
        """The solver's command, where a mistake has just been played in its place."""

    def _reply(self, trajectory: Trajectory) -> Reply | Exception:
        reply = super()._reply(trajectory)
        return replace(reply, is_mistake=trajectory in self._meant) if isinstance(reply, Reply) else reply

    def _command(self, trajectory: Trajectory) -> str:
        episode, follows = trajectory.episode, has_own_solver(trajectory.env)
        command = self._meant.pop(trajectory, None)
        if command is None:
            command = super()._command(trajectory)
        elif follows:
            command = self._solver(trajectory)(episode.final_observation, episode.steps[-1].action)
        rng = Random(f"mistake/{episode.seed}/{len(episode.steps)}")
        for _ in range(_TRIES if rng.random() < self._share and trajectory.turns_left > 1 else 0):
            own = getattr(self._solver(trajectory), "likely_mistake", None)
            wrong = own(rng) if own and rng.random() < _OWN_MISTAKES else _wrong_move(trajectory, command, rng)
            if wrong != command and (follows or _is_refused(trajectory, wrong)):
                self._meant[trajectory] = command
                return wrong
        return command

    def forget(self, trajectory: Trajectory) -> None:
        super().forget(trajectory)
        self._meant.pop(trajectory, None)


def _wrong_move(trajectory: Trajectory, command: str, rng: Random) -> str:
    """As a weak model errs: another possible move, or the right one with one word taken from elsewhere."""
    offered, words = trajectory.admissible_actions[-1], list(_WORD.finditer(command))
    if offered and (not words or rng.random() < 0.5):
        return rng.choice(offered)
    if not words:
        return command
    word = rng.choice(words[1:] or words)
    source = " ".join(offered) if offered and rng.random() < 0.5 else trajectory.episode.final_observation
    others = [other for other in _WORD.findall(source) if other.isdigit() == word[0].isdigit()]
    if word[0].isdigit():
        others += [str(int(word[0]) + 1)] * max(1, len(others))
    return command[: word.start()] + rng.choice(others or [word[0]]) + command[word.end() :]


def _is_refused(trajectory: Trajectory, command: str) -> bool:
    """It is tried on a copy. An environment that cannot be copied, or waits on I/O, gets no mistakes."""
    with suppress(Exception):
        return not trajectory.pool.waits_on_io and not copy.deepcopy(trajectory.env).step(command)[-1]["valid"]
    return False
