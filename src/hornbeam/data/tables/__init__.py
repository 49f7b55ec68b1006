"""An adapter for each library of tables, behind one `Table` interface."""
