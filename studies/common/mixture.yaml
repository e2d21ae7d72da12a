# At the small scale: a start that has seen some solver episodes of twenty environments, in place of pretraining.
extends: papers_rules.yaml
scales:
  small:
    start:
      envs:
        - GymVerse/Mastermind-v0
        - GymVerse/Minesweeper-v0
        - GymVerse/Nim-v0
        - GymVerse/Labyrinth-v0
        - GymVerse/HornProof-v0
        - GymVerse/KnightsKnaves-v0
        - GymVerse/CircuitFault-v0
        - GymVerse/EditScript-v0
        - GymVerse/PeakFinder-v0
        - GymVerse/ShortestPath-v0
        - GymVerse/SatSearch-v0
        - GymVerse/HiddenSort-v0
        - GymVerse/CounterfeitCoin-v0
        - GymVerse/Recurrence-v0
        - GymVerse/LightsOut-v0
        - GymVerse/Helpdesk-v0
        - GymVerse/MaxFlow-v0
        - GymVerse/Battleship-v0
        - GymVerse/GroupTesting-v0
        - GymVerse/Wumpus-v0
      warm_start_episodes: 12000
      warm_start_batch_size: 8
      max_completion_length: 10
    options:
      num_rollouts: 80
      max_completion_length: 16
      max_turns: 12
      eval_episodes: 200
  paper:
    options: {extends: ../../recipes/perpo.yaml}
