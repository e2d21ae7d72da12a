extends: ../common/webshop.yaml
model: Qwen/Qwen2.5-7B-Instruct
advantage: gigpo
scale_rewards: none
sp_coef: 0
id_coef: 0
output_dir: runs/webshop/gigpo_7b
