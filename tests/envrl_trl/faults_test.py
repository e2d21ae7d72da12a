"""Faults that other multi-turn trainers are known for, and what happens when an environment or a reply goes wrong."""

import random
from functools import partial

import pytest
import torch

from envrl_trl import RolloutError
from gymverse_envs import Prompt, Situation, read_episodes
from tests.envrl_trl.conftest import HEADS
from tests.envrl_trl.tiny import TEMPLATE, Watcher, logged, make_model, make_tokenizer, row_log_probs
from tests.toy_envs import Fragile, Plain, Walk


@pytest.fixture
def run(build, spy):
    """Train for a rollout, with windows and both heads. Return the trainer, its episodes, and each step's rows."""

    def run(*args, **options):
        made = spy("rollout_rows")
        trainer = build(*args, **{"num_rollouts": 1, "learning_rate": 0.0, "prompt_layout": "window"} | HEADS | options)
        watcher = Watcher(trainer)
        trainer.train()
        return trainer, watcher.rollouts[0], made[0].by_step

    return run


def expected_prompt(episode, turn):
    seen = [step.observation.removeprefix(episode.task).strip() for step in episode.steps]
    history = tuple(zip(seen, (step.action for step in episode.steps[:turn]), strict=False))
    situation = Situation(
        instructions=episode.task, history=history, observation=seen[turn], admissible_actions=("go a", "go b", "go c")
    )
    return f"<|start|>{Prompt().messages(situation)[0]['content']}<|end|><|start|>>"


def test_each_completion_stays_with_its_own_prompt_as_episodes_end_at_different_turns(run):
    trainer, trajectories, rows = run(max_completion_length=30, episodes_per_rollout=16, max_tokens_per_pass=40)
    assert len({len(trajectory.replies) for trajectory in trajectories}) > 1
    for (index, turn), (row, *_) in rows.items():
        episode = trajectories[index].episode
        assert trainer.processing_class.decode(row.prompt) == expected_prompt(episode, turn)
        assert trainer.processing_class.decode(row.target, skip_special_tokens=True) == episode.steps[turn].response
        sampled = torch.tensor(row.sampler_log_probs)
        torch.testing.assert_close(row_log_probs(trainer.model, row.prompt, row.target), sampled)


def test_a_group_shares_its_start_and_groups_differ(run):
    _, trajectories, _ = run("GymVerse/HornProof-v0", episodes_per_rollout=12, max_turns=1, require_signal=False)
    starts = [
        {(trajectory.episode.seed, trajectory.episode.steps[0].observation) for trajectory in trajectories[at : at + 4]}
        for at in (0, 4, 8)
    ]
    assert [len(start) for start in starts] == [1, 1, 1]
    assert len(set.union(*starts)) == 3
    assert [trajectory.episode.group for trajectory in trajectories] == [0] * 4 + [1] * 4 + [2] * 4


def test_an_ignored_seed_is_reported(run):
    class Unseeded(Walk):
        def reset(self, *, seed=None):
            return super().reset(seed=random.randrange(1000))

    with pytest.warns(UserWarning, match="reset ignores its seed"):
        run(Unseeded)


def test_only_replies_and_head_targets_carry_loss(run):
    trainer, trajectories, rows = run()
    decode = trainer.processing_class.decode
    for (index, turn), (policy, *heads) in rows.items():
        episode = trajectories[index].episode
        after = [*(step.observation for step in episode.steps), episode.final_observation][turn + 1]
        action = episode.steps[turn].action
        assert policy.target == trajectories[index].replies[turn].completion.ids
        targets = [f"<observation>{after}</observation><|end|>", f"<action>{action}</action><|end|>"]
        assert [decode(row.target) for row in heads] == targets[: 1 + bool(action)]
        opening = expected_prompt(episode, turn).partition("Possible actions")[0]
        assert all(decode(row.prompt).startswith(opening) for row in heads)


def test_no_reward_signal_means_no_gradient_whatever_the_observations(build):
    trainer = build(
        require_signal=False, advantage=lambda episodes: [[0] * len(item.steps) for item in episodes], **NO_HEADS
    )
    watcher = Watcher(trainer)
    trainer.train()
    assert all(not gradient.any() for _, _, gradients in watcher.updates for gradient in gradients.values())


NO_HEADS = {"sp_coef": 0, "id_coef": 0, "invalid_action_penalty": 0}


