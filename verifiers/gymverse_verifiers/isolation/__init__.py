"""Processes that run code under test, and the sandbox around them."""
