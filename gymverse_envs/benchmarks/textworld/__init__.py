"""TextWorld: games of interactive fiction, on the `textworld` package."""

from gymverse_envs.core.errors import require_extra

require_extra("textworld", "TextWorld", "textworld")
