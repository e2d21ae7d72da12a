# First: gymverse data alfworld
extends: benchmarks.yaml
envs: [{id: GymVerse/ALFWorld-v0, kwargs: {strict: true}}]
eval_envs:
  - {id: GymVerse/ALFWorld-v0, name: seen, kwargs: {split: valid_seen}}
  - {id: GymVerse/ALFWorld-v0, name: unseen, kwargs: {split: valid_unseen}}
eval_episodes: 140
max_prompt_tokens: 2048
steps_per_update: 256
