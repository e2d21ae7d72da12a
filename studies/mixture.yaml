# Does the default method learn four environments at once?
extends: common/mixture.yaml
baseline: warm_start
arms:
  warm_start: {num_rollouts: 0}
  default: {}
scales:
  paper:
    options:
      envs: &each_domain [GymVerse/SmartHome-v0, GymVerse/Pursuit-v0, GymVerse/MaxFlow-v0, GymVerse/HornProof-v0]
      eval_envs: *each_domain
