extends: ../common/webshop.yaml
model: Qwen/Qwen2.5-1.5B-Instruct
advantage: gigpo
scale_rewards: none
sp_coef: 0.2
id_coef: 0.2
output_dir: runs/webshop/envrl_gigpo_1.5b
