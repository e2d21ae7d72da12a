"""The tool domain."""
