extends: ../common/alfworld.yaml
model: Qwen/Qwen2.5-7B-Instruct
advantage: grpo
sp_coef: 0
id_coef: 0
output_dir: runs/alfworld/grpo_7b
