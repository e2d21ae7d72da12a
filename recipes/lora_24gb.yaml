# Sized for one GPU of 24 GB: 3 GB of frozen weights, 7 GB for vLLM, and the rest for passes. Not measured on one.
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
vllm_gpu_memory_utilization: 0.3
episodes_per_rollout: 64
max_prompt_tokens: 3072
max_completion_length: 256
max_tokens_per_pass: 4096
save_total_limit: 2
