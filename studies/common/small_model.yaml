# At the small scale: how the model of two layers is trained. The settings are close to the quick start's.
extends: scales.yaml
scales:
  small:
    start: {optim: muon, adam_beta2: 0.99, warm_start_learning_rate: 4e-3}
    options:
      optim: muon
      adam_beta2: 0.99
      learning_rate: 8e-4
      episodes_per_rollout: 128
      num_generations: 4
      replace_groups: false  # so that all arms play equally many episodes
      updates_per_rollout: 2
      temperature: 0.8
