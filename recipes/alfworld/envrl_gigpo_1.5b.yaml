extends: ../common/alfworld.yaml
model: Qwen/Qwen2.5-1.5B-Instruct
advantage: gigpo
sp_coef: 0.2
id_coef: 0.2
output_dir: runs/alfworld/envrl_gigpo_1.5b
