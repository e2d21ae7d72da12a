# EnvRL's runs on ALFWorld and WebShop. Its numbers come from the verl-agent code, hence that convention.
extends: papers.yaml
advantage_convention: verl-agent
episodes_per_rollout: 128
num_generations: 8
history_length: 2
max_completion_length: 512
reward_scale: 10
invalid_action_penalty: 0.1
gamma: 0.95
beta: 0.01
eval_temperature: 0.4
