# Is a rising level better than a fixed one? All arms are measured at the same levels, from the easy to the hard one.
extends: common/max_flow.yaml
baseline: easy
arms:
  warm_start: {num_rollouts: 0}
  easy: {curriculum: false}
  hard: {curriculum: false}
  rising: {curriculum: true}
scales:
  small:
    # This model never reaches the usual threshold of 0.8 in training.
    options: {max_complexity: 2, curriculum_up: 0.5, eval_complexity: [1, 2], eval_episodes: 300}
    arms:
      hard: {min_complexity: 2}
  paper:
    options: {extends: ../recipes/perpo.yaml, eval_complexity: [1, 4, 7, 10]}
    arms:
      hard: {min_complexity: 10}
