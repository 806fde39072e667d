"""A fitted analysis, and all that follows from it."""
