# Do the state-prediction and inverse-dynamics heads help?
extends: common/heads.yaml
seeds: [1, 2, 3, 4, 5]
baseline: grpo
arms:
  warm_start: {num_rollouts: 0}
  grpo: {}
  envrl_grpo: {sp_coef: 0.2, id_coef: 0.2}
  gigpo: {advantage: gigpo}
  envrl_gigpo: {advantage: gigpo, sp_coef: 0.2, id_coef: 0.2}
