# LoRA on one GPU of 24 GB, with room to spare. To see the estimate, add: --dry-run --card 24GB
model: Qwen/Qwen2.5-1.5B-Instruct
envs: [GymVerse/ID-v0]
eval_envs: [GymVerse/OOD-v0]
output_dir: runs/lora

dtype: bfloat16
use_peft: true
lora_r: 32
lora_alpha: 32
lora_target_modules: all-linear
learning_rate: 2e-5

use_vllm: true
episodes_per_rollout: 64
max_prompt_tokens: 3072
max_completion_length: 256
max_tokens_per_pass: 4096
save_total_limit: 2
