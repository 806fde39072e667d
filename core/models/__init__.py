"""Arrays in, a frozen fit out."""
