"""Episodes as conversations: their prompts, the one loop that plays them, and their records."""
