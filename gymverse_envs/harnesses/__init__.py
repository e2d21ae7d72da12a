"""Our environments as the tasks of other people's evaluation harnesses."""
