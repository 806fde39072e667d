"""Tables that do not fit in memory. Dask's workers read them a piece at a time, and send back only sums."""