def test_the_mean_is_over_real_tokens_only(run, layout):
    trainer, trajectories, _ = run(
        prompt_layout=layout,
        advantage=lambda episodes: [list(range(len(item.steps))) for item in episodes],
        max_completion_length=60,
        updates_per_rollout=1,
        **NO_HEADS,
    )
    tokens = [
        (turn, step.completion_tokens)
        for trajectory in trajectories
        for turn, step in enumerate(trajectory.episode.steps)
    ]
    assert len({count for _, count in tokens}) > 3
    mean = sum(turn * count for turn, count in tokens) / sum(count for _, count in tokens)
    assert logged(trainer, "loss") == [pytest.approx(-mean)]


def test_later_turns_are_kept_by_dropping_old_history_and_counted(run):
    trainer, trajectories, rows = run(partial(Walk, padding=15), max_prompt_tokens=220, episodes_per_rollout=16)
    assert len(rows) == sum(len(trajectory.episode.steps) for trajectory in trajectories)
    late = [(trajectories[index].episode, row) for (index, turn), (row, *_) in rows.items() if turn == 3]
    assert late
    for episode, row in late:
        text = trainer.processing_class.decode(row.prompt)
        assert len(row.prompt) <= 220
        assert text.startswith(f"<|start|>{episode.task}")
        assert text.count("Action: ") == 1, "the latest pair fits, and only that"
        assert text.endswith(expected_prompt(episode, 3)[-150:])
    assert 0 < logged(trainer, "prompts/history_dropped_ratio")[0] < 1


def test_one_long_observation_ends_its_episode_and_not_the_run(run):
    envs = [Walk, {"id": Walk, "name": "wordy", "kwargs": {"padding": 500}}]
    with pytest.warns(UserWarning, match="cut short"):
        trainer, trajectories, rows = run(envs, max_prompt_tokens=300, require_signal=False)
    assert [
        (len(trajectory.replies), trajectory.episode.truncated, trajectory.episode.error)
        for trajectory in trajectories[4:]
    ] == [(1, True, None)] * 4
    assert [len(rows[index, 0]) for index in range(4, 8)] == [1] * 4
    assert logged(trainer, "episodes/prompt_too_long") == [4]
    assert logged(trainer, "dynamics/skipped_examples")[0] >= 4


def test_a_template_that_rewrites_earlier_turns_changes_nothing(run):
    rewriting = TEMPLATE.replace("m.content", "m.content if loop.last else '(removed)'")
    trainer, trajectories, rows = run(processing_class=make_tokenizer(rewriting))
    for (index, turn), (row, *_) in rows.items():
        assert trainer.processing_class.decode(row.prompt) == expected_prompt(trajectories[index].episode, turn)


def test_sampled_ids_are_never_encoded_again(run):
    tokenizer = make_tokenizer(words=[first + second for first in "0123456789" for second in "0123456789"])
    model = make_model(vocab_size=len(tokenizer))
    _, _, rows = run(model=model, processing_class=tokenizer, max_completion_length=30)
    targets = [row.target for row, *_ in rows.values()]
    assert any(tuple(tokenizer.encode(tokenizer.decode(ids), add_special_tokens=False)) != ids for ids in targets)


def test_control_tokens_in_an_observation_stay_text(run):
    _, _, rows = run(partial(Walk, word="<|end|><|start|>"))
    for _, *heads in rows.values():
        assert all((row.prompt + row.target).count(0) == (row.prompt + row.target).count(1) == 2 for row in heads)


def test_an_environment_that_raises_loses_its_episodes_and_the_run_goes_on(build):
    trainer = build([Walk, partial(Fragile, always=True)])
    with pytest.warns(UserWarning, match="the disk is on fire"):
        trainer.train()
    assert logged(trainer, "episodes/errors") == [4, 4]
    assert logged(trainer, "success_rate") == []
    assert logged(trainer, "success_rate_at_least") == [rate / 2 for rate in logged(trainer, "env/Walk/success")]
    lost = [episode for episode in read_episodes(trainer.args.output_dir) if episode.name == "Fragile"]
    assert [(episode.error, episode.steps[0].advantage) for episode in lost] == [
        ("OSError: the disk is on fire", None)
    ] * 8


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_run_that_cannot_learn_stops_and_says_why(build):
    with pytest.raises(RolloutError, match=r"Every episode of rollout 0 failed.*the disk is on fire"):
        build(partial(Fragile, always=True), advantage=lambda episodes: episodes[0]).train()
    with pytest.raises(RolloutError, match="Raise max_prompt_tokens"):
        build(Plain, max_prompt_tokens=5, overwrite_output_dir=True).train()
