"""The logic domain."""
