"""Predicting with no training rows."""
