"""A `Predictor` that runs without Fitboard: `recipe` makes it arithmetic, and the others write that down."""
