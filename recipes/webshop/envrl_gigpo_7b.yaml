extends: ../common/webshop.yaml
model: Qwen/Qwen2.5-7B-Instruct
advantage: gigpo
scale_rewards: none
sp_coef: 0.1
id_coef: 0.1
output_dir: runs/webshop/envrl_gigpo_7b
