"""What a run keeps and shows: its folder, state, settings, metrics and summary."""
