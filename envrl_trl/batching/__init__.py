"""From turns to gradients: rows of tokens, the prefix trees that pack them, and passes of the model."""
