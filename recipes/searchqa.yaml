# EnvRL with GiGPO on NQ and HotpotQA. First: gymverse data searchqa, and start Search-R1's retriever on port 8000.
extends: common/verl_agent.yaml
model: Qwen/Qwen2.5-3B-Instruct
envs:
  - id: GymVerse/SearchQA-v0
    kwargs: &search
      strict: true
      retriever_url: http://127.0.0.1:8000/retrieve
      max_observation_tokens: 500  # as in Search-R1
      tokenizer: Qwen/Qwen2.5-3B-Instruct
eval_envs: [{id: GymVerse/SearchQA-v0, kwargs: {<<: *search, split: test}}]
output_dir: runs/searchqa

advantage: gigpo
gigpo_similarity: 0.9
episodes_per_rollout: 1280
num_generations: 5
steps_per_update: 512
history_length: 4
max_prompt_tokens: 4096
reply_format: Then give one search or one answer, and not both.
warmup_steps: 0.1
lr_scheduler_type: constant_with_warmup
invalid_action_penalty: 0.01
beta: 0.001
sp_coef: 0.2
id_coef: 0.2
eval_episodes: 512  # a sample; gymverse eval plays all seven sets
eval_temperature: 0
