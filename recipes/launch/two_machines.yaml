# Two machines with eight GPUs each and a shared output_dir. On each, add --machine_rank 0 or 1, and the address of
# the first as --main_process_ip.
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 2
num_processes: 16
main_process_port: 29500
rdzv_backend: static
same_network: true
mixed_precision: bf16
