# What the studies share. Their settings were tuned with seed 100, which no study uses for RL.
seeds: [1, 2, 3]
scales:
  small:
    scratch: {width: 64, layers: 2}
    # All seeds share one warm start, since at this size a few episodes more or less change it by tens of points.
    start:
      seed: 100
      warm_start_learning_rate: 3e-3
      warm_start_mistakes: 0
      max_prompt_tokens: 1024
      max_tokens_per_pass: 2048
    options:
      num_rollouts: 150
      episodes_per_rollout: 64
      learning_rate: 5e-4
      lr_scheduler_type: linear
      warmup_steps: 4
      curriculum: false
      max_prompt_tokens: 1024
      max_tokens_per_pass: 2048
      eval_on_start: false
      eval_steps: 150
      save_steps: 50
      log_episodes_limit: 2
  paper:
    launch: ../../recipes/launch/eight_gpus.yaml
