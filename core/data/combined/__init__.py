"""One table from several files: rows that are added, and columns that are looked up."""
