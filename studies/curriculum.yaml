# Is a rising level better than a fixed one? All arms are measured at the same levels, from the easy to the hard one.
extends: common/scales.yaml
baseline: easy
arms:
  warm_start: {num_rollouts: 0}
  easy: {curriculum: false}
  hard: {curriculum: false}
  rising: {curriculum: true}
scales:
  small:
    # This start knows the words of all three levels, and wins often, sometimes and hardly ever.
    start:
      envs:
        - {id: GymVerse/MaxFlow-v0, weight: 4}
        - {id: GymVerse/MaxFlow-v0, weight: 2, name: second, kwargs: {complexity: 2}}
        - {id: GymVerse/MaxFlow-v0, name: third, kwargs: {complexity: 3}}
      warm_start_episodes: 1400
      warm_start_batch_size: 4
      max_completion_length: 10
    options:
      envs: [GymVerse/MaxFlow-v0]
      advantage: grpo
      replace_groups: false  # so that all arms play equally many episodes
      num_rollouts: 80
      max_completion_length: 14
      max_complexity: 3
      curriculum_up: 0.5  # in training, this model stays under the usual 0.8
      eval_complexity: [1, 2, 3]
      eval_episodes: 200
    arms:
      hard: {min_complexity: 3}
  paper:
    options: {extends: ../recipes/perpo.yaml, eval_complexity: [1, 4, 7, 10]}
    arms:
      hard: {min_complexity: 10}
