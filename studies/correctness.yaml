# Do faulty environments hurt the sound ones? Half of the mixture is sound in both arms, and only that half is measured.
extends: common/mixture.yaml
baseline: sound
arms: {warm_start: {num_rollouts: 0}, sound: {}, with_faulty: {}}
scales:
  small:
    options:
      envs: [GymVerse/MaxFlow-v0, GymVerse/Minesweeper-v0, GymVerse/Mastermind-v0, GymVerse/Labyrinth-v0]
      eval_envs: [GymVerse/MaxFlow-v0, GymVerse/Minesweeper-v0]
      eval_episodes: 300
    arms:
      with_faulty:
        envs:
          - GymVerse/MaxFlow-v0
          - GymVerse/Minesweeper-v0
          - {id: "studies/faulty.py:RandomVerdict", kwargs: {id: GymVerse/Mastermind-v0}}
          - {id: "studies/faulty.py:PaysForRefusals", kwargs: {id: GymVerse/Labyrinth-v0}}
  paper:
    options:
      envs: [GymVerse/Algo-v0, GymVerse/Tool-v0, GymVerse/Logic-v0, GymVerse/Game-v0]
      eval_envs: [GymVerse/Algo-v0, GymVerse/Tool-v0]
    arms:
      with_faulty:
        envs:
          - GymVerse/Algo-v0
          - GymVerse/Tool-v0
          - {id: "studies/faulty.py:RandomVerdict", kwargs: {id: GymVerse/Logic-v0}}
          - {id: "studies/faulty.py:PaysForRefusals", kwargs: {id: GymVerse/Game-v0}}
