# Does each part of EnvRL count?
extends: common/heads.yaml
baseline: envrl_grpo
arms:
  envrl_grpo: {sp_coef: 0.2, id_coef: 0.2}
  no_state_prediction: {sp_coef: 0, id_coef: 0.2}
  no_inverse_dynamics: {sp_coef: 0.2, id_coef: 0}
  no_decay: {sp_coef: 0.2, id_coef: 0.2, dynamics_schedule: constant}
  linear_decay: {sp_coef: 0.2, id_coef: 0.2, dynamics_schedule: linear}
  eighth_of_transitions: {sp_coef: 0.2, id_coef: 0.2, dynamics_fraction: 0.125}
