import pickle

import gymnasium as gym
import pytest
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from gymverse_envs import UsageError
from gymverse_envs.benchmarks.searchqa.cutting import TokenLimit
from tests.benchmark_data import SEARCHQA, write_quiz


@pytest.fixture
def by_bytes(tmp_path):
    """A folder with a tokenizer that has a token for each byte."""
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokenizer = Tokenizer(models.BPE({letter: index for index, letter in enumerate(alphabet)}, []))
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    return tmp_path


def found(folder, **arguments):
    env = gym.make(SEARCHQA, **write_quiz(folder), **arguments)
    env.reset(options={"task": 1})
    return pickle.loads(pickle.dumps(env)).step("<search>Marlowe</search>")[0]


def test_a_search_is_cut_to_the_limit(by_bytes):
    whole = found(by_bytes)
    for limit in range(30, len(whole.encode()) + 2):
        shown = found(by_bytes, max_observation_tokens=limit, tokenizer=by_bytes)
        assert shown == whole.encode()[:limit].decode(errors="ignore")


def test_a_limit_needs_a_tokenizer_that_loads(tmp_path):
    with pytest.raises(UsageError, match="together with the tokenizer"):
        found(tmp_path, max_observation_tokens=500)
    with pytest.raises(UsageError, match="cannot be loaded"):
        TokenLimit.of(500, tmp_path).cut("text")
