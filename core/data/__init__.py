"""From a file or a DataFrame to a typed table."""
