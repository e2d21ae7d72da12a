"""The agents that need no local model, and the look-up of all agents by name."""
