# `make webshop`: a model made on the spot imitates the solver, and then learns by RL, on a CPU.
extends: common/from_scratch.yaml
envs: [GymVerse/WebShop-v0]
eval_envs: [{id: GymVerse/WebShop-v0, kwargs: {split: test}}]
output_dir: runs/webshop
model: scratch:96x3

warm_start_episodes: 8000
warm_start_batch_size: 4
warm_start_mistakes: 0.03
num_rollouts: 10
episodes_per_rollout: 64

max_completion_length: 64
max_prompt_tokens: 4000
eval_episodes: 500
