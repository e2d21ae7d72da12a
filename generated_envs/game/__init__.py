"""Game environments: win under fixed rules."""
