# Does richer feedback teach faster? All arms are measured with the default, informative feedback.
extends: common/max_flow.yaml
baseline: informative
arms: {warm_start: {num_rollouts: 0}, terse: {}, informative: {}, dense: {}}
scales:
  small:
    arms:
      terse:
        envs: [{id: GymVerse/MaxFlow-v0, kwargs: {feedback: terse}}]
        eval_envs: [GymVerse/MaxFlow-v0]
      dense:
        envs: [{id: GymVerse/MaxFlow-v0, kwargs: {reward: dense}}]
        eval_envs: [GymVerse/MaxFlow-v0]
  paper:
    options: {extends: ../recipes/perpo.yaml}
    arms:
      terse: {envs: [{id: GymVerse/ID-v0, kwargs: {feedback: terse}}]}
      dense: {envs: [{id: GymVerse/ID-v0, kwargs: {reward: dense}}]}
