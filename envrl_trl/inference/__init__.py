"""A local model as an agent, through Transformers or vLLM. Training and evaluation share it."""
