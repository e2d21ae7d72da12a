"""Inspect's entry point, and the place to import its task from."""

from gymverse_envs.core.errors import require_extra

require_extra("inspect", "The task for Inspect", "inspect_ai")

from gymverse_envs.harnesses.inspect_task import play  # noqa: E402

__all__ = ["play"]
