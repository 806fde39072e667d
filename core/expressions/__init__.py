"""One tree for all arithmetic, from a column's cell to a prediction and its interval."""
