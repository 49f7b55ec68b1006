"""Training on several workers: how they talk, and sums over all their rows."""
