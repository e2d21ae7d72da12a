# What all the papers' runs share. AdamW, clipping at 0.2 and a sampling temperature of 1 are the defaults.
learning_rate: 1e-6
prompt_layout: window
require_signal: false
dynamics_limit: 0
num_rollouts: 150
use_vllm: true
vllm_enable_sleep_mode: true
shard_weights: true
save_total_limit: 2
