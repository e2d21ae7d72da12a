"""The closed loop: a model writes environments for the agent that is in training, round after round."""

from gymverse_evolve.options import EvolveOptions
from gymverse_evolve.running import evolve
from gymverse_evolve.writer import WaitingForReplies

__all__ = ["EvolveOptions", "WaitingForReplies", "evolve"]
