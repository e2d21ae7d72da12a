extends: ../common/alfworld.yaml
model: Qwen/Qwen2.5-7B-Instruct
advantage: gigpo
sp_coef: 0
id_coef: 0
output_dir: runs/alfworld/gigpo_7b
