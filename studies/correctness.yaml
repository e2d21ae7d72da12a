# Do faulty environments hurt the sound ones? Half of the mixture is sound in both arms, and only that half is measured.
extends: common/mixture.yaml
baseline: sound
arms:
  warm_start: {num_rollouts: 0}
  sound: {}
  with_faulty:
    envs:
      - GymVerse/MaxFlow-v0
      - GymVerse/Minesweeper-v0
      - {id: "envrl_trl.study.faulty:RandomVerdict", kwargs: {id: GymVerse/Mastermind-v0}}
      - {id: "envrl_trl.study.faulty:PaysForRefusals", kwargs: {id: GymVerse/Labyrinth-v0}}
scales:
  small:
    options:
      envs: &sound [GymVerse/MaxFlow-v0, GymVerse/Minesweeper-v0, GymVerse/Mastermind-v0, GymVerse/Labyrinth-v0]
      eval_envs: &measured [GymVerse/MaxFlow-v0, GymVerse/Minesweeper-v0]
      eval_episodes: 300
  paper:
    options: {envs: *sound, eval_envs: *measured, eval_complexity: [1, 4, 7, 10]}
