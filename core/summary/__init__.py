"""The tables that describe a fit: its terms and its scores."""
