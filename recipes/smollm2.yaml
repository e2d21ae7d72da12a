# A pretrained model on a CPU. docs/results/studies.md has what it gave.
model: HuggingFaceTB/SmolLM2-135M-Instruct
envs: [GymVerse/CounterfeitCoin-v0]
output_dir: runs/smollm2

warm_start_episodes: 240
warm_start_mistakes: 0
warm_start_batch_size: 4
warm_start_learning_rate: 3e-4

advantage: grpo
num_rollouts: 90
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
eval_episodes: 192
eval_steps: 90
eval_on_start: false
max_turns: 5
save_total_limit: 1
