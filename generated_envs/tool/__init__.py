"""Tool environments: operate a system and leave it in the right state."""
