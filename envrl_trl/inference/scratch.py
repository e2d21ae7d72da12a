"""A small random model with a tokenizer of its own, made on the spot, so that a whole run takes minutes on a CPU."""

import re
import string
from collections import Counter
from collections.abc import Mapping, Sequence
from random import Random
from typing import Any

import torch
from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers
from transformers import PreTrainedTokenizerFast, Qwen3Config, Qwen3ForCausalLM

from gymverse_envs import Episode, Prompt, UsageError
from gymverse_envs.agents.scripted import RandomAgent, SolverAgent, has_solver
from gymverse_envs.rollout.loop import TRAINING_SEEDS, Agent, play_episodes
from gymverse_envs.rollout.pools import EnvPool
from gymverse_envs.rollout.replies import Reply
from gymverse_envs.rollout.trajectory import EpisodeSpec, Trajectory

PREFIX = "scratch:"
_END, _START, _UNKNOWN = "<|end|>", "<|start|>", "<|unknown|>"
_TEMPLATE = (
    "{% for m in messages %}{% if m.role == 'assistant' %}<|start|>{{ m.content }}<|end|>"
    "{% else %}{{ m.content }}{{ '\\n' if m.role == 'system' }}{% endif %}{% endfor %}"
    "{% if add_generation_prompt %}<|start|>{% endif %}"
)
_PHRASES = (
    *("<action>", "</action>", "<observation>", "</observation>", "\nObservation: ", "\nAction: "),
    *("\nNext observation: ", "\nPossible actions: ", "\nPredict what follows, in <observation></observation> tags."),
    *("\nName the action that led there, in <action></action> tags.", f"\n{Prompt.reply_format}"),
)
_GOES_ON, _WORD_START = "\u2025", "\x01"
_EPISODES = 60
_HEAD_WIDTH = 16
_MOST_WIDTH, _MOST_LAYERS = 2048, 48


def read_shape(name: str) -> dict[str, int]:
    if not (match := re.fullmatch(r"\s*([0-9]{1,9})\s*x\s*([0-9]{1,9})\s*", name[len(PREFIX) :], re.IGNORECASE)):
        raise UsageError(f"Write a model made on the spot as {PREFIX}WIDTHxLAYERS, such as {PREFIX}64x2, not {name!r}.")
    check_shape(shape := {"width": int(match[1]), "layers": int(match[2])})
    return shape


def check_shape(shape: Mapping[str, int]) -> None:
    widths, layers = range(_HEAD_WIDTH, _MOST_WIDTH + 1, _HEAD_WIDTH), range(1, _MOST_LAYERS + 1)
    if shape.get("width", 0) not in widths or shape.get("layers", 0) not in layers:
        raise UsageError(
            f"scratch needs layers, and a width that is a multiple of {_HEAD_WIDTH}: "
            f"at most {_MOST_LAYERS} and {_MOST_WIDTH}."
        )


def make_scratch_model(pools: Sequence[EnvPool], seed: int, width: int, layers: int) -> tuple[Any, Any]:
    """The model and its tokenizer, which are the same for the same arguments."""
    tokenizer = _tokenizer(pools)
    config = Qwen3Config(
        vocab_size=len(tokenizer),
        hidden_size=width,
        intermediate_size=2 * width,
        num_hidden_layers=layers,
        num_attention_heads=width // _HEAD_WIDTH,
        num_key_value_heads=width // _HEAD_WIDTH,
        head_dim=_HEAD_WIDTH,
        rope_parameters={"rope_type": "default", "rope_theta": 100.0},
        initializer_range=width**-0.5 / 3,
        max_position_embeddings=4096,
        tie_word_embeddings=True,
        eos_token_id=tokenizer.eos_token_id,
        bos_token_id=tokenizer.bos_token_id,
    )
    with torch.random.fork_rng([]):
        torch.manual_seed(seed)
        return Qwen3ForCausalLM(config), tokenizer


def _tokenizer(pools: Sequence[EnvPool]) -> Any:
    """Words are tokens, and so is what lies between two words, unless it is one space. Then a name is the same token
    wherever it stands. The opening lines that never change are one token: they tell such a model only where it is.
    """
    splitter = pre_tokenizers.Sequence(
        [pre_tokenizers.Split(Regex(r"(?<=\w) (?=\w)"), "removed"), pre_tokenizers.Split(Regex(r"\w+"), "isolated")]
    )
    words: Counter[str] = Counter()
    phrases = list(_PHRASES)
    for pool in pools:
        episodes = _samples(pool)
        fixed = _shared_lines([episode.task for episode in episodes])
        phrases += [fixed] if fixed else []
        for episode in episodes:
            texts = [
                episode.final_observation,
                *(text for step in episode.steps for text in (step.observation, step.action)),
            ]
            words.update({word for text in texts for word, _ in splitter.pre_tokenize_str(text.removeprefix(fixed))})
    letters = sorted({*string.printable, *"".join(words)} - {_GOES_ON, _WORD_START})
    common = sorted(word for word, count in words.items() if count > 2 and not any(map(str.isdigit, word)))
    pieces = dict.fromkeys([_END, _START, _UNKNOWN, *letters, *(_GOES_ON + letter for letter in letters), *common])
    vocabulary = {piece: number for number, piece in enumerate(pieces)}
    backend = Tokenizer(
        models.WordPiece(
            vocabulary, unk_token=_UNKNOWN, continuing_subword_prefix=_GOES_ON, max_input_chars_per_word=500
        )
    )
    backend.pre_tokenizer = splitter
    backend.decoder = decoders.Sequence(
        [
            decoders.Replace(Regex(r"\A(?=\w)"), _WORD_START),
            decoders.Replace(_GOES_ON, ""),
            decoders.Fuse(),
            decoders.Replace(Regex(rf"(?<=\w){_WORD_START}"), " "),
            decoders.Replace(_WORD_START, ""),
        ]
    )
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=backend, eos_token=_END, bos_token=_START, unk_token=_UNKNOWN, chat_template=_TEMPLATE
    )
    tokenizer.add_tokens(phrases)
    return tokenizer


class _Babbler(Agent):
    """Sends moves, or their beginnings, at random."""

    def __init__(self, moves: Sequence[str]) -> None:
        self._moves = moves or [""]

    def replies(self, trajectories: Sequence[Trajectory]) -> list[Reply]:
        generators = (Random(f"{one.episode.seed}/{len(one.replies)}") for one in trajectories)
        return [
            Reply(" ".join(rng.choice(self._moves).split()[: rng.choice((0, 1, None, None, None))]))
            for rng in generators
        ]


def _samples(pool: EnvPool) -> list[Episode]:
    """Good play, and for the words of refusals and defeats, its moves sent at random."""

    def played(agent: Agent) -> list[Episode]:
        waiting = (Trajectory(EpisodeSpec(pool, seed, pool.complexity)) for seed in TRAINING_SEEDS[:_EPISODES])
        return [trajectory.episode for trajectory in play_episodes(waiting, agent)]

    good = played(SolverAgent() if has_solver(pool) else RandomAgent())
    return good + played(_Babbler([step.action for episode in good for step in episode.steps]))


def _shared_lines(texts: Sequence[str]) -> str:
    shared = []
    for lines in zip(*(text.split("\n") for text in texts), strict=False):
        if len(set(lines)) > 1:
            break
        shared.append(lines[0])
    return "\n".join(shared)
