"""Gymnasium text environments for language-model agents. Importing this package registers their ids."""

from gymverse_envs.adapters.task_set import TaskSet
from gymverse_envs.core.arguments import Verbatim
from gymverse_envs.core.commands import command
from gymverse_envs.core.env import TaskEnv
from gymverse_envs.core.errors import UsageError
from gymverse_envs.core.levels import Levels
from gymverse_envs.core.outcome import Outcome
from gymverse_envs.core.registry import list_envs
from gymverse_envs.core.registry import register_all as _register_all
from gymverse_envs.core.solving import solver
from gymverse_envs.core.task import Task
from gymverse_envs.core.tools import tool_schemas
from gymverse_envs.evaluation.report import Report, Score
from gymverse_envs.evaluation.running import evaluate
from gymverse_envs.rollout.episodes import Episode, Step, read_episodes
from gymverse_envs.rollout.prompt import Prompt, Situation
from gymverse_envs.serving.remote import RemoteEnv
from gymverse_envs.serving.trl_environment import as_trl_environment

__all__ = [
    "Episode",
    "Levels",
    "Outcome",
    "Prompt",
    "RemoteEnv",
    "Report",
    "Score",
    "Situation",
    "Step",
    "Task",
    "TaskEnv",
    "TaskSet",
    "UsageError",
    "Verbatim",
    "as_trl_environment",
    "command",
    "evaluate",
    "list_envs",
    "read_episodes",
    "solver",
    "tool_schemas",
]

_register_all()
