"""The advantages and the loss, written from the formulas in docs/reference/training.md: slowly, and a row at a time."""

import statistics

import torch
from transformers import MinPLogitsWarper, TopKLogitsWarper, TopPLogitsWarper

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


def filtered(logits, args):
    warpers = (MinPLogitsWarper, args.min_p), (TopKLogitsWarper, args.top_k), (TopPLogitsWarper, args.top_p % 1)
    for warper, value in warpers:
        logits = warper(value)(None, logits) if value else logits
    return logits


def reply_scores(model, reply, args):
    """Log-probabilities among the tokens that the filters keep and the one that was drawn; and whole entropies."""
    ids = torch.tensor(reply.completion.ids)
    logits = model(input_ids=torch.tensor([[*reply.prompt, *ids]])).logits[0, len(reply.prompt) - 1 : -1]
    kept = filtered(logits.detach() / args.temperature, args).isfinite().scatter(1, ids[:, None], True)
    log_probs = (logits / args.temperature).masked_fill(~kept, -torch.inf).log_softmax(-1)
    return log_probs[range(len(ids)), ids], torch.distributions.Categorical(logits=logits / args.temperature).entropy()


def policy_loss(models, replies, args):
    """`models` are the current, the sampling and the reference policy; `replies` are (reply, advantage) pairs."""
    rows, entropies = [], [reply_scores(models[0], reply, args)[1] for reply, _ in replies]
    floor = torch.cat(entropies).quantile(1 - args.top_entropy_quantile)
    bonus = args.entropy_coef * torch.cat([own[own >= floor] for own in entropies]).mean()
    for (reply, value), entropy in zip(replies, entropies, strict=True):
        ids = reply.completion.ids
        if args.mask_truncated_completions and ids[-1] != 0:
            continue
        now, old, reference = (reply_scores(model, reply, args)[0] for model in models)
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
        rows.append(-gain * (entropy >= floor) + args.beta * kl * (ratio if args.use_bias_correction_kl else 1))
    if args.loss_type in ("grpo", "sapo"):
        return sum(row.mean() for row in rows) / len(replies)
    if args.loss_type == "dr_grpo":
        return sum(row.sum() for row in rows) / (len(replies) * args.max_completion_length)
    return torch.cat(rows).mean() - bonus if rows else 0


def head_loss(model, rows):
    return -torch.cat([row_log_probs(model, row.prompt, row.target) for row in rows]).mean() if rows else 0
