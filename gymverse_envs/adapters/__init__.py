"""Other people's environments, as the text environments that evaluation and training play."""
