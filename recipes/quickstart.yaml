# `make train`: a whole run in minutes on a CPU. The model is not pretrained: it is made on the spot, 64 wide and 2 deep.
model: scratch:64x2
envs: [GymVerse/MaxFlow-v0]
output_dir: runs/quickstart
curriculum: false
optim: muon
adam_beta2: 0.99

warm_start_episodes: 1700
warm_start_mistakes: 0
warm_start_learning_rate: 4e-3

num_rollouts: 200
episodes_per_rollout: 128
num_generations: 4
updates_per_rollout: 2
temperature: 0.8
learning_rate: 1e-3
lr_scheduler_type: linear
warmup_steps: 3

max_turns: 6
max_completion_length: 12
max_tokens_per_pass: 2048
eval_episodes: 500
eval_steps: 50
logging_steps: 10
save_steps: 50
save_total_limit: 1
log_episodes_limit: 10
