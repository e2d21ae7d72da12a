"""Decide from a diagnosis what the writer is asked for, and lay out the evidence that it reads."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files

from generated_envs.synthesis.candidates import Brief, Candidate, Kind
from generated_envs.synthesis.diagnosis import LostEpisode, Results, parting_turn, solvers_moves
from generated_envs.synthesis.pack import Pack
from generated_envs.synthesis.run_folder import Plan, RunFolder
from gymverse_envs.core import DOMAINS, installed, without_known
from gymverse_envs.rollout import EnvPool
from gymverse_verifiers.interface import fenced

_EVERY_NEW = 4
_GIVEN_FIRST = 4
"""An environment that the user chose gets this many relatives for each one that a written environment gets."""
_MOST_LISTED, _MOST_TRIED, _LOST_SHOWN = 40, 20, 2
_OUTCOME_CHARACTERS = 300
_KINDS: dict[str, Kind] = {"out of reach": "stepping_stone", "mastered": "harder"}


@dataclass(frozen=True, kw_only=True)
class Diagnosis:
    label: str
    """Tells it from the other diagnoses of the same pack."""
    results: Mapping[str, Results]
    envs: Mapping[str, EnvPool]
    """By name, like the results: those whose solver can be consulted."""
    held_out: Collection[str] = ()
    """Ids that the writer must not learn of, beside the test split."""
    outcomes: Mapping[str, str] | None = None
    """By id, what became of the pack's environments in training."""


def commission(folder: RunFolder, plan: Plan, diagnosis: Diagnosis, count: int, advice: str = "") -> None:
    """Store candidates until `count` are being written. To do it again for the same diagnosis changes nothing.

    Of earlier ones that are still open, those with a concept go on, and the others make way.
    """
    stored, pack = folder.candidates(), Pack(folder.out, plan.namespace)
    earlier = [one for one in stored if not (one.brief and one.brief.diagnosis == diagnosis.label)]
    for candidate in earlier:
        if candidate.brief and candidate.is_open(plan.rounds) and not candidate.concept:
            candidate.withdrawn = True
            folder.save(candidate)
    played = {results.env_id for results in diagnosis.results.values()}
    tests = {listing.env_id for listing in installed().values() if listing.split == "test"}
    unseen = sorted({*tests, *diagnosis.held_out} - played)
    overview = _overview(diagnosis.results) + _tried(earlier, plan, pack, diagnosis.outcomes or {})
    written = {pack.env_id(one): one for one in stored if one.packed}
    for index in range(len(stored) - len(earlier), count - sum(one.is_open(plan.rounds) for one in earlier)):
        number = max((one.number for one in stored), default=0) + 1
        name = None if index % _EVERY_NEW == _EVERY_NEW - 1 else _next_parent(diagnosis.results, stored, written)
        domain, source = DOMAINS[number // _EVERY_NEW % len(DOMAINS)], ""
        if name is None:
            kind: Kind = "new"
            parent, reason, evidence = "", "The agent needs a skill that the pool does not yet call for.", overview
        else:
            results = diagnosis.results[name]
            kind, parent, reason = _KINDS[results.standing], results.env_id, _reason(name, results)
            evidence = overview + _losses(name, results.lost, diagnosis.envs.get(name))
            if listing := installed().get(parent):
                package, _, module = listing.module.rpartition(".")
                domain, source = listing.domain, files(package).joinpath(f"{module}.py").read_text("utf-8")
            elif parent in written:
                domain, source = written[parent].domain, pack.file_of(written[parent]).read_text("utf-8")
        brief = Brief(
            diagnosis=diagnosis.label,
            kind=kind,
            parent=parent,
            reason=reason,
            evidence=without_known(evidence),
            parent_source=source,
            unseen=unseen,
        )
        stored.append(Candidate(number=number, domain=domain, topic=advice, split="train", brief=brief))
        folder.save(stored[-1])


def _next_parent(results: Mapping[str, Results], stored: Sequence[Candidate], written: Collection[str]) -> str | None:
    """The one with the fewest relatives. What is out of reach comes before what is mastered."""
    relatives = Counter(one.parent for one in stored if not one.withdrawn)

    def turn(name: str) -> tuple[float, bool, str]:
        env_id = results[name].env_id
        waiting = (relatives[env_id] + 1) / (1 if env_id in written else _GIVEN_FIRST)
        return waiting, results[name].standing == "mastered", name

    return min((name for name in results if results[name].standing in _KINDS), key=turn, default=None)


def _reason(name: str, results: Results) -> str:
    where = f" at level {results.level}" if results.level else ""
    episodes = results.levels[results.level].episodes
    return f"{name} is {results.standing}{where}: the agent wins {results.rate:.0%} of {episodes:,} episodes."


def _overview(results: Mapping[str, Results]) -> str:
    lines = ["How the agent does. RL learns only from groups of episodes on one instance whose rewards differ.", ""]
    for name in sorted(results, key=lambda name: (-results[name].episodes, name))[:_MOST_LISTED]:
        levels = (
            f"{f'level {level}: ' * bool(level)}{counts.wins} wins in {counts.episodes}"
            + f", and {counts.differing} of {counts.groups} groups differ" * bool(counts.groups)
            for level, counts in sorted(results[name].levels.items())
        )
        lines.append(f"- {name} is {results[name].standing} ({'; '.join(levels)}).")
    return "\n".join(lines)


def _tried(earlier: Sequence[Candidate], plan: Plan, pack: Pack, outcomes: Mapping[str, str]) -> str:
    lines = []
    for one in [one for one in earlier if one.concept][-_MOST_TRIED:]:
        if one.is_rejected(plan.rounds):
            outcome = f"It was rejected at the {one.failures[-1].stage}: {one.failures[-1].problem}"
        else:
            outcome = outcomes.get(pack.env_id(one), "It passed the gate.") if one.packed else "It is being written."
        assert one.concept is not None
        relation = f", a relative of {one.parent}" * bool(one.parent)
        said = (" ".join(text.split())[:_OUTCOME_CHARACTERS] for text in (one.concept["knobs"], outcome))
        lines.append("- {}{}. Its levels: {} What became of it: {}".format(one.name, relation, *said))
    return "\n\nWhat was tried before:\n\n" + "\n".join(lines) if lines else ""


def _losses(name: str, lost: Sequence[LostEpisode], env: EnvPool | None) -> str:
    compared = [(one, moves := solvers_moves(env, one), parting_turn(one.actions, moves)) for one in lost]
    turns = ", ".join(str(turn) for _, _, turn in compared if turn)
    parts = [f"Its latest lost episodes of {name} part from the solver's at these turns: {turns}."] * bool(turns)
    for one, moves, _ in compared[-_LOST_SHOWN:]:
        played = (f"> {action}\n{answer}" for action, answer in zip(one.actions, one.answers, strict=True))
        solved = ["", "The solver plays:", *(f"> {move}" for move in moves[: len(one.actions) + 4])] * bool(moves)
        where = f" at level {one.level}" * bool(one.level)
        parts.append(f"A lost episode of {name}{where}:\n\n" + fenced("\n".join([one.opening, *played, *solved])))
    return "".join(f"\n\n{part}" for part in parts)
