# Does richer feedback teach faster? All arms are measured with the default, informative feedback.
extends: common/mixture.yaml
baseline: informative
arms: {warm_start: {num_rollouts: 0}, terse: {}, informative: {}, dense: {}}
scales:
  small:
    arms:
      terse:
        envs:
          - {id: GymVerse/MaxFlow-v0, kwargs: &terse {feedback: terse}}
          - {id: GymVerse/CounterfeitCoin-v0, kwargs: *terse}
          - {id: GymVerse/Nim-v0, kwargs: *terse}
          - {id: GymVerse/Pursuit-v0, kwargs: *terse}
      dense:
        envs:
          - {id: GymVerse/MaxFlow-v0, kwargs: &dense {reward: dense}}
          - {id: GymVerse/CounterfeitCoin-v0, kwargs: *dense}
          - {id: GymVerse/Nim-v0, kwargs: *dense}
          - {id: GymVerse/Pursuit-v0, kwargs: *dense}
  paper:
    arms:
      terse: {envs: [{id: GymVerse/ID-v0, kwargs: *terse}]}
      dense: {envs: [{id: GymVerse/ID-v0, kwargs: *dense}]}
