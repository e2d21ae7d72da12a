# First: gymverse data webshop
extends: benchmarks.yaml
envs: [{id: GymVerse/WebShop-v0, kwargs: {reward: sparse}}]
eval_envs: [{id: GymVerse/WebShop-v0, kwargs: {split: test}}]
eval_episodes: 500
max_prompt_tokens: 4096
steps_per_update: 64
