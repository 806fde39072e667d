"""Forecasts of a series: its trend, its seasons, the user's features and the latest residuals."""
