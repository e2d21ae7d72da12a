"""The `gymverse` command."""
