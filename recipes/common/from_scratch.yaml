# A benchmark's agent, from a model that is made on the spot.
curriculum: false
list_actions: false
optim: muon
adam_beta2: 0.99
weight_decay: 0.05
warm_start_learning_rate: 4e-3
learning_rate: 4e-4
lr_scheduler_type: linear
updates_per_rollout: 2
max_tokens_per_pass: 2048

eval_temperature: 0
eval_on_start: false
eval_steps: 1000
save_total_limit: 1
log_episodes_limit: 10
