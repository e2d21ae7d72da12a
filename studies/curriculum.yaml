# Is a rising level better than a fixed one? All arms are measured at the same levels, from the easy to the hard one.
extends: common/small_model.yaml
baseline: easy
arms:
  warm_start: {num_rollouts: 0}
  easy: {curriculum: false}
  hard: {curriculum: false}
  rising: {curriculum: true}
scales:
  small:
    # A shorter warm start hardly ever wins above level 1, which leaves the hard arm nothing to learn from.
    start:
      envs:
        - GymVerse/MaxFlow-v0
        - {id: GymVerse/MaxFlow-v0, name: second, weight: 2, kwargs: {complexity: 2}}
        - {id: GymVerse/MaxFlow-v0, name: third, weight: 2, kwargs: {complexity: 3}}
      warm_start_episodes: 7000
    options:
      envs: [GymVerse/MaxFlow-v0]
      num_rollouts: 80
      max_turns: 8
      max_completion_length: 14
      max_complexity: 3
      curriculum_up: 0.25  # at level 2, this model stays far under the usual 0.8
      eval_complexity: [1, 2, 3]
      eval_episodes: 300
    arms:
      hard: {min_complexity: 3}
  paper:
    options: {extends: ../recipes/perpo.yaml, eval_complexity: [1, 4, 7, 10]}
    arms:
      hard: {min_complexity: 10}
