"""The first revisions of three environments, each of which can be won without its skill."""
