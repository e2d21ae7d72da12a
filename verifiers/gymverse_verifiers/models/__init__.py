"""Asking a language model, through an endpoint or Batch files, with every reply stored."""
