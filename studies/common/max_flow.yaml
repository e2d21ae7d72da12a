# At the small scale: one environment, from a start that wins every other episode.
extends: papers_rules.yaml
scales:
  small:
    start:
      envs: [GymVerse/MaxFlow-v0]
      warm_start_episodes: 700
      warm_start_batch_size: 4
      sp_coef: 0.2  # at full weight, a model that has never met the heads unlearns its play to answer them
      id_coef: 0.2
      max_completion_length: 10
    options:
      envs: [GymVerse/MaxFlow-v0]
      advantage: grpo
      max_turns: 4  # a win takes three
      max_completion_length: 10
      eval_episodes: 500
