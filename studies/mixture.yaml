# Does the default method learn four environments at once, one from each domain?
extends: common/scales.yaml
baseline: warm_start
arms:
  warm_start: {num_rollouts: 0}
  default: {}
scales:
  small:
    # The weights are such that this start wins each environment sometimes, and none always.
    start:
      envs:
        - {id: GymVerse/SmartHome-v0, weight: 1.05}
        - {id: GymVerse/Pursuit-v0, weight: 2.3}
        - {id: GymVerse/MaxFlow-v0, weight: 0.45}
        - {id: GymVerse/HornProof-v0, weight: 3.6}
      warm_start_episodes: 3600
      warm_start_learning_rate: 4e-3
      optim: muon
      adam_beta2: 0.99
    options:
      envs: &four [GymVerse/SmartHome-v0, GymVerse/Pursuit-v0, GymVerse/MaxFlow-v0, GymVerse/HornProof-v0]
      curriculum: true
      optim: muon
      adam_beta2: 0.99
      num_rollouts: 120
      episodes_per_rollout: 128
      updates_per_rollout: 2
      learning_rate: 7e-4
      max_turns: 8
      max_completion_length: 10
      eval_episodes: 300
  paper:
    options: {extends: ../recipes/perpo.yaml, envs: *four, eval_envs: *four}
