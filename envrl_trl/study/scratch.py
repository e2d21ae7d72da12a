"""A small random model with a tokenizer of its own, so that a whole run takes minutes on one core."""

import string
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from random import Random
from typing import Any

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

from gymverse_envs import Episode, Prompt, UsageError
from gymverse_envs.agents.game import Game, Reply
from gymverse_envs.agents.players import RandomPlayer, SolverPlayer, has_solver
from gymverse_envs.agents.rollouts import TRAINING_SEEDS, play_out
from gymverse_envs.agents.sources import Source

_END, _START, _UNKNOWN = "<|end|>", "<|start|>", "<|unknown|>"
_TEMPLATE = "{% for m in messages %}{{ m.content }}{% endfor %}{% if add_generation_prompt %}<|start|>{% endif %}"
_PHRASES = (
    *("<action>", "</action>", "<observation>", "</observation>", "Observation:", "Action:"),
    *("Next observation:", "Possible actions:", "Predict what follows, in <observation></observation> tags."),
    *("Name the action that led there, in <action></action> tags.", Prompt.reply_format),
)
_EPISODES = 60
_HEAD_WIDTH = 16


def check_shape(shape: Mapping[str, int]) -> None:
    if shape.keys() != {"width", "layers"} or shape["width"] % _HEAD_WIDTH:
        raise UsageError(f"scratch needs layers, and a width that is a multiple of {_HEAD_WIDTH}.")


def save_scratch_model(folder: Path, sources: Sequence[Source], seed: int, width: int, layers: int) -> None:
    tokenizer = _tokenizer(sources)
    config = LlamaConfig(
        vocab_size=len(tokenizer),
        hidden_size=width,
        intermediate_size=2 * width,
        num_hidden_layers=layers,
        num_attention_heads=width // _HEAD_WIDTH,
        rope_parameters={"rope_type": "default", "rope_theta": 100.0},
        initializer_range=width**-0.5 / 2,
        max_position_embeddings=4096,
        tie_word_embeddings=True,
        eos_token_id=tokenizer.eos_token_id,
        bos_token_id=None,
    )
    with torch.random.fork_rng([]):
        torch.manual_seed(seed)
        LlamaForCausalLM(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def _tokenizer(sources: Sequence[Source]) -> Any:
    """Words are tokens. So are the opening lines that never change, which tell such a model only where it is."""
    words: Counter[str] = Counter()
    phrases = list(_PHRASES)
    splitter = pre_tokenizers.Whitespace()
    for source in sources:
        episodes = _samples(source)
        fixed = _shared_lines([episode.task for episode in episodes])
        phrases += [fixed] if fixed else []
        for episode in episodes:
            turns = (f"{step.observation} {step.action}" for step in episode.steps)
            text = " ".join([*turns, episode.final_observation]).removeprefix(fixed)
            words.update({word for word, _ in splitter.pre_tokenize_str(text)})
    letters = string.printable[:94]
    common = sorted(word for word, count in words.items() if count > 2 and not any(map(str.isdigit, word)))
    pieces = dict.fromkeys([_END, _START, _UNKNOWN, *letters, *(f"##{letter}" for letter in letters), *common])
    backend = Tokenizer(models.WordPiece({piece: number for number, piece in enumerate(pieces)}, unk_token=_UNKNOWN))
    backend.pre_tokenizer, backend.decoder = splitter, decoders.WordPiece(cleanup=False)
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=backend, eos_token=_END, bos_token=_START, unk_token=_UNKNOWN, chat_template=_TEMPLATE
    )
    tokenizer.add_tokens(phrases)
    return tokenizer


def _samples(source: Source) -> list[Episode]:
    """Good play, and for the words of refusals and defeats, its moves sent at random."""
    seeds, rng = TRAINING_SEEDS[:_EPISODES], Random(0)
    player = SolverPlayer() if has_solver(source) else RandomPlayer()
    games = list(play_out((Game(source, seed, source.complexity) for seed in seeds), player, 1))
    moves = [step.action for game in games for step in game.episode.steps]
    for seed in seeds:
        games.append(game := Game(source, seed, source.complexity).start())
        while not game.over:
            game.take(Reply(" ".join(rng.choice(moves).split()[: rng.choice((0, 1, None, None, None))])))
    return [game.episode for game in games]


def _shared_lines(texts: Sequence[str]) -> str:
    shared = []
    for lines in zip(*(text.split("\n") for text in texts), strict=False):
        if len(set(lines)) > 1:
            break
        shared.append(lines[0])
    return "\n".join(shared)
