# At the small scale: four environments with short episodes. The studies that extend this file share their warm start
# and their unchanged arm, so each of those is run once.
extends: small_model.yaml
scales:
  small:
    # The weights are such that this start wins each environment sometimes, and none always.
    start:
      envs:
        - {id: GymVerse/MaxFlow-v0, weight: 3}
        - {id: GymVerse/CounterfeitCoin-v0, weight: 2}
        - {id: GymVerse/Nim-v0, weight: 3}
        - {id: GymVerse/Pursuit-v0, weight: 4}
      warm_start_episodes: 5400
    options:
      envs: &four [GymVerse/MaxFlow-v0, GymVerse/CounterfeitCoin-v0, GymVerse/Nim-v0, GymVerse/Pursuit-v0]
      eval_envs: *four
      num_rollouts: 100
      max_turns: 5
      max_completion_length: 10
      eval_episodes: 300
  paper:
    options: {extends: ../../recipes/perpo.yaml}
