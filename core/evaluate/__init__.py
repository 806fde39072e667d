"""Judging a finished analysis: the cross-check, diagnostics, intervals and comparisons."""
