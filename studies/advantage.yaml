# Is it better to normalise over an environment's steps than over a group's episodes?
extends: common/mixture.yaml
baseline: grpo
arms:
  warm_start: {num_rollouts: 0}
  grpo: {advantage: grpo, num_generations: 8}
  perpo: {advantage: perpo}
scales:
  small:
    options:
      envs: [GymVerse/MaxFlow-v0, GymVerse/Minesweeper-v0, GymVerse/Mastermind-v0, GymVerse/Labyrinth-v0]
