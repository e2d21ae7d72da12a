# A starting point for a pretrained model on a CPU. After this warm start it won none of 32 episodes, and RL needs wins,
# so raise warm_start_episodes or choose an easier task.
model: HuggingFaceTB/SmolLM2-135M-Instruct
envs: [GymVerse/HornProof-v0]
output_dir: runs/smollm2

warm_start_episodes: 96
warm_start_mistakes: 0
warm_start_batch_size: 4
warm_start_learning_rate: 3e-4

advantage: grpo
num_rollouts: 50
episodes_per_rollout: 32
num_generations: 4
replace_groups: false
updates_per_rollout: 1
learning_rate: 2e-5
lr_scheduler_type: linear
warmup_steps: 3
curriculum: false

max_completion_length: 12
max_tokens_per_pass: 1024
eval_episodes: 128
eval_steps: 25
save_total_limit: 1
