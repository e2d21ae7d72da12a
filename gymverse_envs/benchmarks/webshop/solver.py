"""A solver that reads only the pages. It searches, opens results in turn, and buys the first that has what is asked."""

import re

from gymverse_envs.benchmarks.webshop import pages

_TURNS = 15
_PRICE_LIMIT = re.compile(r", and price lower than ([\d.]+) dollars$")
_WITH_OPTIONS = re.compile(r"(.*?) with ((?:(?! with )[^:])+: .*)")
_NEXT_OPTION = re.compile(r", and (?=[^,:]+: )")
_PRICE = re.compile(r"\$([\d.]+)")
_BUTTON = re.compile(r"\s*\[(?:clicked )?button\] (.*) \[(?:clicked )?button_\]")


class ShopSolver:
    def __init__(self) -> None:
        self._last, self._turn = "", 0
        self._opened: dict[str, int] = {}
        """How many of the wanted options each product that was opened has."""
        self._item = ""
        self._results: list[str] = []
        self._clicked: list[str] = []

    def __call__(self, observation: str, played: str | None = None) -> str:
        parts = _parts(observation)
        if not self._turn:
            self._read_request(parts[parts.index("Instruction:") + 1])
        label = (self._last if played is None else played).removeprefix("click[").removesuffix("]")
        self._last, self._turn = self._choose(parts, label), self._turn + 1
        return self._last

    def _read_request(self, request: str) -> None:
        limit = _PRICE_LIMIT.search(request)
        self._limit, self._request = float(limit[1]) if limit else float("inf"), _PRICE_LIMIT.sub("", request).lower()
        listed = _WITH_OPTIONS.fullmatch(self._request)
        self._wishes = [wish.partition(": ")[2] for wish in _NEXT_OPTION.split(listed[2])] if listed else []
        self._query = " ".join([(listed[1] if listed else self._request).removeprefix("find me "), *self._wishes])

    def _choose(self, parts: list[str], label: str) -> str:
        if pages.BUY in parts:
            return self._on_item(parts, label)
        if pages.NEXT in parts:
            return self._on_results(parts)
        return _click(pages.PREVIOUS) if pages.PREVIOUS in parts else f"search[{self._query}]"

    def _on_results(self, parts: list[str]) -> str:
        listed = parts[parts.index(pages.NEXT) + 1 :]
        self._item, self._results = "", [asin.lower() for asin in listed[::3]]
        prices = (min(map(float, _PRICE.findall(tag)), default=0.0) for tag in listed[2::3])
        affordable = [asin for asin, price in zip(self._results, prices, strict=False) if price <= self._limit]
        unopened = [asin for asin in affordable if asin not in self._opened]
        if unopened or (affordable and not self._has_time_for(2)):
            return _click((unopened or affordable)[0])
        return _click(pages.NEXT) if self._results else f"search[{self._query}]"

    def _on_item(self, parts: list[str], label: str) -> str:
        values = parts[parts.index(pages.PREVIOUS) + 1 : parts.index(pages.BUY) - len(pages.DETAILS) - 3]
        if not self._item:
            self._item, self._clicked = label, []
        elif label in values:
            # A click on a value that was not asked for may have replaced one that was.
            self._clicked = [*self._clicked, label] if label in self._wanted_among(values) else []
        wanted = self._wanted_among(values)
        self._opened[self._item] = len(wanted)
        if len(wanted) < len(self._wishes) and self._has_time_for(2):
            return _click(pages.PREVIOUS)
        return _click(next((value for value in wanted if value not in self._clicked), pages.BUY))

    def _wanted_among(self, values: list[str]) -> list[str]:
        """A person's request lists no options, so there any value counts that it mentions."""
        if self._wishes:
            return [wish for wish in self._wishes if wish in values]
        return [value for value in values if re.search(rf"(?<![\w-]){re.escape(value)}(?![\w-])", self._request)][:3]

    def _has_time_for(self, turns: int) -> bool:
        """Whether that many turns would still leave enough to choose the options and buy."""
        return self._turn + turns + len(self._wishes) + 1 <= _TURNS


def _parts(page: str) -> list[str]:
    """The page's strings, in either observation mode."""
    if " [SEP] " in page:
        return page.split(" [SEP] ")
    lines = (line for line in page.splitlines() if line.strip() and not line.startswith("You have clicked "))
    return [(button[1] if (button := _BUTTON.fullmatch(line)) else line).strip() for line in lines]


def _click(label: str) -> str:
    return f"click[{label.lower()}]"
