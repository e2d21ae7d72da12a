"""Model-written environments for GymVerse."""
