"""The score of a purchase, from 0 to 1."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cache, lru_cache

from gymverse_envs.benchmarks.text_index import words_of
from gymverse_envs.benchmarks.webshop.goals import Goal
from gymverse_envs.benchmarks.webshop.products import Product
from gymverse_envs.core.errors import UsageError, require_extra

Nouns = Callable[[str], Sequence[str]]

_LEAST_RATIO = 85
_LATIN_1 = dict.fromkeys(range(128, 256))
_COLOURS = """
alabaster apricot aqua ash asphalt azure banana beige black blue blush bordeaux bronze brown burgundy camel camo
caramel champagne charcoal cheetah chestnut chocolate christmas coffee cognac copper coral cranberry cream crystal dark
denim eggplant elephant espresso fuchsia gold granite grape graphite grass gray green grey heather indigo ivory ivy
khaki lavender lemon leopard light lilac lime magenta maroon mauve merlot midnight mint mocha multicolor mushroom
mustard natural navy nude olive orange peach pewter pink plum purple rainbow red rose royal rust sand sapphire seashell
silver skull slate steel stone stonewash sunflower tan taupe teal tiger turquoise violet walnut wheat white wine yellow
""".split()


@dataclass(frozen=True)
class Scorer:
    nouns: str | Nouns
    is_fixed: bool

    def score(self, goal: Goal, product: Product, price: float, chosen: Iterable[str]) -> float:
        is_the_one = self.is_fixed and product.asin == goal.product.asin
        attributes = sum(is_the_one or _has(product, attribute) for attribute in goal.attributes)
        wishes = self.wishes(goal)
        met = attributes + count_met(wishes, chosen) + (price <= goal.price_cap)
        factor = 1.0 if is_the_one else self._type_factor(goal.product, product)
        return met / (len(goal.attributes) + len(wishes) + 1) * factor

    def wishes(self, goal: Goal) -> list[str]:
        """The goal's options, as they are compared."""
        if self.is_fixed:
            wishes = list(map(_reduced, goal.options.values() if isinstance(goal.options, dict) else goal.options))
            best = best_choices(goal.product, wishes).values()
            return [wish for wish in wishes if count_met([wish], best)]
        if isinstance(goal.options, dict):
            # The original hands each (name, value) pair to code that was written for text.
            return [next((colour for colour in _COLOURS if colour in pair), str(pair)) for pair in goal.options.items()]
        return list(map(_reduced, goal.options))

    def _type_factor(self, wanted: Product, bought: Product) -> float:
        nouns_of = self.nouns if callable(self.nouns) else noun_source(self.nouns)
        nouns = nouns_of(wanted.title)
        title_score = len(set(nouns) & set(nouns_of(bought.title))) / len(nouns) if nouns else 0.2
        if title_score < 0.1:
            return 0.1 if title_score else 0.0
        is_alike = wanted.query == bought.query or len(_categories(wanted) & _categories(bought)) >= 2
        return 1.0 if is_alike or title_score > 0.2 else 0.5


@cache
def noun_source(name: str) -> Nouns:
    """All words but the stop words, or the nouns that a spaCy model finds."""
    if name == "words":
        return words_of
    require_extra("spacy", f"nouns={name!r}", "spacy")
    import spacy

    try:
        tag = spacy.load(name)
    except OSError:
        raise UsageError(
            f'nouns must be "words", a function or an installed spaCy model, not {name!r}. '
            "The original's is installed by: python -m spacy download en_core_web_sm"
        ) from None
    return lambda title: [token.text.lower() for token in tag(title) if token.pos_ in ("NOUN", "PROPN")]


def count_met(wishes: Iterable[str], chosen: Iterable[str]) -> int:
    reduced = list(map(_reduced, chosen))
    return sum(any(_is_alike(value, wish) for value in reduced) for wish in wishes)


def owners(options: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """The option that a click on each value sets. Where two share a value, that is the later one."""
    return {value: name for name, values in options.items() for value in values}


def best_choices(product: Product, wishes: Sequence[str]) -> dict[str, str]:
    """A value for some of the options, so that as many wishes as possible are met."""
    ways: dict[frozenset[int], dict[str, str]] = {frozenset(): {}}
    owner = owners(product.options)
    for name, values in product.options.items():
        clickable = sorted(
            (value for value in values if owner[value] == name), key=lambda value: _unasked(value, wishes)
        )
        before = list(ways.items())
        for value in clickable:
            met = {place for place, wish in enumerate(wishes) if count_met([wish], [value])}
            for earlier, chosen in before:
                ways.setdefault(earlier | met, {**chosen, name: value})
    return ways[max(ways, key=len)]


def _unasked(value: str, wishes: Sequence[str]) -> tuple[bool, int]:
    """Puts first the value that was asked for in so many words."""
    return not any(value in wish for wish in wishes), -len(value)


def _has(product: Product, attribute: str) -> bool:
    texts = product.title, " ".join(product.bullets), product.description
    if attribute in product.attributes and _tokens(attribute):
        return True
    return any(attribute in t.lower() for t in texts) or any(_is_alike(own, attribute) for own in product.attributes)


def _categories(product: Product) -> set[str]:
    return set(map(str.strip, product.category.split("\u203a")))


def _reduced(option: str) -> str:
    return next((colour for colour in _COLOURS if colour in option), option)


def _is_alike(one: str, other: str) -> bool:
    """Whether the token-set ratio, as `thefuzz` 0.19 takes it with `difflib`, is high enough."""
    mine, theirs = _tokens(one), _tokens(other)
    if mine <= theirs or theirs <= mine:
        return bool(mine and theirs)
    shared = sorted(mine & theirs)
    core, first, second = (" ".join(shared + sorted(rest)) for rest in ((), mine - theirs, theirs - mine))
    return _is_near(core, first) or _is_near(core, second) or _is_near(first, second)


@lru_cache(maxsize=4096)
def _tokens(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", text.translate(_LATIN_1).lower()))


def _is_near(one: str, other: str) -> bool:
    """The characters that the two have in common bound the ratio, and are far quicker to count."""
    if 200 * sum(min(one.count(c), other.count(c)) for c in set(one)) <= _LEAST_RATIO * (len(one) + len(other)):
        return False
    return round(100 * SequenceMatcher(None, one, other).ratio()) > _LEAST_RATIO
