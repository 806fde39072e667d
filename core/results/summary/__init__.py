"""An analysis in a few cards and words."""
