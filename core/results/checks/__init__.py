"""Judging a finished analysis: the cross-check, the diagnostics and the intervals."""
