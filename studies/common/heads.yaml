# At the papers' scale: EnvRL's runs on ALFWorld.
extends: max_flow.yaml
scales:
  paper:
    options: {extends: ../../recipes/alfworld/grpo_1.5b.yaml}
