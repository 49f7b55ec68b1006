"""Derived features: one class for each kind, in the module of that name.

The core computes them; docs/architecture.md says how to add a kind.
"""
