import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from envrl_trl.batching import attention, logits
from envrl_trl.batching.attention import ancestors
from envrl_trl.batching.logits import Filters, Scoring
from envrl_trl.batching.packing import pack, share_out
from envrl_trl.batching.passes import Row, plan_passes
from envrl_trl.inference import sampling
from envrl_trl.inference.agent import Request
from envrl_trl.inference.sampling import TransformersSampler
from tests.envrl_trl.reference import filtered
from tests.envrl_trl.tiny import make_model, row_log_probs

SEQUENCES = st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=7).map(tuple), min_size=1, max_size=12)
PROMPTS = [(1, 5, 6, 7, 8), (1, 5, 6), (9,), (1, 5, 6), (1, 5, 20, 21, 22, 23, 24, 25, 26, 27), (1, 5, 6, 7, 9)]


@given(SEQUENCES, st.integers(0, 40))
def test_each_token_sees_exactly_its_own_row(sequences, limit):
    trees = pack(sequences, list(map(len, sequences)), limit)
    assert sorted(index for tree in trees for index in tree.members) == list(range(len(sequences)))
    for tree in trees:
        own = [sequences[index] for index in tree.members]
        assert len(tree.tokens) == len({sequence[:end] for sequence in own for end in range(1, len(sequence) + 1)})
        assert len(tree.tokens) <= limit or tree.is_chain
        mask = ancestors(torch.tensor(tree.ends), torch.arange(len(tree.ends)))
        for sequence, path in zip(own, tree.tails, strict=True):
            for position, node in enumerate(path):
                assert (tree.tokens[node], tree.positions[node]) == (sequence[position], position)
                assert mask[node].nonzero()[:, 0].tolist() == path[: position + 1]


@given(SEQUENCES, st.integers(0, 40), st.integers(1, 3))
def test_a_conversation_is_computed_once_whatever_the_limit_and_the_processes(endings, limit, processes):
    conversations = [(number, *ending) for number, ending in enumerate(endings)]
    rows = [Row(whole[:end], whole[end : end + 1]) for whole in conversations for end in range(1, len(whole))]
    computed = sum(len(one.tree.tokens) for plan in plan_passes(rows, limit, processes) for one in plan)
    assert computed == sum(map(len, endings))


def test_rows_at_different_temperatures_can_share_a_node():
    model = make_model()
    rows = [Row((1, 5), (6, 7), 0.5), Row((1, 5), (6, 8)), Row((1,), (5, 6), 2.0)]
    ((one,),) = plan_passes(rows, 100)
    with one.run(model, model, Scoring(in_chunks=True)) as scores:
        log_probs, entropies, _ = scores
    expected = [row_log_probs(model, row.prompt, row.target, row.temperature) for row in one.rows]
    torch.testing.assert_close(log_probs, torch.cat(expected))
    first = model(torch.tensor([[1]])).logits[0, 0]
    torch.testing.assert_close(entropies[0], torch.distributions.Categorical(logits=first / 2).entropy())


def sampler(model, **options):
    usual = {"stop_ids": range(0, 99, 6), "max_tokens": 6, "temperature": 0, "tokens_per_pass": 4}
    made = TransformersSampler(model=model.eval(), **usual | options)
    return lambda prompts, seeds, episodes=None: made.sample(list(map(Request, prompts, seeds, episodes or seeds)))


@pytest.mark.parametrize("tokens_per_pass", [1, 4, 100])
@pytest.mark.parametrize(
    ("kind", "changes"), [("llama", {}), ("gpt2", {}), ("mistral", {"sliding_window": 3}), ("bloom", {})]
)
def test_greedy_replies_are_those_of_each_prompt_alone(kind, changes, tokens_per_pass):
    model = make_model(kind, **changes, initializer_range=0.3)
    model.generation_config.repetition_penalty = 0.2
    completions = sampler(model, tokens_per_pass=tokens_per_pass)(PROMPTS, "abcdef")
    for prompt, completion in zip(PROMPTS, completions, strict=True):
        expected = []
        while len(expected) < 6 and (not expected or expected[-1] % 6):
            expected.append(model(torch.tensor([[*prompt, *expected]])).logits[0, -1].argmax().item())
        assert completion.ids == tuple(expected)
    assert len({len(completion.ids) for completion in completions}) > 1


@pytest.mark.parametrize(("kind", "changes"), [("llama", {}), ("bloom", {})])
def test_samples_follow_the_whole_distribution_and_the_seed(kind, changes):
    model = make_model(kind, **changes)
    model.generation_config.update(do_sample=True, top_k=2, min_p=0.9)
    options = {"temperature": 0.5, "max_tokens": 1, "tokens_per_pass": 1000}
    drawn, again, other = (
        sampler(model, **options)([(1, 5)] * 4000, [f"{seed}{n}" for n in range(4000)]) for seed in "aab"
    )
    assert drawn == again != other
    shares = torch.tensor([completion.ids[0] for completion in drawn]).bincount(minlength=99) / len(drawn)
    expected = (model(torch.tensor([[1, 5]])).logits[0, -1] / 0.5).softmax(-1)
    assert (shares - expected).abs().sum() < 0.15


