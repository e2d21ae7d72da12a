"""Which episodes measure an agent, where they are kept, and the report on them."""
