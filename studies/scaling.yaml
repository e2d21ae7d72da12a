# Does RL on more environments carry over better to others? Each set holds the one before.
extends: common/mixture.yaml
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
  small:
    options:
      num_rollouts: 48
      eval_envs: [GymVerse/MaxFlow-v0, GymVerse/Battleship-v0, GymVerse/GroupTesting-v0, GymVerse/Wumpus-v0]
