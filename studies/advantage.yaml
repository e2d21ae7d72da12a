# Is it better to normalise over an environment's steps than over a group's episodes?
extends: common/mixture.yaml
baseline: grpo
arms:
  warm_start: {num_rollouts: 0}
  grpo: {advantage: grpo}
  perpo: {advantage: perpo}
scales:
  paper:
    arms:
      grpo: {num_generations: 8}
