# A whole run, sized for 15 minutes on two CPU cores: `make train`. It shows every part at work on a very small model.
model: HuggingFaceTB/SmolLM2-135M-Instruct
envs: [GymVerse/Logic-v0]
output_dir: runs/quickstart

warm_start_episodes: 80
warm_start_batch_size: 4
warm_start_learning_rate: 3e-4

num_rollouts: 6
episodes_per_rollout: 8
num_generations: 4
updates_per_rollout: 1
learning_rate: 1e-5
temperature: 0.8
dynamics_fraction: 0.5

max_completion_length: 20
max_tokens_per_pass: 1024
eval_episodes: 24
save_total_limit: 1
