"""The numerical methods: rows in, a frozen fit out."""
