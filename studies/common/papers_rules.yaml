# At the small scale too, the papers' rules: a window for a prompt, every group trained on, and heads at full weight.
extends: scales.yaml
scales:
  small:
    start: {prompt_layout: window}
    options: {prompt_layout: window, require_signal: false, dynamics_limit: 0}
