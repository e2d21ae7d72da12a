"""Fine-tune a model on the logic environments with LoRA, as a TRL script: python examples/train_logic.py"""

from peft import LoraConfig

from envrl_trl import EnvRLConfig, EnvRLTrainer

trainer = EnvRLTrainer(
    model="Qwen/Qwen2.5-1.5B-Instruct",
    envs=["GymVerse/Logic-v0"],
    eval_envs=["GymVerse/Logic-v0", "GymVerse/Algo-v0"],
    args=EnvRLConfig(output_dir="runs/logic-lora", num_rollouts=150, learning_rate=1e-5, use_vllm=True),
    peft_config=LoraConfig(r=16, target_modules="all-linear", task_type="CAUSAL_LM"),
)
trainer.train()
trainer.save_model()
