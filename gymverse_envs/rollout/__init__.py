"""Episodes as conversations: their prompts, the one loop that plays them, and their records."""

from gymverse_envs.rollout.conversation import Messages, Tools, drop_more, is_window, messages_at, window_messages
from gymverse_envs.rollout.episodes import METRICS_FILE, METRICS_FORMAT, STORY_FILE, STORY_FORMAT, as_lines
from gymverse_envs.rollout.loop import EVALUATION_SEEDS, TRAINING_SEEDS, Agent, play_episodes
from gymverse_envs.rollout.pools import (
    Entry,
    EnvPool,
    as_entries,
    at_level,
    distinct,
    factory_of,
    is_same,
    load_entries,
    resolve,
    spec_of,
    task_sets_of,
    with_rewards,
)
from gymverse_envs.rollout.prompt import LAYOUTS, PROMPT_FILE, changed, describe_prompt, from_format_1, names_layout
from gymverse_envs.rollout.replies import Call, Message, Reply, assistant_message, parts_of
from gymverse_envs.rollout.trajectory import (
    DEFAULT_MAX_TURNS,
    UNSCORED,
    EpisodeSpec,
    OutOfTokensError,
    PromptTooLongError,
    Trajectory,
)
