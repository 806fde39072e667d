"""From bytes to a typed table, its split into parts, and the matrix that a model sees."""
