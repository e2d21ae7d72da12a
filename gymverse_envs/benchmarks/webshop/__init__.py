"""WebShop: find and buy the product that an instruction describes."""

from gymverse_envs.core.errors import require_extra

require_extra("webshop", "WebShop", "bm25s", "Stemmer")
