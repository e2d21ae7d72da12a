extends: ../common/alfworld.yaml
model: Qwen/Qwen2.5-1.5B-Instruct
advantage: gigpo
sp_coef: 0
id_coef: 0
output_dir: runs/alfworld/gigpo_1.5b
