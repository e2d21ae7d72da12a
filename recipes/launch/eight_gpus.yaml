# Eight GPUs in one machine. The recipe's shard_weights chooses between FSDP2 and DDP.
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 1
num_processes: 8
mixed_precision: bf16
