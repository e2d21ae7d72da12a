"""The algo domain."""
