"""The advantages and the loss, written from the formulas in docs/training.md: slowly, and a row at a time."""

import statistics

import torch

from tests.envrl_trl.tiny import row_log_probs


def advantage(episodes, episode, turn, args):
    def normalised(value, values):
        return (value - statistics.mean(values)) / (statistics.stdev(values) + 1e-6) if len(values) > 1 else 0

    def total(episode):
        return sum(step.reward for step in episode.steps)

    def future(episode, turn):
        return sum(
            args.gamma ** (later - turn) * episode.steps[later].reward for later in range(turn, len(episode.steps))
        )

    steps = [(other, index) for other in episodes for index in range(len(other.steps))]
    if args.advantage == "perpo":
        value = normalised(future(episode, turn), [future(*step) for step in steps if step[0].name == episode.name])
    else:
        value = normalised(total(episode), [total(other) for other in episodes if other.group == episode.group])
    if args.advantage == "gigpo":
        state = episode.steps[turn].state_key
        alike = [(o, i) for o, i in steps if o.group == episode.group and o.steps[i].state_key == state]
        value += args.step_advantage_weight * normalised(future(episode, turn), [future(*step) for step in alike])
    group = [other for other in episodes if other.group == episode.group]
    is_contested = any(other.success or total(other) != total(episode) for other in group)
    return value - args.invalid_action_penalty * (is_contested and not episode.steps[turn].valid)


def policy_loss(models, replies, args):
    """`models` are the current, the sampling and the reference policy; `replies` are (reply, advantage) pairs."""
    rows = []
    for reply, value in replies:
        ids = reply.completion.ids
        if args.mask_truncated_completions and ids[-1] != 0:
            continue
        now, old, reference = (row_log_probs(model, reply.prompt, ids, args.temperature) for model in models)
        ratio = torch.exp(now - old.detach())
        if args.loss_type == "cispo":
            gain = torch.clamp(ratio, max=args.epsilon_high).detach() * value * now
        elif args.loss_type == "sapo":
            tau = args.sapo_temperature_pos if value > 0 else args.sapo_temperature_neg
            gain = torch.sigmoid(tau * (ratio - 1)) * 4 / tau * value
        else:
            clipped = torch.clamp(ratio, 1 - args.epsilon, 1 + (args.epsilon_high or args.epsilon))
            gain = torch.min((torch.clamp(ratio, max=args.delta) if args.delta else ratio) * value, clipped * value)
        kl = torch.exp(reference.detach() - now) - (reference.detach() - now) - 1
        rows.append(-gain + args.beta * kl * (ratio if args.use_bias_correction_kl else 1))
    if args.loss_type in ("grpo", "sapo"):
        return sum(row.mean() for row in rows) / len(replies)
    if args.loss_type == "dr_grpo":
        return sum(row.sum() for row in rows) / (len(replies) * args.max_completion_length)
    return torch.cat(rows).mean() if rows else 0


def head_loss(model, rows):
    return -torch.cat([row_log_probs(model, row.prompt, row.target) for row in rows]).mean() if rows else 0
