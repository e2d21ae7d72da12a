# Do faulty environments hurt the sound ones? Half of the mixture is sound in both arms.
extends: common/mixture.yaml
baseline: sound
arms: {warm_start: {num_rollouts: 0}, sound: {}, with_faulty: {}}
scales:
  # All four environments are measured, without their faults. The result's success_by_env tells the halves apart.
  small:
    arms:
      with_faulty:
        envs:
          - GymVerse/MaxFlow-v0
          - {id: "envrl_trl.study.faulty:RandomVerdict", kwargs: {id: GymVerse/CounterfeitCoin-v0}}
          - {id: "envrl_trl.study.faulty:PaysForRefusals", kwargs: {id: GymVerse/Nim-v0}}
          - GymVerse/Pursuit-v0
  # Only the sound half is measured.
  paper:
    options:
      envs: [GymVerse/MaxFlow-v0, GymVerse/Minesweeper-v0, GymVerse/Mastermind-v0, GymVerse/Labyrinth-v0]
      eval_envs: [GymVerse/MaxFlow-v0, GymVerse/Minesweeper-v0]
      eval_complexity: [1, 4, 7, 10]
    arms:
      with_faulty:
        envs:
          - GymVerse/MaxFlow-v0
          - GymVerse/Minesweeper-v0
          - {id: "envrl_trl.study.faulty:RandomVerdict", kwargs: {id: GymVerse/Mastermind-v0}}
          - {id: "envrl_trl.study.faulty:PaysForRefusals", kwargs: {id: GymVerse/Labyrinth-v0}}
