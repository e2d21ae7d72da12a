"""Prompts, players, rollouts, evaluation and episode files."""
