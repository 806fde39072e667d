"""The target, the split, and the encoders that turn a table's rows into a matrix."""
