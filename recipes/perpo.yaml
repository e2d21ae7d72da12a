# PERPO on the 32 training environments, measured on the 32 held-out ones.
extends: common/papers.yaml
model: Qwen/Qwen3-4B-Instruct-2507
envs: [GymVerse/ID-v0]
eval_envs: [GymVerse/OOD-v0]
output_dir: runs/perpo

advantage: perpo
envs_per_rollout: 1
num_generations: 1
episodes_per_rollout: 16  # the paper gathers 128 steps; a rollout here is counted in episodes
steps_per_update: 128
num_iterations: 2
max_prompt_tokens: 20480
max_completion_length: 8192
max_tokens_per_pass: 16384
invalid_action_penalty: 0.1
gamma: 0.9
sp_coef: 0
id_coef: 0
eval_episodes: 128
eval_temperature: 0.6
