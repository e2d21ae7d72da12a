"""What runs inside those processes, beside the code under test. Nothing here decides a check."""
