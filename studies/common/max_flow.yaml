# At the small scale: one environment, from a start that wins every other episode.
extends: scales.yaml
scales:
  small:
    start:
      envs: [GymVerse/MaxFlow-v0]
      warm_start_episodes: 700
      warm_start_batch_size: 4
      warm_start_heads: true  # a model that has never met the heads' questions unlearns its play to answer them
      max_completion_length: 10
    options:
      envs: [GymVerse/MaxFlow-v0]
      advantage: grpo
      max_turns: 4  # a win takes three
      max_completion_length: 10
      eval_episodes: 500
