"""Any table in, a schema and features out. Only this package knows the libraries of tables."""
