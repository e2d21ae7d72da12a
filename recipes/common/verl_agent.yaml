# EnvRL's and GiGPO's figures come from the verl-agent code, so their recipes follow it.
extends: papers.yaml
advantage_convention: verl-agent
reasoning: true
penalize: malformed
entropy_coef: 0.001
delta: 3  # its dual clip
weight_decay: 0.01
use_bias_correction_kl: false
gamma: 0.95
max_completion_length: 512
