"""The tokenizer of a model made on the spot, from sample episodes of its environments.

Words are tokens, and so is what lies between two words, unless it is one space. Then a name is the same token wherever
it stands. Wording that never changes is one token, since it tells such a model only where it is.
"""

import re
import string
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice
from random import Random
from typing import Any

from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers
from transformers import PreTrainedTokenizerFast

from envrl_trl.batching.packing import shared_length
from gymverse_envs import Episode, Prompt
from gymverse_envs.agents import ErringAgent, RandomAgent, SolverAgent, has_solver
from gymverse_envs.rollout import TRAINING_SEEDS, Agent, EnvPool, EpisodeSpec, Reply, Trajectory, play_episodes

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
_BENCHMARK_EPISODES = 1000
_ROWS = 2000
_WORD = re.compile(r"\w+")
_SPLITTER = pre_tokenizers.Sequence(
    [pre_tokenizers.Split(Regex(r"(?<=\w) (?=\w)"), "removed"), pre_tokenizers.Split(Regex(r"\w+"), "isolated")]
)


def make_tokenizer(pools: Sequence[EnvPool]) -> PreTrainedTokenizerFast:
    if all(pool.is_benchmark for pool in pools):
        return _for_benchmarks(pools)
    words: Counter[str] = Counter()
    phrases = []
    for pool in pools:
        if tasks := pool.task_set:  # its answers are among its columns, if anywhere
            words.update(_pieces(str(value) for row in islice(tasks.rows, _ROWS) for value in row.values()))
            continue
        episodes = _samples(pool)
        fixed = _shared_lines([episode.task for episode in episodes])
        phrases += [fixed] if fixed else []
        for episode in episodes:
            words.update(_pieces(text.removeprefix(fixed) for text in _texts(episode)))
    common = [word for word, count in words.items() if count > 2 and not any(map(str.isdigit, word))]
    return _assemble("".join(words), common, phrases, None)


def _for_benchmarks(pools: Sequence[EnvPool]) -> PreTrainedTokenizerFast:
    """Their observations are wordy. So letter case and the mark between a list's items are dropped, and each stretch
    of wording between two names is one token.
    """
    played: list[Trajectory] = []
    for pool in pools:
        tasks = Random(0).sample(range(pool.num_tasks), min(pool.num_tasks, _BENCHMARK_EPISODES))
        waiting = (
            Trajectory(EpisodeSpec(pool, seed, 0, task)) for seed, task in zip(TRAINING_SEEDS, tasks, strict=False)
        )
        played += play_episodes(waiting, ErringAgent(0.1) if has_solver(pool) else RandomAgent())
    turns = (turn for one in played for turn in zip(one.episode.steps, one.replies, strict=True))
    actions = {step.action for step, reply in turns if step.valid and not reply.is_mistake}
    actions |= {action for one in played for offered in one.admissible_actions for action in offered}
    by_verb = defaultdict(list)
    for action in sorted(map(str.lower, actions)):
        by_verb["".join(_WORD.findall(action)[:1])].append(action)
    names: set[str] = set()
    for alike in by_verb.values():
        used = [set(_WORD.findall(action)) for action in alike]
        names |= set.union(*used) - set.intersection(*used)

    texts = [text.lower() for one in played for text in (one.episode.task, *_texts(one.episode))]
    stretches = _stretches(texts, names)
    ((mark, count),) = stretches.most_common(1) or [("", 0)]
    steps: list[Any] = [normalizers.Lowercase()]
    if count > len(texts) / 2 and not any(mark in action for action in actions):
        steps.append(normalizers.Replace(mark, " "))
        stretches = _stretches(texts := [text.replace(mark, " ") for text in texts], names)
    phrases = [text for text, count in stretches.most_common() if count > len(played) / 50]
    openings = (re.sub(r"\w*$", "", alike[0][: shared_length(alike[0], alike[-1])]) for alike in by_verb.values())
    phrases += [f"<action>{opening}" for opening in openings if opening]
    words = _pieces(dict.fromkeys(texts))
    return _assemble("".join(words), words | names, phrases, normalizers.Sequence(steps))


def _stretches(texts: Iterable[str], names: set[str]) -> Counter[str]:
    """The wording between names. Each stretch ends before a word, so that it never takes in the start of one."""
    found: Counter[str] = Counter()
    for text, count in Counter(texts).items():
        for stretch in _WORD.sub(lambda word: "\0" if word[0] in names else word[0], text).split("\0"):
            if _WORD.search(stretch := re.sub(r"\w+$", "", stretch)):
                found[stretch] += count
    return found


def _texts(episode: Episode) -> list[str]:
    return [episode.final_observation, *(text for step in episode.steps for text in (step.observation, step.action))]


def _pieces(texts: Iterable[str]) -> set[str]:
    return {piece for text in texts for piece, _ in _SPLITTER.pre_tokenize_str(text)}


def _assemble(seen: str, words: Iterable[str], phrases: Sequence[str], normalizer: Any) -> PreTrainedTokenizerFast:
    """Any other word is spelled in the letters that were `seen`."""
    letters = sorted({*string.printable, *seen} - {_GOES_ON, _WORD_START})
    pieces = dict.fromkeys([_END, _START, _UNKNOWN, *letters, *(_GOES_ON + one for one in letters), *sorted(words)])
    vocabulary = {piece: number for number, piece in enumerate(pieces)}
    backend = Tokenizer(
        models.WordPiece(
            vocabulary, unk_token=_UNKNOWN, continuing_subword_prefix=_GOES_ON, max_input_chars_per_word=500
        )
    )
    backend.pre_tokenizer = _SPLITTER
    backend.normalizer = normalizer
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
    tokenizer.add_tokens([*_PHRASES, *phrases])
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
