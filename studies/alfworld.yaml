# Do the heads help where episodes are long and reward is sparse? And is it the dynamics that they teach?
# `gymverse data alfworld` fetches the games, as `make study` does.
extends: common/scales.yaml
baseline: gigpo
arms:
  warm_start: {num_rollouts: 0}
  grpo: {advantage: grpo}
  envrl_grpo: {advantage: grpo, sp_coef: 0.2, id_coef: 0.2}
  gigpo: {advantage: gigpo}
  envrl_gigpo: {advantage: gigpo, sp_coef: 0.2, id_coef: 0.2}
  placebo: {advantage: gigpo, sp_coef: 0.2, id_coef: 0.2, dynamics_placebo: true}
scales:
  # The settings were chosen on disjoint_test, which holds training games from other rooms than these.
  small:
    scratch: {width: 96, layers: 4}
    start:
      extends: ../recipes/common/from_scratch.yaml
      envs: [{id: GymVerse/ALFWorld-v0, kwargs: {split: disjoint_train, strict: true}}]
      warm_start_episodes: 4000
      max_turns: 30
      max_completion_length: 12
      max_prompt_tokens: 3000
    options:
      extends: ../recipes/common/from_scratch.yaml
      envs: [{id: GymVerse/ALFWorld-v0, kwargs: {split: disjoint_train, strict: true}}]
      eval_envs:
        - {id: GymVerse/ALFWorld-v0, name: seen, kwargs: {split: valid_seen}}
        - {id: GymVerse/ALFWorld-v0, name: unseen, kwargs: {split: valid_unseen}}
      num_rollouts: 40
      replace_groups: false
      gamma: 0.95
      learning_rate: 7e-4
      dynamics_limit: 0.01
      max_turns: 30
      max_completion_length: 12
      max_prompt_tokens: 3000
      eval_episodes: 140
      eval_temperature: 0.4
      save_steps: 10
      log_episodes_limit: 2
  paper:
    options: {extends: ../recipes/alfworld/grpo_1.5b.yaml}
