"""Players that look for a cheap way to win, and the limits on what they may win."""
