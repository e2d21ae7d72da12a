"""What the closed loop may use of the trainer, beside its public names. This imports torch."""

from envrl_trl.config.command_line import make_parser, read_options
from envrl_trl.distributed.ranks import Ranks
from envrl_trl.runs.pool import highest_level
from envrl_trl.train import run_with
