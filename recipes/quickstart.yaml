# A whole run, sized for 15 minutes on two CPU cores: `make train`. It is studies/pretrained.yaml cut short, with the
# trainer's other parts switched on: PERPO, the curriculum, and the heads on a quarter of the transitions.
model: HuggingFaceTB/SmolLM2-135M-Instruct
envs: [GymVerse/HornProof-v0]
output_dir: runs/quickstart

warm_start_episodes: 96
warm_start_batch_size: 4
warm_start_learning_rate: 3e-4

num_rollouts: 10
episodes_per_rollout: 32
num_generations: 4
updates_per_rollout: 1
learning_rate: 2e-5
lr_scheduler_type: linear
warmup_steps: 1
dynamics_fraction: 0.25

max_completion_length: 12
max_tokens_per_pass: 1024
eval_episodes: 48
save_total_limit: 1
