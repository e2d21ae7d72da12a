"""A model with a real chat template for tools, wired to answer anything with one of a few tool calls."""

import json
from importlib.resources import files

import torch

from tests.envrl_trl.tiny import make_model, make_tokenizer


def save_tool_caller(folder, calls):
    texts = [f"<tool_call>\n{json.dumps(call)}\n</tool_call>" for call in calls]
    tokenizer = make_tokenizer(files("trl").joinpath("chat_templates/qwen2_5.jinja").read_text(), texts)
    tokenizer.add_special_tokens({"eos_token": "<|im_end|>", "pad_token": "<|end|>", "bos_token": "<|im_start|>"})
    ids, end = tokenizer.convert_tokens_to_ids(texts), tokenizer.eos_token_id
    model = make_model("qwen3", vocab_size=len(tokenizer), eos_token_id=end, head_dim=16, max_position_embeddings=8192)
    with torch.no_grad():
        # The layers add nothing, so the next token depends on the last alone: the end after a call, else a call.
        for name, weight in model.named_parameters():
            if name.endswith(("o_proj.weight", "down_proj.weight", "embed_tokens.weight", "lm_head.weight")):
                weight.zero_()
        model.model.embed_tokens.weight[:, 0] = 1
        model.model.embed_tokens.weight[ids, 0] = -1
        model.lm_head.weight[ids, 0], model.lm_head.weight[end, 0] = 5, -5
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)