@pytest.mark.parametrize("room", [1000, 40, 1])
def test_a_later_turn_reads_only_what_is_new_and_replies_as_if_afresh(monkeypatch, room):
    monkeypatch.setattr(sampling, "tokens_that_fit", lambda model: room)
    model, read = make_model(initializer_range=0.3), []
    model.model.embed_tokens.register_forward_hook(lambda module, inputs, output: read.append(inputs[0].numel()))
    remembering = sampler(model, temperature=1, tokens_per_pass=100)
    prompts = [prompt + reply.ids for prompt, reply in zip(PROMPTS, remembering(PROMPTS, "abcdef"), strict=True)]
    # The episodes come back at different times, one with its history rewritten.
    for episodes, new in [("ae", 2 * 3), ("c", 3), ("bdf", 3 * 3), ("a", 4)]:
        later = [(*prompts["abcdef".index(name)], 30, ord(name) - 50) for name in episodes]
        later = [(1, 5, 6, 40, 41, 42, 43)] if episodes == "a" else later
        read.clear()
        replies = remembering(later, episodes.upper(), episodes)
        assert read[0] == new or room < 1000
        for prompt, seed, reply in zip(later, episodes.upper(), replies, strict=True):
            (alone,) = sampler(model, temperature=1)([prompt], [seed])
            assert (reply.ids, reply.log_probs) == (alone.ids, pytest.approx(alone.log_probs, abs=1e-4))


@given(SEQUENCES, st.integers(1, 5))
def test_each_process_gets_its_share_of_the_tokens(sequences, parts):
    shares = share_out(sequences, parts, is_packed=False, merges=False)
    assert sorted(index for share in shares for index in share) == list(range(len(sequences)))
    even = sum(map(len, sequences)) / parts
    assert all(abs(sum(len(sequences[index]) for index in share) - even) <= 7 + 1 for share in shares)


def test_blocks_skip_what_no_query_sees_and_logits_come_in_chunks(monkeypatch):
    monkeypatch.setattr(attention, "_CPU_BLOCK", 10)
    monkeypatch.setattr(logits, "CHUNK", 7)
    model, widths, heights = make_model(), [], []
    attend, project = attention.scaled_dot_product_attention, model.lm_head.forward
    monkeypatch.setattr(
        attention,
        "scaled_dot_product_attention",
        lambda q, k, v, **o: widths.append(k.shape[2]) or attend(q, k, v, **o),
    )
    model.lm_head.forward = lambda hidden: heights.append(len(hidden)) or project(hidden)
    ((one,),) = plan_passes([Row((1, 2, 3, first), tuple(range(10))) for first in range(20)], 1000)
    with one.run(model, model, Scoring(in_chunks=True)) as (log_probs, *_):
        assert (len(one.tree.tokens), max(widths), max(heights)) == (203, 20, 7)
    torch.testing.assert_close(log_probs, torch.cat([row_log_probs(model, row.prompt, row.target) for row in one.rows]))


@pytest.mark.filterwarnings("ignore:flex_attention called without")
def test_flex_attention_gives_the_same_forward_pass(monkeypatch):
    """On a CPU it has no backward pass. Uncompiled, torch's plain implementation reads the same block mask."""
    monkeypatch.setattr("transformers.integrations.flex_attention.is_torchdynamo_compiling", lambda: True)
    model = make_model(attn_implementation="flex_attention").eval()
    ((one,),) = plan_passes([Row((1, 2, 3, first), tuple(range(10))) for first in range(20)], 1000)
    with torch.no_grad(), one.run(model, model, Scoring(in_chunks=True)) as (log_probs, *_):
        expected = [row_log_probs(make_model(), row.prompt, row.target) for row in one.rows]
    torch.testing.assert_close(log_probs, torch.cat(expected))


@pytest.mark.parametrize("kind", ["llama", "bloom"])
@pytest.mark.parametrize("filters", [Filters(top_k=3), Filters(top_p=0.3), Filters(0.5, 20, 0.8)], ids=str)
def test_filters_keep_what_those_of_transformers_keep(kind, filters):
    model = make_model(kind, initializer_range=0.3)
    expected = filtered(model(torch.tensor([[1, 5]])).logits[0, -1:] / 0.7, filters).softmax(-1)[0]
    options = {"temperature": 0.7, "max_tokens": 1, "tokens_per_pass": 1000, "filters": filters}
    drawn = sampler(model, **options)([(1, 5)] * 2000, list(map(str, range(2000))))
    shares = torch.tensor([completion.ids[0] for completion in drawn]).bincount(minlength=99) / len(drawn)
    assert (shares > 0).tolist() == (expected > 0).tolist()
    assert (shares - expected).abs().sum() < 0.1
