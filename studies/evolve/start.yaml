# The agent before RL. It wins MaxFlow's first level about half the time, and knows the words of the second.
extends: ../../recipes/quickstart.yaml
envs:
  - {id: GymVerse/MaxFlow-v0, weight: 6}
  - {id: GymVerse/MaxFlow-v0, name: second, kwargs: {complexity: 2}}
warm_start_episodes: 2100
num_rollouts: 0
max_turns: 8
max_completion_length: 14
eval_strategy: "no"
