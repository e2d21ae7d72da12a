"""A tiny random model really learns."""

from functools import partial
from statistics import fmean

import pytest
from transformers import AutoModelForCausalLM

from envrl_trl import DynamicsHead, HeadExample
from envrl_trl.algorithms import warm_start
from gymverse_envs import Levels, Outcome, Prompt, Task, UsageError, command, evaluate, read_episodes
from tests.envrl_trl.tiny import Watcher, logged, save_model
from tests.toy_envs import Ladder, Sign, Walk

BRIEF = Prompt(reply_format="")


@pytest.mark.parametrize(("advantage", "group"), [("grpo", 16), ("gigpo", 16), ("perpo", 1)])
@pytest.mark.slow
def test_a_toy_task_is_learnt_from_reward_alone(build, advantage, group):
    trainer = build(
        Sign,
        prompt=BRIEF,
        advantage=advantage,
        num_generations=group,
        episodes_per_rollout=256,
        num_rollouts=130,
        updates_per_rollout=1,
        max_completion_length=1,
        learning_rate=1.5e-3,
        sp_coef=0,
        id_coef=0,
        log_episodes=False,
    )
    trainer.train()
    rates = logged(trainer, "success_rate")
    assert rates[0] < 0.1
    assert fmean(rates[-3:]) > 0.9, "a policy that ignores the observation wins only half"


class RewardHead(DynamicsHead):
    name = "reward"

    def example(self, transition, rng):
        return HeadExample(
            f"Action: {transition.action}\nDoes it pay?", "it pays" if transition.reward else "it does not"
        )


def test_each_heads_loss_falls_a_third_one_too(build, layout):
    trainer = build(
        prompt_layout=layout,
        dynamics_limit=0,
        heads=[RewardHead(0.5)],
        num_rollouts=8,
        learning_rate=5e-3,
        sp_coef=1.0,
        id_coef=1.0,
    )
    trainer.train()
    for name in ("sp", "id", "reward"):
        losses = logged(trainer, f"dynamics/{name}_loss")
        assert losses[-1] < 0.6 * losses[0]
    assert logged(trainer, "dynamics/reward_coef")[::4] == pytest.approx([0.5, 0.25])


@pytest.mark.parametrize(
    ("options", "rising", "falling"),
    [
        ({}, [1, 2, 3, 4, 3, 4], [5, 4, 3, 2, 1, 1]),
        ({"curriculum_patience": 2}, [1, 1, 2, 2, 3, 3], [5, 5, 4, 4, 3, 3]),
        ({"min_complexity": 3}, [3, 4, 3, 4, 3, 4], [5, 4, 3, 3, 3, 3]),
        ({"curriculum_metric": "return"}, [1] * 6, [5, 4, 3, 2, 1, 1]),
        ({"curriculum": False}, [1] * 6, [5] * 6),
        ({"envs_per_rollout": 1}, [1, 2], [5, 4]),
    ],
)
def test_the_curriculum_rises_and_falls(build, options, rising, falling):
    envs = [{"id": partial(Ladder, 3), "name": "up"}, {"id": Ladder, "kwargs": {"reach": 0, "complexity": 5}}, Walk]
    trainer = build(
        envs,
        curriculum_window=1,
        num_rollouts=6,
        episodes_per_rollout=3,
        num_generations=1,
        sp_coef=0,
        id_coef=0,
        **options,
    )
    trainer.train()
    assert logged(trainer, "env/up/complexity") == rising
    assert logged(trainer, "env/Ladder/complexity") == falling
    assert not logged(trainer, "env/Walk/complexity")
    played = [episode for episode in read_episodes(trainer.args.output_dir) if episode.name == "up"]
    by_rollout = {episode.rollout: episode.steps[0].observation for episode in played}
    assert list(by_rollout.values()) == [f"Level {level}" for level in rising]


