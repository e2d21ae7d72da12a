"""The shop's pages, as the original's `text` and `text_rich` modes show them."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from gymverse_envs.benchmarks.webshop.products import Product
from gymverse_envs.benchmarks.webshop.scoring import owners

BACK, NEXT, PREVIOUS, BUY = "Back to Search", "Next >", "< Prev", "Buy Now"
DETAILS = ("Description", "Features", "Reviews")


class Page(NamedTuple):
    parts: list[tuple[str, str]]
    """Each visible string, with its form in `text_rich`."""
    labels: Sequence[str]
    """What can be clicked."""
    clicked: Sequence[str] = ()

    def text(self, rich: bool) -> str:
        if rich:
            notes = (f"You have clicked {value}." for value in reversed(self.clicked))
            return "".join(f"{line}\n" for line in (*notes, *(marked for _, marked in self.parts)))
        return " [SEP] ".join([text.strip() for text, _ in self.parts])


def search_page(instruction: str) -> Page:
    return Page([*_plain("WebShop", "Instruction: ", instruction), *_buttons("Search")], ())


def results_page(instruction: str, number: int, total: int, products: Sequence[Product], seen: Collection[str]) -> Page:
    turning = (PREVIOUS, NEXT) if number > 1 else (NEXT,)
    parts = [*_top(instruction), *_plain(f"Page {number} (Total results: {total})"), *_buttons(*turning)]
    for product in products:
        parts.append((product.asin, f"\n{_button(product.asin, product.asin in seen)}"))
        parts += _plain(product.title, product.price_tag)
    return Page(parts, [BACK, *turning, *(product.asin for product in products)])


def item_page(instruction: str, product: Product, chosen: Mapping[str, str]) -> Page:
    parts, clicked = [*_top(instruction), *_buttons(PREVIOUS)], []
    address = json.dumps(chosen)  # the original looks in its URL, and so misses a value that JSON escapes
    for name, values in product.options.items():
        parts += _plain(name)
        for value in filter(None, values):
            if is_clicked := f'"{value}"' in address:
                clicked.append(value)
            parts.append((value, f"  {_button(value, is_clicked)}"))
    parts += [*_plain(product.title, f"Price: {product.price_tag}", "Rating: N.A."), *_buttons(*DETAILS, BUY)]
    return Page(parts, [BACK, PREVIOUS, *DETAILS, BUY, *filter(None, owners(product.options))], clicked)


def detail_page(instruction: str, product: Product, detail: str) -> Page:
    texts = {
        "description": [product.description],
        "features": [f" {bullet}" if bullet.strip() else " " for bullet in product.bullets],
        "reviews": [],
    }
    return Page([*_top(instruction), *_buttons(PREVIOUS), *_plain(*texts[detail])], [BACK, PREVIOUS])


def last_page(product: Product, chosen: Mapping[str, str], score: float) -> Page:
    purchase = "Purchased", "asin", product.asin, "options", json.dumps(chosen)
    return Page(_plain("Thank you for shopping with us!", *purchase, "Your score (min 0.0, max 1.0)", str(score)), ())


def _top(instruction: str) -> Iterable[tuple[str, str]]:
    return *_plain("Instruction:", instruction), *_buttons(BACK)


def _plain(*texts: str) -> list[tuple[str, str]]:
    return [(text, text) for text in texts if text]


def _buttons(*labels: str) -> list[tuple[str, str]]:
    return [(label, _button(label, False)) for label in labels]


def _button(label: str, is_clicked: bool) -> str:
    mark = "clicked button" if is_clicked else "button"
    return f"[{mark}] {label} [{mark}_]"
