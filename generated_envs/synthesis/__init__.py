"""The workflow in which a language model writes environments and the gate verifies them."""
