"""The mathematics: rows, links, solvers, outcomes, and the families that combine them."""
