# `make alfworld`: a model made on the spot imitates the solver, and then learns by RL, on a CPU.
# The settings were chosen with seed 100, on the splits disjoint_train and disjoint_test.
extends: common/from_scratch.yaml
envs: [{id: GymVerse/ALFWorld-v0, kwargs: {strict: true, remix: true}}]
eval_envs:
  - {id: GymVerse/ALFWorld-v0, name: seen, kwargs: {split: valid_seen}}
  - {id: GymVerse/ALFWorld-v0, name: unseen, kwargs: {split: valid_unseen}}
output_dir: runs/alfworld
model: scratch:96x4

warm_start_episodes: 32000
warm_start_mistakes: 0.15
num_rollouts: 30
episodes_per_rollout: 128

max_completion_length: 12
max_prompt_tokens: 3000
eval_episodes: 140
