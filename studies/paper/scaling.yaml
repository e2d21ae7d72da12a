# Does RL on more environments carry over better to others? Each set holds the one before.
# It has no small scale, since a model made on the spot cannot read the rules of an environment that is new to it.
seeds: [1, 2, 3]
baseline: one
arms:
  warm_start: {num_rollouts: 0, envs: [GymVerse/Mastermind-v0]}
  one:
    envs: [GymVerse/Mastermind-v0]
  four:
    envs: [GymVerse/Mastermind-v0, GymVerse/PeakFinder-v0, GymVerse/HornProof-v0, GymVerse/Helpdesk-v0]
  sixteen:
    envs:
      - GymVerse/Mastermind-v0
      - GymVerse/PeakFinder-v0
      - GymVerse/HornProof-v0
      - GymVerse/Helpdesk-v0
      - GymVerse/Minesweeper-v0
      - GymVerse/Nim-v0
      - GymVerse/Labyrinth-v0
      - GymVerse/LightsOut-v0
      - GymVerse/EditScript-v0
      - GymVerse/ShortestPath-v0
      - GymVerse/HiddenSort-v0
      - GymVerse/CounterfeitCoin-v0
      - GymVerse/Recurrence-v0
      - GymVerse/KnightsKnaves-v0
      - GymVerse/CircuitFault-v0
      - GymVerse/SatSearch-v0
scales:
  paper:
    launch: ../../recipes/launch/eight_gpus.yaml
    options: {extends: ../../recipes/perpo.yaml}
