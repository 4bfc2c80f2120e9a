"""Learn from a user's labels: a few seconds of training, checked on cells that were left out."""
