"""Evaluates a model on rows whose targets are known: its scores, and the page of `hb.report`."""
