# Does a model that first meets the heads in RL keep its play? And is any setting of them no worse than none?
extends: common/scales.yaml
baseline: no_heads
arms:
  warm_start: {num_rollouts: 0}
  no_heads: {}
  state_prediction: {sp_coef: 0.03}
  both: {sp_coef: 0.2, id_coef: 0.2, dynamics_limit: 0.05}
  both_unlimited: {sp_coef: 0.2, id_coef: 0.2, dynamics_limit: 0}
scales:
  small:
    start:
      envs: [GymVerse/MaxFlow-v0]
      warm_start_episodes: 560
      warm_start_batch_size: 4
    options:
      envs: [GymVerse/MaxFlow-v0]
      num_rollouts: 30
      max_turns: 4
      max_completion_length: 10
      eval_episodes: 500
  paper:
    options: {extends: ../recipes/perpo.yaml}
