"""Which episodes measure an agent, where they are kept, and the report on them."""

from gymverse_envs.evaluation.identity import env_digest
from gymverse_envs.evaluation.notes import describe_setup, inferred_success_note, setup_lines
from gymverse_envs.evaluation.plans import check_levels, plan_evaluation
from gymverse_envs.evaluation.report import interval, percent, table
