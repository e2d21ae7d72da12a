"""Difficulty and diversity."""
