"""Read WebShop's product files as the original's loader does, but one product at a time."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from gymverse_envs.core.errors import UsageError, describe

_USUAL_PRICE = 100.0
_LONGEST_ASIN = 10
_MOST_ITEM_CHARACTERS = 1 << 22
_BETWEEN_ITEMS = re.compile(r"\s*([\[,\]]?)\s*")


class Request(NamedTuple):
    """What a person asked for."""

    text: str
    attributes: list[str]
    options: list[str]


class Product(NamedTuple):
    asin: str
    title: str
    prices: list[float]
    """The price, or the two ends of its range."""
    description: str
    bullets: list[str]
    options: dict[str, list[str]]
    attributes: list[str]
    query: str
    category: str
    instruction: str | None
    """How its synthetic goals begin."""
    wanted: list[str]
    """The attributes that they ask for."""
    requests: list[Request]

    @property
    def price_tag(self) -> str:
        return " to ".join(f"${price}" for price in self.prices)

    @property
    def searched_text(self) -> str:
        options = ", and ".join(f"{name}: {', '.join(values)}" for name, values in self.options.items())
        return " ".join([self.title, self.description, *self.bullets[:1], options])


def read_products(items: Path, attributes: Path, requests: Path | None) -> Iterator[Product]:
    """Like the original, this passes over an item whose ASIN is missing or came before."""
    notes, asked = _read_table(attributes), _read_table(requests) if requests else {}
    seen = {"nan"}
    for number, item in enumerate(_read_list(items), 1):
        culprit = f"Product {number} of {items}"
        try:
            if len(asin := _text(item["asin"])) > _LONGEST_ASIN or asin in seen:
                continue
            seen.add(asin)
            product = _product(item)
            culprit = f"The entry {asin} of {attributes}"
            note = notes.get(asin, {})
            instruction = note.get("instruction") and _text(note["instruction"])
            product = product._replace(
                attributes=_texts(note.get("attributes", [])),
                instruction=instruction,
                wanted=_texts(note["instruction_attributes"]) if instruction else [],
            )
            culprit = f"The entry {asin} of {requests}"
            product = product._replace(
                requests=[request for request in map(_request, asked.get(asin, ())) if request[1]]
            )
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise UsageError(f"{culprit} is damaged. {describe(error):.200}") from None
        yield product


def _product(item: dict[str, Any]) -> Product:
    prices = [float(re.sub(r"[^\d.]", "", part)) for part in (item.get("pricing") or "").split("$")[1:3]]
    options = {
        name.lower(): [choice["value"].strip().replace("/", " | ").lower() for choice in choices]
        for name, choices in (item["customization_options"] or {}).items()
        if choices is not None
    }
    bullets = item["small_description"]
    return Product(
        asin=item["asin"],
        title=_text(item["name"]),
        prices=prices or [_USUAL_PRICE],
        description=_text(item["full_description"]),
        bullets=_texts(bullets if isinstance(bullets, list) else [bullets]),
        options=options,
        attributes=[],
        query=item["query"].lower().strip(),
        category=_text(item["product_category"]),
        instruction=None,
        wanted=[],
        requests=[],
    )


def _request(entry: dict[str, Any]) -> Request:
    wanted = _texts(entry["instruction_attributes"])
    return Request(entry["instruction"].strip("."), wanted, _texts(entry["instruction_options"]) if wanted else [])


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{value!r:.40} stands where text belongs.")
    return value


def _texts(values: object) -> list[str]:
    if not isinstance(values, list):
        raise TypeError(f"{values!r:.40} stands where a list belongs.")
    return [_text(value) for value in values]


def _read_table(path: Path) -> dict[str, Any]:
    try:
        return {**json.loads(path.read_bytes())}
    except (ValueError, TypeError, RecursionError) as error:
        raise UsageError(
            f"{path} is damaged: it must be a JSON object with a key for each ASIN. {describe(error)}"
        ) from None


def _read_list(path: Path) -> Iterator[Any]:
    """The full catalogue is one JSON list of 5.5 GB, which takes about three times that once it is parsed."""
    decode, text, place, count = json.JSONDecoder().raw_decode, "", 0, 0
    try:
        with path.open(encoding="utf-8-sig") as file:
            while True:
                if len(text) - place < _MOST_ITEM_CHARACTERS and (more := file.read(2 * _MOST_ITEM_CHARACTERS)):
                    text, place = text[place:] + more, 0
                mark = _BETWEEN_ITEMS.match(text, place)
                assert mark is not None
                if mark[1] == "]" and mark.end() == len(text):
                    return
                if mark[1] != ("," if count else "["):
                    raise ValueError("It is not a JSON list, or is cut off.")
                item, place = decode(text, mark.end())
                count += 1
                yield item
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is damaged after {count} products. {getattr(error, 'msg', error)}") from None
