# Both arms. MaxFlow's second level has a third lane, and this agent never wins it.
extends: ../../recipes/quickstart.yaml
warm_start_episodes: 0
curriculum: true
curriculum_up: 0.6  # in training, this model is slow to reach the usual 0.8
replace_groups: false  # so that both arms play equally many episodes
num_rollouts: 360
max_turns: 8
max_completion_length: 14
eval_envs:
  - {id: GymVerse/MaxFlow-v0, name: level 1}
  - {id: GymVerse/MaxFlow-v0, name: level 2, kwargs: {complexity: 2}}
  - {id: GymVerse/MaxFlow-v0, name: level 3, kwargs: {complexity: 3}}
eval_episodes: 200
eval_on_start: false
eval_steps: 60
save_steps: 60
disable_tqdm: true
