"""Turns any table into a schema and features. Only this package knows the table libraries."""
