"""Describes a model to people: tree dumps, importance and the notebook card."""
