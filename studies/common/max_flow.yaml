# At the small scale: one environment, from a start that wins two episodes in five.
extends: scales.yaml
scales:
  small:
    start:
      envs: [GymVerse/MaxFlow-v0]
      warm_start_episodes: 520
      warm_start_batch_size: 4
      max_completion_length: 10
    options:
      envs: [GymVerse/MaxFlow-v0]
      advantage: grpo
      max_completion_length: 10
      eval_episodes: 500
