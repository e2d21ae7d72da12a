"""The `gymverse` command."""

from gymverse_envs.cli.evaluate import add_options, evaluate_with
from gymverse_envs.cli.main import as_program, guarded
from gymverse_envs.cli.options import Parser, read_levels, refuse_unknown_options
