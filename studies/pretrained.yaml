# What does RL add for a pretrained model? One longer run, beside its warm start.
seeds: [1]
baseline: warm_start
arms:
  warm_start: {num_rollouts: 0}
  grpo: {advantage: grpo, num_generations: 4}
scales:
  small:
    start:
      seed: 100
      envs: [GymVerse/HornProof-v0]
      warm_start_episodes: 96
      warm_start_batch_size: 4
      warm_start_learning_rate: 3e-4
      max_completion_length: 12
      max_tokens_per_pass: 1024
      bf16: true
    options:
      model: HuggingFaceTB/SmolLM2-135M-Instruct
      envs: [GymVerse/HornProof-v0]
      num_rollouts: 60
      episodes_per_rollout: 32
      updates_per_rollout: 1
      learning_rate: 2e-5
      lr_scheduler_type: linear
      warmup_steps: 3
      curriculum: false
      sp_coef: 0
      id_coef: 0
      max_completion_length: 12
      max_tokens_per_pass: 1024
      bf16: true
      eval_episodes: 200
      eval_on_start: false
      eval_steps: 60
      save_total_limit: 1
  paper:
    launch: ../recipes/launch/eight_gpus.yaml
    options: {extends: ../recipes/perpo.yaml}
