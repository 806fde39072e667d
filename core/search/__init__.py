"""Looking for a better Spec, on the training rows alone."""
