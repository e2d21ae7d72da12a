"""What every environment shares: episode mechanics, commands, levels and spaces."""

from gymverse_envs.core.calls import ToolCall
from gymverse_envs.core.deadlines import DEFAULT_STEP_TIMEOUT, check_timeout
from gymverse_envs.core.env import GeneratedEnv
from gymverse_envs.core.errors import check_choice, check_count, describe, require_extra, suggestion
from gymverse_envs.core.fingerprints import digest, file_digest, source_digest
from gymverse_envs.core.levels import BASE_LEVELS, check_level, check_level_of, top_in
from gymverse_envs.core.outcome import flag_in, is_win
from gymverse_envs.core.packs import DOMAINS, MANIFEST_FORMAT, SPLITS, Listing, installed, listings_in, module_name
from gymverse_envs.core.plots import check_plot_file, save_plot
from gymverse_envs.core.redaction import hidden, redacted, without_known
from gymverse_envs.core.referee import Referee
from gymverse_envs.core.references import load_module, load_reference
from gymverse_envs.core.registry import MIXTURES, make_mixture, unknown_id
from gymverse_envs.core.replies import MAX_REPLY_CHARACTERS, without_reasoning
from gymverse_envs.core.solving import SolverRun, find_solve
from gymverse_envs.core.spaces import AnyText
from gymverse_envs.core.storage import first_difference, held, json_line, naming, read_record, write_record, write_whole
from gymverse_envs.core.task import summary_of
from gymverse_envs.core.tools import ACT, call_for, own_tools