class Knock(Task):
    """Knock."""

    levels = Levels(size=(1, 10), turns=(1, 1))

    def generate(self, rng):
        self.door = rng.randrange(10**6)

    def goal(self):
        return "Now."

    @command("knock")
    def knock(self) -> Outcome:
        """Do."""
        return Outcome.won("In.")


def solve(opening):
    yield "knock"


def test_a_warm_start_teaches_the_heads_that_are_on(build, tmp_path):
    def first_loss(name, **options):
        sizes = {"warm_start_episodes": 30, "warm_start_batch_size": 1, "warm_start_learning_rate": 1e-2}
        trainer = build(
            Knock,
            output_dir=str(tmp_path / name),
            num_rollouts=1,
            max_completion_length=25,
            id_coef=0.2,
            sp_coef=0.2,
            prompt_layout="window",
            require_signal=False,
            **sizes,
            **options,
        )
        trainer.train()
        return logged(trainer, "dynamics/sp_loss")[0]

    assert first_loss("with") < 0.6 * first_loss("without", warm_start_heads=False)


def test_a_warm_start_teaches_the_solvers_replies_and_becomes_the_kl_reference(build):
    trainer = build(
        [Knock, Walk],
        eval_envs=Knock,
        eval_on_start=True,
        eval_temperature=0.0,
        prompt=Prompt(system="Hi"),
        warm_start_episodes=80,
        warm_start_batch_size=1,
        warm_start_learning_rate=1e-2,
        max_completion_length=25,
        num_rollouts=1,
        updates_per_rollout=1,
        learning_rate=1e-5,
        beta=0.1,
        require_signal=False,
    )
    watcher = Watcher(trainer)
    trainer.train()
    assert logged(trainer, "eval_success_rate") == [0, 1, 1]
    assert logged(trainer, "eval_seen_in_training") == [0, 0, 0]
    assert logged(trainer, "kl") == [pytest.approx(0, abs=1e-9)]
    assert logged(trainer, "learning_rate") == [1e-5]
    assert len(watcher.updates) == 81
    assert {int(state["step"]) for state in trainer.optimizer.state.values()} == {1}

    trainer.save_model()
    folder = trainer.args.output_dir
    assert AutoModelForCausalLM.from_pretrained(folder).num_parameters() == trainer.model.num_parameters()
    report = evaluate(Knock, f"hf:{folder}", episodes=4, temperature=0, max_tokens=25)
    assert report.overall.success_rate == 1
    assert report.episodes[0].steps[0].prompt_tokens == len(watcher.rollouts[0][0].replies[0].prompt)


def test_a_warm_start_reads_mistakes_and_does_not_imitate_them(build, monkeypatch):
    made, real = [], warm_start.demonstration_rows
    monkeypatch.setattr(warm_start, "demonstration_rows", lambda *a: made.append((a[0], [*real(*a)])) or made[-1][1])
    trainer = build("GymVerse/Mastermind-v0", num_rollouts=0, warm_start_episodes=16, warm_start_mistakes=0.4)
    trainer.train()
    decode, mistakes = trainer.processing_class.decode, 0
    for trajectory, rows in made:
        meant = [reply.content for reply in trajectory.replies if not reply.is_mistake]
        assert [decode(row.target, skip_special_tokens=True) for row in rows] == meant
        assert all(reply.content in decode(rows[-1].prompt) for reply in trajectory.replies[:-1])
        mistakes += len(trajectory.replies) - len(meant)
    assert mistakes > 5


def test_new_weights_behind_the_same_name_are_not_taken_for_the_old(tmp_path):
    play = partial(
        evaluate, Sign, f"hf:{save_model(tmp_path / 'model')}", episodes=1, max_tokens=1, out=tmp_path / "out"
    )
    assert "Replies cut off at the token limit: 1 of 1." in str(play())
    assert play().setup["reused"] == 1
    save_model(tmp_path / "model", initializer_range=0.2)
    with pytest.raises(UsageError, match="the agent has changed"):
        play()
