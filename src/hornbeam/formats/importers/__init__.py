"""Importers of other libraries' models. None of them imports its library."""
