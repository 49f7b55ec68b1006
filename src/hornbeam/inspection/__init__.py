"""A model in words: its trees, its values and its notebook card."""
