# EnvRL's runs on ALFWorld and WebShop.
extends: verl_agent.yaml
episodes_per_rollout: 128
num_generations: 8
history_length: 2
reward_scale: 10
invalid_action_penalty: 0.1
beta: 0.01
eval_temperature: 0.4
