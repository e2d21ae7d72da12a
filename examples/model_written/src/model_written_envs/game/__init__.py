"""The game domain."""
