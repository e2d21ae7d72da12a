"""The checks. Each takes a `GateRun`, and returns what it saw, or raises `Failure` or `Skip`."""

from typing import Any

Seen = str | tuple[str, dict[str, Any]]
"""A sentence, and perhaps figures."""
