"""One shopper's visit: the page that is open, and what a search or a click does there."""

import re
from collections.abc import Hashable
from random import Random
from typing import Any

from gymverse_envs.benchmarks.base import BenchmarkPlay, command_in
from gymverse_envs.benchmarks.text_index import words_of
from gymverse_envs.benchmarks.webshop import pages
from gymverse_envs.benchmarks.webshop.products import Product
from gymverse_envs.benchmarks.webshop.scoring import Scorer, best_choices, owners
from gymverse_envs.benchmarks.webshop.shop import Split
from gymverse_envs.core.errors import UsageError
from gymverse_envs.core.outcome import Outcome
from gymverse_envs.core.tools import BENCHMARK_TOOLS

_PAGE_SIZE = 10
_MOST_ORACLE_WORDS = 60
_TOOLS = BENCHMARK_TOOLS["GymVerse/WebShop-v0"]
_COMMAND = re.compile(r"(search|click)\s*\[(.*)\]\s*\.?", re.IGNORECASE | re.DOTALL)
_HOW = "You are in a web shop. Use search[words] to find products, and click[label] to press a button or an ASIN."


class Visit(BenchmarkPlay):
    max_turns = 15
    _place: str
    _page: pages.Page
    _hits: list[int]

    def __init__(self, split: Split, task: int, scorer: Scorer, rich: bool) -> None:
        self._shop, self._scorer, self._rich = split.shop, scorer, rich
        self._goal, self._target = split.goal(task), split.goals.product_of(task)
        self.instructions = f"{_HOW} Buy what this asks for: {self._goal.text}"
        self._score = 0.0
        self._go_to_search()

    def first_observation(self) -> str:
        return self._page.text(self._rich)

    def play(self, reply: str) -> tuple[str, Outcome]:
        """As in the original, what cannot be done shows the same page again."""
        match = _COMMAND.fullmatch(command_in(reply, _TOOLS, lambda text: bool(_COMMAND.fullmatch(text))))
        verb, argument = (match[1].lower(), match[2].lower().strip()) if match else ("", "")
        action = f"{verb}[{argument}]" if argument else ""
        if verb == "search" and argument:
            self._hits = self._shop.search(argument)
            self._go_to_results(1)
        elif label := self._label(argument):
            action = f"click[{label}]"
            if label == pages.BUY.lower():
                return action, self._buy()
            self._click(label)
        else:
            return action, Outcome.refused(self._page.text(self._rich))
        return action, Outcome(self._page.text(self._rich))

    def admissible_actions(self) -> tuple[str, ...]:
        return tuple(f"click[{label}]" for label in dict.fromkeys(map(str.lower, self._page.labels)))

    def sample_action(self, rng: Random) -> str:
        if self._page.labels:
            return super().sample_action(rng)
        return f"search[{' '.join(rng.choices(self._goal.text.split(), k=3))}]"

    def state_key(self) -> Hashable:
        return self._goal.text, self._place, tuple(self._hits), self._number, self._item, *sorted(self._chosen.items())

    def extra_info(self) -> dict[str, Any]:
        return {"score": self._score}

    def oracle(self) -> list[str]:
        """Buys the product that the goal was made from, with its best options."""
        product = self._goal.product
        page_by_query = {}
        for text in (self._goal.text, product.title, product.searched_text):
            query = " ".join(words_of(text)[:_MOST_ORACLE_WORDS])
            if self._target in (hits := self._shop.search(query)):
                page_by_query[query] = hits.index(self._target) // _PAGE_SIZE
        if not page_by_query:
            raise UsageError(f"The oracle finds no search that leads to {product.asin}.")
        query = min(page_by_query, key=page_by_query.__getitem__)
        turning = [pages.NEXT] * page_by_query[query]
        choices = best_choices(product, self._scorer.wishes(self._goal)).values()
        return [
            f"search[{query}]",
            *(f"click[{label.lower()}]" for label in (*turning, product.asin, *choices, pages.BUY)),
        ]

    def _label(self, argument: str) -> str:
        labels = [label.lower() for label in self._page.labels]
        if argument in labels:
            return argument
        return next((label for label in labels if label.split() == argument.split()), "")

    def _click(self, label: str) -> None:
        if label == pages.BACK.lower():
            self._go_to_search()
        elif self._place == "results" and label in (pages.NEXT.lower(), pages.PREVIOUS.lower()):
            self._go_to_results(self._number + (1 if label == pages.NEXT.lower() else -1))
        elif self._place == "results":
            self._item, self._product = self._listed[label]
            self._seen.add(self._product.asin)
            self._go_to_item()
        elif label == pages.PREVIOUS.lower() and self._place == "item":
            self._go_to_results(self._number)
        elif label == pages.PREVIOUS.lower():
            self._go_to_item()
        elif label.title() in pages.DETAILS:
            self._place, self._page = label, pages.detail_page(self._goal.text, self._product, label)
        else:
            self._chosen[owners(self._product.options)[label]] = label
            self._go_to_item()

    def _go_to_search(self) -> None:
        self._hits = []
        self._chosen: dict[str, str] = {}
        self._seen: set[str] = set()
        self._number, self._item = 0, -1
        self._place, self._page = "search", pages.search_page(self._goal.text)

    def _go_to_results(self, number: int) -> None:
        shown = self._hits[(number - 1) * _PAGE_SIZE : number * _PAGE_SIZE]
        products = self._shop.products(shown)
        self._listed: dict[str, tuple[int, Product]] = {
            product.asin.lower(): (item, product) for item, product in zip(shown, products, strict=True)
        }
        self._number, self._item, self._chosen = number, -1, {}
        self._place = "results"
        self._page = pages.results_page(self._goal.text, number, len(self._hits), products, self._seen)

    def _go_to_item(self) -> None:
        self._place, self._page = "item", pages.item_page(self._goal.text, self._product, self._chosen)

    def _buy(self) -> Outcome:
        price = self._shop.price(self._item)
        self._score = self._scorer.score(self._goal, self._product, price, self._chosen.values())
        self._place, self._page = "bought", pages.last_page(self._product, self._chosen, self._score)
        text = self._page.text(self._rich)
        return Outcome.won(text) if self._score == 1 else Outcome.lost(text, self._score)
