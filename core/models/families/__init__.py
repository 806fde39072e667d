"""One record for each kind of model."""
